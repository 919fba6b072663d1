//! What a sink asks a driver to write.

use bumpalo::Bump;

use crate::calendar::Calendar;
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::conversion::{self, Meaning, Unfit};
use crate::databases::jar::SqlType;
use crate::databases::{Dialect, TableColumn};
use crate::error::{DatabaseError, Result};

/// Some columns of a table that exists, and what to do with each row.
#[derive(Clone, Debug)]
pub struct TargetTable {
    /// The table's name, qualified and quoted.
    pub table: String,
    pub action: Action,
    /// The key's columns come first.
    pub columns: Vec<TargetColumn>,
    pub key_count: usize,
    /// Whether a bulk load has the same effect as inserts.
    pub takes_copy: bool,
    /// Whether an upsert has to refuse a row that it has matched by another unique key.
    pub guards_key: bool,
    /// Whether SQL Server's upsert holds its locks until the commit.
    pub holds_lock: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Insert,
    Upsert,
    Update,
    Delete,
}

#[derive(Clone, Debug)]
pub struct TargetColumn {
    /// The column's name, quoted.
    pub name: String,
    /// The place of its cell in a row.
    pub field: usize,
    pub meaning: Option<Meaning>,
    pub kind: ColumnKind,
    /// The column's type as the table declares it, for a message.
    pub declared: String,
    /// The column's type as the driver knows it.
    pub type_name: String,
    /// JDBC's number for that type, if a JDBC driver has described it.
    pub sql_type: Option<SqlType>,
    /// Whether it takes a value only at an insert, and only if that overrides its sequence.
    pub is_identity: bool,
    /// Whether an upsert leaves it as it is in a row that exists.
    pub is_kept: bool,
}

impl TargetColumn {
    pub fn new(column: &TableColumn, field: usize, dialect: &dyn Dialect) -> Self {
        Self {
            name: dialect.quote(&column.name),
            field,
            meaning: None,
            kind: column.kind.clone(),
            declared: column.declared.clone(),
            type_name: column.type_name.clone(),
            sql_type: column.sql_type,
            is_identity: column.is_identity,
            is_kept: false,
        }
    }

    pub fn is_updated(&self) -> bool {
        !self.is_identity && !self.is_kept
    }

    /// Gives `cell` the form that the column's kind describes.
    #[inline]
    pub fn convert<'a>(&self, cell: &mut Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Result<()> {
        if let Some(meaning) = self.meaning {
            *cell = meaning.interpret(*cell, &self.kind, bump).map_err(|unfit| self.explain(*cell, unfit))?;
        }
        if !conversion::fits_as_it_is(cell, &self.kind) {
            let converted = conversion::convert(*cell, &self.kind, calendar, bump);
            *cell = converted.map_err(|unfit| self.explain(*cell, unfit))?;
        }
        Ok(())
    }

    /// Puts a `cause` down to the row's value for this column.
    #[cold]
    pub fn refuse(&self, cause: &str) -> DatabaseError {
        DatabaseError::Data(format!("column {} ({}): {cause}", self.name, self.declared))
    }

    #[cold]
    fn explain(&self, cell: Cell<'_>, unfit: Unfit) -> DatabaseError {
        self.refuse(&match (unfit, cell) {
            (Unfit::Value(reason), _) => format!("{} does not fit: {reason}", cell.describe()),
            (Unfit::Type, Cell::Integer(_)) if self.kind.holds_times() => {
                "an integer does not say what it counts; \
                make it a time with `TimestampConverter` or `timestamp.fields.list`"
                    .to_owned()
            }
            (Unfit::Type, _) => {
                format!("{} has no meaning there; change the column or the field", cell.describe())
            }
        })
    }
}

impl TargetTable {
    pub fn keys(&self) -> &[TargetColumn] {
        &self.columns[..self.key_count]
    }

    pub fn values(&self) -> &[TargetColumn] {
        &self.columns[self.key_count..]
    }

    /// The values that an upsert or an update sets in a row that exists.
    pub fn updated(&self) -> Vec<TargetColumn> {
        self.values().iter().filter(|column| column.is_updated()).cloned().collect()
    }

    pub fn delete_all(&self) -> String {
        format!("DELETE FROM {}", self.table)
    }

    /// `t (a, b)`.
    pub fn with_columns(&self) -> String {
        format!("{} ({})", self.table, names(&self.columns))
    }
}

/// `a, b`.
pub fn names(columns: &[TargetColumn]) -> String {
    join(columns, ", ", |name| name.to_owned())
}

/// What `phrase` makes of each column's name.
pub fn join(columns: &[TargetColumn], separator: &str, phrase: impl Fn(&str) -> String) -> String {
    columns.iter().map(|column| phrase(&column.name)).collect::<Vec<_>>().join(separator)
}
