//! The logical types of Debezium's that Connect takes for plain numbers, bytes and structs.
//!
//! Its other types, such as `Json`, `Uuid`, `Enum` and `ZonedTimestamp`, are text in a standard notation.

use crate::{Definition, Type, Value};

/// What stands in for a large value that an update has left unchanged, and that the database's log therefore lacks.
pub const UNAVAILABLE_VALUE: &str = "__debezium_unavailable_value";

const NANOS_PER_MILLI: i64 = 1_000_000;

/// A meaning that a schema's name gives to a physical type. Dates are by the Gregorian calendar, however early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebeziumType {
    /// An INT32 of days since the epoch.
    Date,
    /// A time of day. MySQL's may be negative, or longer than a day.
    Time(Unit),
    /// A date and a time without a zone, counted as if they were in UTC.
    Timestamp(Unit),
    /// A span of time.
    Duration(Unit),
    /// A struct of a `scale` and the bytes of an unscaled `value`.
    VariableScaleDecimal,
    /// Bytes, with the least significant first.
    Bits,
}

/// What the integer of a [`DebeziumType`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are fractions of a second")]
pub enum Unit {
    Millis,
    Micros,
    Nanos,
}

/// PostgreSQL's `infinity` or `-infinity`, which Debezium writes as numbers that no database has as a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are signs")]
pub enum Infinity {
    Positive,
    Negative,
}

impl Infinity {
    /// For a [`DebeziumType::Date`], whose 32 bits they overflow in one of two ways.
    pub fn of_date(days: i32) -> Option<Self> {
        match days {
            -622_191_234 | -2_147_472_692 => Some(Self::Positive),
            -625_821_272 | -2_147_472_691 => Some(Self::Negative),
            _ => None,
        }
    }

    /// For a [`DebeziumType::Timestamp`]. They are the JDBC driver's own numbers, or in milliseconds a thousandth of those.
    pub fn of_timestamp(count: i64, unit: Unit) -> Option<Self> {
        match (count, unit) {
            (9_223_372_036_825_200_000, _) | (9_223_372_036_825_200, Unit::Millis) => Some(Self::Positive),
            (-9_223_372_036_832_400_000, _) | (-9_223_372_036_832_400, Unit::Millis) => Some(Self::Negative),
            _ => None,
        }
    }
}

impl Unit {
    /// So many units, in nanoseconds.
    pub fn nanos(self, count: i64) -> i128 {
        let each = match self {
            Self::Millis => NANOS_PER_MILLI,
            Self::Micros => 1000,
            Self::Nanos => 1,
        };
        i128::from(count) * i128::from(each)
    }
}

impl DebeziumType {
    /// The type, if the schema's name and physical type both fit one.
    pub fn of(schema: &Definition) -> Option<Self> {
        Some(match (schema.name.as_deref()?.strip_prefix("io.debezium.")?, &schema.ty) {
            ("time.Date", Type::Int32) => Self::Date,
            ("time.Time", Type::Int32) => Self::Time(Unit::Millis),
            ("time.MicroTime", Type::Int64) => Self::Time(Unit::Micros),
            ("time.NanoTime", Type::Int64) => Self::Time(Unit::Nanos),
            ("time.Timestamp", Type::Int64) => Self::Timestamp(Unit::Millis),
            ("time.MicroTimestamp", Type::Int64) => Self::Timestamp(Unit::Micros),
            ("time.NanoTimestamp", Type::Int64) => Self::Timestamp(Unit::Nanos),
            ("time.MicroDuration", Type::Int64) => Self::Duration(Unit::Micros),
            ("time.NanoDuration", Type::Int64) => Self::Duration(Unit::Nanos),
            ("data.VariableScaleDecimal", Type::Struct(_)) => Self::VariableScaleDecimal,
            ("data.Bits", Type::Bytes) => Self::Bits,
            _ => return None,
        })
    }
}

/// A date or a timestamp of Debezium's as Connect's own, which has whole milliseconds. Any other value stays as it is.
pub fn as_connect_time<'a>(schema: &Definition, value: Value<'a>) -> Value<'a> {
    match (DebeziumType::of(schema), value) {
        (Some(DebeziumType::Date), Value::Int32(days)) => Value::Date(days),
        (Some(DebeziumType::Timestamp(unit)), Value::Int64(count)) => {
            Value::Timestamp(unit.nanos(count).div_euclid(NANOS_PER_MILLI.into()) as i64)
        }
        _ => value,
    }
}
