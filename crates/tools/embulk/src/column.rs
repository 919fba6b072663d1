//! Embulk's columns and values.

use culvert_config::choices;
use culvert_converters::string::Charset;
use culvert_job::time_pattern::TimePattern;
use jiff::Timestamp;
use jiff::civil::Date;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: ColumnType,
    pub origin: Origin,
}

choices! {
    pub enum ColumnType {
        Boolean = "boolean",
        Long = "long",
        Double = "double",
        String = "string",
        Timestamp = "timestamp",
        Json = "json",
    }
}

/// The part of a record that fills a column.
#[derive(Clone)]
pub enum Origin {
    Key(Deserializer),
    /// The key, or null if it does not decode.
    LenientKey(Deserializer),
    Value(Deserializer),
    Topic,
    Partition,
    Offset,
    Timestamp,
    /// A top-level field of the value. A time without a date falls on `day`.
    Field {
        name: String,
        pattern: TimePattern,
        day: Date,
    },
}

#[derive(Clone, Copy)]
pub enum Deserializer {
    String(Charset),
    Integer,
    Long,
    Double,
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Long(i64),
    Double(f64),
    String(&'a str),
    Timestamp(Timestamp),
    /// Compact text.
    Json(&'a str),
}

impl Deserializer {
    pub fn column_type(self) -> ColumnType {
        match self {
            Self::String(_) => ColumnType::String,
            Self::Integer | Self::Long => ColumnType::Long,
            Self::Double => ColumnType::Double,
        }
    }
}
