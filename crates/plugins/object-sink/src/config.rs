//! What a dialect makes of its keys, and the engine works from.

use std::sync::Arc;

use culvert_compression::{Codec, Compression};
use culvert_storage::Destination;
use xxhash_rust::xxh3::xxh3_64;

use crate::format::{Contents, Format};
use crate::naming::Naming;
use crate::setting_names::SettingNames;

/// One connector's config.
pub(crate) struct ObjectSinkConfig {
    /// The connector's name.
    pub connector: String,
    /// The Java class that the REST API names for its tasks.
    pub task_class: &'static str,
    pub contents: Contents,
    /// What [`Contents::format`] gives.
    pub format: Box<dyn Format>,
    /// The compression around a whole object.
    pub compression: Compression,
    pub naming: Arc<Naming>,
    pub destination: Destination,
    /// The size of an object at which a cut ends early. 0 for none.
    pub target_bytes: u64,
    pub setting_names: &'static SettingNames,
}

impl ObjectSinkConfig {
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
        row == b"\n" && self.compression.codec() == Codec::None
    }
}
