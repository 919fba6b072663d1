//! What a dialect makes of its keys, and the engine works from.

use std::sync::Arc;

use culvert_compression::{Codec, Compression};
use culvert_storage::Destination;
use xxhash_rust::xxh3::xxh3_64;

use crate::cut::Rotation;
use crate::format::ObjectKind;
use crate::naming::{Names, Naming};

/// One connector's config.
pub(crate) struct ObjectSinkConfig {
    /// The connector's name.
    pub connector: String,
    /// The Java class that the REST API names for its tasks.
    pub task_class: &'static str,
    /// The objects that hold the values, and then any *siblings*, which hold other parts of the same records, row for
    /// row.
    pub kinds: Vec<ObjectKind>,
    /// What an error calls the keys that choose the format.
    pub format_settings: &'static str,
    /// The compression around a whole object.
    pub compression: Compression,
    pub cuts: Cuts,
    pub destination: Destination,
    /// The size of an object at which a cut ends early. 0 for none.
    pub target_bytes: u64,
}

/// Where cuts end, and how their objects are named.
pub(crate) enum Cuts {
    /// All of a task's partitions share a cut, which ends at the flush interval. It has one kind of object.
    Shared(Arc<Naming>),
    /// Each partition has its own, which stays open until a policy ends it.
    Rotated(Arc<Rotation>),
}

impl ObjectSinkConfig {
    /// The objects that hold the values.
    pub fn main(&self) -> &ObjectKind {
        &self.kinds[0]
    }

    pub fn names(&self) -> &dyn Names {
        match &self.cuts {
            Cuts::Shared(naming) => &**naming,
            Cuts::Rotated(rotation) => &rotation.names,
        }
    }

    /// Whether the same name is written again for each new value of its key.
    pub fn is_named_by_key(&self) -> bool {
        matches!(&self.cuts, Cuts::Shared(naming) if naming.is_named_by_key())
    }

    pub fn reads_headers(&self) -> bool {
        self.kinds.iter().any(|kind| kind.format.reads_headers()) || self.names().reads_headers()
    }

    /// The most memory that encoding and compressing one object takes.
    pub fn writer_bytes(&self) -> usize {
        let encoder_bytes = self.kinds.iter().map(|kind| kind.format.encoder_bytes()).max();
        encoder_bytes.unwrap_or(0) + self.compression.memory_bytes()
    }

    /// Where the objects are, and how they are named.
    pub fn address(&self) -> String {
        format!("{}/{}", self.destination, self.names().pattern())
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
