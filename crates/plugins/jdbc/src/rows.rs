//! The cells of a sink's batch, or of a piece of a result.
//!
//! Cells go from call to call by reference. One that is copied just after it was built stalls the processor, since it
//! is written field by field and read in wider pieces. That took a sixth of a sink's time.

use std::ops::Range;

use bumpalo::Bump;
use culvert_record::Decimal;

use crate::cell::Cell;

/// Cells that own their contents, to outlive their records and go to another thread.
#[derive(Default)]
pub struct Cells {
    stored: Vec<StoredCell>,
    /// The elements of arrays.
    items: Vec<StoredCell>,
    text: String,
    bytes: Vec<u8>,
}

/// A cell, with its contents as a range of the text, the bytes or the items.
enum StoredCell {
    Null,
    Boolean(bool),
    Integer(i64),
    Float32(f32),
    Float64(f64),
    Decimal { unscaled: Range<usize>, scale: i32 },
    Text(Range<usize>),
    Bytes(Range<usize>),
    Date(i32),
    Time(i64),
    Wall(i64),
    Instant(i64),
    Nanos { micros: i64, nanos: u16, is_instant: bool },
    Array(Range<usize>),
    Json(Range<usize>),
}

impl Cells {
    #[inline(always)]
    pub fn push(&mut self, cell: &Cell<'_>) {
        let stored = self.store(cell);
        self.stored.push(stored);
    }

    pub fn truncate(&mut self, count: usize) {
        self.stored.truncate(count);
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        (self.stored.len() + self.items.len()) * size_of::<StoredCell>() + self.text.len() + self.bytes.len()
    }

    /// Some of the rows that they make when taken `width` at a time.
    pub fn rows(&self, width: usize, range: Range<usize>) -> Rows<'_> {
        Rows { cells: self, stored: &self.stored[range.start * width..range.end * width], width }
    }

    #[inline(always)]
    fn store(&mut self, cell: &Cell<'_>) -> StoredCell {
        match *cell {
            Cell::Null => StoredCell::Null,
            Cell::Boolean(boolean) => StoredCell::Boolean(boolean),
            Cell::Integer(number) => StoredCell::Integer(number),
            Cell::Float32(number) => StoredCell::Float32(number),
            Cell::Float64(number) => StoredCell::Float64(number),
            Cell::Decimal(decimal) => {
                StoredCell::Decimal { unscaled: self.keep_bytes(decimal.unscaled), scale: decimal.scale }
            }
            Cell::Text(text) => StoredCell::Text(self.keep_text(text)),
            Cell::Bytes(bytes) => StoredCell::Bytes(self.keep_bytes(bytes)),
            Cell::Date(day) => StoredCell::Date(day),
            Cell::Time(micros) => StoredCell::Time(micros),
            Cell::Wall(micros) => StoredCell::Wall(micros),
            Cell::Instant(micros) => StoredCell::Instant(micros),
            Cell::Nanos { micros, nanos, is_instant } => StoredCell::Nanos { micros, nanos, is_instant },
            Cell::Array(items) => StoredCell::Array(self.keep_items(items)),
            Cell::Json(text) => StoredCell::Json(self.keep_text(text)),
        }
    }

    #[inline]
    fn keep_text(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    #[inline]
    fn keep_bytes(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        start..self.bytes.len()
    }

    /// The items of inner arrays are kept first, so that each array's own stay together.
    #[inline(never)]
    fn keep_items(&mut self, items: &[Cell<'_>]) -> Range<usize> {
        let stored: Vec<_> = items.iter().map(|item| self.store(item)).collect();
        let start = self.items.len();
        self.items.extend(stored);
        start..self.items.len()
    }

    #[inline(always)]
    fn cell<'a>(&'a self, stored: &StoredCell, bump: &'a Bump) -> Cell<'a> {
        match stored {
            StoredCell::Null => Cell::Null,
            StoredCell::Boolean(boolean) => Cell::Boolean(*boolean),
            StoredCell::Integer(number) => Cell::Integer(*number),
            StoredCell::Float32(number) => Cell::Float32(*number),
            StoredCell::Float64(number) => Cell::Float64(*number),
            StoredCell::Decimal { unscaled, scale } => {
                Cell::Decimal(Decimal { unscaled: &self.bytes[unscaled.clone()], scale: *scale })
            }
            StoredCell::Text(range) => Cell::Text(&self.text[range.clone()]),
            StoredCell::Bytes(range) => Cell::Bytes(&self.bytes[range.clone()]),
            StoredCell::Date(day) => Cell::Date(*day),
            StoredCell::Time(micros) => Cell::Time(*micros),
            StoredCell::Wall(micros) => Cell::Wall(*micros),
            StoredCell::Instant(micros) => Cell::Instant(*micros),
            &StoredCell::Nanos { micros, nanos, is_instant } => Cell::Nanos { micros, nanos, is_instant },
            StoredCell::Array(range) => Cell::Array(self.array(range.clone(), bump)),
            StoredCell::Json(range) => Cell::Json(&self.text[range.clone()]),
        }
    }

    #[inline(never)]
    fn array<'a>(&'a self, range: Range<usize>, bump: &'a Bump) -> &'a [Cell<'a>] {
        bump.alloc_slice_fill_iter(self.items[range].iter().map(|item| self.cell(item, bump)))
    }
}

/// Rows with a cell for each field of a record.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    cells: &'a Cells,
    stored: &'a [StoredCell],
    width: usize,
}

impl<'a> Rows<'a> {
    pub fn len(&self) -> usize {
        self.stored.len() / self.width
    }

    /// About what they take on the wire.
    pub fn estimated_bytes(&self) -> usize {
        self.cells.memory_bytes().div_ceil(self.cells.stored.len().max(1)) * self.stored.len()
    }

    /// The cell as the record had it. A driver has to [convert](crate::write_target::TargetColumn::convert) it.
    #[inline(always)]
    pub fn cell(&self, row: usize, field: usize, bump: &'a Bump) -> Cell<'a> {
        self.cells.cell(&self.stored[row * self.width + field], bump)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_come_back_as_they_were_kept() {
        let inner = [[Cell::Text("a"), Cell::Null], [Cell::Bytes(b"b"), Cell::Date(3)]];
        let outer = [Cell::Array(&inner[0]), Cell::Array(&[]), Cell::Array(&inner[1])];
        let decimal = Cell::Decimal(Decimal { unscaled: &[1, 2], scale: -4 });
        let given = [Cell::Json("{}"), Cell::Array(&outer), decimal, Cell::Text("é")];
        let mut cells = Cells::default();
        let bump = Bump::new();
        given.iter().for_each(|cell| cells.push(cell));

        let rows = cells.rows(2, 0..2);
        assert_eq!([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, field)| rows.cell(row, field, &bump)), given);
    }
}
