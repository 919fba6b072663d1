//! One connection's transactions. After any error it is dropped, which rolls back.

use std::ops::Range;
use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::{Rejection, StoredOffset, StoredOffsets};
use foldhash::HashMap;

use super::batch::{Batch, Run};
use super::offsets_table::OffsetsTable;
use super::shape::{MAX_SHAPES, Shape};
use super::tables::{self, Fit, Ready};
use super::{JdbcSink, may_repeat};
use crate::databases::Connection;
use crate::error::{DatabaseError, Result};
use crate::write_target::{Action, TargetTable};

/// Why a transaction was lost.
#[derive(Debug)]
pub enum TransactionError {
    Failed(DatabaseError),
    /// Nothing is wrong, but its records must be read again.
    Again(&'static str),
    /// A constraint that waited for the commit has refused some row, and there is no telling which.
    RefusedLate(String),
    /// A table has no transactions, for this reason, so that offsets cannot be kept with its rows.
    NoTransactions(String),
    /// The writer's thread has panicked.
    WriterCrashed,
}

/// What a task has learnt from the errors of earlier sessions.
#[derive(Clone, Default)]
pub struct Fallbacks {
    /// Whether no constraint may wait for the next commit.
    pub checks_immediately: bool,
    /// Why the sink goes without its table of offsets.
    pub no_transactions: Option<String>,
}

impl From<DatabaseError> for TransactionError {
    fn from(error: DatabaseError) -> Self {
        Self::Failed(error)
    }
}

pub struct Session {
    sink: Arc<JdbcSink>,
    db: Box<dyn Connection>,
    offsets_table: Option<OffsetsTable>,
    fallbacks: Fallbacks,
    /// The tables that are ready, by the shape's id.
    targets: HashMap<u64, Arc<Fit>>,
    /// The targets that the open transaction has written to.
    written: HashMap<u64, Arc<Fit>>,
    has_committed: bool,
    is_open: bool,
    rejections: Vec<Rejection>,
}

impl Session {
    pub fn new(sink: Arc<JdbcSink>, db: Box<dyn Connection>, fallbacks: Fallbacks) -> Self {
        Self {
            sink,
            db,
            offsets_table: None,
            fallbacks,
            targets: Default::default(),
            written: Default::default(),
            has_committed: false,
            is_open: false,
            rejections: Default::default(),
        }
    }

    /// The stored offsets of each partition.
    pub fn resume(&mut self, partitions: &[(String, i32)]) -> Result<StoredOffsets> {
        self.offsets_table = None;
        let Some(name) = &self.sink.offsets_table else { return Ok(StoredOffsets::default()) };
        let opened = match &self.fallbacks.no_transactions {
            Some(cause) => Err(DatabaseError::Config(cause.clone())),
            None => OffsetsTable::open(name, partitions, &self.sink.database, &mut *self.db),
        };
        match opened {
            Ok(offsets_table) => {
                let partitions = self.offsets_table.insert(offsets_table).offsets();
                Ok(StoredOffsets { precedence: name.precedence, partitions, caveat: None })
            }
            Err(DatabaseError::Config(cause)) if !self.sink.needs_offsets_table() => {
                tracing::warn!("{}", may_repeat(&cause));
                Ok(StoredOffsets { caveat: Some(may_repeat(&cause)), ..StoredOffsets::default() })
            }
            Err(error) => Err(error),
        }
    }

    /// Shows the server that this worker is not frozen.
    pub fn ping(&mut self) -> Result<()> {
        self.db.texts(self.sink.database.dialect().ping()).map(drop)
    }

    pub fn write(&mut self, batch: &Batch) -> Result<(), TransactionError> {
        match self.write_batch(batch) {
            Err(TransactionError::Failed(DatabaseError::Config(_))) if self.has_committed => {
                Err(TransactionError::Again("a table may have been changed"))
            }
            outcome => outcome,
        }
    }

