//! Where rows wait for their cut to end: in memory, and then in the spill.
//!
//! Cuts end in any order, so the rows of those that are stored leave garbage in the spill. Once that outweighs the
//! rest, the rest is copied to a new file.

use std::collections::VecDeque;
use std::io;
use std::mem;
use std::path::PathBuf;

use crate::cut::objects::CHUNK_BYTES;
use crate::cut::spill::{Run, Spill, SpillRuns};

/// Less garbage than this is not worth a copy.
const MIN_GARBAGE_BYTES: u64 = 16 << 20;

pub(super) struct RowStore {
    folder: PathBuf,
    spill: Spill,
    /// What the rows in memory take.
    waiting_bytes: usize,
    /// The part of the spill that is not garbage.
    live_bytes: u64,
}

/// The rows of one object: those in the spill, and then those in memory.
#[derive(Default)]
pub(super) struct StoredRows {
    spilled: SpillRuns,
    /// What they take in the spill.
    spilled_bytes: u64,
    /// Whole rows, in pieces of about [`CHUNK_BYTES`].
    chunks: Vec<Vec<u8>>,
    /// The size of all the rows.
    pub bytes: u64,
}

/// Rows that are being taken out of the store.
pub(super) struct Draining {
    /// Last first.
    runs: Vec<Run>,
    chunks: VecDeque<Vec<u8>>,
}

impl RowStore {
    pub fn new(folder: PathBuf) -> Self {
        Self { spill: Spill::new(folder.clone()), folder, waiting_bytes: 0, live_bytes: 0 }
    }

    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.spill.len()
    }

    /// The most disk that it would take to spill the rows that wait, and then to copy all but the garbage.
    pub fn peak_disk_bytes(&self) -> u64 {
        self.spill.len() + self.live_bytes + 2 * self.waiting_bytes as u64
    }

    /// Whether [`Self::compact`] would gain more than it costs. Less will do if the spill `is_full`.
    pub fn is_worth_compacting(&self, is_full: bool) -> bool {
        let garbage = self.spill.len() - self.live_bytes;
        let enough = if is_full { self.live_bytes / 4 } else { self.live_bytes.max(MIN_GARBAGE_BYTES) };
        garbage > enough
    }

    /// Frees the disk, if the spill holds nothing but garbage.
    pub fn drop_spill_if_unused(&mut self) {
        if self.live_bytes == 0 {
            self.spill = Spill::new(self.folder.clone());
        }
    }

    #[inline]
    pub fn append(&mut self, rows: &mut StoredRows, row: &[u8]) {
        rows.bytes += row.len() as u64;
        let chunk = match rows.chunks.last_mut() {
            Some(chunk) if chunk.len() + row.len() <= CHUNK_BYTES => chunk,
            last => {
                // An object that has filled a chunk is likely to fill the next one too.
                let capacity = if last.is_some() { CHUNK_BYTES } else { 0 };
                self.waiting_bytes += capacity;
                rows.chunks.push(Vec::with_capacity(capacity));
                rows.chunks.last_mut().expect("one was just added")
            }
        };
        let capacity = chunk.capacity();
        chunk.extend_from_slice(row);
        self.waiting_bytes += chunk.capacity() - capacity;
    }

    /// Moves the rows in memory to the disk. `all` are the rows of every object. A failure changes nothing.
    pub fn spill(&mut self, all: &mut [&mut StoredRows]) -> io::Result<()> {
        let before = self.spill.len();
        let chains = self.spill.append(all.iter().map(|rows| (rows.spilled, &*rows.chunks)))?;
        for (rows, chain) in all.iter_mut().zip(chains) {
            rows.spilled = chain;
            rows.spilled_bytes += Spill::bytes_for(&mem::take(&mut rows.chunks));
        }
        self.live_bytes += self.spill.len() - before;
        self.waiting_bytes = 0;
        Ok(())
    }

    /// Leaves the garbage behind in the old file. `all` are the rows of every object. A failure changes nothing.
    pub fn compact(&mut self, all: &mut [&mut StoredRows]) -> io::Result<()> {
        let (mut spill, mut copies) = (Spill::new(self.folder.clone()), Vec::new());
        for rows in all.iter() {
            let (mut runs, mut chain, before) =
                (self.spill.runs(rows.spilled)?, SpillRuns::default(), spill.len());
            while !runs.is_empty() {
                let chunk = [self.spill.read_some(&mut runs, CHUNK_BYTES)?];
                chain = spill.append([(chain, &chunk[..])].into_iter())?[0];
            }
            copies.push((chain, spill.len() - before));
        }
        for (rows, copy) in all.iter_mut().zip(copies) {
            (rows.spilled, rows.spilled_bytes) = copy;
        }
        self.live_bytes = spill.len();
        self.spill = spill;
        Ok(())
    }

    /// Starts to take an object's rows out. Nothing may be compacted before all of them are taken.
    pub fn drain(&mut self, rows: StoredRows) -> io::Result<Draining> {
        self.live_bytes -= rows.spilled_bytes;
        Ok(Draining { runs: self.spill.runs(rows.spilled)?, chunks: rows.chunks.into() })
    }

    /// The next whole rows, unless all are taken.
    pub fn next_chunk(&mut self, from: &mut Draining) -> io::Result<Option<Vec<u8>>> {
        if !from.runs.is_empty() {
            return self.spill.read_some(&mut from.runs, CHUNK_BYTES).map(Some);
        }
        let chunk = from.chunks.pop_front();
        self.waiting_bytes -= chunk.as_ref().map_or(0, Vec::capacity);
        Ok(chunk)
    }
}
