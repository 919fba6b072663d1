//! What the sink would store of a record.

use culvert_error::Error;
use culvert_parquet::RoundTrip;
use culvert_record::{Arena, Record};

use super::{Archive, Row};
use crate::config::ObjectSinkConfig;
use crate::format::{Rows, Syntax};

/// Turns records into their lanes, and the digests of their rows.
pub struct ExpectedRows<'s> {
    archive: Archive<'s>,
    digests: RowDigests,
}

/// Turns records into the digests that their rows have when they are read back.
pub(crate) struct RowDigests {
    writer: RowEncoder,
    arena: Arena,
}

enum RowEncoder {
    Text(Box<dyn Rows>, Vec<u8>),
    Table(Box<RoundTrip>),
}

impl<'s> ExpectedRows<'s> {
    /// For the objects of `archive`.
    pub fn new(archive: Archive<'s>) -> Self {
        Self { archive, digests: RowDigests::new(archive.0) }
    }

    /// Whether [`Record::headers`] is read at all.
    pub fn reads_headers(&self) -> bool {
        self.archive.0.reads_headers()
    }

    /// Returns the record's lane, and appends its rows' digests: one, unless it is csv with a line break
    /// in a raw value. It fails where the sink would.
    #[inline]
    pub fn rows(&mut self, record: &Record<'_>, digests: &mut Vec<u64>) -> Result<u64, Error> {
        let lane = self.archive.0.naming.lane(record)?;
        self.digests.append(self.archive, record, digests)?;
        Ok(lane)
    }
}

impl RowDigests {
    pub fn new(sink: &ObjectSinkConfig) -> Self {
        let writer = match &sink.contents.syntax {
            Syntax::Tabular { settings, .. } => RowEncoder::Table(RoundTrip::new(settings.clone()).into()),
            _ => RowEncoder::Text(sink.format.rows(), Vec::new()),
        };
        Self { writer, arena: Arena::default() }
    }

    /// The digest of the first row of an object that starts with `record`.
    pub fn of_first_row(&mut self, sink: &ObjectSinkConfig, record: &Record<'_>) -> Option<u64> {
        if let RowEncoder::Table(round_trip) = &mut self.writer {
            round_trip.begin();
        }
        let mut digests = Vec::new();
        self.append(Archive(sink), record, &mut digests).ok()?;
        digests.first().copied()
    }

    #[inline]
    fn append(
        &mut self,
        archive: Archive<'_>,
        record: &Record<'_>,
        digests: &mut Vec<u64>,
    ) -> Result<(), Error> {
        self.arena.reset();
        let arena = &self.arena;
        match &mut self.writer {
            RowEncoder::Table(round_trip) => {
                digests.push(archive.digest(Row::Table(round_trip.read_back(record, arena)?), arena)?);
            }
            RowEncoder::Text(rows, text) => {
                text.clear();
                rows.write(record, text)?;
                // What stands before a row ends in a line break.
                let mut breaks = memchr::memchr_iter(b'\n', text).peekable();
                while let Some(before) = breaks.next() {
                    let line = &text[before + 1..breaks.peek().copied().unwrap_or(text.len())];
                    digests.push(archive.digest(Row::Line(line), arena)?);
                }
            }
        }
        Ok(())
    }
}
