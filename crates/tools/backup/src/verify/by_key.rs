//! The judge of objects that a key names, each of which holds that key's last record.
//!
//! A running sink may have stored a later one already. Where partitions share a name, any of them may have won.

use std::io;

use culvert_object_sink::archive::Object;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::digests::{Digests, Sheet};
use super::judge::{Expected, Judge, Source};
use super::report::{Kind, Report};

pub struct ByKey<'a> {
    sources: &'a [Source],
    /// By lane.
    objects: HashMap<u64, (&'a Object, u64)>,
    /// By lane and source: the last committed record's offset, and whether the object holds it or a later one.
    latest: HashMap<(u64, usize), (Option<i64>, bool)>,
}

impl<'a> ByKey<'a> {
    pub fn new(digests: &Digests, sheets: &[Sheet<'a>], sources: &'a [Source]) -> io::Result<Self> {
        let mut objects = HashMap::default();
        // Where names hold the topic's id, an earlier topic's objects have the same lanes. So the newest go in last.
        let mut sheets = Vec::from_iter(sheets);
        sheets.sort_by_key(|sheet| sheet.object.modified());
        for sheet in sheets {
            let (mut cursor, mut whole) = (digests.cursor(sheet), 0);
            while let Some(row) = cursor.take()? {
                whole = chain(whole, &row.digest);
            }
            objects.insert(sheet.object.lane, (sheet.object, whole));
        }
        Ok(Self { sources, objects, latest: HashMap::default() })
    }
}

fn chain(earlier: u64, digest: &u64) -> u64 {
    xxh3_64_with_seed(&digest.to_ne_bytes(), earlier)
}

impl Judge for ByKey<'_> {
    fn reads_uncommitted(&self) -> bool {
        true
    }

    fn judge(&mut self, record: &Expected<'_>, _: &mut Report) -> io::Result<()> {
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
                let kind = if object.is_some() { Kind::Differing } else { Kind::Missing };
                offset.inspect(|&offset| {
                    report.note(&self.sources[source], lane, offset, Some((kind, object)))
                });
            }
        }
        Ok(())
    }
}
