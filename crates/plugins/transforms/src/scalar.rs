//! How the filters and routers see a single value.

use std::cmp::Ordering;

use culvert_error::Error;
use culvert_record::{Arena, Value, java};

/// Java's `toString`.
pub(crate) fn text<'a>(value: Value<'a>, arena: &'a Arena) -> &'a str {
    match value {
        Value::String(text) => text,
        _ => bumpalo::format!(in arena, "{}", java::text(value)).into_bump_str(),
    }
}

/// A number of any width. Integers are compared exactly, and the others as the nearest doubles.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i64),
    Real(f64),
}

impl Number {
    /// A time counts as the number that JSON has for it.
    pub fn of(value: Value<'_>) -> Option<Self> {
        Some(match value {
            Value::Int8(number) => Self::Integer(number.into()),
            Value::Int16(number) => Self::Integer(number.into()),
            Value::Int32(number) | Value::Date(number) | Value::Time(number) => Self::Integer(number.into()),
            Value::Int64(number) | Value::Timestamp(number) => Self::Integer(number),
            Value::Float64(number) => Self::Real(number),
            // The float nearest to 0.1 is not the double nearest to it.
            Value::Float32(_) | Value::Decimal(_) => Self::parse(&java::text(value).to_string())?,
            _ => return None,
        })
    }

    pub fn parse(text: &str) -> Option<Self> {
        let real = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Real);
        text.parse().ok().map(Self::Integer).or_else(real)
    }

    fn nearest_double(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Real(number) => number,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.partial_cmp(right),
            _ => self.nearest_double().partial_cmp(&other.nearest_double()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

/// For a pattern that has given up on a value. Its own message would show that value.
#[cold]
pub(crate) fn too_costly(_: String) -> Error {
    Error::record("the regular expression takes too long on this value; simplify it")
}
