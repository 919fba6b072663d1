//! The choice of a matcher for each topic.

use std::io;

use culvert_object_sink::archive::Arrangement;
use foldhash::HashMap;

use super::by_key::ByKey;
use super::by_offset::ByOffset;
use super::by_position::ByPosition;
use super::digests::{Digests, ObjectRows, have_offsets};
use super::matcher::{ExpectedRecord, Matcher};
use super::report::Report;
use super::source_log::SourceLog;
use crate::Backup;

/// A matcher for each source and each topic that names hold. Behind a router, a record shows which topics those are.
struct ByTopic<'a> {
    backup: Backup<'a>,
    digests: &'a Digests,
    stored: &'a [ObjectRows<'a>],
    sources: &'a [SourceLog],
    /// Parallel to `sources`.
    matchers: Vec<HashMap<String, Box<dyn Matcher + 'a>>>,
}

/// `stored` are of one partition number, and sorted by topic and start.
pub fn choose<'a>(
    backup: Backup<'a>,
    digests: &'a Digests,
    stored: &'a [ObjectRows<'a>],
    sources: &'a [SourceLog],
) -> io::Result<Box<dyn Matcher + 'a>> {
    if backup.archive.arrangement() == Arrangement::Latest {
        return Ok(Box::new(ByKey::new(digests, stored, sources)?));
    }
    let mut all = ByTopic {
        backup,
        digests,
        stored,
        sources,
        matchers: sources.iter().map(|_| HashMap::default()).collect(),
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
        let from =
            self.stored.partition_point(|object_rows| object_rows.object.topic.as_deref() < Some(topic));
        let to =
            self.stored.partition_point(|object_rows| object_rows.object.topic.as_deref() <= Some(topic));
        let archive = self.backup.archive;
        let stored = self.stored[from..to]
            .iter()
            .filter(|object_rows| source.may_have_made(object_rows.object))
            .collect();
        let matcher: Box<dyn Matcher> = if have_offsets(archive) {
            Box::new(ByOffset::new(self.digests, stored, source))
        } else {
            Box::new(ByPosition::new(self.digests, stored, source, archive.arrangement()))
        };
        self.matchers[index].insert(topic.to_owned(), matcher);
    }
}

impl Matcher for ByTopic<'_> {
    fn match_record(&mut self, record: &ExpectedRecord<'_>, report: &mut Report) -> io::Result<()> {
        match self.matchers[record.source].get_mut(record.topic) {
            Some(matcher) => matcher.match_record(record, report),
            None => {
                self.add(record.topic, record.source);
                self.match_record(record, report)
            }
        }
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        self.matchers.iter_mut().flat_map(HashMap::values_mut).try_for_each(|matcher| matcher.finish(report))
    }
}
