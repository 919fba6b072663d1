//! The matcher of rows without offsets.
//!
//! An object's rows must be its lane's records from its start on. Each offset that yields no record gives
//! it one row of *slack*, since compaction or retention may have taken a record that was stored.

use std::io;
use std::iter::Peekable;
use std::vec;

use culvert_object_sink::archive::Arrangement;
use foldhash::HashMap;

use super::digests::{Cursor, Digests, ObjectRows};
use super::matcher::{ExpectedRecord, Matcher};
use super::report::{Finding, FindingKind, Report};
use super::source_log::SourceLog;

/// An object that is out of step must not cost a search for each record.
const MAX_FAILED_SEARCHES: u8 = 64;

pub struct ByPosition<'a> {
    source: &'a SourceLog,
    digests: &'a Digests,
    stored: Vec<&'a ObjectRows<'a>>,
    unopened: Peekable<vec::IntoIter<&'a ObjectRows<'a>>>,
    lanes: HashMap<u64, Vec<Open<'a>>>,
    /// Whether a record of an object's lane may belong to another object.
    is_interleaved: bool,
    /// How many records have been judged.
    records: i64,
}

struct Open<'a> {
    object_rows: &'a ObjectRows<'a>,
    cursor: Cursor<'a>,
    /// What must be taken from an offset, besides the records so far, to give the slack that is left.
    debt: i64,
    /// When the hour turns, Java gives the next object the same start, and that one waits for its records.
    has_begun: bool,
    failed_searches: u8,
    /// Whether it had the row that is being judged.
    has_it: bool,
}

impl<'a> ByPosition<'a> {
    pub fn new(
        digests: &'a Digests,
        stored: Vec<&'a ObjectRows<'a>>,
        source: &'a SourceLog,
        arrangement: Arrangement,
    ) -> Self {
        let (unopened, is_interleaved) =
            (stored.clone().into_iter().peekable(), arrangement == Arrangement::Interleaved);
        Self { source, digests, stored, unopened, lanes: HashMap::default(), is_interleaved, records: 0 }
    }

    #[inline]
    fn open_up_to(&mut self, offset: i64) {
        while let Some(object_rows) = self.unopened.next_if(|object_rows| object_rows.object.start <= offset)
        {
            let (start, lane) =
                (object_rows.object.start, self.lanes.entry(object_rows.object.lane).or_default());
            let (debt, cursor) = (start - self.records, self.digests.cursor(object_rows));
            // Rows that may be of records that are gone must not pass for repeats of the next object's.
            lane.retain(|open| {
                let none_are_gone =
                    !self.source.may_be_compacted && open.object_rows.object.start >= self.source.first;
                let is_in_step = none_are_gone && open.has_it;
                self.is_interleaved
                    || is_in_step
                    || open.object_rows.object.start == start
                    || open.is_owed(debt)
            });
            lane.push(Open {
                object_rows,
                cursor,
                debt,
                has_begun: false,
                failed_searches: 0,
                has_it: false,
            });
        }
    }
}

impl Open<'_> {
    /// `gaps` is an offset less the records before it.
    fn slack(&self, gaps: i64) -> u64 {
        (gaps - self.debt).max(0).cast_unsigned()
    }

    /// Whether it has rows that no gap explains.
    fn is_owed(&self, gaps: i64) -> bool {
        self.cursor.rows_left() > self.slack(gaps)
    }

    /// Moves past the first row with this digest, if the slack reaches it.
    #[inline]
    fn find(&mut self, digest: u64, gaps: i64) -> io::Result<bool> {
        if self.cursor.peek()?.is_some_and(|row| row.digest == digest) {
            return self.cursor.take().map(|_| true);
        }
        let slack = self.slack(gaps).min(self.cursor.rows_left());
        if slack == 0 || self.failed_searches == MAX_FAILED_SEARCHES {
            return Ok(false);
        }
        let mut scout = self.cursor.clone();
        for skipped in 0..=slack {
            if scout.take()?.is_some_and(|row| row.digest == digest) {
                (self.cursor, self.debt, self.failed_searches) = (scout, self.debt + skipped as i64, 0);
                return Ok(true);
            }
        }
        self.failed_searches += 1;
        Ok(false)
    }
}

impl Matcher for ByPosition<'_> {
    fn match_record(&mut self, record: &ExpectedRecord<'_>, report: &mut Report) -> io::Result<()> {
        self.open_up_to(record.offset);
        let (gaps, mut flaw, mut none) = (record.offset - self.records, None, Vec::new());
        let lane = self.lanes.get_mut(&record.lane).unwrap_or(&mut none);
        for &digest in record.rows {
            let mut holders = 0;
            for open in lane.iter_mut() {
                open.has_it = open.find(digest, gaps)?;
                open.has_begun |= open.has_it;
                holders += usize::from(open.has_it);
                if open.has_it && holders > 1 {
                    flaw = Some((FindingKind::Repeated, Some(open.object_rows.object)));
                }
            }
            let owed = |open: &&mut Open<'_>| !self.is_interleaved && !open.has_it && open.is_owed(gaps);
            let culprit = lane.iter_mut().filter(owed).min_by_key(|open| !open.has_begun);
            if let Some(open) = culprit.filter(|open| open.has_begun || holders == 0) {
                open.cursor.take()?;
                open.has_begun = true;
                flaw = Some((FindingKind::Differing, Some(open.object_rows.object)));
            } else if holders == 0 {
                flaw = flaw.or(Some((FindingKind::Missing, None)));
            }
            lane.retain(|open| open.cursor.rows_left() > 0);
        }
        self.records += 1;
        report.note(self.source, record.lane, record.offset, flaw);
        Ok(())
    }

    /// Any offset that is not committed may have a row too.
    fn finish(&mut self, report: &mut Report) -> io::Result<()> {
        self.open_up_to(i64::MAX);
        let gaps = self.source.end - self.records;
        let is_settled = |start| !(self.source.committed..self.source.end).contains(&start);
        let surplus = self
            .lanes
            .values()
            .flatten()
            .filter(|it| it.is_owed(gaps) && is_settled(it.object_rows.object.start));
        let firsts: HashMap<_, _> =
            self.stored.iter().rev().filter_map(|it| Some((it.object.likeness()?, *it))).collect();
        for Open { object_rows, cursor, has_begun, .. } in surplus {
            let first = object_rows.object.likeness().and_then(|likeness| firsts.get(&likeness));
            let original =
                first.filter(|first| !has_begun && first.object.name() != object_rows.object.name());
            let kind = if original.is_some() { FindingKind::Repeated } else { FindingKind::Differing };
            let mut finding = Finding::about(kind, original.unwrap_or(object_rows), Some(self.source));
            (finding.object, finding.records) =
                (Some(object_rows.object.name().to_owned()), Some(cursor.rows_left()));
            finding.cause =
                original.is_none().then(|| "it has rows that the topic has no record for".to_owned());
            report.add(finding);
        }
        Ok(())
    }
}
