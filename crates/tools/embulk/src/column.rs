//! Embulk's columns and values.

use std::fmt;

use culvert_converters::string::Charset;
use jiff::Timestamp;
use jiff::civil::Date;

use culvert_job::time_pattern::TimePattern;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: ColumnType,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Boolean,
    Long,
    Double,
    String,
    Timestamp,
    Json,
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

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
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
