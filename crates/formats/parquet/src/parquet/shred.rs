//! Takes a row apart, and gives each column its values and levels.
//!
//! Rows are this crate's own work, so nothing here doubts that they fit their schema.

use std::ops::Range;

use culvert_error::Error;

use super::column::Column;
use super::types::Physical;

/// How one Avro value is read. Columns are given by their positions.
pub enum Step {
    Value(usize, Physical),
    /// An enum, which Parquet holds as text.
    Symbol(usize, Vec<String>),
    Null(Gap),
    /// A null in the two-level list of this name, which has no way to say so.
    NullElement(String),
    Sequence(Vec<Step>),
    Union(Vec<Branch>),
    /// A list or a map.
    Repeat {
        item: Box<Step>,
        empty: Gap,
        repetition: u8,
    },
}

pub struct Branch {
    pub step: Step,
    /// The gaps that this branch leaves in the columns of the other branches.
    pub gaps: Vec<Gap>,
}

/// Columns that get no value, and how far down their path is defined.
pub struct Gap {
    pub columns: Range<usize>,
    pub definition: u8,
}

trait Output {
    fn fixed(&mut self, column: usize, repetition: u8, bytes: &[u8]);
    fn sized(&mut self, column: usize, repetition: u8, bytes: &[u8]);
    fn gap(&mut self, gap: &Gap, repetition: u8);
}

impl Output for [Column] {
    #[inline(always)]
    fn fixed(&mut self, column: usize, repetition: u8, bytes: &[u8]) {
        self[column].push_fixed(repetition, bytes);
    }

    #[inline(always)]
    fn sized(&mut self, column: usize, repetition: u8, bytes: &[u8]) {
        self[column].push_sized(repetition, bytes);
    }

    #[inline]
    fn gap(&mut self, gap: &Gap, repetition: u8) {
        for column in &mut self[gap.columns.clone()] {
            column.push_levels(gap.definition, repetition);
        }
    }
}

struct Discard;

impl Output for Discard {
    fn fixed(&mut self, _: usize, _: u8, _: &[u8]) {}
    fn sized(&mut self, _: usize, _: u8, _: &[u8]) {}
    fn gap(&mut self, _: &Gap, _: u8) {}
}

impl Step {
    /// Fails if the row has something that the Parquet schema cannot hold.
    #[inline]
    pub fn check(&self, row: &[u8]) -> Result<(), Error> {
        self.walk(&mut Input(row), 0, &mut Discard).map_err(|error| *error)
    }

    /// Adds a row that has passed [`Self::check`] to the columns.
    #[inline]
    pub fn shred(&self, row: &[u8], columns: &mut [Column]) {
        self.walk(&mut Input(row), 0, columns).expect("the row was checked when it was made");
    }

    /// `repetition` is the level for the first entry that each column gets.
    fn walk(
        &self,
        input: &mut Input<'_>,
        repetition: u8,
        out: &mut (impl Output + ?Sized),
    ) -> Result<(), Box<Error>> {
        match self {
            Self::Value(column, physical) => value(*column, *physical, input, repetition, out),
            Self::Symbol(column, symbols) => out.sized(*column, repetition, symbols[input.size()].as_bytes()),
            Self::Null(gap) => out.gap(gap, repetition),
            Self::NullElement(list) => return Err(null_element(list)),
            Self::Sequence(steps) => {
                for step in steps {
                    // Most steps are values, and are not worth a call.
                    match step {
                        Self::Value(column, physical) => value(*column, *physical, input, repetition, out),
                        _ => step.walk(input, repetition, out)?,
                    }
                }
            }
            Self::Union(branches) => {
                let branch = &branches[input.size()];
                branch.gaps.iter().for_each(|gap| out.gap(gap, repetition));
                branch.step.walk(input, repetition, out)?;
            }
            Self::Repeat { item, empty, repetition: own_level } => {
                let (mut count, mut level) = (input.size(), repetition);
                if count == 0 {
                    out.gap(empty, repetition);
                }
                while count > 0 {
                    for _ in 0..count {
                        item.walk(input, level, out)?;
                        level = *own_level;
                    }
                    count = input.size();
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn value(
    column: usize,
    physical: Physical,
    input: &mut Input<'_>,
    repetition: u8,
    out: &mut (impl Output + ?Sized),
) {
    match physical {
        Physical::Boolean => out.fixed(column, repetition, input.take(1)),
        Physical::Int32 => out.fixed(column, repetition, &(input.long() as i32).to_le_bytes()),
        Physical::Int64 => out.fixed(column, repetition, &input.long().to_le_bytes()),
        Physical::Float => out.fixed(column, repetition, input.take(4)),
        Physical::Double => out.fixed(column, repetition, input.take(8)),
        Physical::Fixed(size) => out.fixed(column, repetition, input.take(size)),
        Physical::Bytes => {
            let size = input.size();
            out.sized(column, repetition, input.take(size));
        }
    }
}

#[cold]
fn null_element(list: &str) -> Box<Error> {
    Box::new(Error::record(format!("the list `{list}` has a null element, which its old form cannot hold")))
}

/// What is left of a row.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count);
        taken
    }

    #[inline(always)]
    fn long(&mut self) -> i64 {
        let (mut zigzag, mut shift) = (0, 0);
        loop {
            let byte = self.take(1)[0];
            zigzag |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed();
            }
            shift += 7;
        }
    }

    /// A length, count or index.
    #[inline(always)]
    fn size(&mut self) -> usize {
        self.long() as usize
    }
}
