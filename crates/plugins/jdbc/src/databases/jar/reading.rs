//! Streaming a result to its reader.

use std::sync::Arc;

use bumpalo::Bump;

use super::adapter::ColumnReader;
use super::connection::JarConnection;
use super::java::{ExceptionKind, Getter, JavaError, Piece};
use crate::cell::Cell;
use crate::databases::{Connection, Reader, Row};
use crate::error::{DatabaseError, Result};
use crate::rows::Rows;

impl JarConnection {
    /// Reads at most one row of a query, and rolls back.
    pub fn read_first_row(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        self.begin()?;
        self.stream(sql, Some(1), reader)?;
        self.rollback()
    }

    /// The driver fetches one piece while the reader takes the one before.
    pub(super) fn stream(&mut self, sql: &str, max_rows: Option<i32>, reader: &mut dyn Reader) -> Result<()> {
        let query = sql.to_owned();
        let described = self.call(sql, move |session| session.open_cursor(&query, max_rows))?;
        let adapter = self.driver.adapter;
        let columns =
            described.iter().map(|column| adapter.column_reader(column, self)).collect::<Result<Vec<_>>>()?;
        reader.columns(columns.iter().map(|reader| reader.column.clone()).collect())?;

        let getters: Arc<[Getter]> = columns.iter().map(|column| column.getter).collect();
        let fetch = || {
            let getters = getters.clone();
            self.thread.send(move |session| session.fetch(&getters))
        };
        let mut next = Some(fetch());
        while let Some(pending) = next {
            let piece = self.wait(pending)?;
            next = (!piece.is_last).then(fetch);
            self.deliver(piece, &columns, reader)?;
        }
        Ok(())
    }

    fn deliver(&self, piece: Piece, columns: &[ColumnReader], reader: &mut dyn Reader) -> Result<()> {
        let mut faults = Vec::new();
        for (column, error) in piece.faults {
            let cause = self.fault_of_value(error).map_err(|error| error.at(&columns[column].column.name))?;
            faults.push((column, cause));
        }
        let rows = piece.cells.rows(columns.len(), 0..piece.row_count);
        for number in 0..piece.row_count {
            let is_last = number + 1 == piece.row_count;
            reader.row(&FetchedRow { rows, number, columns, faults: if is_last { &faults } else { &[] } })?;
        }
        Ok(())
    }

    /// Why one value cannot be read, unless no value can.
    fn fault_of_value(&self, error: JavaError) -> Result<String> {
        let is_unsupported = error.kind == ExceptionKind::Unsupported;
        match self.driver.classify(error) {
            DatabaseError::Data(cause) | DatabaseError::Config(cause) if !is_unsupported => Ok(cause),
            error => Err(error),
        }
    }
}

struct FetchedRow<'a> {
    rows: Rows<'a>,
    number: usize,
    columns: &'a [ColumnReader],
    /// The columns that could not be read, and why.
    faults: &'a [(usize, String)],
}

impl Row for FetchedRow<'_> {
    fn cell<'a>(&'a self, column: usize, bump: &'a Bump) -> Result<Cell<'a>, String> {
        if let Some((_, cause)) = self.faults.iter().find(|(faulty, _)| *faulty == column) {
            return Err(cause.clone());
        }
        match (self.rows.cell(self.number, column, bump), &self.columns[column].decode) {
            (Cell::Null, _) => Ok(Cell::Null),
            (cell, Some(decode)) => decode(cell, bump),
            (cell, None) => Ok(cell),
        }
    }
}
