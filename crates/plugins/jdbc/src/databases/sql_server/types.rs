//! SQL Server's types: those that its drivers add to JDBC's, and which one a field gets.

use crate::calendar::since_epoch;
use crate::cell::{Cell, ColumnType};
use crate::charset::Charset;
use crate::column_kind::{ColumnKind, FieldType};
use crate::databases::jar::{CatalogColumn, ColumnReader, Getter, ResultColumn, SqlType, standard};
use crate::databases::standard_sql::TIME_ALIAS;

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
        // jTDS gets the `datetime2` that a poll selects as its text.
        ("nvarchar", _) if column.label == TIME_ALIAS => {
            ColumnReader::new(column, timestamp(6, false), Getter::Text).decoded_by(|cell, _| match cell {
                Cell::Text(text) => text
                    .parse()
                    .map(|time| Cell::Wall(since_epoch(time)))
                    .map_err(|error: jiff::Error| error.to_string()),
                _ => Ok(cell),
            })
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
        (_, ColumnKind::TextOrJson { max_chars, .. }) => ColumnKind::TextOrJson { max_chars, charset },
        (_, kind) => kind,
    }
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
    fn a_polls_time_is_read_from_the_text_that_jtds_gives() {
        let column = ResultColumn {
            label: TIME_ALIAS.to_owned(),
            type_name: "nvarchar".to_owned(),
            ..Default::default()
        };
        let decode = column_reader(&column).decode.unwrap();
        assert_eq!(
            decode(Cell::Text("1970-01-01 00:00:01.003333"), &bumpalo::Bump::new()),
            Ok(Cell::Wall(1_003_333))
        );
    }
}
