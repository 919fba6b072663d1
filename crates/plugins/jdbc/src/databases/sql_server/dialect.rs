//! SQL Server's dialect.

use super::types;
use crate::Flavor;
use crate::calendar::sql_text;
use crate::cell::Cell;
use crate::column_kind::FieldType;
use crate::databases::dialect::{Basis, Clock, Dialect, Fenced, Watch, read_times};
use crate::databases::jar::standard;
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, TableName};
use crate::error::{DatabaseError, Result};

const DEFAULT_SCHEMA: &str = "dbo";

const CLOCK: &str = "SELECT GETUTCDATE(), GETDATE()";
const IS_SECONDARY: &str = "SELECT 1 WHERE DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_ONLY'";

/// A transaction has no begin time in a database until it has written there.
const WRITERS: &str = "
    SELECT transaction_id, CONCAT('the transaction ', transaction_id, ', open since ', database_transaction_begin_time)
    FROM sys.dm_tran_database_transactions WHERE database_transaction_begin_time IS NOT NULL";
const LOCK_HOLDERS: &str = "
    SELECT DISTINCT request_owner_id, CONCAT('session ', request_session_id) FROM sys.dm_tran_locks
    WHERE resource_type = 'OBJECT' AND request_mode IN ('IX', 'SIX', 'X')";

pub struct SqlServerDialect;

impl SqlSyntax for SqlServerDialect {
    fn qualify(&self, table: &TableName) -> String {
        table.parts().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    fn full_name(&self, table: &TableName) -> String {
        table.with_all_parts()
    }

    /// Java reads `a.b` as a database and a table, and fails where `a` is a schema. Confluent's sink takes `dbo` for a
    /// missing schema, and Aiven's the user's default.
    fn tables_meant(&self, written: TableName, flavor: Flavor) -> Vec<TableName> {
        let dbo = Some(DEFAULT_SCHEMA.to_owned());
        match (&written.catalog, &written.schema) {
            (None, Some(first)) => {
                vec![
                    TableName { catalog: Some(first.clone()), schema: dbo, name: written.name.clone() },
                    written,
                ]
            }
            (None, None) if flavor == Flavor::Confluent => {
                vec![TableName { schema: dbo, ..written.clone() }, written]
            }
            _ => vec![written],
        }
    }

    /// Without the `N`, the text would be read in the database's code page.
    fn text_literal(&self, text: &str) -> String {
        format!("N'{}'", text.replace('\'', "''"))
    }

    fn bytes_literal(&self, bytes: &[u8]) -> String {
        format!("0x{}", hex::encode(bytes))
    }

    fn literal(&self, cell: Cell<'_>) -> Result<String, String> {
        standard::literal(cell).map_or_else(|| self.plain_literal(cell), Ok)
    }

    fn time_literal(&self, micros: i64, zoned: bool) -> Result<String> {
        let text = sql_text(micros).map_err(DatabaseError::Config)?;
        let offset = if zoned { " +00:00" } else { "" };
        Ok(self.rounded_time(&format!("'{text}{offset}'"), zoned))
    }

    fn rounded_time(&self, expression: &str, zoned: bool) -> String {
        format!("CAST({expression} AS {}(6))", if zoned { "datetimeoffset" } else { "datetime2" })
    }

    fn name_type(&self) -> &'static str {
        "nvarchar(255) COLLATE Latin1_General_100_BIN2"
    }
}

impl Dialect for SqlServerDialect {
    /// As in Java, a time without a zone is compared with the server's own clock.
    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        match read_times(db, CLOCK)?[..] {
            [Cell::Wall(utc), Cell::Wall(wall)] => Ok(Clock::by_wall_time(utc, wall)),
            _ => Err(DatabaseError::Config(format!("`{CLOCK}` does not give the time"))),
        }
    }

    /// A view is never locked itself, so for one it lists the writers of any table in its database.
    fn watch(&self, db: &mut dyn Connection, fenced: Fenced<'_>) -> Result<Watch> {
        let catalog = fenced.table.and_then(|table| table.catalog.as_ref());
        let database = format!("DB_ID({})", catalog.map(|name| self.text_literal(name)).unwrap_or_default());
        let query = match (fenced.basis, fenced.table) {
            (Basis::Ids, Some(table)) => {
                let object = format!("OBJECT_ID({}, 'U')", self.text_literal(&self.qualify(table)));
                format!(
                    "{LOCK_HOLDERS} AND resource_database_id = {database}
                     AND resource_associated_entity_id = COALESCE({object}, resource_associated_entity_id)"
                )
            }
            _ => format!("{WRITERS} AND database_id = {database}"),
        };
        Watch::of_writers(db, query, IS_SECONDARY, "VIEW SERVER STATE", fenced.basis)
    }

    fn grant_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<String>> {
        let user = self.quote(&db.texts("SELECT CURRENT_USER")?.concat().concat());
        let schema = self.quote(table.schema.as_deref().unwrap_or(DEFAULT_SCHEMA));
        Ok(Some(match self.describe(db, table)? {
            Some(_) => format!("GRANT SELECT, INSERT, UPDATE ON {} TO {user}", self.qualify(table)),
            None => format!(
                "GRANT CREATE TABLE TO {user}; GRANT ALTER, SELECT, INSERT, UPDATE ON SCHEMA::{schema} TO {user}"
            ),
        }))
    }

    fn column_type(&self, field: &FieldType, is_key: bool, _: Flavor) -> String {
        types::for_field(field, is_key)
    }
}
