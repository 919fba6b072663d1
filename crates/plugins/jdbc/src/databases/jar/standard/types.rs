//! From `java.sql.Types` to Connect's types, and to what a column takes.

use crate::calendar::{DAY, civil};
use crate::cell::{Cell, ColumnType};
use crate::column_kind::ColumnKind;
use crate::databases::jar::{CatalogColumn, ColumnReader, Getter, ResultColumn, SqlType};

/// Oracle's `NUMBER` takes this range of scales. Drivers give one outside it to a decimal that has none.
const SCALES: std::ops::RangeInclusive<i32> = -84..=127;
/// The digits of a decimal that declares none, in Oracle. Others have as many, or say how many.
const DEFAULT_DIGITS: u32 = 38;

/// The types are those of Java's connectors. A column that they leave out comes as its text.
pub fn column_reader(column: &ResultColumn) -> ColumnReader {
    let digits = column.scale.clamp(0, 12).cast_unsigned();
    let integer = |signed, unsigned| (if column.is_unsigned { unsigned } else { signed }, Getter::Integer);
    let (ty, getter) = match column.sql_type {
        _ if is_floating_decimal(&column.type_name) => (ColumnType::AnyDecimal, Getter::Decimal),
        SqlType::BOOLEAN => (ColumnType::Boolean, Getter::Boolean),
        SqlType::BIT if column.precision <= 1 => (ColumnType::Int8, Getter::Bit),
        SqlType::TINYINT => integer(ColumnType::Int8, ColumnType::Int16),
        SqlType::SMALLINT => integer(ColumnType::Int16, ColumnType::Int32),
        SqlType::INTEGER => integer(ColumnType::Int32, ColumnType::Int64),
        SqlType::BIGINT if column.is_unsigned => (ColumnType::Int64, Getter::Decimal),
        SqlType::BIGINT => (ColumnType::Int64, Getter::Integer),
        SqlType::REAL => (ColumnType::Float32, Getter::Float32),
        SqlType::FLOAT | SqlType::DOUBLE => (ColumnType::Float64, Getter::Float64),
        SqlType::NUMERIC | SqlType::DECIMAL => decimal(column),
        SqlType::BINARY | SqlType::VARBINARY | SqlType::LONGVARBINARY | SqlType::BLOB => {
            (ColumnType::Bytes, Getter::Bytes)
        }
        SqlType::DATE => (ColumnType::Date, Getter::Date),
        SqlType::TIME if !is_zoned(&column.type_name) => (ColumnType::Time { digits }, Getter::Time),
        SqlType::TIMESTAMP if !is_zoned(&column.type_name) => {
            (ColumnType::Timestamp { digits, zoned: false }, Getter::Wall)
        }
        SqlType::TIMESTAMP | SqlType::TIMESTAMP_WITH_TIMEZONE => {
            (ColumnType::Timestamp { digits, zoned: true }, Getter::Instant)
        }
        SqlType::ARRAY | SqlType::STRUCT => (ColumnType::Text, Getter::Nested),
        _ => (ColumnType::Text, Getter::Text),
    };
    ColumnReader::new(column, ty, getter)
}

/// Avro and Parquet need the scale between 0 and the precision.
fn decimal(column: &ResultColumn) -> (ColumnType, Getter) {
    let ResultColumn { precision, scale, .. } = *column;
    if precision <= 0 || !SCALES.contains(&scale) {
        return (ColumnType::AnyDecimal, Getter::Decimal);
    }
    let precision = precision.saturating_sub(scale.min(0)).max(scale).cast_unsigned();
    let mappable = column.sql_type == SqlType::NUMERIC;
    (ColumnType::Decimal { precision, scale: scale.max(0), mappable }, Getter::Decimal)
}

