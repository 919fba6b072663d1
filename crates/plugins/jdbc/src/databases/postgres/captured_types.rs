//! The types that PostgreSQL's columns get for a change stream. They are those of Debezium's sink, unless that loses data.

use super::types;
use crate::captured_column::{CapturedColumn, CapturedType, CreatedType};
use crate::column_kind::{ColumnKind, FieldType};

const MAX_TEXT_LENGTH: u32 = 10_485_760;
/// The source's types that arrive as their text, and are created under the same name.
const NOTATIONS: [&str; 11] = [
    "CIDR",
    "CITEXT",
    "INET",
    "MACADDR",
    "XML",
    "INT4RANGE",
    "INT8RANGE",
    "NUMRANGE",
    "DATERANGE",
    "TSRANGE",
    "TSTZRANGE",
];

pub fn for_column(column: &CapturedColumn) -> CreatedType {
    let digits = column.time_digits();
    match (&column.ty, &*column.declared) {
        (&CapturedType::Decimal { precision: Some(precision), scale }, _) if scale >= 0 => {
            CreatedType::plain(format!("numeric({},{scale})", precision.max(scale as u32)))
        }
        (CapturedType::Decimal { .. } | CapturedType::AnyDecimal, _) => {
            CreatedType::new("numeric", ColumnKind::Decimal)
        }
        (CapturedType::Time | CapturedType::Plain(FieldType::Time), _) => {
            CreatedType::new(format!("time({digits})"), ColumnKind::Time)
        }
        (CapturedType::ZonedTime, _) => CreatedType::plain(format!("timetz({digits})")),
        (CapturedType::Timestamp(_) | CapturedType::Plain(FieldType::Timestamp { .. }), _) => {
            CreatedType::new(format!("timestamp({digits})"), ColumnKind::Timestamp { zoned: false })
        }
        (CapturedType::ZonedTimestamp, _) => {
            CreatedType::new(format!("timestamptz({digits})"), ColumnKind::Timestamp { zoned: true })
        }
        (CapturedType::Duration, _) => CreatedType::new("interval", ColumnKind::Interval),
        (CapturedType::Bits { length: None }, _) => bits("varbit".to_owned(), None),
        (CapturedType::Bits { length: Some(length) }, "VARBIT") => bits(format!("varbit({length})"), None),
        (&CapturedType::Bits { length: Some(length) }, _) => bits(format!("bit({length})"), Some(length)),
        (CapturedType::Plain(FieldType::Boolean), "BIT" | "VARBIT") => bits("bit(1)".to_owned(), Some(1)),
        (CapturedType::Json, "HSTORE") | (CapturedType::Map, _) => {
            CreatedType::new("hstore", ColumnKind::Hstore)
        }
        (CapturedType::Json, "JSONB") => CreatedType::plain("jsonb"),
        (CapturedType::Json, _) => CreatedType::plain("json"),
        (CapturedType::Uuid, _) => CreatedType::plain("uuid"),
        (CapturedType::Xml, _) => CreatedType::plain("xml"),
        (CapturedType::Ltree, _) => CreatedType::plain("ltree"),
        (CapturedType::TsVector, _) => CreatedType::plain("tsvector"),
        (CapturedType::Array(element), _) => array(element),
        (CapturedType::Plain(_), serial @ ("SMALLSERIAL" | "SERIAL" | "BIGSERIAL")) => {
            CreatedType::without_default(serial)
        }
        (CapturedType::Plain(FieldType::Int64), "OID") => CreatedType::plain("oid"),
        (CapturedType::Plain(FieldType::Float64 | FieldType::String), "MONEY") => CreatedType::plain("money"),
        (CapturedType::Plain(FieldType::String), declared) if NOTATIONS.contains(&declared) => {
            CreatedType::plain(declared)
        }
        (CapturedType::Plain(FieldType::String), _) => CreatedType::plain(match column.text_length() {
            Some((length @ ..=MAX_TEXT_LENGTH, true)) => format!("char({length})"),
            Some((length @ ..=MAX_TEXT_LENGTH, false)) => format!("varchar({length})"),
            _ => "text".to_owned(),
        }),
        _ => column.nearest(types::for_field),
    }
}

fn bits(name: String, length: Option<u32>) -> CreatedType {
    CreatedType::new(name, ColumnKind::BitString { length: length.map(|length| length as usize) })
}

fn array(element: &CapturedColumn) -> CreatedType {
    if matches!(element.ty, CapturedType::Plain(FieldType::Nested) | CapturedType::Map) {
        return CreatedType::new(types::for_field(&FieldType::Nested), ColumnKind::Json);
    }
    let CreatedType { name, default_kind } = for_column(element);
    let of_elements = |element| ColumnKind::Array { element: Box::new(element), delimiter: ',' };
    CreatedType { name: name + "[]", default_kind: default_kind.map(of_elements) }
}
