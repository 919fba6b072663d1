use jiff::Timestamp;

const FAMILY: &str = "culvert/";
const VERSION: &str = "culvert/1 ";

/// The promise, kept in a commit's metadata, that the records from that commit's offset up to `end`
/// are one cut. Releases share groups, so this text is a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub end: i64,
    /// Whole milliseconds.
    pub time: Timestamp,
    /// Of each record's offset and destination.
    pub digest: u64,
}

impl Pin {
    /// Python's `confluent-kafka` reads past the end of metadata that has no NUL, and lag monitors use it.
    pub fn to_metadata(self) -> String {
        format!("{VERSION}end={} time={} digest={:016x}\0", self.end, self.time.as_millisecond(), self.digest)
    }

    /// `None` for what other programs wrote. To ignore a pin that cannot be read would repeat records.
    pub fn from_metadata(metadata: &str) -> Result<Option<Self>, String> {
        if !metadata.starts_with(FAMILY) {
            return Ok(None);
        }
        Self::parse(metadata).map(Some).ok_or_else(|| {
            format!(
                "the group holds the pin {metadata:?}; run the release that wrote it until it stops cleanly"
            )
        })
    }

    fn parse(metadata: &str) -> Option<Self> {
        let mut words = metadata.strip_prefix(VERSION)?.trim_end_matches('\0').split(' ');
        let mut field = |name| words.next()?.strip_prefix(name);
        Some(Self {
            end: field("end=")?.parse().ok()?,
            time: Timestamp::from_millisecond(field("time=")?.parse().ok()?).ok()?,
            digest: u64::from_str_radix(field("digest=")?, 16).ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_written() {
        let metadata = "culvert/1 end=42 time=1700000000123 digest=00000000000000ff\0";
        let pin = Pin { end: 42, time: Timestamp::from_millisecond(1_700_000_000_123).unwrap(), digest: 255 };
        assert_eq!(Pin::from_metadata(metadata), Ok(Some(pin)));
        assert_eq!(pin.to_metadata(), metadata);
    }

    #[test]
    fn only_a_strangers_metadata_is_ignored() {
        assert_eq!(Pin::from_metadata(""), Ok(None));
        assert_eq!(Pin::from_metadata("host-7"), Ok(None));
        assert!(Pin::from_metadata("culvert/2 end=42").is_err());
        assert!(Pin::from_metadata("culvert/1 end=42").is_err());
    }
}
