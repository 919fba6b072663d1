//! A sink's objects, read back by the config that wrote them, whether Culvert or Java ran it.
//!
//! An [`ArchiveBucket`] lists the objects and gives a [`Reader`] for each. The [`Archive`] says what a [`Row`]
//! holds, and [`ExpectedRows`] says what rows a record would have become. The objects' origins show any [`Hole`].

mod bare;
mod chain;
mod csv;
mod expected_rows;
mod json;
mod lines;
mod listing;
mod reader;
mod tabular;

use std::any::Any;

use culvert_error::Error;
use culvert_plugin::SinkConnector;
use culvert_record::{Arena, Datum, TopicId};
use jiff::Timestamp;
use tokio::runtime::Handle;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use self::chain::{Hole, HoleCause};
pub use self::expected_rows::ExpectedRows;
pub(crate) use self::expected_rows::RowDigests;
pub use self::listing::{ArchiveBucket, Listing, Object};
pub use self::reader::Reader;
pub(crate) use self::reader::{Glance, glance};
use crate::config::{Cuts, ObjectSinkConfig};
use crate::cut::{Compatibility, Nulls};
pub use crate::format::Field;
use crate::format::{BareFormat, BareSyntax, Contents, Syntax};
pub use crate::naming::{Arrangement, TopicNames};
pub use crate::origin::{Origin, OriginSource};
use culvert_storage::Head;

/// What an object sink's config says about its objects.
#[derive(Clone, Copy)]
pub struct Archive<'a>(&'a ObjectSinkConfig);

/// The family of a format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// With `raw_value`, a line break in a value looks like the end of its record.
    #[expect(missing_docs, reason = "the variant says it")]
    Csv { raw_value: bool },
    /// json and jsonl. With `is_verbatim`, values have not been converted.
    #[expect(missing_docs, reason = "the variant says it")]
    Json { is_verbatim: bool },
    /// The converter's bytes. A separator within them looks like the end of their record.
    Bytes,
    /// Parquet and Avro, which keep schemas.
    Tabular,
}

/// One record of an object, not yet taken apart.
#[derive(Clone, Copy)]
pub enum Row<'a> {
    /// Of a text format, without what stands between rows.
    Line(&'a [u8]),
    /// Of Parquet or Avro.
    Table(Datum<'a>),
    /// The rows of an object and its siblings, by their kinds. A tombstone has none among the values.
    Joined(&'a [Option<Row<'a>>]),
}

/// What an object holds of one record. Whatever it lacks is null.
#[derive(Default)]
#[expect(missing_docs, reason = "each is a part of a Kafka record")]
pub struct Stored<'a> {
    pub offset: Option<i64>,
    pub timestamp: Option<i64>,
    pub key: Cell<'a>,
    pub value: Cell<'a>,
    pub headers: &'a [(&'a str, Cell<'a>)],
}

