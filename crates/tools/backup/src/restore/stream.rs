//! The records of one partition's objects, in their old order.

use std::task::Poll;

use culvert_object_sink::archive::{Arrangement, Field, Object};
use culvert_plugin::Resources;

use super::entry::Entry;
use super::merge::Merge;
use super::rows::{Queue, Rows};
use super::sequence::Sequence;

pub enum Stream<'a> {
    ByOffset(Merge<'a>),
    ByName(Sequence<'a>),
}

impl<'a> Stream<'a> {
    /// `objects` are sorted by their starts and names.
    pub fn new(rows: Rows<'a>, objects: &'a [&'a Object], resources: &'a Resources) -> anyhow::Result<Self> {
        let archive = rows.archive;
        let queue = Queue::new(&rows, objects);
        Ok(if archive.holds(Field::Offset) && archive.names_partitions() {
            Self::ByOffset(Merge::new(rows, queue, resources)?)
        } else {
            Self::ByName(Sequence::new(rows, queue, archive.arrangement() == Arrangement::Sequential))
        })
    }

    /// It is pending after other work, so that the caller can see to its transaction.
    #[inline]
    pub fn next(&mut self) -> anyhow::Result<Poll<Option<Entry<'a, '_>>>> {
        match self {
            Self::ByOffset(merge) => merge.next(),
            Self::ByName(sequence) => sequence.next(),
        }
    }

    /// The least start among the objects that it would take to go on from the latest entry.
    pub fn first_needed(&self) -> i64 {
        match self {
            Self::ByOffset(merge) => merge.first_needed(),
            Self::ByName(sequence) => sequence.first_needed(),
        }
    }
}
