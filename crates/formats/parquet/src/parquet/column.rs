//! One column of the open row group.

use std::ops::Range;
use std::{iter, mem};

use ::parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use ::parquet::data_type::{ByteArray, DataType, FixedLenByteArray};
use ::parquet::errors::Result;
use ::parquet::file::writer::SerializedColumnWriter;
use bytes::Bytes;

use super::types::{Levels, Physical};

const LENGTH_BYTES: usize = size_of::<u32>();
/// The library's own form of a value or a level is several times as large, so it gets few at a time.
const BATCH_ENTRIES: usize = 1024;
const SAMPLE_VALUES: usize = 1024;

/// An *entry* is a value, or a null or an empty list somewhere on the path to one.
#[derive(Clone)]
pub struct Column {
    physical: Physical,
    max_levels: Levels,
    /// The values, end to end and little-endian. Those of varying size each follow their length.
    values: Vec<u8>,
    /// The definition level of each entry, unless it can only be 0.
    definitions: Vec<u8>,
    /// The repetition level of each entry, unless it can only be 0.
    repetitions: Vec<u8>,
}

impl Column {
    pub fn new(physical: Physical, max_levels: Levels) -> Self {
        Self { physical, max_levels, values: Vec::new(), definitions: Vec::new(), repetitions: Vec::new() }
    }

    #[inline(always)]
    pub fn push_fixed(&mut self, repetition: u8, value: &[u8]) {
        self.push_levels(self.max_levels.definition, repetition);
        self.values.extend_from_slice(value);
    }

    #[inline(always)]
    pub fn push_sized(&mut self, repetition: u8, value: &[u8]) {
        self.push_fixed(repetition, &(value.len() as u32).to_le_bytes());
        self.values.extend_from_slice(value);
    }

    #[inline(always)]
    pub fn push_levels(&mut self, definition: u8, repetition: u8) {
        if self.max_levels.definition > 0 {
            self.definitions.push(definition);
            if self.max_levels.repetition > 0 {
                self.repetitions.push(repetition);
            }
        }
    }

    pub fn held_bytes(&self) -> usize {
        self.values.len() + self.definitions.len() + self.repetitions.len()
    }

    /// Whether at most half of the values are distinct, by the Chao1 estimate from a sample. With more,
    /// a dictionary costs time and saves no space.
    pub fn suits_dictionary(&self) -> bool {
        let count = places(self.physical, &self.values).count();
        let mut sample = foldhash::HashMap::<&[u8], usize>::default();
        for place in places(self.physical, &self.values).step_by(1 + count / SAMPLE_VALUES) {
            *sample.entry(&self.values[place]).or_default() += 1;
        }
        let seen = |times| sample.values().filter(|&&count| count == times).count();
        let unseen = seen(1) * seen(1).saturating_sub(1) / (2 * seen(2) + 2);
        sample.len() + unseen <= count / 2
    }

    /// Writes the column's chunk of a group of `rows`, and leaves the column empty.
    pub fn drain(&mut self, rows: usize, mut writer: SerializedColumnWriter<'_>) -> Result<()> {
        let buffer = Bytes::from(mem::take(&mut self.values));
        let places = || places(self.physical, &buffer);
        let slice = |place| ByteArray::from(buffer.slice(place));
        // The footer keeps a fixed decimal's bounds as they are, and a slice would keep all of `buffer`.
        let copy = |place: Range<usize>| FixedLenByteArray::from(Vec::from(&buffer[place]));
        match writer.untyped() {
            ColumnWriter::BoolColumnWriter(typed) => {
                self.write(rows, typed, numbers(&buffer, |[byte]| byte != 0))
            }
            ColumnWriter::Int32ColumnWriter(typed) => {
                self.write(rows, typed, numbers(&buffer, i32::from_le_bytes))
            }
            ColumnWriter::Int64ColumnWriter(typed) => {
                self.write(rows, typed, numbers(&buffer, i64::from_le_bytes))
            }
            ColumnWriter::FloatColumnWriter(typed) => {
                self.write(rows, typed, numbers(&buffer, f32::from_le_bytes))
            }
            ColumnWriter::DoubleColumnWriter(typed) => {
                self.write(rows, typed, numbers(&buffer, f64::from_le_bytes))
            }
            ColumnWriter::ByteArrayColumnWriter(typed) => self.write(rows, typed, places().map(slice)),
            ColumnWriter::FixedLenByteArrayColumnWriter(typed) => self.write(rows, typed, places().map(copy)),
            ColumnWriter::Int96ColumnWriter(_) => unreachable!("no Avro type becomes an INT96"),
        }?;
        writer.close()?;

        // The next row group is probably much the same, but a column that was once large must not stay so.
        self.values = buffer.into();
        for buffer in [&mut self.values, &mut self.definitions, &mut self.repetitions] {
            buffer.shrink_to(buffer.len() + buffer.len() / 8);
            buffer.clear();
        }
        Ok(())
    }

    fn write<T: DataType>(
        &self,
        rows: usize,
        writer: &mut ColumnWriterImpl<'_, T>,
        mut values: impl Iterator<Item = T::T>,
    ) -> Result<()> {
        let entries = rows.max(self.definitions.len());
        let (mut batch, mut definition_buffer, mut repetition_buffer) = (Vec::new(), Vec::new(), Vec::new());
        let mut start = 0;
        while start < entries {
            // A batch holds whole rows.
            let mut end = entries.min(start + BATCH_ENTRIES);
            end += self.repetitions.iter().skip(end).take_while(|&&level| level > 0).count();
            let definitions = widen(self.definitions.get(start..end), &mut definition_buffer);
            let repetitions = widen(self.repetitions.get(start..end), &mut repetition_buffer);
            let is_gap = |level: &&i16| **level < self.max_levels.definition.into();
            let gaps = definitions.unwrap_or_default().iter().filter(is_gap).count();
            batch.clear();
            batch.extend(values.by_ref().take(end - start - gaps));
            writer.write_batch(&batch, definitions, repetitions)?;
            start = end;
        }
        Ok(())
    }
}

/// Where each of a column's values lies.
fn places(physical: Physical, values: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (width, mut end) = (physical.width(), 0);
    iter::from_fn(move || {
        let (start, length) = match width {
            Some(width) => (end, width),
            None => (end + LENGTH_BYTES, u32::from_le_bytes(*values[end..].first_chunk()?) as usize),
        };
        end = start + length;
        (end <= values.len()).then_some(start..end)
    })
}

fn numbers<const N: usize, T>(values: &[u8], read: impl Fn([u8; N]) -> T) -> impl Iterator<Item = T> {
    values.as_chunks().0.iter().copied().map(read)
}

fn widen<'a>(levels: Option<&[u8]>, buffer: &'a mut Vec<i16>) -> Option<&'a [i16]> {
    buffer.clear();
    buffer.extend(levels?.iter().copied().map(i16::from));
    Some(buffer)
}
