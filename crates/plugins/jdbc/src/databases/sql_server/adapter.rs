//! What SQL Server's drivers need.

use super::dialect::SqlServerDialect;
use super::{errors, types};
use crate::charset::Charset;
use crate::column_kind::ColumnKind;
use crate::databases::jar::{
    CatalogColumn, ColumnReader, JarAdapter, JarConnection, JavaError, ResultColumn, RowStatement, standard,
};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, Purpose, TableName};
use crate::error::{DatabaseError, LoginKeys, Result};
use crate::session_zone::SessionZone;
use crate::write_target::{TargetColumn, TargetTable, join};

pub const TRANSACTION_COUNT: &str = "SELECT @@TRANCOUNT";

pub struct SqlServerAdapter;

impl JarAdapter for SqlServerAdapter {
    /// As a `datetime`, a time of day would be rounded to a 300th of a second.
    fn default_properties(&self, _: Purpose) -> &'static [(&'static str, &'static str)] {
        &[("sendTimeAsDatetime", "false")]
    }

    /// As in Confluent's connector.
    fn password_without_user(&self) -> &'static str {
        "accessToken"
    }

    /// A server's `user options` can turn these on, and one that refuses an option does not have it. The first hides
    /// whether the offsets have moved. Under the second, an error that the driver swallows would roll rows back unseen.
    fn start_session(&self, db: &mut JarConnection, _: Purpose) -> Result<Option<SessionZone>> {
        for option in ["NOCOUNT", "XACT_ABORT"] {
            match db.execute(&format!("SET {option} OFF")) {
                Ok(_) | Err(DatabaseError::Config(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    fn select_transaction_count(&self) -> Option<&'static str> {
        Some(TRANSACTION_COUNT)
    }

    fn classify(&self, error: &JavaError, login_keys: LoginKeys) -> DatabaseError {
        errors::classify(error, login_keys)
    }

    fn column_reader(&self, column: &ResultColumn, _: &mut JarConnection) -> Result<ColumnReader> {
        Ok(types::column_reader(column))
    }

    fn column_kinds(
        &self,
        table: &TableName,
        columns: &[CatalogColumn],
        db: &mut JarConnection,
    ) -> Result<Vec<ColumnKind>> {
        let code_pages = if columns.iter().any(|column| column.sql_type.is_plain_text()) {
            db.texts(&select_code_pages(table))?
        } else {
            Vec::new()
        };
        let kind = |column: &CatalogColumn| {
            let row = code_pages.iter().find(|row| row[0] == column.name);
            types::column_kind(column, row.and_then(|row| Charset::of_code_page(row[1].parse().ok()?)))
        };
        Ok(columns.iter().map(kind).collect())
    }

    /// The server fills a `rowversion` in, which JDBC calls a timestamp by its older name.
    fn is_computed(&self, column: &CatalogColumn) -> bool {
        column.is_computed || column.type_name == "timestamp"
    }

    fn upsert(&self, target: &TargetTable, mark: &str) -> RowStatement {
        let hint = if target.holds_lock { " WITH (HOLDLOCK)" } else { "" };
        let statement = merge(target, self, hint, mark);
        RowStatement { sql: statement.sql + ";", ..statement }
    }

    /// A time has been rounded to its column's type, a `datetime` to a 300th of a second.
    fn comparable(&self, column: &TargetColumn, value: String) -> String {
        match &*column.type_name {
            "datetime" | "smalldatetime" | "datetime2" | "datetimeoffset" | "time" => {
                format!("CAST({value} AS {})", column.declared)
            }
            _ => value,
        }
    }
}

/// The `MERGE` of Transact-SQL. `hint` follows the table's name.
pub fn merge(target: &TargetTable, adapter: &dyn JarAdapter, hint: &str, mark: &str) -> RowStatement {
    let table = &target.table;
    let row = join(&target.columns, ", ", |name| format!("{mark} AS {name}"));
    let same_key =
        standard::same_key(target, adapter, "target.", |column| format!("incoming.{}", column.name));
    let branches = standard::merge_branches(target, "", |name| format!("incoming.{name}"));
    RowStatement::in_column_order(
        format!(
            "MERGE INTO {table}{hint} AS target USING (SELECT {row}) AS incoming ON ({same_key}) {branches}"
        ),
        target,
    )
}

/// The name and the code page of each `text`, `varchar` and `char`, also of one whose type has an alias.
fn select_code_pages(table: &TableName) -> String {
    let dialect = SqlServerDialect;
    let catalog = table.catalog.as_ref().map(|name| dialect.quote(name) + ".").unwrap_or_default();
    format!(
        "SELECT name, CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int) FROM {catalog}sys.columns
         WHERE object_id = OBJECT_ID({}) AND system_type_id IN (35, 167, 175)",
        dialect.text_literal(&dialect.qualify(table))
    )
}
