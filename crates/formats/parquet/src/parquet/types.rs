//! Parquet's types, as far as Avro's lead to them.

use ::parquet::basic::{self, LogicalType, Repetition, TimeUnit};
use ::parquet::errors::Result;
use ::parquet::schema::types::Type;
use culvert_avro as avro;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Physical {
    Boolean,
    Int32,
    Int64,
    Float,
    Double,
    Bytes,
    Fixed(usize),
}

/// How many of a value's ancestors, itself included, are not required, and how many are repeated.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    pub definition: u8,
    pub repetition: u8,
}

impl Levels {
    /// The levels of a child.
    pub fn below(self, child: Repetition) -> Self {
        Self {
            definition: self.definition + u8::from(child != Repetition::REQUIRED),
            repetition: self.repetition + u8::from(child == Repetition::REPEATED),
        }
    }
}

impl Physical {
    /// The bytes of one value, if all are alike.
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Boolean => Some(1),
            Self::Int32 | Self::Float => Some(4),
            Self::Int64 | Self::Double => Some(8),
            Self::Fixed(size) => Some(size),
            Self::Bytes => None,
        }
    }

    pub fn column(self, name: &str, repetition: Repetition, logical: Option<LogicalType>) -> Result<Type> {
        let mut column = match self {
            Self::Boolean => Type::primitive_type_builder(name, basic::Type::BOOLEAN),
            Self::Int32 => Type::primitive_type_builder(name, basic::Type::INT32),
            Self::Int64 => Type::primitive_type_builder(name, basic::Type::INT64),
            Self::Float => Type::primitive_type_builder(name, basic::Type::FLOAT),
            Self::Double => Type::primitive_type_builder(name, basic::Type::DOUBLE),
            Self::Bytes => Type::primitive_type_builder(name, basic::Type::BYTE_ARRAY),
            Self::Fixed(size) => {
                Type::primitive_type_builder(name, basic::Type::FIXED_LEN_BYTE_ARRAY).with_length(size as i32)
            }
        };
        if let Some(LogicalType::Decimal(decimal)) = &logical {
            column = column.with_precision(decimal.precision).with_scale(decimal.scale);
        }
        column.with_repetition(repetition).with_logical_type(logical).build()
    }

    /// For an Avro `logicalType` that Connect has no type for. Only Debezium's types lead to one.
    pub fn annotation_beyond_connect(self, logical_name: &str) -> Option<LogicalType> {
        Some(match (logical_name, self) {
            ("time-micros", Self::Int64) => LogicalType::time(false, TimeUnit::MICROS),
            ("time-nanos", Self::Int64) => LogicalType::time(false, TimeUnit::NANOS),
            ("local-timestamp-millis", Self::Int64) => LogicalType::timestamp(false, TimeUnit::MILLIS),
            ("local-timestamp-micros", Self::Int64) => LogicalType::timestamp(false, TimeUnit::MICROS),
            ("local-timestamp-nanos", Self::Int64) => LogicalType::timestamp(false, TimeUnit::NANOS),
            ("timestamp-micros", Self::Int64) => LogicalType::timestamp(true, TimeUnit::MICROS),
            ("uuid", Self::Fixed(16)) => LogicalType::Uuid,
            ("json", Self::Bytes) => LogicalType::Json,
            _ => return None,
        })
    }

    /// A decimal whose scale or precision Parquet forbids stays plain bytes, as in Java.
    pub fn annotation(self, logical: avro::LogicalType) -> Option<LogicalType> {
        let logical = match logical {
            avro::LogicalType::Decimal { precision, scale } => {
                LogicalType::decimal(scale, precision.try_into().ok()?)
            }
            avro::LogicalType::Date => LogicalType::Date,
            avro::LogicalType::TimeMillis => LogicalType::time(true, TimeUnit::MILLIS),
            avro::LogicalType::TimestampMillis => LogicalType::timestamp(true, TimeUnit::MILLIS),
        };
        self.column("", Repetition::REQUIRED, Some(logical.clone())).is_ok().then_some(logical)
    }
}
