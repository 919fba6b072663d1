//! The records of one partition's objects, in their old order.

use std::fmt;
use std::iter::Peekable;
use std::task::Poll;

use anyhow::anyhow;
use culvert_error::Error;
use culvert_object_sink::archive::{Archive, ArchiveBucket, Arrangement, Cell, Field, Object, Reader};
use culvert_plugin::Resources;
use culvert_record::Arena;

use super::merge::Merge;
use super::message;
use super::reserializer::Reserializer;
use super::sequence::Sequence;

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

pub enum Stream<'a> {
    ByOffset(Merge<'a>),
    ByName(Sequence<'a>),
}

impl<'a> Stream<'a> {
    /// `objects` are sorted by their starts and names.
    pub fn new(rows: Rows<'a>, objects: &'a [&'a Object], resources: &'a Resources) -> anyhow::Result<Self> {
        let (archive, readers) = (rows.archive, rows.bucket.readers(objects.iter().copied()));
        let queue = Queue { objects: objects.iter().peekable(), readers: Box::new(readers) };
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

/// The objects that have not been opened yet.
pub struct Queue<'a> {
    objects: Peekable<std::slice::Iter<'a, &'a Object>>,
    readers: Box<dyn Iterator<Item = Result<Reader, Error>> + 'a>,
}

impl<'a> Queue<'a> {
    #[inline]
    pub fn next_start(&mut self) -> Option<i64> {
        self.objects.peek().map(|object| object.start)
    }

    pub fn open(&mut self, rows: &Rows<'_>) -> anyhow::Result<Option<Opened<'a>>> {
        let Some((&object, reader)) = self.objects.next().zip(self.readers.next()) else { return Ok(None) };
        let reader = reader.map_err(|error| explain(object, error))?;
        let needs_name = rows.reserializer.as_ref().is_some_and(|reserializer| reserializer.needs_names);
        let key = needs_name.then(|| rows.bucket.key_in_name(object)).flatten().filter(|key| key != "null");
        Ok(Some(Opened { object, reader, key, rows_read: 0 }))
    }
}

/// An object that is being read.
pub struct Opened<'a> {
    pub object: &'a Object,
    pub rows_read: u64,
    reader: Reader,
    /// From its name.
    key: Option<String>,
}

/// What is known of a row besides its message.
pub struct Marks {
    pub offset: Option<i64>,
    /// 0, unless it was asked for.
    pub digest: u64,
}

/// Makes messages of rows.
pub struct Rows<'a> {
    archive: Archive<'a>,
    bucket: &'a ArchiveBucket<'a>,
    /// Without it, a message has only its timestamp.
    reserializer: Option<Reserializer>,
    arena: Arena,
}

impl<'a> Rows<'a> {
    pub fn new(
        archive: Archive<'a>,
        bucket: &'a ArchiveBucket<'a>,
        reserializer: Option<Reserializer>,
    ) -> Self {
        Self { archive, bucket, reserializer, arena: Arena::default() }
    }

    /// Puts the next row's message into `out`, unless the object has ended.
    #[inline]
    pub fn read(
        &mut self,
        from: &mut Opened<'_>,
        digests: bool,
        out: &mut Vec<u8>,
    ) -> anyhow::Result<Option<Marks>> {
        let marks = self.convert(from, digests, out);
        let marks =
            marks.map_err(|it| explain(from.object, it.at(format_args!("row {}", from.rows_read + 1))))?;
        from.rows_read += u64::from(marks.is_some());
        Ok(marks)
    }

    #[inline]
    fn convert(
        &mut self,
        from: &mut Opened<'_>,
        digests: bool,
        out: &mut Vec<u8>,
    ) -> Result<Option<Marks>, Error> {
        self.arena.reset();
        let Some(row) = from.reader.read(&self.arena)? else { return Ok(None) };
        let mut stored = self.archive.parse(row, &self.arena)?;
        if let Some(key) = &from.key {
            stored.key = Cell::Flat(key.as_bytes());
        }
        message::begin(out, stored.timestamp);
        if let Some(reserializer) = &mut self.reserializer {
            reserializer.write(&stored, &self.arena, out)?;
        }
        let digest = if digests { self.archive.digest(row, &self.arena)? } else { 0 };
        Ok(Some(Marks { offset: stored.offset, digest }))
    }
}

#[cold]
pub fn explain(object: &Object, error: Error) -> anyhow::Error {
    let advice = match error {
        Error::Record(_) => "; mend it, or move it out of the bucket to go on without it",
        Error::Outage(_) | Error::Config(_) | Error::Internal(_) => "",
    };
    anyhow!("{}: {error}{advice}", object.name())
}
