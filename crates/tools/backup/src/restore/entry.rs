//! One record of a stream.

use std::fmt;

/// Where a record is in its stream. A later run gives it the same place, whatever objects have come or gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    /// The record's own, if it is stored, and `row` then counts the different records before it with that offset.
    /// Otherwise its object's start.
    pub offset: i64,
    pub object: &'a str,
    pub row: u64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.object {
            "" => write!(f, "offset {}", self.offset),
            name => write!(f, "row {} of {name}", self.row + 1),
        }
    }
}

pub struct Entry<'a, 'm> {
    pub place: Place<'a>,
    /// As it is stored, or else as it is counted, if it can be.
    pub offset: Option<i64>,
    pub novelty: Novelty<'a>,
    pub message: &'m [u8],
}

/// How a record stands to the earlier ones of its stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Novelty<'a> {
    /// No earlier one has its offset.
    New,
    /// An earlier one has its offset, and is equal.
    Repeat,
    /// The objects of these names have different records at its offset.
    Conflicting { first: &'a str, second: &'a str },
    /// Its object overlaps an earlier one, in which no equal row was found. Without offsets, that proves nothing.
    Unmatched,
}
