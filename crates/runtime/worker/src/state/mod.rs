//! What a worker knows: the [`Catalog`] of what should run, and the [`Board`] of what does.
//!
//! Both change only through a [`Store`], which feeds the [`View`]: at once if the worker is standalone, and
//! otherwise when the record comes back from Kafka.

mod board;
mod catalog;
mod standalone;

use std::sync::Arc;
use std::time::Duration;

use culvert_error::Error;
use parking_lot::{Condvar, Mutex};

pub(crate) use self::board::{Board, HISTORY, Id, Report, State, Status};
pub(crate) use self::catalog::{Catalog, Change, Definition, Scope};
pub(crate) use self::standalone::Standalone;
use crate::loggers;
use crate::offsets::{Offset, Offsets};

/// Why a request is not carried out.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unknown(String),
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Failed(#[from] Error),
}

/// Says what to change in a catalog. It may be asked again, about a later one.
pub(crate) type Decide<'a> = &'a mut dyn FnMut(&Catalog) -> Result<Vec<Change>, Refusal>;

/// Where a worker's state is kept. A [`Error::Outage`] says that the call is worth repeating.
pub(crate) trait Store: Send + Sync {
    /// Makes changes as one, and only if the catalog is still the one that they were decided on.
    fn amend(&self, patience: Duration, decide: Decide<'_>) -> Result<(), Refusal>;

    /// Waits until the catalog has every change that was made before the call.
    fn catch_up(&self) -> Result<(), Error>;

    /// Does not wait, and may lose the report.
    fn report(&self, report: Report);

    /// All that were written before the call.
    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error>;

    /// Returns once they are durable.
    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error>;
}

#[derive(Default)]
pub(crate) struct View {
    pub board: Mutex<Board>,
    catalog: Mutex<Arc<Catalog>>,
    restarts: Mutex<Vec<(String, Scope)>>,
    has_news: Mutex<bool>,
    news: Condvar,
}

impl View {
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.lock().clone()
    }

    pub fn apply(&self, change: Change) {
        Arc::make_mut(&mut self.catalog.lock()).apply(&change);
        match change {
            Change::Restart { name, scope } => self.restarts.lock().push((name, scope)),
            Change::Logger { name, level } => drop(loggers::set(&name, level)),
            _ => {}
        }
        self.wake();
    }

    /// Has this worker read a connector's config anew.
    pub fn forget_reading(&self, name: &str) {
        Arc::make_mut(&mut self.catalog.lock()).forget_reading(name);
    }

    /// Those that were asked for since the last call.
    pub fn take_restarts(&self) -> Vec<(String, Scope)> {
        std::mem::take(&mut self.restarts.lock())
    }

    /// Ends the supervisor's [`Self::wait`].
    pub fn wake(&self) {
        *self.has_news.lock() = true;
        self.news.notify_one();
    }

    pub fn wait(&self, patience: Duration) {
        let mut has_news = self.has_news.lock();
        self.news.wait_while_for(&mut has_news, |has_news| !*has_news, patience);
        *has_news = false;
    }
}
