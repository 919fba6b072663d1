//! The types that MySQL's columns get for a change stream. They are those of Debezium's sink, unless that loses data.

use super::dialect::MySqlDialect;
use super::types;
use crate::Flavor;
use crate::captured_column::{CapturedColumn, CapturedType, CreatedType};
use crate::column_kind::{ColumnKind, FieldType};
use crate::databases::standard_sql::SqlSyntax;

const MAX_KEY_LENGTH: u32 = 255;
const MAX_CHAR_LENGTH: u32 = 255;
/// In characters of four bytes.
const MAX_VARCHAR_LENGTH: u32 = 16_383;
const MAX_VARBINARY_LENGTH: u32 = 65_535;
const MAX_PRECISION: u32 = 65;
const MAX_SCALE: u32 = 30;

pub fn for_column(column: &CapturedColumn, is_key: bool) -> CreatedType {
    let digits = column.time_digits();
    match (&column.ty, &*column.declared) {
        (&CapturedType::Decimal { precision, scale }, _) => CreatedType::plain(decimal(precision, scale)),
        (CapturedType::AnyDecimal, _) => {
            CreatedType::new(decimal(None, MAX_SCALE as i32), ColumnKind::Decimal)
        }
        (CapturedType::Year, _) => CreatedType::plain("YEAR"),
        (CapturedType::Time | CapturedType::ZonedTime | CapturedType::Plain(FieldType::Time), _) => {
            CreatedType::new(format!("TIME({digits})"), ColumnKind::Duration)
        }
        (CapturedType::Timestamp(_) | CapturedType::Plain(FieldType::Timestamp { .. }), _) => {
            CreatedType::new(format!("DATETIME({digits})"), ColumnKind::Timestamp { zoned: false })
        }
        // Debezium turns a default of `now()` into the epoch, which this type cannot hold.
        (CapturedType::ZonedTimestamp, _) => CreatedType::without_default(format!("TIMESTAMP({digits})")),
        (CapturedType::Bits { length: Some(length @ ..=64) }, _) => {
            CreatedType::new(format!("BIT({length})"), ColumnKind::integer(*length, false))
        }
        (CapturedType::Bits { .. } | CapturedType::Plain(FieldType::Bytes), _) => {
            CreatedType::plain(bytes(column, is_key))
        }
        (CapturedType::Json, _) => CreatedType::plain("JSON"),
        (CapturedType::Enum(labels), _) if !labels.is_empty() => labelled("ENUM", labels),
        (CapturedType::EnumSet(labels), _) if !labels.is_empty() => labelled("SET", labels),
        (CapturedType::Plain(FieldType::Boolean), _) | (CapturedType::Plain(FieldType::Int16), "BOOLEAN") => {
            CreatedType::plain("BOOLEAN")
        }
        (CapturedType::Plain(FieldType::Int16), "TINYINT") if column.length == Some(1) => {
            CreatedType::plain("BOOLEAN")
        }
        (CapturedType::Plain(FieldType::Int16 | FieldType::Int32), name @ ("TINYINT" | "MEDIUMINT")) => {
            CreatedType::plain(name)
        }
        _ => column.nearest(|ty| match ty {
            FieldType::String => text(column, is_key),
            _ => types::for_field(ty, is_key, Flavor::Debezium),
        }),
    }
}

/// A negative scale stands for zeros before the point.
fn decimal(precision: Option<u32>, scale: i32) -> String {
    let fraction = scale.clamp(0, MAX_SCALE as i32) as u32;
    let precision =
        precision.map_or(MAX_PRECISION, |digits| digits.saturating_add(scale.min(0).unsigned_abs()));
    format!("DECIMAL({},{fraction})", precision.clamp(fraction, MAX_PRECISION))
}

fn text(column: &CapturedColumn, is_key: bool) -> String {
    match column.text_length() {
        // A `CHAR` drops its trailing spaces, so a comparison has to ignore them.
        Some((length @ ..=MAX_CHAR_LENGTH, true)) if is_key => format!("CHAR({length}) COLLATE utf8mb4_bin"),
        Some((length @ ..=MAX_CHAR_LENGTH, true)) => format!("CHAR({length})"),
        declared if is_key => {
            let length = declared.map_or(MAX_KEY_LENGTH, |(length, _)| length.min(MAX_KEY_LENGTH));
            format!("VARCHAR({length}) {}", types::EXACT_COLLATION)
        }
        Some((length @ ..=MAX_VARCHAR_LENGTH, _)) => format!("VARCHAR({length})"),
        _ => "LONGTEXT".to_owned(),
    }
}

fn bytes(column: &CapturedColumn, is_key: bool) -> String {
    match (&*column.declared, column.length) {
        (_, length) if is_key => format!("VARBINARY({})", length.unwrap_or(u32::MAX).min(MAX_KEY_LENGTH)),
        (blob @ ("TINYBLOB" | "BLOB" | "MEDIUMBLOB"), _) => blob.to_owned(),
        (_, Some(length @ ..=MAX_VARBINARY_LENGTH)) => format!("VARBINARY({length})"),
        _ => "LONGBLOB".to_owned(),
    }
}

fn labelled(name: &str, labels: &[String]) -> CreatedType {
    // A label takes no name of a character set before it.
    let literal =
        |label: &String| MySqlDialect.text_literal(label).trim_start_matches("_utf8mb4 ").to_owned();
    CreatedType::plain(format!("{name}({})", labels.iter().map(literal).collect::<Vec<_>>().join(",")))
}
