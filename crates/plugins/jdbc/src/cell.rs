//! Values and columns as databases have them.

use culvert_record::Decimal;

/// What Java's driver makes of PostgreSQL's infinities.
pub const INFINITY_MILLIS: [i64; 2] = [-9_223_372_036_832_400_000, 9_223_372_036_825_200_000];

/// One value. Dates are by the Gregorian calendar, however early, and times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the plain variants are what their names say")]
// With a tag of one byte, cells are copied in unaligned pieces that stall the CPU's store forwarding.
#[repr(u64)]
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
    /// Since the epoch, in UTC. The extremes stand for infinity.
    Instant(i64),
    /// A [`Self::Wall`] or an [`Self::Instant`] with 1 to 999 `nanos` beyond its microsecond.
    Nanos {
        micros: i64,
        nanos: u16,
        is_instant: bool,
    },
    /// A further dimension is an array of arrays.
    Array(&'a [Cell<'a>]),
    /// The text of a struct or a map. Only a sink has these.
    Json(&'a str),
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
    /// Whether it holds instants, which are compared as the wall times of the session's zone.
    pub is_in_session_zone: bool,
    /// Whether it holds timestamps that are rounded to the minute.
    pub has_whole_minutes: bool,
}

impl Column {
    pub fn new(name: String, ty: ColumnType, nullable: bool, generated: bool) -> Self {
        Self { name, ty, nullable, generated, is_in_session_zone: false, has_whole_minutes: false }
    }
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
    /// An amount whose cells are decimals, which Java's driver makes doubles of.
    Money,
    Text,
    Bytes,
    Date,
    /// A time of day that keeps `digits` after the second's point.
    Time {
        digits: u32,
    },
    /// A timestamp that keeps `digits` after the second's point, and is compared with instants if it is `zoned`.
    Timestamp {
        digits: u32,
        zoned: bool,
    },
    Array {
        element: Box<ColumnType>,
        dimensions: usize,
    },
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

    /// A finite timestamp with `nanos` added. Any other cell stays as it is.
    pub(crate) fn with_nanos(self, nanos: u16) -> Self {
        match self {
            Self::Wall(micros) | Self::Instant(micros)
                if nanos > 0 && !matches!(micros, i64::MIN | i64::MAX) =>
            {
                Self::Nanos { micros, nanos, is_instant: matches!(self, Self::Instant(_)) }
            }
            _ => self,
        }
    }

    /// The reverse of [`Self::with_nanos`].
    pub(crate) fn split_nanos(self) -> (Self, u16) {
        match self {
            Self::Nanos { micros, nanos, is_instant: true } => (Self::Instant(micros), nanos),
            Self::Nanos { micros, nanos, is_instant: false } => (Self::Wall(micros), nanos),
            _ => (self, 0),
        }
    }

    pub(crate) fn is_finite(self) -> bool {
        match self {
            Self::Float32(number) => number.is_finite(),
            Self::Float64(number) => number.is_finite(),
            _ => true,
        }
    }

    /// The cell's kind, for a message. The value itself may be a secret.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Null => "a null",
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) => "an integer",
            Self::Float32(_) | Self::Float64(_) => "a float",
            Self::Decimal(_) => "a decimal",
            Self::Text(_) => "a string",
            Self::Bytes(_) => "a value of bytes",
            Self::Date(_) => "a date",
            Self::Time(_) => "a time of day",
            Self::Wall(_) | Self::Instant(_) | Self::Nanos { .. } => "a timestamp",
            Self::Array(_) => "an array",
            Self::Json(_) => "a struct or a map",
        }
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
