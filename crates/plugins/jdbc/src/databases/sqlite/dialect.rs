//! SQLite's dialect.

use super::types;
use crate::Flavor;
use crate::cell::Column;
use crate::column_kind::FieldType;
use crate::databases::dialect::{
    Clock, Description, Dialect, Fenced, Table, TableColumn, TableFilter, Watch, offsets_columns, read_clock,
    read_number,
};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, TableName};
use crate::error::Result;

/// The driver's function from a time in any storage class to microseconds of wall time.
pub const WALL_TIME: &str = "culvert_wall_time";

const TABLES: &str = "SELECT name, upper(type) FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'";

pub struct SqliteDialect;

impl SqlSyntax for SqliteDialect {
    fn leaves_escapes_to_driver(&self) -> bool {
        false
    }

    fn has_times_before_year_one(&self) -> bool {
        true
    }

    fn explain(&self, statement: &str) -> Option<String> {
        Some(format!("EXPLAIN {statement}"))
    }

    fn name_type(&self) -> &'static str {
        "TEXT"
    }

    fn comparable_time(&self, expression: String) -> String {
        format!("{WALL_TIME}({expression})")
    }

    fn time_literal(&self, micros: i64, _: bool) -> Result<String> {
        Ok(micros.to_string())
    }
}

impl Dialect for SqliteDialect {
    /// Any column may hold times, and those of `CURRENT_TIMESTAMP` have whole seconds.
    fn time_scale(&self, _: &Column) -> Option<(u32, bool)> {
        Some((0, false))
    }

    fn tables(&self, db: &mut dyn Connection, _: &TableFilter) -> Result<Vec<Table>> {
        let offsets_columns = offsets_columns();
        let table = |row: Vec<String>| Table {
            name: TableName { name: row[0].clone(), ..TableName::default() },
            kind: row[1].clone(),
            is_preferred: false,
        };
        // A view's columns cannot be asked for if it is broken.
        let offsets = format!(
            "SELECT count(*) FROM pragma_table_info(sqlite_schema.name) AS it WHERE it.name IN {offsets_columns}"
        );
        Ok(db
            .texts(&format!("{TABLES} AND (type = 'view' OR ({offsets}) < 4)"))?
            .into_iter()
            .map(table)
            .collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, "SELECT unixepoch() * 1000000")
    }

    /// Only a table with `AUTOINCREMENT` has a sequence.
    fn last_drawn_id(&self, db: &mut dyn Connection, table: &TableName, _: &str) -> Result<Option<i64>> {
        if db.texts("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'")?.is_empty() {
            return Ok(None);
        }
        read_number(
            db,
            &format!("SELECT seq FROM sqlite_sequence WHERE name = {}", self.text_literal(&table.name)),
        )
    }

    /// There is one writer at a time, so ids and times are committed in order.
    fn watch(&self, _: &mut dyn Connection, _: Fenced<'_>) -> Result<Watch> {
        Ok(Watch::default())
    }

    fn describe(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Description>> {
        let name = self.text_literal(&table.name);
        let rows = db.texts(&format!("SELECT name, type, hidden > 1 FROM pragma_table_xinfo({name})"))?;
        let column = |row: &Vec<String>| TableColumn {
            name: row[0].clone(),
            kind: types::kind(&row[1]),
            declared: row[1].clone(),
            type_name: row[1].clone(),
            sql_type: None,
            is_computed: row[2] == "1",
            is_identity: false,
        };
        let columns = rows.iter().map(column).collect();
        Ok((!rows.is_empty()).then_some(Description { columns, is_transactional: true, takes_copy: false }))
    }

    fn has_place_for(&self, _: &mut dyn Connection, table: &TableName) -> Result<bool> {
        Ok(table.catalog.is_none() && table.schema.as_ref().is_none_or(|schema| schema == "main"))
    }

    /// A key cannot be altered, so the table is made anew. Adding the columns first fails if another task has done so.
    fn extend_key(
        &self,
        _: &mut dyn Connection,
        table: &TableName,
        columns: &[&str],
        _: &str,
        create: &str,
    ) -> Result<String> {
        let table = self.qualify(table);
        let additions: String =
            columns.iter().map(|column| format!("ALTER TABLE {table} ADD {column}; ")).collect();
        Ok(format!(
            "BEGIN IMMEDIATE; {additions}CREATE TEMP TABLE culvert_rows AS SELECT * FROM {table}; DROP TABLE {table}; \
             {create}; INSERT INTO {table} SELECT * FROM culvert_rows; DROP TABLE culvert_rows; COMMIT"
        ))
    }

    fn column_type(&self, field: &FieldType, _: bool, _: Flavor) -> String {
        types::for_field(field)
    }
}
