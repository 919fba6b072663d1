//! Oracle's types: those that its driver adds to JDBC's, and which one a field gets.

use crate::Flavor;
use crate::cell::ColumnType;
use crate::charset::Charset;
use crate::column_kind::{ColumnKind, FieldType};
use crate::databases::jar::{CatalogColumn, ColumnReader, Getter, ResultColumn, SqlType, standard};

const BINARY_FLOAT: SqlType = SqlType(100);
const BINARY_DOUBLE: SqlType = SqlType(101);
const TIMESTAMP_WITH_ZONE: SqlType = SqlType(-101);
const TIMESTAMP_WITH_LOCAL_ZONE: SqlType = SqlType(-102);
pub const OPAQUE: SqlType = SqlType(2007);
const JSON: SqlType = SqlType(2016);

/// The driver calls a `DATE` a timestamp, which makes it a wall time. Intervals come as their text.
pub fn column_reader(column: &ResultColumn) -> ColumnReader {
    let (ty, getter) = match column.sql_type {
        BINARY_FLOAT => (ColumnType::Float32, Getter::Float32),
        BINARY_DOUBLE => (ColumnType::Float64, Getter::Float64),
        TIMESTAMP_WITH_ZONE | TIMESTAMP_WITH_LOCAL_ZONE => (
            ColumnType::Timestamp { digits: column.scale.clamp(0, 9).cast_unsigned(), zoned: true },
            Getter::Instant,
        ),
        _ => return standard::column_reader(column),
    };
    ColumnReader::new(column, ty, getter)
}

/// `charset` is the database's own, unless that holds all of Unicode.
pub fn column_kind(column: &CatalogColumn, charset: Option<Charset>) -> ColumnKind {
    match (column.sql_type, standard::column_kind(column)) {
        (BINARY_FLOAT, _) => ColumnKind::Float32,
        (BINARY_DOUBLE, _) => ColumnKind::Float64,
        (TIMESTAMP_WITH_ZONE | TIMESTAMP_WITH_LOCAL_ZONE, _) => ColumnKind::NanoTimestamp { zoned: true },
        (JSON, _) => ColumnKind::Json,
        // A `FLOAT` is a `NUMBER` whose precision is declared in bits.
        (SqlType::FLOAT, _) => ColumnKind::FloatingDecimal {
            digits: (column.size as f64 * std::f64::consts::LOG10_2).ceil() as u32,
        },
        (_, ColumnKind::TextOrJson { max_chars, .. }) if has_database_charset(column) => {
            ColumnKind::TextOrJson { max_chars, charset }
        }
        (_, kind) => kind,
    }
}

pub fn has_database_charset(column: &CatalogColumn) -> bool {
    matches!(&*column.type_name, "CHAR" | "VARCHAR2" | "LONG" | "CLOB")
}

/// From a name such as `WE8MSWIN1252`. `None` for Unicode, and for a character set that is not known here.
pub fn charset(name: &str) -> Option<Charset> {
    if let Some((_, code_page)) = name.split_once("MSWIN") {
        return Charset::of_code_page(code_page.parse().ok()?);
    }
    if let Some((_, part)) = name.split_once("ISO8859P") {
        return Charset::of_iso_8859(part.parse().ok()?);
    }
    match name {
        "US7ASCII" => Some(Charset::Ascii),
        "JA16SJIS" => Charset::of_code_page(932),
        "ZHS16GBK" => Charset::of_code_page(936),
        _ => None,
    }
}

/// The type that a column is created with. They are Java's, except where that would lose a time's milliseconds or give
/// a key a LOB.
pub fn for_field(field: &FieldType, is_key: bool, flavor: Flavor) -> String {
    let name = match field {
        FieldType::Boolean => "NUMBER(1,0)",
        FieldType::Int8 => "NUMBER(3,0)",
        FieldType::Int16 => "NUMBER(5,0)",
        FieldType::Int32 => "NUMBER(10,0)",
        FieldType::Int64 => "NUMBER(19,0)",
        FieldType::Float32 => "BINARY_FLOAT",
        FieldType::Float64 => "BINARY_DOUBLE",
        // At such a scale, which Java's source gives to a plain `NUMBER`, no digit would fit before the point.
        FieldType::Decimal { scale: 38.. } => "NUMBER",
        // Oracle stores Java's `NUMBER(*,2)` as this.
        FieldType::Decimal { scale } => &format!("NUMBER(38,{scale})"),
        FieldType::String if is_key || flavor == Flavor::Confluent => "VARCHAR2(4000)",
        FieldType::String | FieldType::Array(_) | FieldType::Nested => "CLOB",
        FieldType::Bytes if is_key => "RAW(2000)",
        FieldType::Bytes => "BLOB",
        FieldType::Date => "DATE",
        FieldType::Timestamp { digits: 7.. } => "TIMESTAMP(9)",
        FieldType::Time | FieldType::Timestamp { .. } => "TIMESTAMP",
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drivers_own_types_and_numbers_without_a_scale_are_read() {
        let read = |code, precision, scale| {
            let column =
                ResultColumn { sql_type: SqlType(code), precision, scale, ..ResultColumn::default() };
            column_reader(&column).column.ty
        };
        assert_eq!(read(93, 7, 0), ColumnType::Timestamp { digits: 0, zoned: false });
        assert_eq!(read(-101, 0, 9), ColumnType::Timestamp { digits: 9, zoned: true });
        assert_eq!(read(-102, 0, 6), ColumnType::Timestamp { digits: 6, zoned: true });
        assert_eq!([read(100, 0, 0), read(101, 0, 0)], [ColumnType::Float32, ColumnType::Float64]);
        assert_eq!([read(-103, 2, 0), read(-104, 2, 6)], [ColumnType::Text, ColumnType::Text]);
        for (precision, scale) in [(0, -127), (126, -127), (0, 0)] {
            assert_eq!(read(2, precision, scale), ColumnType::AnyDecimal);
        }
        assert_eq!(read(2, 5, -2), ColumnType::Decimal { precision: 7, scale: 0, mappable: true });
    }

    #[test]
    fn a_character_set_is_known_by_its_name() {
        let holds = |name, text| charset(name).is_none_or(|charset| charset.holds(text));
        assert!(holds("AL32UTF8", "😀") && holds("WE8MSWIN1252", "é€") && holds("CL8ISO8859P5", "ж"));
        assert!(!holds("WE8MSWIN1252", "ж") && !holds("WE8ISO8859P1", "€") && !holds("US7ASCII", "é"));
    }
}
