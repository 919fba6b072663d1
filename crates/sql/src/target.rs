//! What a sink asks a driver to write.

use std::ops::Range;

use culvert_record::Decimal;

use crate::cell::Cell;

/// Some columns of a table that exists, and what to do with each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Qualified and quoted.
    pub table: String,
    pub action: Action,
    /// The key's columns come first.
    pub columns: Vec<TargetColumn>,
    pub key_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Insert,
    Upsert,
    Update,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetColumn {
    /// Quoted.
    pub name: String,
    /// What the database calls its type.
    pub declared: String,
    /// The type of the cells that it is given.
    pub field: FieldType,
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
    /// Its cells are text, in the dialect's notation.
    Array(Box<FieldType>),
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
}

enum Slot {
    Plain(Cell<'static>),
    Text(Range<usize>),
    Bytes(Range<usize>),
    Decimal(Range<usize>, i32),
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: Cell<'_>) {
        let mut keep = |bytes: &[u8]| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        };
        self.slots.push(match cell {
            Cell::Text(text) => {
                self.text.push_str(text);
                Slot::Text(self.text.len() - text.len()..self.text.len())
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
        });
    }

    pub fn truncate(&mut self, count: usize) {
        self.slots.truncate(count);
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.slots) + self.text.len() + self.bytes.len()
    }

    /// Some of the rows that they make when taken `width` at a time.
    pub fn rows(&self, width: usize, range: Range<usize>) -> Rows<'_> {
        Rows { cells: self, slots: &self.slots[range.start * width..range.end * width], width }
    }
}

/// Rows with a cell for each column of a [`Target`].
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

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'a> {
        match &self.slots[row * self.width + column] {
            Slot::Plain(cell) => *cell,
            Slot::Text(range) => Cell::Text(&self.cells.text[range.clone()]),
            Slot::Bytes(range) => Cell::Bytes(&self.cells.bytes[range.clone()]),
            Slot::Decimal(range, scale) => {
                Cell::Decimal(Decimal { unscaled: &self.cells.bytes[range.clone()], scale: *scale })
            }
        }
    }
}
