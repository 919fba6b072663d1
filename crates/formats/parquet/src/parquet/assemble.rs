//! Puts a row together from its columns' values and levels: the inverse of shredding.

use ::parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use ::parquet::data_type::DataType;
use ::parquet::errors::{ParquetError, Result};
use ::parquet::schema::types::ColumnDescriptor;
use culvert_avro::{write_bytes, write_long};

use super::shred::{Branch, Gap, Step};

/// A batch keeps the pages of its strings in memory.
const BATCH_ROWS: usize = 256;

/// A place in one column. The default stands for a column that the file lacks.
#[derive(Default)]
pub struct Cursor {
    values: Option<Box<dyn Values>>,
    /// The definition level of an entry that has a value.
    full: i16,
    /// The levels of the batch in hand. Either list is empty if the column has no such levels.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    entries: usize,
    entry: usize,
    value: usize,
}

/// A batch of a column's values.
trait Values {
    /// Reads the next whole rows, and returns how many entries they have.
    fn refill(&mut self, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize>;

    /// Appends one in Avro's binary form.
    fn write(&self, index: usize, out: &mut Vec<u8>) -> Result<()>;
}

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    batch: Vec<T::T>,
    write: fn(&T::T, &mut Vec<u8>),
}

impl<T: DataType> Values for Typed<T> {
    fn refill(&mut self, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize> {
        self.batch.clear();
        let (_, _, entries) =
            self.reader.read_records(BATCH_ROWS, Some(definitions), Some(repetitions), &mut self.batch)?;
        Ok(entries)
    }

    fn write(&self, index: usize, out: &mut Vec<u8>) -> Result<()> {
        self.batch.get(index).map(|value| (self.write)(value, out)).ok_or_else(damaged)
    }
}

impl Cursor {
    pub fn new(reader: ColumnReader, column: &ColumnDescriptor) -> Self {
        fn typed<T: DataType>(
            reader: ColumnReaderImpl<T>,
            write: fn(&T::T, &mut Vec<u8>),
        ) -> Option<Box<dyn Values>> {
            Some(Box::new(Typed { reader, batch: Vec::new(), write }))
        }
        let values = match reader {
            ColumnReader::BoolColumnReader(column) => typed(column, |value, out| out.push((*value).into())),
            ColumnReader::Int32ColumnReader(column) => {
                typed(column, |value, out| write_long(out, (*value).into()))
            }
            ColumnReader::Int64ColumnReader(column) => typed(column, |value, out| write_long(out, *value)),
            ColumnReader::FloatColumnReader(column) => {
                typed(column, |value, out| out.extend(value.to_le_bytes()))
            }
            ColumnReader::DoubleColumnReader(column) => {
                typed(column, |value, out| out.extend(value.to_le_bytes()))
            }
            ColumnReader::ByteArrayColumnReader(column) => {
                typed(column, |value, out| write_bytes(out, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(column) => {
                typed(column, |value, out| out.extend(value.data()))
            }
            // No plan has this type.
            ColumnReader::Int96ColumnReader(_) => None,
        };
        Self { values, full: column.max_def_level(), ..Self::default() }
    }

    /// The next entry's definition level.
    fn definition(&mut self) -> Result<i16> {
        if self.entry == self.entries {
            self.definitions.clear();
            self.repetitions.clear();
            let values = self.values.as_mut().ok_or_else(damaged)?;
            self.entries = values.refill(&mut self.definitions, &mut self.repetitions)?;
            self.entry = 0;
            self.value = 0;
        }
        let level = self.definitions.get(self.entry).copied().unwrap_or(self.full);
        (self.entry < self.entries).then_some(level).ok_or_else(damaged)
    }

    /// Whether the next entry is another item of the list at this level. A batch ends with a row.
    fn repeats(&self, level: u8) -> bool {
        self.repetitions.get(self.entry) == Some(&level.into())
    }

    /// Steps over an entry, which has a value exactly if there is an `out` for it.
    fn take(&mut self, out: Option<&mut Vec<u8>>) -> Result<()> {
        if (self.definition()? == self.full) != out.is_some() {
            return Err(damaged());
        }
        self.entry += 1;
        let (Some(out), Some(values)) = (out, &self.values) else { return Ok(()) };
        self.value += 1;
        values.write(self.value - 1, out)
    }
}

impl Gap {
    /// The first of its columns that the file has.
    fn witness<'c>(&self, cursors: &'c mut [Cursor]) -> Result<&'c mut Cursor> {
        cursors[self.columns.clone()].iter_mut().find(|cursor| cursor.values.is_some()).ok_or_else(damaged)
    }

    fn is_next(&self, cursors: &mut [Cursor]) -> Result<bool> {
        Ok(self.witness(cursors)?.definition()? <= self.definition.into())
    }

    fn skip(&self, cursors: &mut [Cursor]) -> Result<()> {
        let mut present = cursors[self.columns.clone()].iter_mut().filter(|cursor| cursor.values.is_some());
        present.try_for_each(|cursor| cursor.take(None))
    }
}

impl Step {
    /// Appends the next value in Avro's binary form.
    pub(super) fn assemble(&self, cursors: &mut [Cursor], out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Value(column, _) => cursors[*column].take(Some(out)),
            Self::Symbol(column, symbols) => {
                let (mut found, mut symbol) = (Vec::new(), Vec::new());
                cursors[*column].take(Some(&mut found))?;
                let index = symbols.iter().position(|text| {
                    symbol.clear();
                    write_bytes(&mut symbol, text.as_bytes());
                    symbol == found
                });
                index.map(|index| write_long(out, index as i64)).ok_or_else(damaged)
            }
            Self::Null(gap) => gap.skip(cursors),
            Self::NullElement(_) => Err(damaged()),
            Self::Sequence(steps) => steps.iter().try_for_each(|step| step.assemble(cursors, out)),
            Self::Union(branches) => {
                let index = next_branch(branches, cursors)?;
                write_long(out, index as i64);
                branches[index].gaps.iter().try_for_each(|gap| gap.skip(cursors))?;
                branches[index].step.assemble(cursors, out)
            }
            Self::Repeat { item, empty, repetition } => {
                let mut has_more = !empty.is_next(cursors)?;
                if !has_more {
                    empty.skip(cursors)?;
                }
                while has_more {
                    write_long(out, 1);
                    item.assemble(cursors, out)?;
                    has_more = empty.witness(cursors)?.repeats(*repetition);
                }
                write_long(out, 0);
                Ok(())
            }
        }
    }
}

fn next_branch(branches: &[Branch], cursors: &mut [Cursor]) -> Result<usize> {
    let mut chosen = None;
    for (index, Branch { step, gaps }) in branches.iter().enumerate() {
        match (step, &gaps[..]) {
            (Step::Null(gap), _) if gap.is_next(cursors)? => return Ok(index),
            (Step::Null(_) | Step::NullElement(_), _) => {}
            // A member's own columns lie between those of the others.
            (_, [before, after]) => {
                let own =
                    Gap { columns: before.columns.end..after.columns.start, definition: before.definition };
                chosen = chosen.or((!own.is_next(cursors)?).then_some(index));
            }
            _ => chosen = Some(index),
        }
    }
    chosen.ok_or_else(damaged)
}

fn damaged() -> ParquetError {
    ParquetError::General("its columns do not fit together".to_owned())
}
