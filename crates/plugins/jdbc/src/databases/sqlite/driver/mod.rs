//! SQLite, which is compiled in.

mod values;

use std::path::Path;
use std::time::Duration;

use bumpalo::Bump;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;
use rusqlite::{OpenFlags, Statement};

use self::values::{StoredRow, TimeStorage};
use super::dialect::WALL_TIME;
use super::statements;
use crate::calendar::Calendar;
use crate::cell::{Column, ColumnType};
use crate::databases::{Caller, Connection, Driver, Purpose, Reader, Url};
use crate::error::{LoginKeys, Result};
use crate::rows::Rows;
use crate::write_target::TargetTable;

const PRAGMAS: [&str; 4] = ["journal_mode", "synchronous", "foreign_keys", "cache_size"];

struct SqliteDriver {
    path: String,
    pragmas: Vec<(&'static str, String)>,
    busy_timeout: Duration,
    storage: TimeStorage,
}

pub fn configure(url: &mut Url, calendar: &Calendar, _: LoginKeys) -> Result<Box<dyn Driver>, String> {
    if url.location.is_empty() || url.location.contains(":memory:") {
        return Err("name the database's file, as in jdbc:sqlite:/data/shop.db".to_owned());
    }
    url.discard(&["user", "password"]);
    url.choose("date_string_format", &[("yyyy-MM-dd HH:mm:ss.SSS", ())])?;
    let storage = TimeStorage {
        writes_text: url.choose("date_class", &[("INTEGER", false), ("TEXT", true)])?.unwrap_or(false),
        unit: url
            .choose("date_precision", &[("MILLISECONDS", 1000), ("SECONDS", 1_000_000)])?
            .unwrap_or(1000),
        calendar: calendar.clone(),
    };
    // Java's driver leaves foreign keys unchecked, and this build of SQLite does not.
    let mut pragmas = vec![("foreign_keys", "false".to_owned())];
    pragmas.extend(PRAGMAS.into_iter().filter_map(|name| Some((name, url.take(name)?))));
    let busy_timeout = url.timeout("busy_timeout", Duration::from_millis(1), 3000)?.unwrap_or_default();
    let busy_timeout = busy_timeout.min(Duration::from_secs(3600));
    Ok(Box::new(SqliteDriver { path: url.location.clone(), pragmas, busy_timeout, storage }))
}

impl Driver for SqliteDriver {
    fn connect(&self, purpose: Purpose, _: &Caller) -> Result<Box<dyn Connection>> {
        let file = Path::new(self.path.trim_start_matches("file:"));
        let would_be_created = !file.exists() && file.with_file_name(".").is_dir();
        let existing_only = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        let connection = match purpose {
            Purpose::Write => rusqlite::Connection::open(&self.path),
            Purpose::Probe if would_be_created => rusqlite::Connection::open_in_memory(),
            Purpose::Probe | Purpose::Read => {
                rusqlite::Connection::open_with_flags(&self.path, existing_only)
            }
        }?;
        connection.busy_timeout(self.busy_timeout)?;
        for (name, value) in self.pragmas.iter().filter(|_| purpose == Purpose::Write) {
            connection.pragma_update(None, name, value)?;
        }
        let storage = self.storage.clone();
        connection.create_scalar_function(
            WALL_TIME,
            1,
            FunctionFlags::SQLITE_DETERMINISTIC,
            move |call| Ok(storage.wall(call.get_raw(0))),
        )?;
        Ok(Box::new(SqliteConnection { connection, storage: self.storage.clone() }))
    }
}

struct SqliteConnection {
    connection: rusqlite::Connection,
    storage: TimeStorage,
}

impl SqliteConnection {
    /// A column may hold anything, so its type goes by its declaration and its first value.
    fn describe(&self, statement: &Statement<'_>, first: Option<&rusqlite::Row<'_>>) -> Result<Vec<Column>> {
        let columns = statement.columns().zip(statement.columns_with_metadata()).enumerate();
        let describe =
            |(index, (column, origin)): (usize, (rusqlite::Column<'_>, rusqlite::ColumnMetadata<'_>))| {
                let declared = column.decl_type().unwrap_or_default().to_uppercase();
                let ty = values::column_type(
                    &declared,
                    first.map_or(Ok(ValueRef::Null), |row| row.get_ref(index))?,
                );
                let mut nullable = true;
                let mut generated = matches!(ty, ColumnType::Timestamp { .. });
                if let Some((table, name)) = origin.table_name().zip(origin.origin_name()) {
                    let (_, _, required, is_key, _) = self.connection.column_metadata(None, table, name)?;
                    nullable = !required;
                    generated = generated || (is_key && declared == "INTEGER");
                }
                Ok(Column::new(column.name().to_owned(), ty, nullable, generated))
            };
        columns.map(describe).collect()
    }
}

impl Connection for SqliteConnection {
    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.connection.execute_batch(sql)?;
        Ok(self.connection.changes())
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let mut statement = self.connection.prepare(sql)?;
        let width = statement.column_count();
        let rows = statement
            .query_map([], |row| (0..width).map(|index| row.get_ref(index).map(values::text)).collect())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn read(&mut self, sql: &str, reader: &mut dyn Reader) -> Result<()> {
        let mut statement = self.connection.prepare(sql)?;
        let twin = self.connection.prepare(sql)?;
        let mut rows = statement.query([])?;
        let mut next = rows.next()?;
        let columns = self.describe(next.map_or(&twin, AsRef::as_ref), next)?;
        reader.columns(columns.clone())?;
        while let Some(row) = next {
            reader.row(&StoredRow { row, columns: &columns, storage: &self.storage })?;
            next = rows.next()?;
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE").map(drop)
    }

    fn write(&mut self, target: &TargetTable, rows: Rows<'_>) -> Result<()> {
        let mut statement = self.connection.prepare_cached(&statements::statement(target))?;
        let bump = Bump::new();
        for row in 0..rows.len() {
            for (index, column) in target.columns.iter().enumerate() {
                let mut cell = rows.cell(row, column.field, &bump);
                column.convert(&mut cell, &self.storage.calendar, &bump)?;
                let value = self.storage.value(cell);
                let value = value.map_err(|cause| column.refuse(&cause))?;
                statement.raw_bind_parameter(index + 1, value)?;
            }
            statement.raw_execute()?;
        }
        Ok(())
    }
}
