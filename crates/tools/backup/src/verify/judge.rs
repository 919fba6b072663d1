//! What finds a record among the rows.

use std::io;

use culvert_kafka::Partition;
use culvert_object_sink::archive::{Arrangement, Object, OriginSource};
use culvert_record::TopicId;
use foldhash::HashMap;

use super::by_key::ByKey;
use super::by_offset::ByOffset;
use super::by_position::ByPosition;
use super::digests::{Digests, Sheet, have_offsets};
use super::report::Report;
use crate::Backup;

/// A partition that the sink reads.
pub struct Source {
    pub partition: Partition,
    pub topic_id: Option<TopicId>,
    /// The oldest offset that its log holds.
    pub first: i64,
    pub committed: i64,
    pub end: i64,
}

impl Source {
    /// Whether an origin names this partition, and not one of an earlier topic of its name.
    pub fn is(&self, origin: &OriginSource) -> bool {
        (&origin.topic, origin.partition) == (&self.partition.topic, self.partition.number)
            && !TopicId::differ(origin.topic_id, self.topic_id)
    }

    /// Whether an object is this partition's, as far as its origin or its name tells.
    pub fn may_own(&self, object: &Object) -> bool {
        match &object.origin {
            Some(origin) => self.is(&origin.source),
            None => self.may_have_made(object) && object.topic.as_deref() == Some(&self.partition.topic),
        }
    }

    /// The same for an object whose name may have come from a router.
    fn may_have_made(&self, object: &Object) -> bool {
        object.origin.as_ref().is_none_or(|origin| self.is(&origin.source))
            && !TopicId::differ(object.topic_id(), self.topic_id)
    }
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

/// A judge for each source and each topic that names hold. Behind a router, a record shows which topics those are.
struct ByTopic<'a> {
    backup: Backup<'a>,
    digests: &'a Digests,
    sheets: &'a [Sheet<'a>],
    sources: &'a [Source],
    /// Parallel to `sources`.
    judges: Vec<HashMap<String, Box<dyn Judge + 'a>>>,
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
    let mut all = ByTopic {
        backup,
        digests,
        sheets,
        sources,
        judges: sources.iter().map(|_| HashMap::default()).collect(),
    };
    if !backup.is_routed() {
        for (index, source) in sources.iter().enumerate() {
            all.add(&source.partition.topic, index);
        }
    }
    Ok(Box::new(all))
}

impl<'a> ByTopic<'a> {
    fn add(&mut self, topic: &str, index: usize) {
        let source = &self.sources[index];
        let from = self.sheets.partition_point(|sheet| sheet.object.topic.as_deref() < Some(topic));
        let to = self.sheets.partition_point(|sheet| sheet.object.topic.as_deref() <= Some(topic));
        let archive = self.backup.archive;
        let sheets =
            self.sheets[from..to].iter().filter(|sheet| source.may_have_made(sheet.object)).collect();
        let judge: Box<dyn Judge> = if have_offsets(archive) {
            Box::new(ByOffset::new(self.digests, sheets, source))
        } else {
            Box::new(ByPosition::new(self.digests, sheets, source, archive.arrangement()))
        };
        self.judges[index].insert(topic.to_owned(), judge);
    }
}

impl Judge for ByTopic<'_> {
    fn judge(&mut self, record: &Expected<'_>, report: &mut Report) -> io::Result<()> {
        match self.judges[record.source].get_mut(record.topic) {
            Some(judge) => judge.judge(record, report),
            None => {
                self.add(record.topic, record.source);
                self.judge(record, report)
            }
        }
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        self.judges.iter_mut().flat_map(HashMap::values_mut).try_for_each(|judge| judge.finish(report))
    }
}
