//! What the sink would store of a record.

use culvert_connector::Failure;
use culvert_record::{Arena, Record};
use culvert_tabular::Rehearsal;

use super::{Archive, Row};
use crate::format::{Rows, Syntax};

/// Turns records into the digests of their rows.
pub struct Forecast<'s> {
    archive: Archive<'s>,
    writer: Writer,
    arena: Arena,
}

enum Writer {
    Text(Box<dyn Rows>, Vec<u8>),
    Table(Box<Rehearsal>),
}

impl<'s> Forecast<'s> {
    /// For the objects of `archive`.
    pub fn new(archive: Archive<'s>) -> Self {
        let writer = match &archive.0.contents.syntax {
            Syntax::Tabular { settings, .. } => Writer::Table(Rehearsal::new(settings.clone()).into()),
            _ => Writer::Text(archive.0.format.rows(), Vec::new()),
        };
        Self { archive, writer, arena: Arena::default() }
    }

    /// Whether [`Record::headers`] is read at all.
    pub fn reads_headers(&self) -> bool {
        self.archive.0.reads_headers()
    }

    /// Returns the record's lane, and appends its rows' digests: one, unless it is csv with a line break
    /// in a raw value. It fails where the sink would.
    #[inline]
    pub fn rows(&mut self, record: &Record<'_>, digests: &mut Vec<u64>) -> Result<u64, Failure> {
        self.arena.reset();
        let (archive, arena) = (self.archive, &self.arena);
        let lane = archive.0.naming.lane(record)?;
        match &mut self.writer {
            Writer::Table(rehearsal) => {
                digests.push(archive.digest(Row::Table(rehearsal.read_back(record, arena)?), arena)?);
            }
            Writer::Text(rows, text) => {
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
        Ok(lane)
    }
}
