//! Debezium's logical types as Avro's own, and through those as Parquet's.

use bumpalo::Bump;
use culvert_record::debezium::{DebeziumType, Infinity, UNAVAILABLE_VALUE, Unit};
use culvert_record::{Decimal, Definition, Struct, Type, Value, java};
use jiff::civil::{DateTime, date};
use jiff::fmt::temporal::Pieces;
use serde_core::de::IgnoredAny;

use crate::{DecimalDigits, Options};

pub const UUID_BYTES: usize = 16;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const NANOS_PER_DAY: i128 = 86_400 * 1_000_000_000;

/// One of Debezium's types that Avro or Parquet has a type for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeType {
    Date,
    Time(Unit),
    /// Without a zone.
    Timestamp(Unit),
    /// From the text of a `ZonedTimestamp`.
    Instant,
    /// From the struct of a `VariableScaleDecimal`.
    Decimal(DecimalDigits),
    /// In Avro's form, which is text.
    UuidText,
    /// In Parquet's form.
    UuidBytes,
    /// Only Parquet has this type.
    Json,
}

impl NativeType {
    /// `None` for any other schema, and unless `options` ask for these types.
    pub fn of(schema: &Definition, options: Options) -> Option<Self> {
        let digits = options.native_debezium_types?;
        match (DebeziumType::of(schema), &schema.ty) {
            (Some(DebeziumType::Date), _) => Some(Self::Date),
            (Some(DebeziumType::Time(unit)), _) => Some(Self::Time(unit)),
            (Some(DebeziumType::Timestamp(unit)), _) => Some(Self::Timestamp(unit)),
            (Some(DebeziumType::VariableScaleDecimal), _) => Some(Self::Decimal(digits)),
            (None, Type::String) => match schema.name.as_deref()? {
                "io.debezium.time.ZonedTimestamp" => Some(Self::Instant),
                "io.debezium.data.Uuid" if options.is_for_parquet => Some(Self::UuidBytes),
                "io.debezium.data.Uuid" => Some(Self::UuidText),
                "io.debezium.data.Json" if options.is_for_parquet => Some(Self::Json),
                _ => None,
            },
            _ => None,
        }
    }

    /// Its `logicalType`. Avro's specification lacks `time-nanos` and `json`, and tells readers to pass over such names.
    pub fn logical_name(self) -> &'static str {
        match self {
            Self::Date => "date",
            // `time-millis` is taken by Connect's Time, which Parquet has in UTC.
            Self::Time(Unit::Millis | Unit::Micros) => "time-micros",
            Self::Time(Unit::Nanos) => "time-nanos",
            Self::Timestamp(Unit::Millis) => "local-timestamp-millis",
            Self::Timestamp(Unit::Micros) => "local-timestamp-micros",
            Self::Timestamp(Unit::Nanos) => "local-timestamp-nanos",
            Self::Instant => "timestamp-micros",
            Self::Decimal(_) => "decimal",
            Self::UuidText | Self::UuidBytes => "uuid",
            Self::Json => "json",
        }
    }

    /// The number, text or bytes that Avro stores for `value`, or why there are none. Null stays null.
    pub fn convert<'a>(self, value: Value<'a>, bump: &'a Bump) -> Result<Value<'a>, String> {
        Ok(match (self, value) {
            (_, Value::Null) => Value::Null,
            (Self::Date, Value::Int32(days)) => {
                Value::Int32(finite_or_extreme(days, Infinity::of_date(days), i32::MAX))
            }
            (Self::Time(unit), Value::Int32(count)) => time_of_day(count.into(), unit)?,
            (Self::Time(unit), Value::Int64(count)) => time_of_day(count, unit)?,
            (Self::Timestamp(unit), Value::Int64(count)) => {
                Value::Int64(finite_or_extreme(count, Infinity::of_timestamp(count, unit), i64::MAX))
            }
            (Self::Instant, Value::String(text)) => Value::Int64(epoch_micros(text).ok_or(
                "the ZonedTimestamp is not an ISO 8601 time with an offset, within the years 0 to 9999",
            )?),
            (Self::Decimal(digits), Value::Struct(parts)) => Value::Bytes(unscaled(parts, digits, bump)?),
            (Self::UuidText, Value::String(text)) => parse_uuid(text).map(|_| value)?,
            (Self::UuidBytes, Value::String(text)) => Value::Bytes(bump.alloc(parse_uuid(text)?)),
            (Self::Json, Value::String(UNAVAILABLE_VALUE)) => {
                Value::String(bump.alloc_str(&format!("\"{UNAVAILABLE_VALUE}\"")))
            }
            (Self::Json, Value::String(text)) => check_json(text).map(|()| value)?,
            (Self::Json, Value::Utf16(_)) => check_json(&java::text(value).to_string()).map(|()| value)?,
            _ => return Err(format!("a value of type {} does not fit the schema", value.type_name())),
        })
    }
}

