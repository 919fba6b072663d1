//! The matcher of objects that a key names, each of which holds that key's last record.
//!
//! A running sink may have stored a later one already. Where partitions share a name, any of them may have won.

use std::io;

use culvert_object_sink::archive::Object;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::digests::{Digests, ObjectRows};
use super::matcher::{ExpectedRecord, Matcher, SourceLog};
use super::report::{FindingKind, Report};

pub struct ByKey<'a> {
    sources: &'a [SourceLog],
    /// By lane.
    objects: HashMap<u64, (&'a Object, u64)>,
    /// By lane and source: the last committed record's offset, and whether the object holds it or a later one.
    latest: HashMap<(u64, usize), (Option<i64>, bool)>,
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
            objects.insert(object_rows.object.lane, (object_rows.object, whole));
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
        let is_stored =
            self.objects.get(&record.lane).is_some_and(|it| it.1 == record.rows.iter().fold(0, chain));
        let latest = self.latest.entry((record.lane, record.source)).or_default();
        *latest = if record.offset < self.sources[record.source].committed {
            (Some(record.offset), is_stored)
        } else {
            (latest.0, latest.1 || is_stored)
        };
        Ok(())
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        let mut all: Vec<_> = self.latest.drain().collect();
        all.sort_unstable();
        for of_lane in all.chunk_by(|(a, _), (b, _)| a.0 == b.0).filter(|all| all.iter().all(|it| !it.1.1)) {
            for &((lane, source), (offset, _)) in of_lane {
                let object = self.objects.get(&lane).map(|it| it.0);
                let kind = if object.is_some() { FindingKind::Differing } else { FindingKind::Missing };
                offset.inspect(|&offset| {
                    report.note(&self.sources[source], lane, offset, Some((kind, object)))
                });
            }
        }
        Ok(())
    }
}
