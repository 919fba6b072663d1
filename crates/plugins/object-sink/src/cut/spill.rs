//! The file in which rows wait that memory has no room for.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::num::NonZeroU64;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use culvert_error::Error;
use culvert_plugin::{Resources, Room};

use super::budget::Budget;

/// What an outage of the disk is called.
pub(super) const DISK: &str = "room to spill";
const BUFFER_BYTES: usize = 256 << 10;

/// One unlinked file for all the rows of a task that memory has no room for.
///
/// Each run of rows is followed by a footer with its length and the place of the same object's
/// previous footer. So an object costs eight bytes of memory, however often it is spilled.
pub(super) struct Spill {
    folder: PathBuf,
    file: Option<File>,
    len: u64,
}

/// The rows of one object in a [`Spill`]: the position of their last footer.
#[derive(Clone, Copy, Default)]
pub(super) struct SpillRuns(Option<NonZeroU64>);

/// Whole rows that lie together in a [`Spill`].
#[derive(Clone, Copy)]
pub(super) struct Run {
    position: u64,
    len: u64,
}

type Footer = [[u8; 8]; 2];

impl SpillRuns {
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

impl Spill {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: None, len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// What [`Self::append`] adds to the file for `runs`.
    pub fn bytes_for(runs: &[Vec<u8>]) -> u64 {
        runs.iter().map(|rows| (rows.len() + size_of::<Footer>()) as u64).sum()
    }

    /// Adds runs of whole rows to each chain, and returns the new chains. A failure changes nothing.
    pub fn append<'a>(
        &mut self,
        additions: impl Iterator<Item = (SpillRuns, &'a [Vec<u8>])>,
    ) -> io::Result<Vec<SpillRuns>> {
        let mut file = match &mut self.file {
            Some(file) => &*file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let mut len = file.seek(SeekFrom::Start(self.len))?;
        let (mut out, mut chains) = (BufWriter::with_capacity(BUFFER_BYTES, file), Vec::new());
        for (SpillRuns(mut last), runs) in additions {
            for rows in runs {
                let footer: Footer = [rows.len() as u64, last.map_or(0, u64::from)].map(u64::to_ne_bytes);
                out.write_all(rows)?;
                out.write_all(footer.as_flattened())?;
                last = NonZeroU64::new(len + rows.len() as u64);
                len += (rows.len() + size_of::<Footer>()) as u64;
            }
            chains.push(SpillRuns(last));
        }
        out.flush()?;
        self.len = len;
        Ok(chains)
    }

    /// The runs of a chain, last first.
    pub fn runs(&self, SpillRuns(mut next): SpillRuns) -> io::Result<Vec<Run>> {
        let mut runs = Vec::new();
        while let Some(position) = next.map(u64::from) {
            let mut footer = Footer::default();
            self.read_at(position, footer.as_flattened_mut())?;
            let [len, previous] = footer.map(u64::from_ne_bytes);
            runs.push(Run { position: position - len, len });
            next = NonZeroU64::new(previous);
        }
        Ok(runs)
    }

    /// Takes the next of `runs`, which are last first, until they come to `min_bytes`.
    pub fn read_some(&self, runs: &mut Vec<Run>, min_bytes: usize) -> io::Result<Vec<u8>> {
        let mut rows = Vec::new();
        while rows.len() < min_bytes
            && let Some(run) = runs.pop()
        {
            let start = rows.len();
            rows.resize(start + run.len as usize, 0);
            self.read_at(run.position, &mut rows[start..])?;
        }
        Ok(rows)
    }

    fn read_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.as_ref().ok_or(io::ErrorKind::NotFound)?.read_exact_at(bytes, position)
    }
}

pub(super) fn cannot_read_spill(cause: io::Error) -> Error {
    Error::config(format!("cannot read the spill back: {cause}; check the disk of `culvert.spill.dir`"))
        .with_source(cause)
}

/// What a failure to spill `waiting_bytes` means for a cut. A replay cannot end early: it borrows memory, and then waits.
pub(super) fn room_without_disk(
    cause: &io::Error,
    is_replay: bool,
    waiting_bytes: usize,
    budget: Budget,
    resources: &Resources,
) -> Room {
    let cause =
        format!("cannot write to {}: {cause}; check `culvert.spill.dir`", resources.spill_dir.display());
    if !is_replay {
        tracing::warn!("ending a cut early: {cause}");
        Room::Full
    } else if waiting_bytes < budget.total_bytes {
        Room::Free
    } else {
        resources.outages.report(DISK, cause);
        Room::Busy
    }
}
