//! Values and columns as databases have them.

use culvert_record::Decimal;

use crate::calendar::{Calendar, DAY, sql_text};

/// What Java's driver makes of PostgreSQL's infinities.
pub const INFINITY_MILLIS: [i64; 2] = [-9_223_372_036_832_400_000, 9_223_372_036_825_200_000];

/// One value. Dates are by the Gregorian calendar, however early, and times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the plain variants are what their names say")]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float32(f32),
    Float64(f64),
    Decimal(Decimal<'a>),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// Days since the epoch.
    Date(i32),
    /// Since midnight, on the clocks of `db.timezone`.
    Time(i64),
    /// Since the epoch, on the clocks of `db.timezone`. The extremes stand for infinity.
    Wall(i64),
    /// Since the epoch, likewise, but in UTC.
    Instant(i64),
}

/// A column of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub ty: ColumnType,
    /// True unless the database says otherwise.
    pub nullable: bool,
    /// Whether the database fills it in: from a sequence if it is a number, or from a default if it is a time.
    pub generated: bool,
}

/// What JDBC would call a column's type, as far as that matters to Connect.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnType {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    /// `numeric.mapping` applies only to one that is `mappable`.
    Decimal {
        precision: u32,
        scale: i32,
        mappable: bool,
    },
    /// A decimal whose values each have a scale of their own.
    AnyDecimal,
    Text,
    Bytes,
    Date,
    Time,
    /// It keeps `digits` after the second's point, and holds instants if it is `zoned`.
    Timestamp {
        digits: u32,
        zoned: bool,
    },
    /// By its name in the database.
    Unsupported(String),
}

impl Cell<'_> {
    /// The number, if it is whole and fits.
    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(number),
            Self::Decimal(number) => number.to_i64(),
            _ => None,
        }
    }

    /// As PostgreSQL writes it, which for all but bytes the others read too.
    pub(crate) fn spell(self, calendar: &Calendar) -> Result<String, String> {
        Ok(match self {
            Self::Null => String::new(),
            Self::Boolean(it) => it.to_string(),
            Self::Integer(it) => it.to_string(),
            Self::Float32(it) => it.to_string(),
            Self::Float64(it) => it.to_string(),
            Self::Decimal(it) => it.plain_text()?,
            Self::Text(it) => it.to_owned(),
            Self::Bytes(it) => format!("\\x{}", hex::encode(it)),
            Self::Date(day) => sql_text(i64::from(day).saturating_mul(DAY))?.replace(" 00:00:00", ""),
            Self::Time(it) => sql_text(it)?.replace("1970-01-01 ", ""),
            Self::Wall(it) => sql_text(it)?,
            Self::Instant(it) => sql_text(calendar.wall(it))?,
        })
    }
}

impl ColumnType {
    pub fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 | Self::Decimal { .. } | Self::AnyDecimal
        )
    }
}
