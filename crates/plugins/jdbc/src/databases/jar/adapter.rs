//! What one database needs of its JDBC driver, beyond the standard.

use bumpalo::Bump;

use super::catalog::CatalogColumn;
use super::connection::JarConnection;
use super::errors::standard_class;
use super::java::{Getter, JavaError, ResultColumn};
use super::sql_type::SqlType;
use super::standard;
use crate::cell::{Cell, Column, ColumnType};
use crate::column_kind::ColumnKind;
use crate::databases::{Purpose, TableName};
use crate::error::{DatabaseError, LoginKeys, Result};
use crate::session_zone::SessionZone;
use crate::write_target::{TargetColumn, TargetTable};

/// Turns what a getter has given, unless that is null, into the column's cell. The error says why there is none.
pub type Decode = Box<dyn for<'a> Fn(Cell<'a>, &'a Bump) -> Result<Cell<'a>, String>>;

/// How one column of a result is read.
pub struct ColumnReader {
    pub column: Column,
    pub getter: Getter,
    pub decode: Option<Decode>,
}

/// A statement that writes one row.
pub struct RowStatement {
    pub sql: String,
    /// For each parameter, the index of its column in the target.
    pub columns: Vec<usize>,
}

impl RowStatement {
    /// For a statement with one parameter for each of the target's columns, in their order.
    pub fn in_column_order(sql: String, target: &TargetTable) -> Self {
        Self { sql, columns: (0..target.columns.len()).collect() }
    }
}

impl ColumnReader {
    pub fn new(described: &ResultColumn, ty: ColumnType, getter: Getter) -> Self {
        let column =
            Column::new(described.label.clone(), ty, !described.is_required, described.is_auto_increment);
        Self { column, getter, decode: None }
    }

    pub fn decoded_by(
        self,
        decode: impl for<'a> Fn(Cell<'a>, &'a Bump) -> Result<Cell<'a>, String> + 'static,
    ) -> Self {
        Self { decode: Some(Box::new(decode)), ..self }
    }
}

/// In the statements, `mark` stands for each parameter. It is `?`, or `NULL` for a statement that is only explained.
pub trait JarAdapter: Sync {
    // Connecting.

    /// Properties for the driver, of which each gives way to the user's own.
    fn default_properties(&self, _purpose: Purpose) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The property that takes the password, where no user is named.
    fn password_without_user(&self) -> &'static str {
        "password"
    }

    /// Sets a new connection up. It gives the zone for [`Connection::session_zone`](crate::databases::Connection).
    fn start_session(&self, _db: &mut JarConnection, _purpose: Purpose) -> Result<Option<SessionZone>> {
        Ok(None)
    }

    /// What each transaction starts with.
    fn transaction_preamble(&self, _purpose: Purpose) -> Option<String> {
        None
    }

    /// A query for the id by which [`Self::is_working`] finds the connection, if any user may ask about that.
    fn select_session_id(&self) -> Option<&'static str> {
        None
    }

    /// Whether the server is at work for another connection than `db`.
    fn is_working(&self, _db: &mut JarConnection, _session_id: &str) -> Result<bool> {
        Ok(false)
    }

    /// A query for the number of open transactions, where a driver rolls back to a savepoint without an error even
    /// though the server has ended the transaction.
    fn select_transaction_count(&self) -> Option<&'static str> {
        None
    }

    fn classify(&self, error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
        standard_class(error, login_keys)
    }

    // Reading.

    /// It may run queries, if its driver allows that while a result is open.
    fn column_reader(&self, column: &ResultColumn, _db: &mut JarConnection) -> Result<ColumnReader> {
        Ok(standard::column_reader(column))
    }

    // Writing.

    /// What each of a table's columns holds.
    fn column_kinds(
        &self,
        _table: &TableName,
        columns: &[CatalogColumn],
        _db: &mut JarConnection,
    ) -> Result<Vec<ColumnKind>> {
        Ok(columns.iter().map(standard::column_kind).collect())
    }

    /// Whether the database fills the column in, and refuses a value for it.
    fn is_computed(&self, column: &CatalogColumn) -> bool {
        column.is_computed
    }

    fn insert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        standard::insert(target, |column| self.value(column, mark))
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement;

    /// What stands for a parameter that is stored in `column`.
    fn value(&self, _column: &TargetColumn, mark: &str) -> String {
        mark.to_owned()
    }

    /// `value` in the form in which it equals what `column` has stored for it.
    fn comparable(&self, _column: &TargetColumn, value: String) -> String {
        value
    }

    /// Whether a long value for a LOB column has to be bound as a LOB.
    fn binds_lobs(&self) -> bool {
        false
    }

    /// The type that the column's parameters are bound as.
    fn parameter_type(&self, column: &TargetColumn) -> SqlType {
        column.sql_type.unwrap_or(SqlType::OTHER)
    }

    /// What is bound for a cell that has been converted for its column. The error says why nothing can be.
    fn parameter<'a>(
        &self,
        cell: Cell<'a>,
        _column: &TargetColumn,
        _zone: Option<&SessionZone>,
        _bump: &'a Bump,
    ) -> Result<Cell<'a>, String> {
        standard::parameter(cell)
    }
}
