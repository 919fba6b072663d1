//! The objects of one cut, and where the rows of each wait: with a writer, in memory or in the spill.

use std::io;
use std::mem;
use std::slice;
use std::sync::{Arc, OnceLock};

use culvert_error::Error;

use super::claim::{Extent, Identity};
use super::output::{Outline, Output, cannot_encode};
use super::spill::{Run, Spill, SpillRuns, cannot_read_spill};
use super::writer::ObjectWriter;
use crate::format::Layout;
use crate::naming::Namer;

/// Rows are encoded once there are this many bytes of them: few calls, and still in the CPU's cache.
pub(super) const CHUNK_BYTES: usize = 128 << 10;

/// The objects of one cut, by their numbers from the [`Namer`].
///
/// A writer costs megabytes, so only the first objects to fill a chunk get one while records arrive.
/// The others' rows wait, in memory and then in the spill, and are written one object at a time.
pub(super) struct Objects {
    all: Vec<Object>,
    spill: Spill,
    /// Whether a row replaces the others of its object.
    keeps_latest: bool,
    /// The objects that have filled a chunk since the last [`encode`](Self::encode).
    full_chunks: Vec<usize>,
    /// The objects that were given a writer.
    live: Vec<usize>,
    waiting_bytes: usize,
    writer_bytes: usize,
    largest_row_bytes: u64,
    /// How many objects publishing has been through.
    published: usize,
    /// The runs that are left of the object being published, last first.
    unread: Vec<Run>,
}

/// One object of the cut. Its rows are, in order: those given to the writer, those in the spill, and those that wait.
struct Object {
    identity: Identity,
    layout: Arc<dyn Layout>,
    writer: Option<Box<ObjectWriter>>,
    spilled: SpillRuns,
    waiting: Vec<u8>,
    /// The size of all the rows that it has been given.
    row_bytes: u64,
    extent: Extent,
    /// Where its claim learns the whole extent, once it has a writer.
    final_extent: Option<Arc<OnceLock<Extent>>>,
}

impl Objects {
    pub fn new(spill: Spill, keeps_latest: bool) -> Self {
        Self {
            all: Vec::new(),
            spill,
            keeps_latest,
            full_chunks: Vec::new(),
            live: Vec::new(),
            waiting_bytes: 0,
            writer_bytes: 0,
            largest_row_bytes: 0,
            published: 0,
            unread: Vec::new(),
        }
    }

    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    /// What the rows of the largest object take before they are encoded.
    pub fn largest_row_bytes(&self) -> u64 {
        self.largest_row_bytes
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.spill.len()
    }

    /// The memory that stays taken until the cut ends.
    pub fn fixed_bytes(&self) -> usize {
        self.writer_bytes + self.all.len() * size_of::<Object>()
    }

    /// What identifies an object, unless it has not been started.
    #[inline]
    pub fn identity(&self, number: usize) -> Option<&Identity> {
        self.all.get(number).map(|object| &object.identity)
    }

    /// Starts an object with the next number, or starts an existing one over.
    pub fn start(&mut self, number: usize, identity: Identity, layout: &Arc<dyn Layout>) {
        let object = Object {
            identity,
            layout: layout.clone(),
            writer: None,
            spilled: SpillRuns::default(),
            waiting: Vec::new(),
            row_bytes: 0,
            extent: Extent::default(),
            final_extent: None,
        };
        match self.all.get_mut(number) {
            Some(old) => self.waiting_bytes -= mem::replace(old, object).waiting.capacity(),
            None => self.all.push(object),
        }
    }

    /// Adds a row to an object that has been started.
    #[inline]
    pub fn append(&mut self, number: usize, offset: i64, row: &[u8]) {
        let Object { waiting, row_bytes, extent, .. } = &mut self.all[number];
        *extent = Extent { rows: extent.rows + 1, last_offset: offset };
        *row_bytes += row.len() as u64;
        self.largest_row_bytes = self.largest_row_bytes.max(*row_bytes);
        let (capacity, was_full) = (waiting.capacity(), waiting.len() >= CHUNK_BYTES);
        waiting.extend_from_slice(row);
        self.waiting_bytes += waiting.capacity() - capacity;
        if !was_full && waiting.len() >= CHUNK_BYTES {
            self.full_chunks.push(number);
        }
    }