/// A key, a value or a header's value, in the form that its format gave it.
#[derive(Clone, Copy, Default)]
pub enum Cell<'a> {
    /// Null.
    #[default]
    Null,
    /// The bytes that Kafka held.
    Raw(&'a [u8]),
    /// The converter's bytes, or its string in UTF-8.
    Flat(&'a [u8]),
    /// The converter's value, without its schema.
    Json(&'a str),
    /// The converter's value as a header's text, in which bytes are base64.
    Text(&'a str),
    /// The converter's value.
    Datum(Datum<'a>),
}

impl<'s> Archive<'s> {
    /// `None` for another kind of sink.
    pub fn of(sink: &'s dyn SinkConnector) -> Option<Self> {
        (sink as &dyn Any).downcast_ref().map(Self)
    }

    /// Whether the objects have this field.
    pub fn holds(self, field: Field) -> bool {
        self.contents_with(field).is_some()
    }

    /// The key of the text before each name.
    pub fn name_prefix_setting(self) -> &'static str {
        self.0.names().prefix_setting()
    }

    /// How the objects that hold this field are written, or else how the main ones are.
    pub fn notation(self, field: Field) -> Notation {
        match &self.contents_with(field).unwrap_or(&self.0.main().contents).syntax {
            Syntax::Csv { raw_value } => Notation::Csv { raw_value: *raw_value && self.holds(Field::Value) },
            Syntax::Json { is_verbatim, .. } => Notation::Json { is_verbatim: *is_verbatim },
            Syntax::Tabular { .. } => Notation::Tabular,
            Syntax::Bare(BareFormat { syntax, .. }) => match syntax {
                BareSyntax::Json { .. } => Notation::Json { is_verbatim: false },
                BareSyntax::Bytes { .. } => Notation::Bytes,
                BareSyntax::Table(_) => Notation::Tabular,
            },
        }
    }

    fn contents_with(self, field: Field) -> Option<&'s Contents> {
        self.0.kinds.iter().map(|kind| &kind.contents).find(|contents| contents.fields.contains(&field))
    }

    /// Whether headers are in siblings, as a list of their converted values' texts.
    pub fn lists_headers_as_text(self) -> bool {
        self.contents_with(Field::Headers).is_some_and(|contents| matches!(contents.syntax, Syntax::Bare(_)))
    }

    /// Whether records whose value is null are left out.
    pub fn drops_tombstones(self) -> bool {
        matches!(&self.0.cuts, Cuts::Rotated(rotation) if matches!(rotation.nulls, Nulls::Ignore { .. }))
    }

    /// Whether a value may be stored under the schema of its object's first.
    pub fn projects_values(self) -> bool {
        matches!(&self.0.cuts, Cuts::Rotated(rotation) if rotation.compatibility != Compatibility::None)
    }

    /// Whether Debezium's types are stored as the format's own, from which their values cannot all be had back.
    pub fn converts_debezium_types(self) -> bool {
        self.0.kinds.iter().any(|kind| match &kind.contents.syntax {
            Syntax::Tabular { settings, .. } => settings.mapping().native_debezium_types.is_some(),
            Syntax::Bare(BareFormat { syntax: BareSyntax::Table(settings), .. }) => {
                settings.mapping().native_debezium_types.is_some()
            }
            _ => false,
        })
    }

    /// How the objects divide a partition.
    pub fn arrangement(self) -> Arrangement {
        self.0.names().arrangement()
    }

    /// Whether a key's later record takes the place of its earlier ones.
    pub fn keeps_latest(self) -> bool {
        self.0.names().keeps_latest()
    }

    /// Whether names hold the partition.
    pub fn names_partitions(self) -> bool {
        self.0.names().shows_partition()
    }

    /// Whether names hold the topic's id.
    pub fn names_topic_ids(self) -> bool {
        self.0.names().shows_topic_id()
    }

    /// Whether names hold the key.
    pub fn names_keys(self) -> bool {
        self.0.names().shows_key()
    }

    /// Where the objects are, and how they are named, without any secret.
    pub fn address(self) -> String {
        self.0.address()
    }

    /// See [`ReplayableSink::series`](culvert_plugin::ReplayableSink::series).
    pub fn series(self) -> u32 {
        self.0.series()
    }

    /// Equal for two sinks that write to the same bucket.
    pub fn bucket(self) -> String {
        self.0.destination.location.identity()
    }

    /// The name of the first object of a topic's first partition, if it were written at `time`.
    pub fn first_name(self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String {
        self.0.names().sample(topic, topic_id, time)
    }

    /// Whether names depend on the records' keys or data.
    pub fn has_many_names(self) -> bool {
        self.0.names().has_many_names()
    }

    /// How to give records names of their own. It is the start of a sentence.
    pub fn advice_on_collision(self) -> String {
        self.0.names().advice_on_collision()
    }

    /// The origin of the object with this name, if there is one that can be read. It makes one attempt.
    pub fn origin_of(self, name: &str, runtime: &Handle) -> Option<Origin> {
        match runtime.block_on(self.0.destination.head(name)) {
            Ok(Head::Found(existing)) => Origin::from_metadata(&existing.origin?),
            _ => None,
        }
    }

    /// Takes a row apart.
    #[inline]
    pub fn parse<'a>(self, row: Row<'a>, arena: &'a Arena) -> Result<Stored<'a>, Error> {
        let mut stored = Stored::default();
        let outcome = match row {
            Row::Joined(rows) => self.0.kinds.iter().zip(rows).try_for_each(|(kind, row)| {
                row.map_or(Some(()), |row| parse(row, &kind.contents, &mut stored, arena))
            }),
            _ => parse(row, &self.0.main().contents, &mut stored, arena),
        };
        let has_right_offset = stored.offset.is_some_and(|offset| offset >= 0) == self.holds(Field::Offset);
        if outcome.is_some() && has_right_offset { Ok(stored) } else { Err(self.misfit()) }
    }

    /// Equal for rows that hold the same.
    #[inline]
    pub fn digest(self, row: Row<'_>, arena: &Arena) -> Result<u64, Error> {
        let Row::Joined(rows) = row else {
            return digest(row, &self.0.main().contents, arena).ok_or_else(|| self.misfit());
        };
        let mut joined = 0;
        for (kind, row) in self.0.kinds.iter().zip(rows) {
            if let Some(row) = row {
                joined =
                    join_digests(joined, digest(*row, &kind.contents, arena).ok_or_else(|| self.misfit())?);
            }
        }
        Ok(joined)
    }

    #[cold]
    fn misfit(self) -> Error {
        let cause = match self.notation(Field::Value) {
            Notation::Csv { raw_value: true } => "a value has a line break, or the object is damaged",
            _ => "the object is damaged, or another config wrote it",
        };
        Error::record(format!("a row is not what {} describe; {cause}", self.0.format_settings))
    }
}

/// Puts what one object's row holds into `stored`. `None` if it is not what `contents` describe.
#[inline]
fn parse<'a>(row: Row<'a>, contents: &Contents, stored: &mut Stored<'a>, arena: &'a Arena) -> Option<()> {
    *stored = match (row, &contents.syntax) {
        (_, Syntax::Bare(format)) => return bare::parse(row, format, stored, arena),
        (Row::Line(line), Syntax::Csv { raw_value }) => csv::parse(line, contents, *raw_value, arena)?,
        (Row::Line(line), Syntax::Json { is_verbatim, .. }) => {
            json::parse(line, contents, *is_verbatim, arena)?
        }
        (Row::Table(datum), _) => tabular::parse(datum.value, contents, arena)?,
        _ => return None,
    };
    Some(())
}

/// The digest of one object's row. `None` if it is not what `contents` describe.
#[inline]
fn digest(row: Row<'_>, contents: &Contents, arena: &Arena) -> Option<u64> {
    match (row, &contents.syntax) {
        (Row::Line(line), _) => Some(xxh3_64(line)),
        (Row::Table(datum), Syntax::Bare(_)) => Some(tabular::digest_of(datum.value, 0)),
        (Row::Table(datum), _) => {
            Some(tabular::digest(&tabular::parse(datum.value, contents, arena)?, arena))
        }
        (Row::Joined(_), _) => None,
    }
}

/// Adds the digest of a sibling's row to that of the rows before it.
fn join_digests(before: u64, sibling: u64) -> u64 {
    xxh3_64_with_seed(&sibling.to_le_bytes(), before)
}
