//! The SQL of MySQL and MariaDB.

use super::{Basis, Clock, Dialect, ON_A_REPLICA, Table, TableName, Watch, Writer, read_clock};
use crate::Flavor;
use crate::driver::{Connection, Purpose};
use crate::error::{Error, Result};
use crate::target::{Action, FieldType, Target, join, names};

const TABLES: &str = "
    SELECT table_schema, table_name, IF(table_type = 'VIEW', 'VIEW', 'TABLE'), table_schema = DATABASE()
    FROM information_schema.tables
    WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";

const CLOCK: &str = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)), TIMESTAMPDIFF(MICROSECOND, '1970-01-01', NOW(6))";

/// A transaction's id changes at its first write, and a prepared one loses its connection, so it is known by its
/// start. `NOW()` is a statement's start, so one that has only read holds neither an id nor a time.
const TRANSACTIONS: &str = "
    SELECT trx_started, CONCAT('connection ', trx_mysql_thread_id, ', in a transaction since ', trx_started),
        IF(trx_mysql_thread_id = CONNECTION_ID(), LEFT(trx_query, 64), '')
    FROM information_schema.innodb_trx
    WHERE trx_mysql_thread_id = CONNECTION_ID()
        OR trx_is_read_only = 0 AND (trx_lock_structs > 0 OR trx_rows_modified > 0 OR trx_query NOT LIKE 'SELECT%')";

/// Such a statement has taken its time, but has no transaction yet.
const WAITING: &str = "
    SELECT CONCAT('connection ', id, ': ', state) FROM information_schema.processlist
    WHERE state LIKE 'Waiting for %lock' OR state = 'Waiting for table flush'";

pub struct MySql;

impl MySql {
    fn in_database(&self, table: &TableName) -> String {
        let database = table.schema.as_ref().or(table.catalog.as_ref());
        database.map_or("DATABASE()".to_owned(), |name| self.text_literal(name))
    }

    fn is_table(&self, table: &TableName) -> String {
        format!(
            "table_schema = {} AND table_name = {}",
            self.in_database(table),
            self.text_literal(&table.name)
        )
    }
}

impl Dialect for MySql {
    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    /// What a backslash means depends on `sql_mode`.
    fn text_literal(&self, text: &str) -> String {
        match text.contains(['\\', '\0']) {
            true => format!("_utf8mb4 {}", self.bytes_literal(text.as_bytes())),
            false => format!("'{}'", text.replace('\'', "''")),
        }
    }

    fn tables(&self, db: &mut dyn Connection) -> Result<Vec<Table>> {
        let table = |row: Vec<String>| Table {
            name: TableName { catalog: Some(row[0].clone()), schema: None, name: row[1].clone() },
            kind: row[2].clone(),
            is_preferred: row[3] == "1",
        };
        Ok(db.texts(TABLES)?.into_iter().map(table).collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, CLOCK, true)
    }

    fn watch(&self, db: &mut dyn Connection, _: &str, _: Basis) -> Result<Watch> {
        let doubt = match db.texts(TRANSACTIONS) {
            Err(Error::Config(cause)) => {
                format!("open transactions cannot be listed ({cause}); grant PROCESS")
            }
            Err(error) => return Err(error),
            Ok(_) if db.texts("SELECT @@read_only + 0")? != [["0"]] => ON_A_REPLICA.to_owned(),
            Ok(_) => return Ok(Watch { query: Some(TRANSACTIONS.to_owned()), doubts: Vec::new() }),
        };
        Ok(Watch { query: None, doubts: vec![doubt] })
    }

    /// The list is a cache, which is refreshed only after 100 ms without any reader. It is fresh if it shows
    /// this very query.
    fn writers(&self, db: &mut dyn Connection, query: &str) -> Result<Result<Vec<Writer>, String>> {
        if let Some(mut waiting) = db.texts(WAITING)?.pop() {
            return Ok(Err(waiting.remove(0)));
        }
        let token = format!("{:016x}", fastrand::u64(..));
        db.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")?;
        let rows = db.texts(&format!("SELECT /* {token} */ * FROM ({query}) AS listed"))?;
        db.execute("COMMIT")?;
        Ok(match rows.iter().any(|row| row[2].contains(&token)) {
            true => Ok(rows.iter().filter(|row| row[2].is_empty()).map(|row| Writer::of(row)).collect()),
            false => {
                Err("other clients, which read innodb_trx so often that it is never refreshed".to_owned())
            }
        })
    }