    /// Gives an object its only row. That may yet be replaced, so it is not encoded before the cut ends.
    pub fn set(&mut self, number: usize, offset: i64, row: &[u8]) {
        self.append(number, offset, row);
        self.full_chunks.clear();
    }

    /// Encodes the full chunks of the objects that have a writer, or for which one fits.
    pub fn encode(&mut self, namer: &Namer, output: &mut Output) -> Result<(), Error> {
        for number in self.full_chunks.drain(..) {
            let object = &mut self.all[number];
            if object.writer.is_none() {
                let compression = output
                    .levels
                    .choose(&object.waiting)
                    .map_err(|cause| cannot_encode(namer.name(number), cause))?;
                let cost =
                    output.budget.part_bytes + compression.memory_bytes() + object.layout.memory_bytes();
                if !object.spilled.is_empty() || self.writer_bytes + cost > output.budget.writer_bytes {
                    continue;
                }
                self.writer_bytes += cost;
                self.live.push(number);
            }
            let mut rows = mem::take(&mut object.waiting);
            object.write(&rows, namer.name(number), output)?;
            rows.clear();
            output.target.note_partial(
                object.row_bytes,
                object.writer.as_mut().map_or(0, |writer| writer.stored_bytes()),
            );
            object.waiting = rows;
        }
        Ok(())
    }

    /// Frees the memory of the rows that wait for a live writer.
    pub fn flush(&mut self, namer: &Namer, output: &mut Output) -> Result<(), Error> {
        for &number in &self.live {
            let rows = mem::take(&mut self.all[number].waiting);
            self.waiting_bytes -= rows.capacity();
            self.all[number].write(&rows, namer.name(number), output)?;
        }
        Ok(())
    }

    /// Moves the rows that wait to the disk, after a [`flush`](Self::flush). A failure changes nothing.
    pub fn spill(&mut self) -> io::Result<()> {
        let waiting = self.all.iter().filter(|object| !object.waiting.is_empty());
        let chains =
            self.spill.append(waiting.map(|object| (object.spilled, slice::from_ref(&object.waiting))))?;
        for (object, chain) in self.all.iter_mut().filter(|object| !object.waiting.is_empty()).zip(chains) {
            object.spilled = chain;
            object.waiting = Vec::new();
        }
        self.waiting_bytes = 0;
        Ok(())
    }

    /// Does a little of the work of publishing, and says whether there was any left.
    pub fn publish_some(&mut self, namer: &Namer, output: &mut Output) -> Result<bool, Error> {
        // The live writers go first, which makes room for the one that the other objects take in turn.
        let number = self.live.pop().unwrap_or(self.published);
        let Some(object) = self.all.get_mut(number) else { return Ok(false) };
        if !object.spilled.is_empty() {
            self.unread = self.spill.runs(mem::take(&mut object.spilled)).map_err(cannot_read_spill)?;
        }
        if !self.unread.is_empty() {
            let rows = self.spill.read_some(&mut self.unread, CHUNK_BYTES).map_err(cannot_read_spill)?;
            object.write(&rows, namer.name(number), output)?;
            return Ok(true);
        }
        let rows = mem::take(&mut object.waiting);
        object.write(&rows, namer.name(number), output)?;
        if let Some(writer) = object.writer.take() {
            if let Some(final_extent) = object.final_extent.take() {
                _ = final_extent.set(object.extent);
            }
            // The original writes no empty object. Under a key's name, that would leave a stale value.
            let stored_bytes = writer
                .finish(self.keeps_latest, &mut output.uploads)
                .map_err(|cause| cannot_encode(namer.name(number), cause))?;
            output.target.note_complete(object.row_bytes, stored_bytes);
        }
        if number == self.published {
            self.published += 1;
        }
        Ok(true)
    }
}

impl Object {
    fn write(&mut self, rows: &[u8], name: &str, output: &mut Output) -> Result<(), Error> {
        if rows.is_empty() {
            return Ok(());
        }
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => {
                let extent = self.final_extent.insert(Arc::default()).clone();
                let outline = Outline {
                    name,
                    identity: self.identity.clone(),
                    layout: &*self.layout,
                    extent,
                    tags: Vec::new(),
                };
                none.insert(Box::new(output.writer(outline, rows)?))
            }
        };
        output.write(writer, name, rows)
    }
}
