//! A connection through a driver's jar, and its transactions.

use std::sync::Arc;
use std::time::Instant;

use super::driver::JarDriver;
use super::java::{Batch, Facts, JavaResult, Session};
use super::thread::{DriverThread, Pending};
use crate::calendar::Calendar;
use crate::databases::{Connection, Purpose, Reader};
use crate::error::{DatabaseError, Result};
use crate::rows::{Cells, Rows};
use crate::session_zone::SessionZone;
use crate::write_target::TargetTable;

pub struct JarConnection {
    pub(super) driver: Arc<JarDriver>,
    pub(super) thread: DriverThread,
    pub(super) zone: Option<Arc<SessionZone>>,
    pub facts: Facts,
    purpose: Purpose,
    /// The batches that the open transaction has written, to write again where a savepoint is lacking.
    pub(super) written: Vec<Arc<Batch>>,
    /// How many of them come before the savepoint.
    written_before_savepoint: usize,
}

impl JarConnection {
    pub(super) fn new(driver: Arc<JarDriver>, thread: DriverThread, facts: Facts, purpose: Purpose) -> Self {
        Self { driver, thread, zone: None, facts, purpose, written: Vec::new(), written_before_savepoint: 0 }
    }

    pub fn calendar(&self) -> &Calendar {
        &self.driver.calendar
    }

    /// Has the driver's thread do `work`, which `step` describes for `check --connect`.
    pub(super) fn call<T: Send + 'static>(
        &self,
        step: &str,
        work: impl FnOnce(&mut Session) -> JavaResult<T> + Send + 'static,
    ) -> Result<T> {
        let started = Instant::now();
        let outcome = self.wait(self.thread.send(work));
        if let Some(steps) = &self.thread.watchdog.caller.steps {
            steps.add(step, outcome.as_ref().err(), started.elapsed());
        }
        outcome
    }

    pub(super) fn wait<T>(&self, pending: Pending<T>) -> Result<T> {
        self.thread.wait(pending)?.map_err(|error| self.driver.classify(error))
    }

    /// Rolls back to the savepoint, and says whether the transaction was still there.
    fn try_savepoint(&mut self) -> Result<bool> {
        self.call("roll back to the savepoint", Session::rollback_to_savepoint)?;
        match self.driver.adapter.select_transaction_count() {
            Some(query) => Ok(self.texts(query)? != [["0"]]),
            None => Ok(true),
        }
    }

    /// Starts the transaction again, with the batches before the savepoint.
    fn replay(&mut self) -> Result<()> {
        let batches = std::mem::take(&mut self.written);
        self.rollback()?;
        self.begin()?;
        for batch in batches {
            match self.write_batch(batch)? {
                Ok(()) => {}
                // The rows are no longer the ones under suspicion, so they must not be blamed.
                Err(error) => {
                    let cause = self.driver.classify(error);
                    return Err(DatabaseError::Outage(format!("rows cannot be written again: {cause}")));
                }
            }
        }
        Ok(())
    }
}

impl Connection for JarConnection {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        let statement = sql.to_owned();
        Ok(self.call(sql, move |session| session.run(&statement))?.matched)
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let statement = sql.to_owned();
        Ok(self.call(sql, move |session| session.run(&statement))?.rows)
    }

    /// Outside a transaction, PostgreSQL's driver and those like it would hold the whole result in memory.
    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        self.begin()?;
        self.stream(sql, None, reader)?;
        self.commit()
    }

    fn has_transactions(&self) -> bool {
        self.facts.has_transactions
    }

    fn begin(&mut self) -> Result<()> {
        if self.facts.has_transactions {
            self.call("begin a transaction", Session::begin)?;
        }
        if let Some(preamble) = self.driver.adapter.transaction_preamble(self.purpose) {
            self.execute(&preamble)?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.written.clear();
        self.call("commit", Session::commit)
    }

    fn rollback(&mut self) -> Result<()> {
        self.written.clear();
        self.call("roll back", Session::rollback)
    }

    fn set_savepoint(&mut self) -> Result<()> {
        self.written_before_savepoint = self.written.len();
        if self.facts.has_transactions && self.facts.has_savepoints {
            self.call("set a savepoint", Session::set_savepoint)?;
        }
        Ok(())
    }

    /// Redshift has no savepoints, and SQL Server ends the whole transaction at some of a row's errors.
    fn rollback_to_savepoint(&mut self) -> Result<()> {
        self.written.truncate(self.written_before_savepoint);
        if !self.facts.has_transactions {
            return Ok(());
        }
        if !self.facts.has_savepoints {
            return self.replay();
        }
        match self.try_savepoint() {
            Ok(true) => Ok(()),
            Ok(false) | Err(DatabaseError::Config(_) | DatabaseError::Data(_)) => self.replay(),
            Err(error) => Err(error),
        }
    }

    fn release_savepoint(&mut self) -> Result<()> {
        self.wait(self.thread.send(Session::release_savepoint))
    }

    fn session_zone(&self) -> Option<Arc<SessionZone>> {
        self.zone.clone()
    }

    fn write(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        self.write_rows(target, rows)
    }

    /// As a batch of one row, so that a replay repeats it.
    fn delete_all(&mut self, target: &TargetTable) -> Result<()> {
        let sql = target.delete_all();
        let batch =
            Batch { sql, types: Vec::new(), cells: Cells::default(), row_count: 1, binds_lobs: false };
        self.write_batch(Arc::new(batch))?.map_err(|error| self.driver.classify(error))
    }

    fn as_jar(&mut self) -> Option<&mut JarConnection> {
        Some(self)
    }
}
