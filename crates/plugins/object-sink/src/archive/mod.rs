//! A sink's objects, read back by the config that wrote them, whether Culvert or Java ran it.
//!
//! An [`ArchiveBucket`] lists the objects and gives a [`Reader`] for each. The [`Archive`] says what a [`Row`]
//! holds, and [`ExpectedRows`] says what rows a record would have become. The objects' origins show any [`Hole`].

mod chain;
mod csv;
mod expected_rows;
mod json;
mod listing;
mod reader;
mod tabular;

use std::any::Any;

use culvert_error::Error;
use culvert_plugin::SinkConnector;
use culvert_record::{Arena, Datum, TopicId, Value};
use jiff::Timestamp;
use tokio::runtime::Handle;
use xxhash_rust::xxh3::xxh3_64;

pub use self::chain::{Hole, HoleCause};
pub use self::expected_rows::ExpectedRows;
pub(crate) use self::expected_rows::RowDigests;
pub use self::listing::{ArchiveBucket, Listing, Object};
pub use self::reader::Reader;
pub(crate) use self::reader::{Glance, glance};
use crate::config::ObjectSinkConfig;
pub use crate::format::Field;
use crate::format::Syntax;
pub use crate::naming::Arrangement;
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
    /// Parquet and Avro, which keep schemas.
    Tabular,
}

/// One record of an object, not yet taken apart.
#[derive(Clone, Copy)]
pub enum Row<'a> {
    /// Of a text format, without what stands between rows.
    Line(&'a [u8]),
    /// Of Parquet or Avro.
    Table(Value<'a>),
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
        self.0.contents.fields.contains(&field)
    }

    /// The key of the text before each name.
    pub fn name_prefix_setting(self) -> &'static str {
        self.0.setting_names.name_prefix
    }

    /// How the objects are written.
    pub fn notation(self) -> Notation {
        match self.0.contents.syntax {
            Syntax::Csv { raw_value } => Notation::Csv { raw_value: raw_value && self.holds(Field::Value) },
            Syntax::Json { is_verbatim, .. } => Notation::Json { is_verbatim },
            Syntax::Tabular { .. } => Notation::Tabular,
        }
    }

    /// How the objects divide a partition.
    pub fn arrangement(self) -> Arrangement {
        self.0.naming.arrangement()
    }

    /// Whether a key's later record takes the place of its earlier ones.
    pub fn keeps_latest(self) -> bool {
        self.0.naming.keeps_latest()
    }

    /// Whether names hold the partition.
    pub fn names_partitions(self) -> bool {
        self.0.naming.shows_partition()
    }

    /// Whether names hold the topic's id.
    pub fn names_topic_ids(self) -> bool {
        self.0.naming.shows_topic_id()
    }

    /// Whether names hold the key.
    pub fn names_keys(self) -> bool {
        self.0.naming.shows_key()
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
        self.0.naming.sample(topic, topic_id, time)
    }

    /// Whether names depend on the records' keys or data.
    pub fn has_many_names(self) -> bool {
        self.0.naming.has_many_names()
    }

    /// How to give records names of their own. It is the start of a sentence.
    pub fn advice_on_collision(self) -> String {
        self.0.naming.advice_on_collision()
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
        let contents = &self.0.contents;
        let stored = match (row, self.notation()) {
            (Row::Line(line), Notation::Csv { raw_value }) => csv::parse(line, contents, raw_value, arena),
            (Row::Line(line), notation) => {
                json::parse(line, contents, notation == Notation::Json { is_verbatim: true }, arena)
            }
            (Row::Table(value), _) => tabular::parse(value, contents, arena),
        };
        stored
            .filter(|stored| stored.offset.is_some_and(|offset| offset >= 0) == self.holds(Field::Offset))
            .ok_or_else(|| {
                let cause = match self.notation() {
                    Notation::Csv { raw_value: true } => "a value has a line break, or the object is damaged",
                    _ => "the object is damaged, or another config wrote it",
                };
                let prefix = self.0.setting_names.format_prefix;
                Error::record(format!("a row is not what the `{prefix}` keys describe; {cause}"))
            })
    }

    /// Equal for rows that hold the same.
    #[inline]
    pub fn digest(self, row: Row<'_>, arena: &Arena) -> Result<u64, Error> {
        match row {
            Row::Line(line) => Ok(xxh3_64(line)),
            Row::Table(_) => self.parse(row, arena).map(|stored| tabular::digest(&stored, arena)),
        }
    }
}
