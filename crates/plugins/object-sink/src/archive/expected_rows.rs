//! What the sink would store of a record.

use culvert_error::Error;
use culvert_parquet::RoundTrip;
use culvert_record::{Arena, Datum, Record, Schema, Value};
use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::{Archive, Object, Row, digest, join_digests};
use crate::config::Cuts;
use crate::cut::{Compatibility, Nulls};
use crate::format::{BareRows, BareSyntax, Contents, ObjectKind, Rows, Syntax};

/// Turns records into their lanes, and the digests of their rows.
pub struct ExpectedRows<'s> {
    archive: Archive<'s>,
    /// Parallel to the config's kinds of object.
    digests: Vec<RowDigests>,
    /// The lane and the start of each object, if values are projected.
    starts: HashSet<(u64, i64)>,
    /// By lane: the schema of the latest object's first value.
    schemas: HashMap<u64, Option<Schema>>,
    /// For a projected value.
    arena: Arena,
}

/// Turns records into the digests that their rows in one kind of object have when they are read back.
pub(crate) struct RowDigests {
    writer: RowEncoder,
    row: Vec<u8>,
    arena: Arena,
}

enum RowEncoder {
    Text(Box<dyn Rows>),
    Table(Box<RoundTrip>),
    Bare(Box<BareRows>),
}

impl<'s> ExpectedRows<'s> {
    /// For `objects`, which are of one partition number.
    pub fn new(archive: Archive<'s>, objects: &[Object]) -> Self {
        let projected = objects.iter().filter(|_| archive.projects_values());
        Self {
            archive,
            digests: archive.0.kinds.iter().map(RowDigests::new).collect(),
            starts: projected.map(|object| (object.lane, object.start)).collect(),
            schemas: HashMap::default(),
            arena: Arena::default(),
        }
    }

    /// Whether [`Record::headers`] is read at all.
    pub fn reads_headers(&self) -> bool {
        self.archive.0.reads_headers()
    }

    /// Returns the record's lane, and appends its rows' digests: one, unless a raw value holds what separates rows.
    /// It fails where the sink would store nothing. Each partition's records must come in order.
    #[inline]
    pub fn rows(&mut self, record: &Record<'_>, digests: &mut Vec<u64>) -> Result<u64, Error> {
        let sink = self.archive.0;
        sink.names().check_topic(record.topic)?;
        let Cuts::Rotated(rotation) = &sink.cuts else {
            let lane = sink.names().lane(record)?;
            self.digests[0].append(&sink.main().contents, record, digests)?;
            return Ok(lane);
        };
        let is_tombstone = record.value.value == Value::Null;
        if is_tombstone && !matches!(rotation.nulls, Nulls::Write) {
            return Err(Error::record("its value is null"));
        }
        let (lane, mut record) = (sink.names().lane(record)?, *record);
        if rotation.compatibility != Compatibility::None && !is_tombstone {
            if self.starts.contains(&(lane, record.offset)) {
                self.schemas.insert(lane, record.value.schema.cloned());
            }
            self.arena.reset();
            let target = self.schemas.get(&lane).and_then(Option::as_ref);
            record.value =
                rotation.compatibility.fit(record.value, target, &self.arena).unwrap_or(record.value);
        }
        if let [only] = &mut *self.digests {
            only.append(&sink.main().contents, &record, digests)?;
            return Ok(lane);
        }
        let mut joined = 0;
        for (kind, writer) in sink.kinds.iter().zip(&mut self.digests).skip(is_tombstone.into()) {
            let start = digests.len();
            writer.append(&kind.contents, &record, digests)?;
            joined = digests.drain(start..).fold(joined, join_digests);
        }
        digests.push(joined);
        Ok(lane)
    }
}

impl RowDigests {
    pub fn new(kind: &ObjectKind) -> Self {
        let writer = match &kind.contents.syntax {
            Syntax::Tabular { settings, .. } => RowEncoder::Table(RoundTrip::new(settings.clone()).into()),
            Syntax::Bare(format) => RowEncoder::Bare(BareRows::new(format.clone()).into()),
            Syntax::Csv { .. } | Syntax::Json { .. } => RowEncoder::Text(kind.format.rows()),
        };
        Self { writer, row: Vec::new(), arena: Arena::default() }
    }

    /// The digest of the first row of an object that starts with `record`.
    pub fn of_first_row(&mut self, kind: &ObjectKind, record: &Record<'_>) -> Option<u64> {
        if let RowEncoder::Table(round_trip) = &mut self.writer {
            round_trip.begin();
        }
        let mut digests = Vec::new();
        self.append(&kind.contents, record, &mut digests).ok()?;
        digests.first().copied()
    }

    #[inline]
    fn append(
        &mut self,
        contents: &Contents,
        record: &Record<'_>,
        digests: &mut Vec<u64>,
    ) -> Result<(), Error> {
        self.arena.reset();
        self.row.clear();
        let (text, arena) = (&mut self.row, &self.arena);
        let mut push = |row: Row<'_>| {
            let unreadable = || Error::record("its row cannot be read back");
            digest(row, contents, arena).map(|digest| digests.push(digest)).ok_or_else(unreadable)
        };
        match &mut self.writer {
            RowEncoder::Table(round_trip) => {
                push(Row::Table(Datum::schemaless(round_trip.read_back(record, arena)?)))?
            }
            RowEncoder::Text(rows) => {
                rows.write(record, text)?;
                // What stands before a row ends in a line break.
                let mut breaks = memchr::memchr_iter(b'\n', text).peekable();
                while let Some(before) = breaks.next() {
                    push(Row::Line(&text[before + 1..breaks.peek().copied().unwrap_or(text.len())]))?;
                }
            }
            RowEncoder::Bare(rows) => {
                rows.write(record, text)?;
                let separator = match (rows.table_layout(), rows.syntax()) {
                    (Some(layout), _) => {
                        return push(Row::Table(Datum::schemaless(layout.read_back(text, arena)?)));
                    }
                    (None, BareSyntax::Bytes { separator }) if separator.is_empty() => return Ok(()),
                    (None, BareSyntax::Bytes { separator }) => &**separator,
                    (None, _) => b"\n",
                };
                let mut start = 0;
                for end in memmem::find_iter(text, separator) {
                    push(Row::Line(&text[start..end]))?;
                    start = end + separator.len();
                }
            }
        }
        Ok(())
    }
}
