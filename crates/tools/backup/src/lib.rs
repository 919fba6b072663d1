//! An S3 sink's bucket as the backup of its topics.

mod collisions;
mod commits;
mod losses;
pub mod restore;
mod table;
pub mod verify;

use std::fs::File;

use anyhow::Context;
use culvert_error::Error;
use culvert_kafka::Topics;
use culvert_object_sink::archive::{Archive, ArchiveBucket, Listing, Object, TopicNames};
use culvert_plugin::Resources;
use culvert_worker::{Connector, Work};
use indicatif::ProgressBar;

pub use self::collisions::collisions;

/// What a consumer's queues may take.
const CONSUMER_BYTES: usize = 16 << 20;

/// A connector that is an S3 sink.
#[derive(Clone, Copy)]
pub struct Backup<'a> {
    connector: &'a Connector,
    topics: &'a Topics,
    archive: Archive<'a>,
}

impl<'a> Backup<'a> {
    /// `None` for any other connector.
    pub fn of(connector: &'a Connector) -> Option<Self> {
        let Work::Sink(sink) = &connector.work else { return None };
        Some(Self { connector, topics: &sink.topics, archive: Archive::of(&*sink.connector)? })
    }

    /// The connector's name.
    pub fn name(self) -> &'a str {
        &self.connector.name
    }

    /// Each byte that is read moves `bar` on.
    fn bucket(self, resources: &Resources, bar: &ProgressBar) -> Result<ArchiveBucket<'a>, Error> {
        let topics = match self.topics {
            Topics::Named(names) if !self.is_routed() => TopicNames::Listed(names),
            _ if self.connector.pipeline.has_transform(|transform| transform.routes_with_slashes()) => {
                TopicNames::WithSlashes
            }
            _ => TopicNames::Any,
        };
        let bar = bar.downgrade();
        let on_arrival = move |bytes| bar.upgrade().into_iter().for_each(|bar| bar.inc(bytes));
        ArchiveBucket::open(self.archive, topics, resources, on_arrival)
    }

    /// Behind a router, the objects of any topic count as the sink's.
    fn list(self, bucket: &ArchiveBucket<'_>) -> Result<Listing, Error> {
        let is_routed = self.is_routed();
        bucket.list(|topic| is_routed || self.topics.includes(topic))
    }

    fn is_routed(self) -> bool {
        self.connector.pipeline.has_transform(|transform| transform.routes())
    }
}

fn total_bytes<'o>(objects: impl IntoIterator<Item = &'o Object>) -> u64 {
    objects.into_iter().map(Object::bytes).sum()
}

/// An unlinked file.
fn scratch_file(resources: &Resources) -> anyhow::Result<File> {
    tempfile::tempfile_in(&resources.spill_dir).with_context(|| no_room(resources))
}

fn no_room(resources: &Resources) -> String {
    format!("cannot write to {} (`culvert.spill.dir`)", resources.spill_dir.display())
}
