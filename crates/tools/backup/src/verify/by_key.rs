//! The matcher of objects that a key names, each of which holds that key's last record.
//!
//! A running sink may have stored a later one already. Where partitions share a name, any of them may have won.

use std::io;

use culvert_object_sink::archive::Object;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::digests::{Digests, ObjectRows};
use super::matcher::{ExpectedRecord, Matcher};
use super::report::{FindingKind, Report};
use super::source_log::SourceLog;

pub struct ByKey<'a> {
    sources: &'a [SourceLog],
    /// By lane.
    objects: HashMap<u64, StoredObject<'a>>,
    /// By lane and source.
    latest: HashMap<(u64, usize), LatestRecord>,
}

struct StoredObject<'a> {
    object: &'a Object,
    /// The digest of all its rows.
    digest: u64,
}

/// The last committed record of one key in one partition.
#[derive(Default)]
struct LatestRecord {
    offset: Option<i64>,
    /// Whether the object holds this record, or a later one.
    is_stored: bool,
}

impl<'a> ByKey<'a> {
    pub fn new(digests: &Digests, stored: &[ObjectRows<'a>], sources: &'a [SourceLog]) -> io::Result<Self> {
        let mut objects = HashMap::default();
        // Where names hold the topic's id, an earlier topic's objects have the same lanes. So the newest go in last.
        let mut stored = Vec::from_iter(stored);
        stored.sort_by_key(|object_rows| object_rows.object.modified());
        for object_rows in stored {
            let (mut cursor, mut whole) = (digests.cursor(object_rows), 0);
            while let Some(row) = cursor.take()? {
                whole = chain(whole, &row.digest);
            }
            objects
                .insert(object_rows.object.lane, StoredObject { object: object_rows.object, digest: whole });
        }
        Ok(Self { sources, objects, latest: HashMap::default() })
    }
}

fn chain(earlier: u64, digest: &u64) -> u64 {
    xxh3_64_with_seed(&digest.to_ne_bytes(), earlier)
}

impl Matcher for ByKey<'_> {
    fn reads_uncommitted(&self) -> bool {
        true
    }

    fn match_record(&mut self, record: &ExpectedRecord<'_>, _: &mut Report) -> io::Result<()> {
        let digest = record.rows.iter().fold(0, chain);
        let is_stored = self.objects.get(&record.lane).is_some_and(|stored| stored.digest == digest);
        let latest = self.latest.entry((record.lane, record.source)).or_default();
        if record.offset < self.sources[record.source].committed {
            *latest = LatestRecord { offset: Some(record.offset), is_stored };
        } else {
            latest.is_stored |= is_stored;
        }
        Ok(())
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        let mut all: Vec<_> = self.latest.drain().collect();
        all.sort_unstable_by_key(|(lane_and_source, _)| *lane_and_source);
        for of_lane in all.chunk_by(|((lane, _), _), ((next_lane, _), _)| lane == next_lane) {
            if of_lane.iter().any(|(_, latest)| latest.is_stored) {
                continue;
            }
            for ((lane, source), latest) in of_lane {
                let Some(offset) = latest.offset else { continue };
                let object = self.objects.get(lane).map(|stored| stored.object);
                let kind = if object.is_some() { FindingKind::Differing } else { FindingKind::Missing };
                report.note(&self.sources[*source], *lane, offset, Some((kind, object)));
            }
        }
        Ok(())
    }
}
