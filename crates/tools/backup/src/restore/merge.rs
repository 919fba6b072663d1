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
use culvert_error::Error;
use culvert_object_sink::archive::Object;
use culvert_plugin::Resources;

use super::entry::{Entry, Novelty, Place};
use super::rows::{Marks, Opened, Queue, Rows, explain};
use crate::{no_room, scratch_file};

/// Before each message in the scratch file: its offset, its length and its row's digest. After an object's last, all
/// are -1.
type Label = [[u8; 8]; 3];

pub struct Merge<'a> {
    rows: Rows<'a>,
    queue: Queue<'a>,
    /// With the record in `ahead`.
    live: Option<(Opened<'a>, RowMark)>,
    ahead: Vec<u8>,
    waiting: BinaryHeap<Reverse<Run>>,
    /// The objects that have gone into the scratch file since it was last empty.
    spilled: Vec<&'a Object>,
    scratch: BufWriter<File>,
    resources: &'a Resources,
    /// The latest entry's.
    offset: Option<i64>,
    /// The different records that have had that offset, each as its digest and its object.
    seen: Vec<(u64, &'a Object)>,
    message: Vec<u8>,
}

#[derive(Clone, Copy)]
struct RowMark {
    offset: i64,
    digest: u64,
}

/// The next record of an object in the scratch file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    offset: i64,
    position: u64,
    length: i64,
    digest: u64,
    /// An index into `spilled`.
    object: usize,
}

impl<'a> Merge<'a> {
    pub fn new(rows: Rows<'a>, queue: Queue<'a>, resources: &'a Resources) -> anyhow::Result<Self> {
        let scratch = BufWriter::with_capacity(256 << 10, scratch_file(resources)?);
        Ok(Self {
            rows,
            queue,
            live: None,
            ahead: Default::default(),
            waiting: Default::default(),
            spilled: Default::default(),
            scratch,
            resources,
            offset: None,
            seen: Default::default(),
            message: Default::default(),
        })
    }

    #[inline]
    pub fn next(&mut self) -> anyhow::Result<Poll<Option<Entry<'a, '_>>>> {
        let (live, waiting) =
            (self.live.as_ref().map(|(_, mark)| mark.offset), self.waiting.peek().map(|run| run.0.offset));
        let least = live.into_iter().chain(waiting).min();
        if self.queue.next_start().is_some_and(|start| least.is_none_or(|least| start <= least)) {
            self.open()?;
            return Ok(Poll::Pending);
        }
        let Some(offset) = least else { return Ok(Poll::Ready(None)) };
        let (digest, object) = match &self.live {
            Some((opened, mark)) if least == live => {
                let found = (mark.digest, opened.object);
                std::mem::swap(&mut self.message, &mut self.ahead);
                self.read_ahead()?;
                found
            }
            _ => self.read_waiting().with_context(|| no_room(self.resources))?,
        };
        if let Some(latest) = self.offset.filter(|&latest| offset < latest) {
            let cause =
                format!("it holds offset {offset}, which is below what its name says, and {latest} is sent");
            return Err(explain(object, Error::record(cause)));
        }
        if self.offset.replace(offset) != least {
            self.seen.clear();
        }
        let equal = self.seen.iter().position(|(earlier, _)| *earlier == digest);
        let novelty = match (equal, self.seen.first()) {
            (Some(_), _) => Novelty::Repeat,
            (None, Some((_, first))) => Novelty::Conflicting { first: first.name(), second: object.name() },
            (None, None) => Novelty::New,
        };
        let place = Place { offset, object: "", row: equal.unwrap_or(self.seen.len()) as u64 };
        if equal.is_none() {
            self.seen.push((digest, object));
        }
        Ok(Poll::Ready(Some(Entry { place, offset: least, novelty, message: &self.message })))
    }

    pub fn first_needed(&self) -> i64 {
        let live = self.live.iter().map(|(opened, _)| opened.object.start);
        let waiting = self.waiting.iter().map(|run| self.spilled[run.0.object].start);
        // A row of the latest offset may be yet to come, and must be compared with these.
        let seen = self
            .seen
            .iter()
            .map(|(_, object)| object.start)
            .filter(|_| !self.waiting.is_empty() || self.live.is_some());
        live.chain(waiting).chain(seen).chain(self.offset).min().unwrap_or(0)
    }

    fn open(&mut self) -> anyhow::Result<()> {
        let Some(mut opened) = self.queue.open(&self.rows)? else { return Ok(()) };
        if self.live.is_none() {
            self.live = Some((opened, RowMark { offset: -1, digest: 0 }));
            return self.read_ahead();
        }
        let failed = || no_room(self.resources);
        if self.waiting.is_empty() {
            self.spilled.clear();
            self.scratch.rewind().with_context(failed)?;
        }
        let position = self.scratch.stream_position().with_context(failed)? + size_of::<Label>() as u64;
        let object = self.spilled.len();
        self.spilled.push(opened.object);
        let mut last = -1;
        while let Some(RowMark { offset, digest }) =
            read_after(last, &mut self.rows, &mut opened, &mut self.message)?
        {
            let length = self.message.len() as i64;
            if last < 0 {
                self.waiting.push(Reverse(Run { offset, position, length, digest, object }));
            }
            let label: Label = [offset, length, digest.cast_signed()].map(i64::to_ne_bytes);
            let written = self.scratch.write_all(label.as_flattened());
            written.and_then(|()| self.scratch.write_all(&self.message)).with_context(failed)?;
            last = offset;
        }
        let end: Label = [-1; 3].map(i64::to_ne_bytes);
        self.scratch.write_all(end.as_flattened()).and_then(|()| self.scratch.flush()).with_context(failed)
    }

    #[inline]
    fn read_ahead(&mut self) -> anyhow::Result<()> {
        if let Some((opened, mark)) = &mut self.live {
            match read_after(mark.offset, &mut self.rows, opened, &mut self.ahead)? {
                Some(next) => *mark = next,
                None => self.live = None,
            }
        }
        Ok(())
    }

    /// Returns the digest and the object of the least record that waits. One read gets it and the next one's label.
    fn read_waiting(&mut self) -> std::io::Result<(u64, &'a Object)> {
        let Reverse(run) = self.waiting.pop().expect("the least record is not the live object's");
        let mut label = Label::default();
        self.message.resize(run.length as usize + size_of::<Label>(), 0);
        self.scratch.get_ref().read_exact_at(&mut self.message, run.position)?;
        let position = run.position + self.message.len() as u64;
        label.as_flattened_mut().copy_from_slice(&self.message[run.length as usize..]);
        self.message.truncate(run.length as usize);
        if let [offset @ (0..), length, digest] = label.map(i64::from_ne_bytes) {
            self.waiting.push(Reverse(Run {
                offset,
                position,
                length,
                digest: digest.cast_unsigned(),
                ..run
            }));
        }
        Ok((run.digest, self.spilled[run.object]))
    }
}

/// An offset out of order could not be compared with the other objects' records.
#[inline]
fn read_after(
    last: i64,
    rows: &mut Rows<'_>,
    from: &mut Opened<'_>,
    out: &mut Vec<u8>,
) -> anyhow::Result<Option<RowMark>> {
    let Some(Marks { offset: Some(offset), digest }) = rows.read(from, true, out)? else { return Ok(None) };
    if offset < last {
        return Err(explain(from.object, Error::record(format!("offset {offset} follows offset {last}"))));
    }
    Ok(Some(RowMark { offset, digest }))
}