    /// Returns the records that were left out. If a zombie's rows have got in their way, it fails first.
    pub fn prepare(&mut self, ends: &[(usize, StoredOffset)]) -> Result<Vec<Rejection>, TransactionError> {
        self.open()?;
        self.check_descriptions()?;
        match self
            .offsets_table
            .as_mut()
            .map_or(Ok(true), |offsets_table| offsets_table.advance(ends, &mut *self.db))
        {
            Ok(true) => {}
            Ok(false) => return Err(TransactionError::Again("someone else has moved the stored offsets")),
            Err(DatabaseError::Config(_)) if self.has_committed => {
                return Err(TransactionError::Again("the table of offsets may have been changed"));
            }
            Err(error) => return Err(error.into()),
        }
        self.rejections.sort_by_key(|rejection| rejection.index);
        Ok(std::mem::take(&mut self.rejections))
    }

    pub fn commit(&mut self) -> Result<(), TransactionError> {
        match self.db.commit() {
            Err(DatabaseError::Data(cause)) => return Err(TransactionError::RefusedLate(cause)),
            outcome => outcome?,
        };
        self.is_open = false;
        self.has_committed = true;
        self.fallbacks.checks_immediately = false;
        Ok(())
    }

    fn open(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.db.begin()?;
            if let Some(statement) =
                self.sink.database.dialect().check_immediately().filter(|_| self.fallbacks.checks_immediately)
            {
                self.db.execute(statement)?;
            }
        }
        Ok(())
    }

    fn write_batch(&mut self, batch: &Batch) -> Result<(), TransactionError> {
        let fits = self.fit_all(batch)?;
        self.open()?;
        self.written.extend(fits.clone());
        let mut ready = Vec::new();
        for run in &batch.runs {
            match &*fits[&run.shape.id] {
                Fit::Ready(Ready { target, .. }) => ready.push((run, target)),
                Fit::Refused(cause) => {
                    for &index in &run.indexes {
                        self.reject(index, Error::wrong_schema(cause));
                    }
                }
                Fit::After(_) | Fit::Moot => {}
            }
        }
        let write_all = |db: &mut dyn Connection| {
            ready.iter().try_for_each(|(run, target)| write(db, run, target, run.all()))
        };
        if self.attempt(write_all)?.is_err() {
            for (run, target) in &ready {
                self.bisect(run, target, run.all())?;
            }
        }
        Ok(())
    }

    /// Deletes come last, since a table that they find missing stays so.
    fn fit_all(&mut self, batch: &Batch) -> Result<HashMap<u64, Arc<Fit>>, TransactionError> {
        let mut shapes: Vec<_> = batch.runs.iter().map(|run| &*run.shape).collect();
        shapes.sort_by_key(|shape| (shape.action == Action::Delete, shape.id));
        shapes.dedup_by_key(|shape| shape.id);
        let was_open = self.is_open;
        let fits = shapes
            .into_iter()
            .map(|shape| Ok((shape.id, self.fit(shape)?)))
            .collect::<Result<_, TransactionError>>()?;
        if was_open && !self.is_open {
            Err(TransactionError::Again("a table had to be created or altered"))
        } else {
            Ok(fits)
        }
    }

