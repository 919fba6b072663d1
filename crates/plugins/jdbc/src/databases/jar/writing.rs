//! From a sink's rows to a batch for the driver.

use std::sync::Arc;

use bumpalo::Bump;

use super::adapter::RowStatement;
use super::connection::JarConnection;
use super::java::{Batch, ExceptionKind, JavaResult};
use super::standard;
use crate::error::{DatabaseError, Result};
use crate::rows::{Cells, Rows};
use crate::write_target::{Action, TargetTable};

impl JarConnection {
    /// The statement that writes a row, with `mark` for each parameter.
    pub fn row_statement(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let adapter = self.driver.adapter;
        match target.action {
            Action::Insert => adapter.insert(target, mark),
            Action::Upsert => adapter.upsert(target, mark),
            Action::Update => standard::update(target, adapter, mark),
            Action::Delete => standard::delete(target, adapter, mark),
        }
    }

    /// Has the statement prepared, and not run.
    pub fn try_prepare(&mut self, sql: &str) -> Result<()> {
        let statement = sql.to_owned();
        self.call(&format!("prepare {sql}"), move |session| session.try_prepare(&statement))
    }

    pub(super) fn write_rows(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        let adapter = self.driver.adapter;
        let RowStatement { sql, columns } = self.row_statement(target, "?");
        let columns: Vec<_> = columns.into_iter().map(|index| &target.columns[index]).collect();
        let mut cells = Cells::default();
        let mut bump = Bump::new();
        for row in 0..rows.len() {
            bump.reset();
            for column in &columns {
                let mut cell = rows.cell(row, column.field, &bump);
                column.convert(&mut cell, self.calendar(), &bump)?;
                let parameter = adapter.parameter(cell, column, self.zone.as_deref(), &bump);
                cells.push(&parameter.map_err(|cause| column.refuse(&cause))?);
            }
        }
        let types = columns.iter().map(|column| adapter.parameter_type(column)).collect();
        let written = self.write_batch(Arc::new(Batch {
            sql,
            types,
            cells,
            row_count: rows.len(),
            binds_lobs: adapter.binds_lobs(),
        }))?;
        written.map_err(|error| {
            let refused =
                if let ExceptionKind::Parameter(index) = error.kind { Some(columns[index]) } else { None };
            match (self.driver.classify(error), refused) {
                (DatabaseError::Data(cause) | DatabaseError::Config(cause), Some(column)) => {
                    column.refuse(&cause)
                }
                (error, _) => error,
            }
        })
    }

    /// The inner error is the driver's.
    pub(super) fn write_batch(&mut self, batch: Arc<Batch>) -> Result<JavaResult<()>> {
        self.written.push(batch.clone());
        self.thread.wait(self.thread.send(move |session| session.write(&batch)))
    }
}
