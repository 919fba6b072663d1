use std::sync::Arc;

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{Resources, SinkConnector, SinkKind, SinkPlugin};
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::compression::Compression;
use crate::cut::{Budget, Task};
use crate::format::{self, Contents, Format};
use crate::keys;
use crate::naming::{Naming, Suffixes, template_key};
use crate::store::{Access, Destination};

/// Aiven's S3 sink.
pub static S3_SINK: SinkPlugin = SinkPlugin {
    class: "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector",
    keys: keys::WITH_FORMATS,
    configure: |file| Some(Arc::new(ObjectSink::read(file)?)),
};

pub(crate) struct ObjectSink {
    /// The connector's name.
    pub connector: String,
    pub contents: Contents,
    pub format: Box<dyn Format>,
    pub compression: Compression,
    pub naming: Arc<Naming>,
    pub destination: Destination,
    /// 0 for none.
    pub target_bytes: u64,
}

impl ObjectSink {
    pub fn read(file: &Section<'_>) -> Option<Self> {
        let contents = format::read(file);
        let format = contents.as_ref().map(Contents::format);
        let configured = Compression::read(file);
        let wraps = !format.as_ref().is_some_and(|format| format.compresses_itself());
        let extension = format.as_ref().map_or("", |format| format.extension());
        let legacy = format!("{extension}{}", configured.suffix());
        let is_compressed = wraps || file.raw(keys::COMPRESSION.name).is_some();
        let default = if is_compressed { legacy.clone() } else { extension.to_owned() };
        let unsure = if wraps && !file.is_set(&keys::COMPRESSION) { configured.suffix() } else { "" };
        if wraps {
            warn_of_unmarked_gzip(file);
        }
        let mut naming = Naming::read(file, &Suffixes { default, legacy, unsure });
        let destination = Destination::read(file, &Access::default());
        if let Some((naming, destination)) = naming.as_mut().zip(destination.as_ref()) {
            naming.names_files = destination.is_folder();
        }
        Some(Self {
            connector: file.raw("name").unwrap_or_default().to_owned(),
            contents: contents?,
            format: format?,
            compression: if wraps { configured } else { Compression::NONE },
            naming: Arc::new(naming?),
            destination: destination?,
            target_bytes: file.get(&keys::TARGET_BYTES),
        })
    }

    pub fn reads_headers(&self) -> bool {
        self.format.reads_headers() || self.naming.reads_headers()
    }

    /// Where the objects are, and how they are named.
    pub fn address(&self) -> String {
        format!("{}/{}", self.destination, self.naming.pattern())
    }

    /// See [`ReplayableSink::series`](culvert_plugin::ReplayableSink::series).
    pub fn series(&self) -> u32 {
        xxh3_64(self.address().as_bytes()) as u32
    }

    /// Whether an object with just this row has no bytes. Like the original, the sink does not write such an object.
    pub fn may_leave_no_object(&self, row: &[u8]) -> bool {
        row == b"\n" && self.compression.suffix().is_empty()
    }
}

fn warn_of_unmarked_gzip(file: &Section<'_>) {
    if file.is_set(&keys::COMPRESSION) || file.is_set(&keys::LEGACY_PREFIX) {
        return;
    }
    let message = match file.get(template_key(file)) {
        Some(template) if template.ends_with(".gz") => return,
        Some(_) => "unset, so objects are gzip, though their names do not say so",
        None => {
            "unset, so objects are gzip and their names end in .gz; Aiven's 3.2 to 3.4 leave that suffix out"
        }
    };
    file.warn(&keys::COMPRESSION, message);
}

impl SinkConnector for ObjectSink {
    fn sample(&self, topic: &str) -> String {
        format!("objects such as {}/{}", self.destination, self.naming.sample(topic, None, Timestamp::now()))
    }

    fn task_class(&self) -> &'static str {
        "io.aiven.kafka.connect.s3.S3SinkTask"
    }

    fn least_memory_bytes(&self) -> usize {
        let writer_bytes = self.format.encoder_bytes() + self.compression.memory_bytes();
        Budget::least_bytes(self.destination.part_bytes, writer_bytes)
    }

    fn probe(&self, resources: &Resources) -> Result<Vec<String>, Error> {
        resources.runtime.block_on(self.destination.probe()).map(|()| Vec::new())
    }

    fn task(self: Arc<Self>, resources: Resources) -> Result<SinkKind, Error> {
        Ok(SinkKind::Replayable(Box::new(Task::new(self, resources)?)))
    }
}
