//! The matcher of rows that hold their offsets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;

use culvert_object_sink::archive::Object;

use super::digests::{Cursor, Digests, ObjectRows};
use super::matcher::{ExpectedRecord, Matcher};
use super::report::{FindingKind, Report};
use super::source_log::SourceLog;

pub struct ByOffset<'a> {
    source: &'a SourceLog,
    objects: Vec<(&'a Object, Cursor<'a>)>,
    /// The next offset of each object that has one, with its index.
    ahead: BinaryHeap<Reverse<(i64, usize)>>,
}

/// All the rows of one offset.
struct Found<'a> {
    count: usize,
    last: &'a Object,
    /// One whose row is not the expected one.
    differing: Option<&'a Object>,
}

impl<'a> ByOffset<'a> {
    pub fn new(digests: &'a Digests, stored: Vec<&'a ObjectRows<'a>>, source: &'a SourceLog) -> Self {
        let filled = || stored.iter().filter(|object_rows| !object_rows.rows.is_empty());
        Self {
            source,
            objects: filled().map(|object_rows| (object_rows.object, digests.cursor(object_rows))).collect(),
            ahead: filled()
                .enumerate()
                .map(|(index, object_rows)| Reverse((object_rows.first_offset, index)))
                .collect(),
        }
    }

    #[inline]
    fn take(&mut self, offset: i64, digest: Option<u64>) -> io::Result<Option<Found<'a>>> {
        let mut found = None;
        while let Some(mut least) = self.ahead.peek_mut().filter(|least| least.0.0 == offset) {
            let (object, cursor) = &mut self.objects[least.0.1];
            let differs = cursor.take()?.zip(digest).is_some_and(|(row, digest)| row.digest != digest);
            let all = found.get_or_insert(Found { count: 0, last: object, differing: None });
            *all = Found {
                count: all.count + 1,
                last: object,
                differing: all.differing.or(differs.then_some(*object)),
            };
            match cursor.peek()? {
                Some(next) => least.0.0 = next.offset,
                None => _ = PeekMut::pop(least),
            }
        }
        Ok(found)
    }

    /// Goes over rows whose records the topic no longer holds, or does not hold yet.
    #[inline]
    fn pass(&mut self, end: i64, report: &mut Report) -> io::Result<()> {
        while let Some(&Reverse((offset, _))) = self.ahead.peek().filter(|least| least.0.0 < end)
            && let Some(Found { count, last, .. }) = self.take(offset, None)?
        {
            let flaw = match count {
                _ if offset >= self.source.end => Some((FindingKind::Differing, Some(last))),
                2.. if offset < self.source.committed => Some((FindingKind::Repeated, Some(last))),
                _ => None,
            };
            report.note(self.source, last.lane, offset, flaw);
        }
        Ok(())
    }
}

impl Matcher for ByOffset<'_> {
    fn match_record(&mut self, record: &ExpectedRecord<'_>, report: &mut Report) -> io::Result<()> {
        self.pass(record.offset, report)?;
        let flaw = match self.take(record.offset, record.rows.first().copied())? {
            None => Some((FindingKind::Missing, None)),
            Some(Found { differing: object @ Some(_), .. }) => Some((FindingKind::Differing, object)),
            Some(Found { count, last, .. }) => (count > 1).then_some((FindingKind::Repeated, Some(last))),
        };
        report.note(self.source, record.lane, record.offset, flaw);
        Ok(())
    }

    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        self.pass(i64::MAX, report)
    }
}