/// Neither format has infinities. The extremes keep their order, and DuckDB reads them as infinities.
fn finite_or_extreme<T: std::ops::Neg<Output = T>>(count: T, infinity: Option<Infinity>, max: T) -> T {
    match infinity {
        None => count,
        Some(Infinity::Positive) => max,
        Some(Infinity::Negative) => -max,
    }
}

/// Readers fail on any other time, or wrap it around. That goes for PostgreSQL's 24:00 too.
fn time_of_day(count: i64, unit: Unit) -> Result<Value<'static>, &'static str> {
    if !(0..NANOS_PER_DAY).contains(&unit.nanos(count)) {
        return Err("the time is negative, or 24:00 or more, which no time of day is; Cast it to a string");
    }
    Ok(Value::Int64(if unit == Unit::Millis { count * 1000 } else { count }))
}

/// It goes by the civil time, since jiff's instants end before the last day of 9999, which often stands for "never".
fn epoch_micros(text: &str) -> Option<i64> {
    match text {
        "infinity" => Some(i64::MAX),
        "-infinity" => Some(-i64::MAX),
        _ => {
            let pieces = Pieces::parse(text).ok()?;
            let wall_time = pieces.date().to_datetime(pieces.time()?).duration_since(EPOCH);
            let offset = jiff::SignedDuration::from_secs(pieces.to_numeric_offset()?.seconds().into());
            (wall_time - offset).as_nanos().div_euclid(1000).try_into().ok()
        }
    }
}

fn unscaled<'a>(parts: &Struct<'a>, digits: DecimalDigits, bump: &'a Bump) -> Result<&'a [u8], String> {
    let part = |name| parts.field(name).map(|(_, value)| value);
    let (Some(Value::Int32(own_scale)), Some(Value::Bytes(bytes @ [_, ..]))) = (part("scale"), part("value"))
    else {
        return Err("the VariableScaleDecimal lacks its scale or its digits".to_owned());
    };
    let DecimalDigits { precision, scale } = digits;
    match Decimal::from_bytes(bytes, own_scale).rescale(scale.into(), bump) {
        Some(decimal) if decimal.fits_precision(precision.into()) => Ok(decimal.unscaled),
        _ => Err(format!(
            "the VariableScaleDecimal does not fit DECIMAL({precision}, {scale}); set \
             culvert.debezium.decimal.precision and culvert.debezium.decimal.scale"
        )),
    }
}

fn parse_uuid(text: &str) -> Result<[u8; UUID_BYTES], &'static str> {
    let uuid = text.parse::<uuid::fmt::Hyphenated>();
    Ok(uuid.map_err(|_| "the Uuid is not 32 hexadecimal digits in five groups")?.into_uuid().into_bytes())
}

/// DuckDB refuses a whole file for one text in a JSON column that is not JSON.
fn check_json(text: &str) -> Result<(), &'static str> {
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|_| "the text of the Json is not JSON")
}
