//! SQL Server's types: those that its drivers add to JDBC's, and which one a field gets.

use crate::cell::ColumnType;
use crate::charset::Charset;
use crate::column_kind::{ColumnKind, FieldType};
use crate::databases::jar::{CatalogColumn, ColumnReader, Getter, ResultColumn, SqlType, standard};

const DATETIMEOFFSET: SqlType = SqlType(-155);

pub fn column_reader(column: &ResultColumn) -> ColumnReader {
    let timestamp = |digits, zoned| ColumnType::Timestamp { digits, zoned };
    match (&*column.type_name, column.sql_type) {
        (_, DATETIMEOFFSET) => ColumnReader::new(
            column,
            timestamp(column.scale.clamp(0, 7).cast_unsigned(), true),
            Getter::Instant,
        ),
        // Its 300ths of a second are not whole microseconds, so it is compared as a type with more digits is.
        ("datetime", _) => ColumnReader::new(column, timestamp(7, false), Getter::Wall),
        ("smalldatetime", _) => {
            let mut reader = ColumnReader::new(column, timestamp(0, false), Getter::Wall);
            reader.column.has_whole_minutes = true;
            reader
        }
        ("geometry" | "geography", _) => ColumnReader::new(column, ColumnType::Bytes, Getter::Bytes),
        _ => standard::column_reader(column),
    }
}

/// `charset` is the column's code page, unless that holds all of Unicode.
pub fn column_kind(column: &CatalogColumn, charset: Option<Charset>) -> ColumnKind {
    match (&*column.type_name, standard::column_kind(column)) {
        ("datetimeoffset", _) => ColumnKind::NanoTimestamp { zoned: true },
        ("json", _) => ColumnKind::Json,
        ("geometry" | "geography", _) => ColumnKind::Bytes { length: None },
        ("uniqueidentifier", ColumnKind::TextOrJson { .. }) => ColumnKind::Text { max_chars: 36 },
        (_, ColumnKind::TextOrJson { max_chars, .. }) if has_code_page(column) => {
            ColumnKind::TextOrJson { max_chars, charset }
        }
        (_, kind) => kind,
    }
}

/// Whether the column stores `?` for a character outside its code page.
pub fn has_code_page(column: &CatalogColumn) -> bool {
    matches!(&*column.type_name, "char" | "varchar" | "text")
}

/// The type that a column is created with. They are Java's, except where that refuses or changes values: `tinyint` has
/// no sign, `varchar` has a code page, and under the default collation the keys `a` and `A` would be one row.
pub fn for_field(field: &FieldType, is_key: bool) -> String {
    let name = match field {
        FieldType::Boolean => "bit",
        FieldType::Int8 | FieldType::Int16 => "smallint",
        FieldType::Int32 => "int",
        FieldType::Int64 => "bigint",
        FieldType::Float32 => "real",
        FieldType::Float64 => "float",
        // At a scale of 38 or more, no digit would fit before the point.
        FieldType::Decimal { scale: 38.. } => "decimal(38,18)",
        FieldType::Decimal { scale } => &format!("decimal(38,{})", scale.max(&0)),
        FieldType::String if is_key => "nvarchar(450) COLLATE Latin1_General_100_BIN2",
        FieldType::String | FieldType::Array(_) | FieldType::Nested => "nvarchar(max)",
        FieldType::Bytes if is_key => "varbinary(900)",
        FieldType::Bytes => "varbinary(max)",
        FieldType::Date => "date",
        FieldType::Time => "time",
        FieldType::Timestamp { .. } => "datetime2",
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_at_their_true_precision() {
        let read = |name: &str, code, scale| {
            let type_name = name.to_owned();
            column_reader(&ResultColumn { type_name, sql_type: SqlType(code), scale, ..Default::default() })
                .column
        };
        assert_eq!(read("datetimeoffset", -155, 7).ty, ColumnType::Timestamp { digits: 7, zoned: true });
        assert_eq!(read("datetime", 93, 3).ty, ColumnType::Timestamp { digits: 7, zoned: false });
        assert!(
            read("smalldatetime", 93, 0).has_whole_minutes && !read("datetime2", 93, 0).has_whole_minutes
        );
    }

    #[test]
    fn only_a_column_with_a_code_page_is_checked_against_it() {
        let charset = Charset::of_code_page(1252);
        let kind = |name: &str, sql_type| {
            let column =
                CatalogColumn { type_name: name.to_owned(), sql_type, size: 9, ..Default::default() };
            column_kind(&column, charset)
        };
        assert_eq!(kind("varchar", SqlType::VARCHAR), ColumnKind::TextOrJson { max_chars: 9, charset });
        assert_eq!(
            kind("nvarchar", SqlType::NVARCHAR),
            ColumnKind::TextOrJson { max_chars: 9, charset: None }
        );
    }
}
