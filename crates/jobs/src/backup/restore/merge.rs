//! A stream of objects that hold their records' offsets, and may overlap.
//!
//! One object is read as its records are needed. Any other that starts before that one has ended goes
//! whole into a scratch file, where it costs a few words of memory until its turn comes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::os::unix::fs::FileExt;
use std::task::Poll;

use anyhow::Context;
use culvert_connector::{Failure, Resources};

use super::stream::{Entry, Opened, Place, Queue, Rows, explain};
use crate::backup::{no_room, scratch_file};

/// Before each message in the scratch file: its offset and its length. After an object's last, both are -1.
type Label = [[u8; 8]; 2];

pub struct Merge<'a> {
    rows: Rows<'a>,
    queue: Queue<'a>,
    /// With the offset of the record in `ahead`.
    live: Option<(Opened<'a>, i64)>,
    ahead: Vec<u8>,
    waiting: BinaryHeap<Reverse<Run>>,
    scratch: BufWriter<File>,
    resources: &'a Resources,
    /// The latest entry's.
    offset: Option<i64>,
    message: Vec<u8>,
}

/// The next record of an object in the scratch file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    offset: i64,
    position: u64,
    length: i64,
    object_start: i64,
}

impl<'a> Merge<'a> {
    pub fn new(rows: Rows<'a>, queue: Queue<'a>, resources: &'a Resources) -> anyhow::Result<Self> {
        let scratch = BufWriter::with_capacity(256 << 10, scratch_file(resources)?);
        let (ahead, waiting, message) = Default::default();
        Ok(Self { rows, queue, live: None, ahead, waiting, scratch, resources, offset: None, message })
    }

    #[inline]
    pub fn next(&mut self) -> anyhow::Result<Poll<Option<Entry<'a, '_>>>> {
        let (live, waiting) =
            (self.live.as_ref().map(|it| it.1), self.waiting.peek().map(|run| run.0.offset));
        let least = live.into_iter().chain(waiting).min();
        if self.queue.next_start().is_some_and(|start| least.is_none_or(|least| start <= least)) {
            self.open()?;
            return Ok(Poll::Pending);
        }
        let Some(offset) = least else { return Ok(Poll::Ready(None)) };
        if least == live {
            std::mem::swap(&mut self.message, &mut self.ahead);
            self.read_ahead()?;
        } else {
            self.read_waiting().with_context(|| no_room(self.resources))?;
        }
        let is_repeat = self.offset >= least;
        self.offset = self.offset.max(least);
        let place = Place { offset, object: "", row: 0 };
        Ok(Poll::Ready(Some(Entry { place, offset: least, is_repeat, message: &self.message })))
    }

    pub fn first_needed(&self) -> i64 {
        let live = self.live.iter().map(|(opened, _)| opened.object.start);
        let waiting = self.waiting.iter().map(|run| run.0.object_start);
        live.chain(waiting).chain(self.offset).min().unwrap_or(0)
    }

    fn open(&mut self) -> anyhow::Result<()> {
        let Some(mut opened) = self.queue.open(&self.rows)? else { return Ok(()) };
        if self.live.is_none() {
            self.live = Some((opened, -1));
            return self.read_ahead();
        }
        let failed = || no_room(self.resources);
        if self.waiting.is_empty() {
            self.scratch.rewind().with_context(failed)?;
        }
        let position = self.scratch.stream_position().with_context(failed)? + size_of::<Label>() as u64;
        let mut last = -1;
        while let Some(offset) = read_after(last, &mut self.rows, &mut opened, &mut self.message)? {
            let length = self.message.len() as i64;
            if last < 0 {
                self.waiting.push(Reverse(Run {
                    offset,
                    position,
                    length,
                    object_start: opened.object.start,
                }));
            }
            let label: Label = [offset, length].map(i64::to_ne_bytes);
            let written = self.scratch.write_all(label.as_flattened());
            written.and_then(|()| self.scratch.write_all(&self.message)).with_context(failed)?;
            last = offset;
        }
        let end: Label = [-1; 2].map(i64::to_ne_bytes);
        self.scratch.write_all(end.as_flattened()).and_then(|()| self.scratch.flush()).with_context(failed)
    }

    #[inline]
    fn read_ahead(&mut self) -> anyhow::Result<()> {
        if let Some((opened, offset)) = &mut self.live {
            match read_after(*offset, &mut self.rows, opened, &mut self.ahead)? {
                Some(next) => *offset = next,
                None => self.live = None,
            }
        }
        Ok(())
    }

    /// One read gets a message and the label of the next.
    fn read_waiting(&mut self) -> std::io::Result<()> {
        let Some(Reverse(run)) = self.waiting.pop() else { return Ok(()) };
        let mut label = Label::default();
        self.message.resize(run.length as usize + size_of::<Label>(), 0);
        self.scratch.get_ref().read_exact_at(&mut self.message, run.position)?;
        let position = run.position + self.message.len() as u64;
        label.as_flattened_mut().copy_from_slice(&self.message[run.length as usize..]);
        self.message.truncate(run.length as usize);
        if let [offset @ (0..), length] = label.map(i64::from_ne_bytes) {
            self.waiting.push(Reverse(Run { offset, position, length, ..run }));
        }
        Ok(())
    }
}

/// An offset out of order would make the records after it pass for repeats.
#[inline]
fn read_after(
    last: i64,
    rows: &mut Rows<'_>,
    from: &mut Opened<'_>,
    out: &mut Vec<u8>,
) -> anyhow::Result<Option<i64>> {
    match rows.read(from, false, out)?.and_then(|marks| marks.offset) {
        Some(offset) if offset < last => {
            Err(explain(from.object, Failure::Record(format!("offset {offset} follows offset {last}"))))
        }
        offset => Ok(offset),
    }
}