    /// MySQL commits at any change to a table, so an open transaction is rolled back before one.
    fn fit(&mut self, shape: &Shape) -> Result<Arc<Fit>, TransactionError> {
        if let Some(known) = self.targets.get(&shape.id) {
            return Ok(known.clone());
        }
        let mut fit = tables::fit(shape, &self.sink, &mut *self.db)?;
        while let Fit::After(statements) = fit {
            if std::mem::take(&mut self.is_open) {
                self.db.rollback()?;
            }
            tracing::info!("running {}", statements[0]);
            let outcome = self.db.execute(&statements[0]);
            // If another task has got there first, it fits in spite of the error.
            fit = match (tables::fit(shape, &self.sink, &mut *self.db)?, outcome) {
                (Fit::After(left), outcome) if left == statements => {
                    let unchanged =
                        DatabaseError::Config("the database has stored other names than these".to_owned());
                    match outcome.err().unwrap_or(unchanged).at(&statements[0]) {
                        DatabaseError::Data(cause) => Fit::Refused(cause),
                        error => return Err(error.into()),
                    }
                }
                (fit, _) => fit,
            };
        }
        if let Fit::Ready(ready) = &fit {
            self.check_transactions(ready)?;
        }
        let fit = Arc::new(fit);
        if self.targets.len() >= MAX_SHAPES {
            self.targets.clear();
        }
        if matches!(*fit, Fit::Ready(_)) {
            self.targets.insert(shape.id, fit.clone());
        }
        Ok(fit)
    }

    fn check_transactions(&self, Ready { table, description, .. }: &Ready) -> Result<(), TransactionError> {
        if description.is_transactional {
            return Ok(());
        }
        let fix = if self.db.has_transactions() { "; it needs an engine such as InnoDB" } else { "" };
        let problem = format!("the table {table} has no transactions{fix}");
        match (&self.offsets_table, self.sink.needs_offsets_table()) {
            (_, true) => Err(DatabaseError::Config(problem).into()),
            (Some(_), false) => Err(TransactionError::NoTransactions(problem)),
            (None, false) => {
                tracing::warn!("an outage or a bad record can repeat rows, since {problem}");
                Ok(())
            }
        }
    }

    /// Rows were converted for their columns as those were described earlier. The transaction's locks now keep them
    /// as they are, and a `COPY` would have taken an `int4` for a `float4` without a word.
    fn check_descriptions(&mut self) -> Result<(), TransactionError> {
        let written = std::mem::take(&mut self.written);
        let mut checked = Vec::new();
        for fit in written.values() {
            let Fit::Ready(Ready { table, description, .. }) = &**fit else { continue };
            if !checked.contains(&(table, description)) {
                if self.sink.database.dialect().describe(&mut *self.db, table)?.as_ref() != Some(description)
                {
                    return Err(TransactionError::Again("a table has been changed"));
                }
                checked.push((table, description));
            }
        }
        Ok(())
    }

    /// Writes the good rows, in their order, and finds the bad ones by halving.
    fn bisect(&mut self, run: &Run, target: &TargetTable, range: Range<usize>) -> Result<()> {
        match self.attempt(|db| write(db, run, target, range.clone()))? {
            Ok(()) => {}
            Err(cause) if range.len() == 1 => self.reject(run.indexes[range.start], Error::record(cause)),
            Err(_) => {
                let middle = range.start.midpoint(range.end);
                self.bisect(run, target, range.start..middle)?;
                self.bisect(run, target, middle..range.end)?;
            }
        }
        Ok(())
    }

    /// The inner error is a row's fault, and all of `work` has then been undone.
    fn attempt(
        &mut self,
        work: impl FnOnce(&mut dyn Connection) -> Result<()>,
    ) -> Result<Result<(), String>> {
        self.db.set_savepoint()?;
        let outcome = match work(&mut *self.db) {
            Ok(()) => Ok(()),
            Err(DatabaseError::Data(cause)) => {
                self.db.rollback_to_savepoint()?;
                Err(cause)
            }
            Err(error) => return Err(error),
        };
        self.db.release_savepoint()?;
        Ok(outcome)
    }

    fn reject(&mut self, index: usize, cause: Error) {
        self.rejections.push(Rejection { index, cause });
    }
}

fn write(db: &mut dyn Connection, run: &Run, target: &TargetTable, range: Range<usize>) -> Result<()> {
    let outcome =
        if run.shape.is_truncation { db.delete_all(target) } else { db.write(target, run.rows(range)) };
    outcome.map_err(|error| error.at(format_args!("table {}", target.table)))
}