/// Drivers do not say whether a table's integers have a sign, so the database refuses those that it cannot hold.
pub fn column_kind(column: &CatalogColumn) -> ColumnKind {
    let either_sign = |bits: u32| ColumnKind::Integer(-(1 << (bits - 1))..=(1 << bits) - 1);
    let precision = if column.size == 0 { DEFAULT_DIGITS } else { column.size as u32 };
    let text = |max_chars| ColumnKind::TextOrJson { max_chars, charset: None };
    match column.sql_type {
        _ if is_floating_decimal(&column.type_name) => ColumnKind::FloatingDecimal { digits: precision },
        SqlType::BIT | SqlType::BOOLEAN => ColumnKind::Boolean,
        SqlType::TINYINT => either_sign(8),
        SqlType::SMALLINT => ColumnKind::integer(16, !is_unsigned(column)),
        SqlType::INTEGER => ColumnKind::integer(32, !is_unsigned(column)),
        SqlType::BIGINT => ColumnKind::integer(64, !is_unsigned(column)),
        SqlType::REAL => ColumnKind::Float32,
        SqlType::FLOAT | SqlType::DOUBLE => ColumnKind::Float64,
        SqlType::NUMERIC | SqlType::DECIMAL => match column.scale.filter(|scale| SCALES.contains(scale)) {
            None => ColumnKind::FloatingDecimal { digits: precision.max(DEFAULT_DIGITS) },
            Some(0) => {
                let largest = 10_i128.checked_pow(precision).map_or(i128::MAX, |limit| limit - 1);
                ColumnKind::Integer(-largest..=largest)
            }
            Some(scale) => ColumnKind::FixedDecimal { precision, scale },
        },
        SqlType::CHAR | SqlType::VARCHAR | SqlType::NCHAR | SqlType::NVARCHAR if column.size > 0 => {
            text(column.size)
        }
        other if other.is_plain_text() || other.is_national() => text(usize::MAX),
        SqlType::BINARY if column.type_name.eq_ignore_ascii_case("uuid") => ColumnKind::Notation,
        SqlType::BINARY if is_padded(&column.type_name) => ColumnKind::Bytes { length: Some(column.size) },
        SqlType::BINARY | SqlType::VARBINARY | SqlType::LONGVARBINARY | SqlType::BLOB => {
            ColumnKind::Bytes { length: None }
        }
        SqlType::DATE => ColumnKind::Date,
        SqlType::TIME if !is_zoned(&column.type_name) => ColumnKind::Time,
        SqlType::TIMESTAMP => ColumnKind::NanoTimestamp { zoned: is_zoned(&column.type_name) },
        SqlType::TIMESTAMP_WITH_TIMEZONE => ColumnKind::NanoTimestamp { zoned: true },
        _ => ColumnKind::Notation,
    }
}

/// Refuses the times that standard SQL lacks, which some drivers would wrap around.
pub fn parameter(cell: Cell<'_>) -> Result<Cell<'_>, String> {
    let micros = match cell {
        Cell::Time(DAY) => return Err("24:00:00 is no time of day there".to_owned()),
        Cell::Date(day) => i64::from(day).saturating_mul(DAY),
        Cell::Wall(micros) | Cell::Instant(micros) | Cell::Nanos { micros, .. } => micros,
        _ => return Ok(cell),
    };
    match civil(micros) {
        Some(time) if time.year() >= 1 => Ok(cell),
        _ => Err("the year is not from 1 to 9999".to_owned()),
    }
}

/// Redshift's and Vertica's drivers give a type with a zone the number of the one without.
fn is_zoned(type_name: &str) -> bool {
    let name = type_name.to_lowercase();
    name.ends_with("tz") || name.ends_with("with time zone")
}

fn is_floating_decimal(type_name: &str) -> bool {
    type_name.eq_ignore_ascii_case("decfloat")
}

fn is_unsigned(column: &CatalogColumn) -> bool {
    column.type_name.to_lowercase().contains("unsigned")
}

/// Drivers also use `BINARY` for types of any length, such as `bytea`.
fn is_padded(type_name: &str) -> bool {
    type_name.eq_ignore_ascii_case("binary") || type_name.ends_with("FOR BIT DATA")
}
