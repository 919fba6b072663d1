//! A stream of objects without offsets, which go one after the other.
//!
//! An object with more rows than there are offsets before the next one overlaps it. The next one's rows
//! are repeats for as long as they equal those.

use std::collections::VecDeque;
use std::task::Poll;

use super::entry::{Entry, Novelty, Place};
use super::rows::{Opened, Queue, Rows};

pub struct Sequence<'a> {
    rows: Rows<'a>,
    queue: Queue<'a>,
    /// Whether a row's offset is its object's start plus its number, at the least.
    counts: bool,
    opened: Option<Opened<'a>>,
    /// The digests of the rows so far whose offsets a later object may have too.
    overlap: VecDeque<u64>,
    /// The offset of the first of those.
    overlap_start: i64,
    /// The start of the latest object that has overlapped no earlier one.
    clean_start: i64,
    message: Vec<u8>,
}

impl<'a> Sequence<'a> {
    pub fn new(rows: Rows<'a>, queue: Queue<'a>, counts: bool) -> Self {
        Self {
            rows,
            queue,
            counts,
            opened: None,
            overlap: VecDeque::new(),
            overlap_start: 0,
            clean_start: 0,
            message: Vec::new(),
        }
    }

    #[inline]
    pub fn next(&mut self) -> anyhow::Result<Poll<Option<Entry<'a, '_>>>> {
        let Some(opened) = &mut self.opened else {
            return Ok(if self.open()? { Poll::Pending } else { Poll::Ready(None) });
        };
        let (object, row) = (opened.object, opened.rows_read);
        let counted = object.start.saturating_add_unsigned(row);
        let index = (counted - self.overlap_start) as usize;
        let may_recur = self.counts && self.queue.next_start().is_some_and(|start| start <= counted);
        let digests = may_recur || index < self.overlap.len();
        let Some(marks) = self.rows.read(opened, digests, &mut self.message)? else {
            self.opened = None;
            return Ok(Poll::Pending);
        };
        let is_repeat = self.overlap.get(index) == Some(&marks.digest);
        // When the hour turns, Java gives the next object the same start.
        let is_overlap = index < self.overlap.len() && object.start > self.clean_start;
        let novelty = match (is_repeat, is_overlap) {
            (true, _) => Novelty::Repeat,
            (false, true) => Novelty::Unmatched,
            (false, false) => Novelty::New,
        };
        if !is_repeat && may_recur {
            self.overlap.truncate(index);
            self.overlap_start = counted - self.overlap.len() as i64;
            self.overlap.push_back(marks.digest);
        } else if !is_repeat {
            self.overlap.clear();
        }
        let place = Place { offset: object.start, object: object.name(), row };
        let offset = marks.offset.or(self.counts.then_some(counted));
        Ok(Poll::Ready(Some(Entry { place, offset, novelty, message: &self.message })))
    }

    pub fn first_needed(&self) -> i64 {
        self.clean_start
    }

    /// Says whether there was another object.
    fn open(&mut self) -> anyhow::Result<bool> {
        self.opened = self.queue.open(&self.rows)?;
        let Some(start) = self.opened.as_ref().map(|opened| opened.object.start) else { return Ok(false) };
        self.overlap.drain(..self.overlap.len().min((start - self.overlap_start) as usize));
        self.overlap_start = start;
        if self.overlap.is_empty() {
            self.clean_start = start;
        }
        Ok(true)
    }
}
