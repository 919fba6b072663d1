//! SQLite's types: what a declaration means, and which one a field gets.

use crate::column_kind::{ColumnKind, FieldType};

/// By SQLite's rules of affinity, in their order.
pub fn kind(declared: &str) -> ColumnKind {
    let has = |words: &[&str]| words.iter().any(|word| declared.to_uppercase().contains(word));
    ColumnKind::TimeOr(Box::new(match declared {
        _ if has(&["JSON"]) && has(&["CHAR", "CLOB", "TEXT", "BLOB"]) => ColumnKind::Json,
        _ if has(&["JSON"]) => ColumnKind::NumberOrText(Box::new(ColumnKind::Json)),
        _ if has(&["INT"]) => ColumnKind::integer(64, true),
        _ if has(&["CHAR", "CLOB", "TEXT"]) => ColumnKind::Text { max_chars: usize::MAX },
        _ if has(&["BLOB", "ANY"]) || declared.is_empty() => ColumnKind::Untyped,
        _ if has(&["REAL", "FLOA", "DOUB"]) => ColumnKind::Float64,
        _ if has(&["NUM", "DEC", "BOOL", "MONEY"]) => ColumnKind::IntegerOrFloat,
        _ => ColumnKind::NumberOrText(Box::new(ColumnKind::IntegerOrFloat)),
    }))
}

/// The type that a column is created with.
pub fn for_field(field: &FieldType) -> String {
    let name = match field {
        FieldType::Boolean | FieldType::Int8 | FieldType::Int16 | FieldType::Int32 | FieldType::Int64 => {
            "INTEGER"
        }
        FieldType::Float32 | FieldType::Float64 => "REAL",
        FieldType::String => "TEXT",
        FieldType::Bytes => "BLOB",
        FieldType::Decimal { .. } | FieldType::Date | FieldType::Time | FieldType::Timestamp { .. } => {
            "NUMERIC"
        }
        FieldType::Array(_) | FieldType::Nested => "JSON",
    };
    name.to_owned()
}
