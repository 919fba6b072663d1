//! The store of a worker on its own. Only the offsets of sources outlast it, in a file.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use culvert_error::Error;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{Decide, Refusal, Report, Store, View};
use crate::offsets::{Offset, OffsetFile, Offsets};

pub(crate) struct Standalone {
    view: Arc<View>,
    amending: Mutex<()>,
    offset_path: PathBuf,
    /// It is locked only once a source needs it, since workers with sinks alone may share a worker file.
    offset_file: Mutex<Option<OffsetFile>>,
}

impl Standalone {
    pub fn new(view: Arc<View>, offset_path: PathBuf) -> Self {
        Self { view, amending: Mutex::default(), offset_path, offset_file: Mutex::default() }
    }

    fn offset_file(&self) -> Result<MappedMutexGuard<'_, OffsetFile>, Error> {
        let mut slot = self.offset_file.lock();
        let file = slot.take().map_or_else(|| OffsetFile::open(&self.offset_path), Ok)?;
        Ok(MutexGuard::map(slot, |slot| slot.insert(file)))
    }
}

impl Store for Standalone {
    fn amend(&self, _: Duration, decide: Decide<'_>) -> Result<(), Refusal> {
        let _turn = self.amending.lock();
        decide(&self.view.catalog())?.into_iter().for_each(|change| self.view.apply(change));
        Ok(())
    }

    fn catch_up(&self) -> Result<(), Error> {
        Ok(())
    }

    fn report(&self, report: Report) {
        self.view.board.lock().apply(report);
    }

    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error> {
        Ok(self.offset_file()?.offsets_of(connector))
    }

    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error> {
        self.offset_file()?.store(connector, offsets)
    }
}
