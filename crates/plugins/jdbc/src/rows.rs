//! The cells of a sink's batch.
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
    slots: Vec<Slot>,
    /// The elements of arrays.
    items: Vec<Slot>,
    text: String,
    bytes: Vec<u8>,
}

/// A cell, with its contents as a range of the text, the bytes or the items.
enum Slot {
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
    Array(Range<usize>),
    Json(Range<usize>),
}

impl Cells {
    #[inline(always)]
    pub fn push(&mut self, cell: &Cell<'_>) {
        let slot = self.slot(cell);
        self.slots.push(slot);
    }

    pub fn truncate(&mut self, count: usize) {
        self.slots.truncate(count);
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        (self.slots.len() + self.items.len()) * size_of::<Slot>() + self.text.len() + self.bytes.len()
    }

    /// Some of the rows that they make when taken `width` at a time.
    pub fn rows(&self, width: usize, range: Range<usize>) -> Rows<'_> {
        Rows { cells: self, slots: &self.slots[range.start * width..range.end * width], width }
    }

    #[inline(always)]
    fn slot(&mut self, cell: &Cell<'_>) -> Slot {
        match *cell {
            Cell::Null => Slot::Null,
            Cell::Boolean(it) => Slot::Boolean(it),
            Cell::Integer(it) => Slot::Integer(it),
            Cell::Float32(it) => Slot::Float32(it),
            Cell::Float64(it) => Slot::Float64(it),
            Cell::Decimal(it) => Slot::Decimal { unscaled: self.keep_bytes(it.unscaled), scale: it.scale },
            Cell::Text(text) => Slot::Text(self.keep_text(text)),
            Cell::Bytes(bytes) => Slot::Bytes(self.keep_bytes(bytes)),
            Cell::Date(it) => Slot::Date(it),
            Cell::Time(it) => Slot::Time(it),
            Cell::Wall(it) => Slot::Wall(it),
            Cell::Instant(it) => Slot::Instant(it),
            Cell::Array(items) => Slot::Array(self.keep_items(items)),
            Cell::Json(text) => Slot::Json(self.keep_text(text)),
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
        let slots: Vec<_> = items.iter().map(|item| self.slot(item)).collect();
        let start = self.items.len();
        self.items.extend(slots);
        start..self.items.len()
    }

    #[inline(always)]
    fn cell<'a>(&'a self, slot: &Slot, bump: &'a Bump) -> Cell<'a> {
        match slot {
            Slot::Null => Cell::Null,
            Slot::Boolean(it) => Cell::Boolean(*it),
            Slot::Integer(it) => Cell::Integer(*it),
            Slot::Float32(it) => Cell::Float32(*it),
            Slot::Float64(it) => Cell::Float64(*it),
            Slot::Decimal { unscaled, scale } => {
                Cell::Decimal(Decimal { unscaled: &self.bytes[unscaled.clone()], scale: *scale })
            }
            Slot::Text(range) => Cell::Text(&self.text[range.clone()]),
            Slot::Bytes(range) => Cell::Bytes(&self.bytes[range.clone()]),
            Slot::Date(it) => Cell::Date(*it),
            Slot::Time(it) => Cell::Time(*it),
            Slot::Wall(it) => Cell::Wall(*it),
            Slot::Instant(it) => Cell::Instant(*it),
            Slot::Array(range) => Cell::Array(self.array(range.clone(), bump)),
            Slot::Json(range) => Cell::Json(&self.text[range.clone()]),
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
    slots: &'a [Slot],
    width: usize,
}

impl<'a> Rows<'a> {
    pub fn len(&self) -> usize {
        self.slots.len() / self.width
    }

    /// About what they take on the wire.
    pub fn estimated_bytes(&self) -> usize {
        self.cells.memory_bytes().div_ceil(self.cells.slots.len().max(1)) * self.slots.len()
    }

    /// The cell as the record had it. A driver has to [convert](crate::target::TargetColumn::convert) it.
    #[inline(always)]
    pub fn cell(&self, row: usize, field: usize, bump: &'a Bump) -> Cell<'a> {
        self.cells.cell(&self.slots[row * self.width + field], bump)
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
        let (mut cells, bump) = (Cells::default(), Bump::new());
        given.iter().for_each(|cell| cells.push(cell));

        let rows = cells.rows(2, 0..2);
        assert_eq!([(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, field)| rows.cell(row, field, &bump)), given);
    }
}
