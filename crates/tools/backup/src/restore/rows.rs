//! The rows of a partition's objects, read one object after another.

use std::iter::Peekable;

use anyhow::{anyhow, ensure};
use culvert_error::Error;
use culvert_object_sink::archive::{Archive, ArchiveBucket, Cell, Object, Reader};
use culvert_record::Arena;

use super::message;
use super::reserializer::Reserializer;

/// The objects that have not been opened yet.
pub struct Queue<'a> {
    objects: Peekable<std::slice::Iter<'a, &'a Object>>,
    readers: Box<dyn Iterator<Item = Result<Reader, Error>> + 'a>,
}

impl<'a> Queue<'a> {
    pub fn new(rows: &Rows<'a>, objects: &'a [&'a Object]) -> Self {
        let readers = Box::new(rows.bucket.readers(objects.iter().copied()));
        Self { objects: objects.iter().peekable(), readers }
    }

    #[inline]
    pub fn next_start(&mut self) -> Option<i64> {
        self.objects.peek().map(|object| object.start)
    }

    pub fn open(&mut self, rows: &Rows<'_>) -> anyhow::Result<Option<Opened<'a>>> {
        let Some((&object, reader)) = self.objects.next().zip(self.readers.next()) else { return Ok(None) };
        let reader = reader.map_err(|error| explain(object, error))?;
        // The config may have changed since the object was written.
        ensure!(
            !reader.has_native_debezium_types(),
            "{}: it was written under culvert.debezium.types=native, so it does not hold Debezium's values as the \
             topic did; leave it out with --to-offset or --from-offset",
            object.name(),
        );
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
    pub archive: Archive<'a>,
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
        Error::Outage(_) | Error::Config(_) | Error::Login(_) | Error::Internal(_) => "",
    };
    anyhow!("{}: {error}{advice}", object.name())
}
