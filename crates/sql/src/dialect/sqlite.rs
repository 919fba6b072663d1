//! SQLite's SQL.

use super::{Basis, Clock, Dialect, Table, TableName, Watch, read_clock};
use crate::Flavor;
use crate::cell::Column;
use crate::driver::Connection;
use crate::error::Result;
use crate::target::{Action, FieldType, Target, TargetColumn, join};

/// The driver's function from a time in any storage class to microseconds of wall time.
pub const WALL_TIME: &str = "culvert_wall_time";

const TABLES: &str = "SELECT name, upper(type) FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'";

pub struct Sqlite;

impl Dialect for Sqlite {
    /// Any column may hold times, and those of `CURRENT_TIMESTAMP` have whole seconds.
    fn time_scale(&self, _: &Column) -> Option<(u32, bool)> {
        Some((0, false))
    }

    fn comparable_time(&self, expression: String) -> String {
        format!("{WALL_TIME}({expression})")
    }

    fn time_literal(&self, micros: i64, _: bool) -> Result<String> {
        Ok(micros.to_string())
    }

    fn tables(&self, db: &mut dyn Connection) -> Result<Vec<Table>> {
        let table = |row: Vec<String>| Table {
            name: TableName { name: row[0].clone(), ..TableName::default() },
            kind: row[1].clone(),
            is_preferred: false,
        };
        Ok(db.texts(TABLES)?.into_iter().map(table).collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, "SELECT unixepoch() * 1000000", false)
    }

    /// There is one writer at a time, so ids and times are committed in order.
    fn watch(&self, _: &mut dyn Connection, _: &str, _: Basis) -> Result<Watch> {
        Ok(Watch::default())
    }

    fn columns(&self, db: &mut dyn Connection, table: &TableName) -> Result<Vec<Vec<String>>> {
        db.texts(&format!("SELECT name, type FROM pragma_table_info({})", self.text_literal(&table.name)))
    }

    fn has_place_for(&self, _: &mut dyn Connection, table: &TableName) -> Result<bool> {
        Ok(table.catalog.is_none() && table.schema.as_ref().is_none_or(|schema| schema == "main"))
    }

    fn column_type(&self, field: &FieldType, _: bool, _: Flavor) -> Option<String> {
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
            FieldType::Array(_) => return None,
        };
        Some(name.to_owned())
    }
}

/// It takes one row, whose cells are numbered in the target's order.
pub fn statement(target: &Target) -> String {
    let equal = |(column, number): (&TargetColumn, usize)| format!("{} = ?{number}", column.name);
    let equations: Vec<_> = target.columns.iter().zip(1..).map(equal).collect();
    let (keys, values) = equations.split_at(target.key_count);
    let into = format!(
        "INTO {} VALUES ({})",
        target.with_columns(),
        join(&target.columns, ", ", |_| "?".to_owned())
    );
    match target.action {
        Action::Insert => format!("INSERT {into}"),
        Action::Upsert => format!("INSERT OR REPLACE {into}"),
        Action::Update => {
            format!("UPDATE {} SET {} WHERE {}", target.table, values.join(", "), keys.join(" AND "))
        }
        Action::Delete => format!("DELETE FROM {} WHERE {}", target.table, keys.join(" AND ")),
    }
}
