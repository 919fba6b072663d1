//! The backend of a worker on its own. Only the offsets of sources outlast it, in a file.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use culvert_error::Error;
use culvert_task::source::{Offset, Offsets};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{ClusterState, Decide, Report, RequestError, StateBackend};
use crate::offsets::OffsetFile;

pub(crate) struct Standalone {
    state: Arc<ClusterState>,
    updating: Mutex<()>,
    offset_path: PathBuf,
    /// It is locked only once a source needs it, since workers with sinks alone may share a worker file.
    offset_file: Mutex<Option<OffsetFile>>,
}

impl Standalone {
    pub fn new(state: Arc<ClusterState>, offset_path: PathBuf) -> Self {
        Self { state, updating: Mutex::default(), offset_path, offset_file: Mutex::default() }
    }

    fn offset_file(&self) -> Result<MappedMutexGuard<'_, OffsetFile>, Error> {
        let mut guard = self.offset_file.lock();
        let file = match guard.take() {
            Some(file) => file,
            None => OffsetFile::open(&self.offset_path)?,
        };
        Ok(MutexGuard::map(guard, |opened| opened.insert(file)))
    }
}

impl StateBackend for Standalone {
    fn update_configs(&self, _: Duration, decide: Decide<'_>) -> Result<(), RequestError> {
        let _turn = self.updating.lock();
        let changes = decide(&self.state.configs())?;
        for change in changes {
            self.state.apply(change);
        }
        Ok(())
    }

    fn catch_up(&self) -> Result<(), Error> {
        Ok(())
    }

    fn report(&self, report: Report) {
        self.state.status_map.lock().apply(report);
    }

    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error> {
        Ok(self.offset_file()?.offsets_of(connector))
    }

    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error> {
        self.offset_file()?.store(connector, offsets)
    }
}
