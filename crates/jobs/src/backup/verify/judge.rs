//! What finds a record among the rows.

use std::io;

use culvert_kafka::Partition;
use culvert_objects::archive::Arrangement;
use foldhash::HashMap;

use super::by_key::ByKey;
use super::by_offset::ByOffset;
use super::by_position::ByPosition;
use super::digests::{Digests, Sheet, have_offsets};
use super::report::Report;
use crate::backup::Backup;

/// A partition that the sink reads.
pub struct Source {
    pub partition: Partition,
    pub committed: i64,
    pub end: i64,
}

/// A record that the sink should have stored.
pub struct Expected<'a> {
    /// An index among the round's sources.
    pub source: usize,
    /// After any router.
    pub topic: &'a str,
    pub offset: i64,
    pub lane: u64,
    /// The digests of its rows.
    pub rows: &'a [u64],
}

/// It is given each partition's records in order.
pub trait Judge {
    /// Whether it needs the records beyond the committed offsets too.
    fn reads_uncommitted(&self) -> bool {
        false
    }

    fn judge(&mut self, record: &Expected<'_>, report: &mut Report) -> io::Result<()>;

    fn finish(&mut self, report: &mut Report) -> io::Result<()>;
}

/// A judge for each topic that names hold. Behind a router, its first record shows where it comes from.
struct ByTopic<'a> {
    backup: Backup<'a>,
    digests: &'a Digests,
    sheets: &'a [Sheet<'a>],
    sources: &'a [Source],
    judges: HashMap<String, Box<dyn Judge + 'a>>,
}

/// `sheets` are of one partition number, and sorted by topic and start.
pub fn choose<'a>(
    backup: Backup<'a>,
    digests: &'a Digests,
    sheets: &'a [Sheet<'a>],
    sources: &'a [Source],
) -> io::Result<Box<dyn Judge + 'a>> {
    if backup.archive.arrangement() == Arrangement::Latest {
        return Ok(Box::new(ByKey::new(digests, sheets, sources)?));
    }
    let mut all = ByTopic { backup, digests, sheets, sources, judges: HashMap::default() };
    if !backup.is_routed() {
        sources.iter().for_each(|source| all.add(&source.partition.topic, source));
    }
    Ok(Box::new(all))
}

impl<'a> ByTopic<'a> {
    fn add(&mut self, topic: &str, source: &'a Source) {
        let from = self.sheets.partition_point(|sheet| sheet.object.topic.as_deref() < Some(topic));
        let to = self.sheets.partition_point(|sheet| sheet.object.topic.as_deref() <= Some(topic));
        let (archive, sheets) = (self.backup.archive, &self.sheets[from..to]);
        let judge: Box<dyn Judge> = if have_offsets(archive) {
            Box::new(ByOffset::new(self.digests, sheets, source))
        } else {
            Box::new(ByPosition::new(self.digests, sheets, source, archive.arrangement()))
        };
        self.judges.insert(topic.to_owned(), judge);
    }
}

impl Judge for ByTopic<'_> {
    fn judge(&mut self, record: &Expected<'_>, report: &mut Report) -> io::Result<()> {
        match self.judges.get_mut(record.topic) {
            Some(judge) => judge.judge(record, report),
            None => {
                self.add(record.topic, &self.sources[record.source]);
                self.judge(record, report)
            }
        }
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        self.judges.values_mut().try_for_each(|judge| judge.finish(report))
    }
}
