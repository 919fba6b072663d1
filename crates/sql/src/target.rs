//! What a sink asks a driver to write.

use std::ops::{Range, RangeInclusive};

use bumpalo::Bump;
use culvert_record::Decimal;

use crate::calendar::Calendar;
use crate::cell::Cell;
use crate::conversion::{Unfit, convert};
use crate::error::{Error, Result};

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
    /// Puts a `cause` down to the row's value for this column.
    #[cold]
    pub fn refuse(&self, cause: &str) -> Error {
        Error::Data(format!("column {} ({}): {cause}", self.name, self.declared))
    }

    #[cold]
    fn explain(&self, cell: Cell<'_>, unfit: Unfit) -> Error {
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

/// Cells that own their contents, to outlive their records and go to another thread.
#[derive(Default)]
pub struct Cells {
    slots: Vec<Slot>,
    text: String,
    bytes: Vec<u8>,
    /// How many slots the arrays hold.
    items: usize,
}

enum Slot {
    Plain(Cell<'static>),
    Text(Range<usize>),
    Bytes(Range<usize>),
    Decimal(Range<usize>, i32),
    Json(Range<usize>),
    Array(Box<[Slot]>),
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: Cell<'_>) {
        let slot = self.slot(cell);
        self.slots.push(slot);
    }

    #[inline]
    fn slot(&mut self, cell: Cell<'_>) -> Slot {
        let mut keep_text = |text: &str| {
            self.text.push_str(text);
            self.text.len() - text.len()..self.text.len()
        };
        let mut keep = |bytes: &[u8]| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        };
        match cell {
            Cell::Text(text) => Slot::Text(keep_text(text)),
            Cell::Json(text) => Slot::Json(keep_text(text)),
            Cell::Array(items) => {
                self.items += items.len();
                Slot::Array(items.iter().map(|&item| self.slot(item)).collect())
            }
            Cell::Bytes(bytes) => Slot::Bytes(keep(bytes)),
            Cell::Decimal(decimal) => Slot::Decimal(keep(decimal.unscaled), decimal.scale),
            Cell::Null => Slot::Plain(Cell::Null),
            Cell::Boolean(it) => Slot::Plain(Cell::Boolean(it)),
            Cell::Integer(it) => Slot::Plain(Cell::Integer(it)),
            Cell::Float32(it) => Slot::Plain(Cell::Float32(it)),
            Cell::Float64(it) => Slot::Plain(Cell::Float64(it)),
            Cell::Date(it) => Slot::Plain(Cell::Date(it)),
            Cell::Time(it) => Slot::Plain(Cell::Time(it)),
            Cell::Wall(it) => Slot::Plain(Cell::Wall(it)),
            Cell::Instant(it) => Slot::Plain(Cell::Instant(it)),
        }
    }

    #[inline]
    fn cell<'a>(&'a self, slot: &Slot, bump: &'a Bump) -> Cell<'a> {
        match slot {
            Slot::Plain(cell) => *cell,
            Slot::Text(range) => Cell::Text(&self.text[range.clone()]),
            Slot::Json(range) => Cell::Json(&self.text[range.clone()]),
            Slot::Bytes(range) => Cell::Bytes(&self.bytes[range.clone()]),
            Slot::Decimal(range, scale) => {
                Cell::Decimal(Decimal { unscaled: &self.bytes[range.clone()], scale: *scale })
            }
            Slot::Array(items) => {
                Cell::Array(bump.alloc_slice_fill_iter(items.iter().map(|it| self.cell(it, bump))))
            }
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.slots.truncate(count);
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        (self.slots.len() + self.items) * size_of::<Slot>() + self.text.len() + self.bytes.len()
    }

    /// Some of the rows that they make when taken `width` at a time.
    pub fn rows(&self, width: usize, range: Range<usize>) -> Rows<'_> {
        Rows { cells: self, slots: &self.slots[range.start * width..range.end * width], width }
    }
}

/// Rows with a cell for each field of a record.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    cells: &'a Cells,
    slots: &'a [Slot],
    width: usize,
}

impl<'a> Rows<'a> {
    pub fn len(&self) -> usize {
        self.slots.len() / self.width
    }

    /// About what they take on the wire.
    pub fn estimated_bytes(&self) -> usize {
        self.cells.memory_bytes() / self.cells.slots.len().max(1) * self.slots.len()
    }

    /// A row's value for `column`, in the form that its kind describes.
    #[inline]
    pub fn converted(
        &self,
        row: usize,
        column: &TargetColumn,
        calendar: &Calendar,
        bump: &'a Bump,
    ) -> Result<Cell<'a>> {
        let cell = self.cells.cell(&self.slots[row * self.width + column.field], bump);
        convert(cell, &column.kind, calendar, bump).map_err(|unfit| column.explain(cell, unfit))
    }
}