    fn columns(&self, db: &mut dyn Connection, table: &TableName) -> Result<Vec<Vec<String>>> {
        db.texts(&format!(
            "SELECT column_name, data_type FROM information_schema.columns WHERE {}",
            self.is_table(table)
        ))
    }

    fn has_place_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        let query = format!(
            "SELECT 1 FROM information_schema.schemata WHERE schema_name = {}",
            self.in_database(table)
        );
        Ok(table.catalog.is_none() && !db.texts(&query)?.is_empty())
    }

    fn is_transactional(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        let tables = "information_schema.tables JOIN information_schema.engines USING (engine)";
        Ok(db.texts(&format!("SELECT transactions FROM {tables} WHERE {}", self.is_table(table)))?
            != [["NO"]])
    }

    fn column_type(&self, field: &FieldType, is_key: bool, flavor: Flavor) -> Option<String> {
        let name = match field {
            FieldType::Boolean | FieldType::Int8 => "TINYINT",
            FieldType::Int16 => "SMALLINT",
            FieldType::Int32 => "INT",
            FieldType::Int64 => "BIGINT",
            FieldType::Float32 => "FLOAT",
            FieldType::Float64 => "DOUBLE",
            FieldType::Decimal { scale } => &format!("DECIMAL(65,{})", scale.clamp(&0, &30)),
            FieldType::String if flavor == Flavor::Confluent && !is_key => "TEXT",
            FieldType::String => "VARCHAR(256)",
            FieldType::Bytes => "VARBINARY(1024)",
            FieldType::Date => "DATE",
            FieldType::Time => "TIME(3)",
            FieldType::Timestamp { digits } => &format!("DATETIME({digits})"),
            FieldType::Array(_) => return None,
        };
        Some(name.to_owned())
    }

    fn name_type(&self) -> &'static str {
        "VARCHAR(255) COLLATE utf8mb4_bin"
    }

    fn default_value(&self, literal: String, column_type: &str) -> String {
        if column_type == "TEXT" { format!("({literal})") } else { literal }
    }
}

/// What a new connection runs.
pub fn session(purpose: Purpose) -> [&'static str; 3] {
    match purpose {
        // A result waits for the broker, and the server gives up on a slow reader.
        Purpose::Read => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, net_write_timeout = 3600",
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        ],
        // No value may be cut short, and a frozen worker's locks must not keep its successor waiting for ever.
        Purpose::Write | Purpose::Probe => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, wait_timeout = 30",
            "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')",
        ],
    }
}

/// It takes `rows` rows. An update takes one, with its key last.
pub fn statement(target: &Target, rows: usize) -> String {
    let tuples = vec![format!("({})", join(&target.columns, ",", |_| "?".to_owned())); rows].join(",");
    let (table, insert) =
        (&target.table, || format!("INSERT INTO {} VALUES {tuples}", target.with_columns()));
    let changed = if target.values().is_empty() { target.keys() } else { target.values() };
    let equal = |columns, separator| join(columns, separator, |name| format!("{name} = ?"));
    match target.action {
        Action::Insert => insert(),
        Action::Upsert => {
            format!(
                "{} ON DUPLICATE KEY UPDATE {}",
                insert(),
                join(changed, ", ", |it| format!("{it} = VALUES({it})"))
            )
        }
        Action::Update => {
            format!("UPDATE {table} SET {} WHERE {}", equal(changed, ", "), equal(target.keys(), " AND "))
        }
        Action::Delete => format!("DELETE FROM {table} WHERE ({}) IN ({tuples})", names(target.keys())),
    }
}
