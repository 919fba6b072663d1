use culvert_kafka::ConsumerRecord;

/// How much of a key or a value is logged.
const LOGGED_BYTES: usize = 1024;

/// A copy of a record as Kafka held it.
#[derive(Default)]
pub(crate) struct Original {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub timestamp: Option<i64>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Original {
    pub fn of(message: &impl ConsumerRecord) -> Self {
        let header =
            |(name, value): (_, Option<&[u8]>)| (String::from_utf8_lossy(name).into(), value.map(Vec::from));
        Self {
            key: message.key().map(Vec::from),
            value: message.value().map(Vec::from),
            timestamp: message.timestamp(),
            headers: message.headers().map(header).collect(),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let length = |bytes: &Option<Vec<u8>>| bytes.as_ref().map_or(0, Vec::len);
        let headers =
            self.headers.iter().map(|header| size_of_val(header) + header.0.len() + length(&header.1));
        size_of::<Self>() + length(&self.key) + length(&self.value) + headers.sum::<usize>()
    }

    /// The start of its key and its value, escaped so that they stay on one line of the log.
    pub fn excerpt(&self) -> String {
        let [key, value] = [&self.key, &self.value].map(|bytes| match bytes {
            None => "null".to_owned(),
            Some(bytes) if bytes.len() <= LOGGED_BYTES => format!("`{}`", bytes.escape_ascii()),
            Some(bytes) => format!("`{}`… of {} bytes", bytes[..LOGGED_BYTES].escape_ascii(), bytes.len()),
        });
        format!("key {key}, value {value}")
    }
}
