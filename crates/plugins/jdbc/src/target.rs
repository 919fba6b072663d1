//! What a sink asks a driver to write.

use std::ops::RangeInclusive;

use bumpalo::Bump;

use crate::calendar::Calendar;
use crate::cell::Cell;
use crate::conversion::{self, Unfit};
use crate::error::{DatabaseError, Result};

/// Some columns of a table that exists, and what to do with each row.
#[derive(Clone, Debug)]
pub struct Target {
    /// Qualified and quoted.
    pub table: String,
    pub action: Action,
    /// The key's columns come first.
    pub columns: Vec<TargetColumn>,
    pub key_count: usize,
    /// Whether a bulk load has the same effect as inserts.
    pub takes_copy: bool,
    /// Whether an upsert has to refuse a row that it has matched by another unique key.
    pub guards_key: bool,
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
    /// Quoted.
    pub name: String,
    /// The place of its cell in a row.
    pub field: usize,
    pub kind: ColumnKind,
    /// Its type as the table declares it, for a message.
    pub declared: String,
    /// Its type as the driver knows it.
    pub type_name: String,
    /// Whether it takes a value only at an insert, and only if that overrides its sequence.
    pub is_identity: bool,
}

/// What a column holds, and so which cell a value has to become.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    Boolean,
    Integer(RangeInclusive<i128>),
    Float32,
    Float64,
    /// The database rounds to its scale, and refuses what is too large.
    Decimal,
    /// The same, for a server that has to be given only what fits. Once MySQL has been given more digits than any
    /// decimal has, it reads that parameter as a double for as long as the statement is prepared.
    FixedDecimal {
        precision: u32,
        scale: i32,
    },
    /// Binary digits, as text.
    BitString {
        length: Option<usize>,
    },
    Text {
        max_chars: usize,
    },
    /// One of a fixed `length` would pad what is shorter.
    Bytes {
        length: Option<usize>,
    },
    Date,
    Year,
    Time,
    ZonedTime,
    /// A time of day, or a span in the same notation.
    Duration,
    Timestamp {
        zoned: bool,
    },
    Interval,
    /// With a `declaration`, the database would take a number for a label's index.
    Enum {
        declaration: Option<String>,
    },
    Json,
    /// A type such as `uuid` or `inet`, whose values Connect holds only as their text.
    Notation,
    Array {
        element: Box<ColumnKind>,
        delimiter: char,
    },
    /// SQLite's numeric affinity.
    IntegerOrFloat,
    /// It stores any plain value as it is.
    Untyped,
    /// It also takes a date or a time, in the form that the URL asks for.
    TimeOr(Box<ColumnKind>),
    /// It is not declared as a number, but SQLite turns text that looks like one into one.
    NumberOrText(Box<ColumnKind>),
    /// MariaDB would store the present for a null.
    NotNull(Box<ColumnKind>),
}

impl ColumnKind {
    pub fn integer(bits: u32, is_signed: bool) -> Self {
        Self::Integer(if is_signed {
            -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
        } else {
            0..=(1 << bits) - 1
        })
    }
}

impl TargetColumn {
    /// Gives `cell` the form that the column's kind describes.
    #[inline]
    pub fn convert<'a>(&self, cell: &mut Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Result<()> {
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
        let kind = if let ColumnKind::NotNull(inner) = &self.kind { inner } else { &self.kind };
        let is_time = matches!(kind, ColumnKind::Timestamp { .. } | ColumnKind::Date | ColumnKind::Time);
        self.refuse(&match (unfit, cell) {
            (Unfit::Value(reason), _) => format!("{} does not fit: {reason}", cell.describe()),
            (Unfit::Type, Cell::Integer(_)) if is_time => "an integer does not say what it counts; \
                make it a time with `TimestampConverter` or `timestamp.fields.list`"
                .to_owned(),
            (Unfit::Type, _) => {
                format!("{} has no meaning there; change the column or the field", cell.describe())
            }
        })
    }
}

/// The types of Connect that a column can take.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FieldType {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Decimal {
        scale: i32,
    },
    String,
    Bytes,
    Date,
    Time,
    /// With this many digits after the second's point.
    Timestamp {
        digits: u32,
    },
    Array(Box<FieldType>),
    /// A struct or a map, or an array of those.
    Nested,
}

impl Target {
    pub fn keys(&self) -> &[TargetColumn] {
        &self.columns[..self.key_count]
    }

    pub fn values(&self) -> &[TargetColumn] {
        &self.columns[self.key_count..]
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
