//! From a column's type to Connect's.

use std::fmt;

use culvert_config::Section;

use super::keys::{self, Granularity, NumericMapping};
use crate::Flavor;
use crate::cell::ColumnType;
use crate::databases::Dialect;

/// For numbers that declare no scale, each wider than the last. The first is the widest that every reader of Parquet
/// keeps exact, and the second the widest that Arrow has.
pub const ANY_DECIMALS: [Form; 4] = [
    Form::Decimal { scale: 18, precision: Some(38) },
    Form::Decimal { scale: 38, precision: Some(76) },
    Form::Decimal { scale: 127, precision: Some(254) },
    Form::Decimal { scale: 500, precision: Some(1000) },
];

/// The keys that decide on types.
pub struct Mapping {
    flavor: Flavor,
    numeric: NumericMapping,
    timestamps: Form,
}

/// What one column's values become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    /// A double, for as long as that keeps every digit.
    Money,
    Decimal {
        scale: i32,
        precision: Option<u32>,
    },
    String,
    Bytes,
    Date,
    Time,
    Timestamp,
    /// A timestamp with 6 or 9 `digits` after the second's point.
    Precise {
        digits: u32,
        spelling: Spelling,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Number,
    Digits,
    Iso,
}

impl Mapping {
    pub fn read(file: &Section<'_>, flavor: Flavor, dialect: Option<&dyn Dialect>) -> Self {
        let numeric = match file.get(&keys::NUMERIC) {
            Some(numeric) => numeric,
            None if file.get(&keys::NUMERIC_PRECISION) => NumericMapping::PrecisionOnly,
            None => NumericMapping::None,
        };
        if numeric != NumericMapping::None && dialect.is_some_and(|dialect| !dialect.has_numeric_type()) {
            let key = if file.is_given(&keys::NUMERIC) {
                keys::NUMERIC.info()
            } else {
                keys::NUMERIC_PRECISION.info()
            };
            file.warn(
                key,
                "has no effect on this database, as in Java, since its decimal columns are all DECIMAL and not NUMERIC; \
                 the `Cast` transform turns them into numbers",
            );
        }
        let timestamps = match file.get(&keys::GRANULARITY) {
            Granularity::ConnectLogical => Form::Timestamp,
            Granularity::MicrosLong => Form::Precise { digits: 6, spelling: Spelling::Number },
            Granularity::NanosLong => Form::Precise { digits: 9, spelling: Spelling::Number },
            Granularity::MicrosString => Form::Precise { digits: 6, spelling: Spelling::Digits },
            Granularity::NanosString => Form::Precise { digits: 9, spelling: Spelling::Digits },
            Granularity::MicrosIsoString => Form::Precise { digits: 6, spelling: Spelling::Iso },
            Granularity::NanosIsoString => Form::Precise { digits: 9, spelling: Spelling::Iso },
        };
        Self { flavor, numeric, timestamps }
    }

    /// With the number of dimensions, which is 0 unless it is an array.
    pub fn form(&self, ty: &ColumnType) -> (Form, usize) {
        let is_confluent = self.flavor == Flavor::Confluent;
        let form = match *ty {
            ColumnType::Boolean => Form::Boolean,
            ColumnType::Int8 => Form::Int8,
            ColumnType::Int16 => Form::Int16,
            ColumnType::Int32 => Form::Int32,
            ColumnType::Int64 => Form::Int64,
            ColumnType::Float32 => Form::Float32,
            ColumnType::Float64 => Form::Float64,
            ColumnType::Decimal { precision, scale, mappable } => (self.plain_number(precision, scale))
                .filter(|_| mappable)
                .unwrap_or(Form::Decimal { scale, precision: is_confluent.then_some(precision) }),
            ColumnType::AnyDecimal if is_confluent => ANY_DECIMALS[0],
            ColumnType::AnyDecimal => Form::Decimal { scale: 0, precision: None },
            ColumnType::Money => Form::Money,
            ColumnType::Text => Form::String,
            ColumnType::Bytes => Form::Bytes,
            ColumnType::Date => Form::Date,
            ColumnType::Time { .. } => Form::Time,
            ColumnType::Timestamp { .. } => self.timestamps,
            ColumnType::Array { ref element, dimensions } => return (self.form(element).0, dimensions),
        };
        (form, 0)
    }

    fn plain_number(&self, precision: u32, scale: i32) -> Option<Form> {
        let integer = match precision {
            ..=2 => Form::Int8,
            3..=4 => Form::Int16,
            5..=9 => Form::Int32,
            _ => Form::Int64,
        };
        let fits_64_bits = precision <= 18;
        match self.numeric {
            NumericMapping::None => None,
            NumericMapping::PrecisionOnly => (fits_64_bits && scale == 0).then_some(integer),
            NumericMapping::BestFit if scale > 0 => fits_64_bits.then_some(Form::Float64),
            NumericMapping::BestFitEagerDouble if scale > 0 => Some(Form::Float64),
            NumericMapping::BestFit | NumericMapping::BestFitEagerDouble => {
                (fits_64_bits && scale >= -84).then_some(integer)
            }
        }
    }
}

/// Connect's name for it.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { scale, .. } => write!(f, "Decimal of scale {scale}"),
            Self::Date | Self::Time | Self::Timestamp => write!(f, "{self:?}"),
            Self::Money => f.write_str("float64"),
            Self::Precise { spelling: Spelling::Number, .. } => f.write_str("int64"),
            Self::Precise { .. } => f.write_str("string"),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}
