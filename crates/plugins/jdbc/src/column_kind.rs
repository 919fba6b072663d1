//! The types on both sides of a sink: a record's fields, and a table's columns.

use std::ops::RangeInclusive;

use culvert_record::{Logical, Schema, Type};

use crate::charset::Charset;

/// The types of Connect that a column can take.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FieldType {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Decimal {
        scale: i32,
    },
    String,
    Bytes,
    Date,
    Time,
    /// With this many digits after the second's point.
    Timestamp {
        digits: u32,
    },
    Array(Box<FieldType>),
    /// A struct or a map, or an array of those.
    Nested,
}

impl FieldType {
    pub fn of(schema: &Schema) -> Self {
        match (schema.logical(), &schema.ty) {
            (Some(Logical::Decimal { scale }), _) => Self::Decimal { scale },
            (Some(Logical::Date), _) => Self::Date,
            (Some(Logical::Time), _) => Self::Time,
            (Some(Logical::Timestamp), _) => Self::Timestamp { digits: 3 },
            (None, Type::Boolean) => Self::Boolean,
            (None, Type::Int8) => Self::Int8,
            (None, Type::Int16) => Self::Int16,
            (None, Type::Int32) => Self::Int32,
            (None, Type::Int64) => Self::Int64,
            (None, Type::Float32) => Self::Float32,
            (None, Type::Float64) => Self::Float64,
            (None, Type::String) => Self::String,
            (None, Type::Bytes) => Self::Bytes,
            (None, Type::Array(element)) => match Self::of(element) {
                Self::Nested => Self::Nested,
                element => Self::Array(Box::new(element)),
            },
            (None, Type::Map { .. } | Type::Struct(_)) => Self::Nested,
        }
    }
}

/// What a column holds, and so which cell a value has to become.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    Boolean,
    Integer(RangeInclusive<i128>),
    Float32,
    Float64,
    /// The database rounds to its scale, and refuses what is too large.
    Decimal,
    /// A decimal for a server that has to be given only what fits. Once MySQL has been given more digits than any
    /// decimal has, it reads that parameter as a double for as long as the statement is prepared.
    FixedDecimal {
        precision: u32,
        scale: i32,
    },
    /// A decimal of any scale, which the database would round to this many significant digits.
    FloatingDecimal {
        digits: u32,
    },
    /// Binary digits, as text.
    BitString {
        length: Option<usize>,
    },
    Text {
        max_chars: usize,
    },
    /// Text in a database that keeps JSON in such columns too. Without a `charset`, it holds any character.
    TextOrJson {
        max_chars: usize,
        charset: Option<Charset>,
    },
    /// Text whose limit counts the bytes of its UTF-8. A database may cut what is longer, without an error.
    Utf8Text {
        max_bytes: usize,
    },
    /// One of a fixed `length` would pad what is shorter.
    Bytes {
        length: Option<usize>,
    },
    Date,
    Year,
    Time,
    ZonedTime,
    /// A time of day, or a span in the same notation.
    Duration,
    Timestamp {
        zoned: bool,
    },
    /// A timestamp that may keep nanoseconds. It takes a time of day as one on 1 January 1970, as Java's drivers do.
    NanoTimestamp {
        zoned: bool,
    },
    Interval,
    /// With a `declaration`, the database would take a number for a label's index.
    Enum {
        declaration: Option<String>,
    },
    Json,
    /// PostgreSQL's map of texts.
    Hstore,
    /// A type such as `uuid` or `inet`, whose values Connect holds only as their text.
    Notation,
    Array {
        element: Box<ColumnKind>,
        delimiter: char,
    },
    /// SQLite's numeric affinity.
    IntegerOrFloat,
    /// A column that stores any plain value as it is.
    Untyped,
    /// A column that also takes a date or a time, in the form that the URL asks for.
    TimeOr(Box<ColumnKind>),
    /// A column that is not declared as a number, in which SQLite turns text that looks like one into one.
    NumberOrText(Box<ColumnKind>),
    /// MariaDB would store the present for a null.
    NotNull(Box<ColumnKind>),
}

impl ColumnKind {
    /// Whether it holds dates, times of day or timestamps.
    pub fn holds_times(&self) -> bool {
        match self {
            Self::NotNull(inner) => inner.holds_times(),
            Self::Date
            | Self::Time
            | Self::ZonedTime
            | Self::Timestamp { .. }
            | Self::NanoTimestamp { .. } => true,
            _ => false,
        }
    }

    pub fn integer(bits: u32, is_signed: bool) -> Self {
        Self::Integer(if is_signed {
            -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
        } else {
            0..=(1 << bits) - 1
        })
    }
}
