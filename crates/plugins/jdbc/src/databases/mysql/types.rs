//! MySQL's types: what the catalog says of them, and which one a field gets.

use crate::Flavor;
use crate::column_kind::{ColumnKind, FieldType};

/// For a key. Under the default collation `a` and `A` would be one row, and under `utf8mb4_bin` so would `a` and `a `.
/// The comments choose by the server's version; MySQL before 8.0.17 has only the latter.
pub const EXACT_COLLATION: &str = "CHARACTER SET utf8mb4 /*!50700 BINARY */ /*!80017 COLLATE utf8mb4_0900_bin */ \
                                   /*M!100202 COLLATE utf8mb4_nopad_bin */";

/// `row` has a column's name, type, declaration and length; whether a check makes it JSON, as in MariaDB; whether it
/// is computed; its scale; whether it takes nulls; and its character set.
pub fn kind(row: &[String]) -> ColumnKind {
    let declared = &row[2];
    let length = row[3].parse().ok();
    let integer = |bits| ColumnKind::integer(bits, !declared.contains("unsigned"));
    match &*row[1] {
        "tinyint" => integer(8),
        "smallint" => integer(16),
        "mediumint" => integer(24),
        "int" => integer(32),
        "bigint" => integer(64),
        "bit" => ColumnKind::integer(length.unwrap_or(64).min(64) as u32, false),
        "float" => ColumnKind::Float32,
        "double" => ColumnKind::Float64,
        "decimal" => ColumnKind::FixedDecimal {
            precision: length.unwrap_or(65) as u32,
            scale: row[6].parse().unwrap_or(0),
        },
        "json" => ColumnKind::Json,
        "longtext" if row[4] == "1" => ColumnKind::Json,
        "tinytext" | "text" | "mediumtext" | "longtext" if row[8].starts_with("utf8") => {
            ColumnKind::Utf8Text { max_bytes: length.unwrap_or(usize::MAX) }
        }
        "char" | "varchar" | "tinytext" | "text" | "mediumtext" | "longtext" => {
            ColumnKind::Text { max_chars: length.unwrap_or(usize::MAX) }
        }
        "binary" => ColumnKind::Bytes { length },
        "date" => ColumnKind::Date,
        "year" => ColumnKind::Year,
        "time" => ColumnKind::Duration,
        "datetime" => ColumnKind::Timestamp { zoned: false },
        "timestamp" if row[7] == "NO" => ColumnKind::NotNull(Box::new(ColumnKind::Timestamp { zoned: true })),
        "timestamp" => ColumnKind::Timestamp { zoned: true },
        "enum" | "set" => ColumnKind::Enum { declaration: Some(declared.clone()) },
        "uuid" | "inet4" | "inet6" => ColumnKind::Notation,
        _ => ColumnKind::Bytes { length: None },
    }
}

/// The type that a column is created with.
pub fn for_field(field: &FieldType, is_key: bool, flavor: Flavor) -> String {
    let name = match field {
        FieldType::Boolean | FieldType::Int8 => "TINYINT",
        FieldType::Int16 => "SMALLINT",
        FieldType::Int32 => "INT",
        FieldType::Int64 => "BIGINT",
        FieldType::Float32 => "FLOAT",
        FieldType::Float64 => "DOUBLE",
        FieldType::Decimal { scale } => &format!("DECIMAL(65,{})", scale.clamp(&0, &30)),
        FieldType::String if is_key => &format!("VARCHAR(256) {EXACT_COLLATION}"),
        FieldType::String if flavor == Flavor::Confluent => "TEXT",
        FieldType::String => "VARCHAR(256)",
        FieldType::Bytes => "VARBINARY(1024)",
        FieldType::Date => "DATE",
        FieldType::Time => "TIME(3)",
        FieldType::Timestamp { digits } => &format!("DATETIME({})", digits.min(&6)),
        FieldType::Array(_) | FieldType::Nested => "JSON",
    };
    name.to_owned()
}
