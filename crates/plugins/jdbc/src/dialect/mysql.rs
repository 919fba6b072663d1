//! The SQL of MySQL and MariaDB.

use super::{
    Basis, Clock, Description, Dialect, OFFSETS_COLUMNS, Table, TableColumn, TableName, Watch, Writer,
    read_clock, read_number,
};
use crate::Flavor;
use crate::driver::{Connection, Purpose};
use crate::error::{Error, Result};
use crate::session_zone::SessionZone;
use crate::target::{Action, ColumnKind, FieldType, Target, join, names};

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

/// Aurora's readers set only `innodb_read_only`, and other replicas may set neither. The threads that apply another
/// server's writes are the system's own, and take the `PROCESS` privilege to see.
const IS_REPLICA: &str = "
    SELECT @@read_only + @@innodb_read_only > 0 OR EXISTS (
        SELECT 1 FROM information_schema.processlist WHERE user = 'system user' AND command <> 'Daemon')";

/// A result may have 4,096 columns.
const OFFSETS_PER_QUERY: usize = 1000;

/// It shows in the error with which [`key_guard`] refuses a row.
pub const LARGEST_NUMBER: &str = "18446744073709551615";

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

    fn has_backslash_escapes(&self) -> bool {
        true
    }

    fn selected_time(&self, expression: &str) -> String {
        format!("CAST({expression} AS DATETIME(6))")
    }

    fn tables(&self, db: &mut dyn Connection) -> Result<Vec<Table>> {
        let table = |row: Vec<String>| Table {
            name: TableName { catalog: Some(row[0].clone()), schema: None, name: row[1].clone() },
            kind: row[2].clone(),
            is_preferred: row[3] == "1",
        };
        let offsets = db.texts(&format!(
            "SELECT table_schema, table_name FROM information_schema.columns WHERE column_name IN {OFFSETS_COLUMNS}
             GROUP BY table_schema, table_name HAVING COUNT(*) = 4"
        ))?;
        Ok(db
            .texts(TABLES)?
            .into_iter()
            .filter(|row| offsets.iter().all(|name| row[..2] != **name))
            .map(table)
            .collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, CLOCK)
    }

    fn is_replica(&self, db: &mut dyn Connection) -> Result<bool> {
        Ok(db.texts(IS_REPLICA)? == [["1"]])
    }

    fn last_drawn_id(&self, db: &mut dyn Connection, table: &TableName, _: &str) -> Result<Option<i64>> {
        let next =
            format!("SELECT auto_increment FROM information_schema.tables WHERE {}", self.is_table(table));
        Ok(read_number(db, &next)?.filter(|&next| next > 0).map(|next| next - 1))
    }

    fn invisible_columns(&self, db: &mut dyn Connection, table: &TableName) -> Result<Vec<String>> {
        let rows = db.texts(&format!(
            "SELECT column_name FROM information_schema.columns WHERE {} AND extra LIKE '%INVISIBLE%'
             ORDER BY ordinal_position",
            self.is_table(table)
        ))?;
        Ok(rows.concat())
    }

    /// A view has the keys of its table, and does not list them.
    fn upsert_keys(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Vec<Vec<String>>>> {
        let is_table = self.is_table(table);
        if !db.texts(&format!("SELECT 1 FROM information_schema.views WHERE {is_table}"))?.is_empty() {
            return Ok(None);
        }
        let rows = db.texts(&format!(
            "SELECT index_name, column_name FROM information_schema.statistics
             WHERE {is_table} AND non_unique = 0 ORDER BY index_name"
        ))?;
        let keys = rows.chunk_by(|one, next| one[0] == next[0]);
        Ok(Some(keys.map(|key| key.iter().map(|row| row[1].clone()).collect()).collect()))
    }

    fn watch(&self, db: &mut dyn Connection, _: &str, _: Basis) -> Result<Watch> {
        match db.texts(TRANSACTIONS) {
            Ok(_) => Ok(Watch { query: Some(TRANSACTIONS.to_owned()), ..Watch::default() }),
            Err(Error::Config(cause)) => {
                let doubt =
                    format!("open transactions cannot be listed without the grant of PROCESS ({cause})");
                Ok(Watch { query: None, doubts: vec![doubt], is_blind: true })
            }
            Err(error) => Err(error),
        }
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

    /// Only MariaDB runs what is in a comment that starts with `M!`.
    fn describe(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Description>> {
        let (is_table, database, name) =
            (self.is_table(table), self.in_database(table), self.text_literal(&table.name));
        let rows = db.texts(&format!(
            "SELECT column_name, data_type, column_type, COALESCE(character_maximum_length, numeric_precision),
                 0 /*M!100310 OR CONCAT('json_valid(`', column_name, '`)') IN (
                     SELECT check_clause FROM information_schema.check_constraints
                     WHERE constraint_schema = {database} AND table_name = {name}) */,
                 extra LIKE '%VIRTUAL%' OR extra LIKE '%STORED%' OR extra LIKE '%PERSISTENT%', numeric_scale,
                 is_nullable
             FROM information_schema.columns WHERE {is_table} ORDER BY ordinal_position"
        ))?;
        let engines = "information_schema.tables JOIN information_schema.engines USING (engine)";
        let is_transactional =
            db.texts(&format!("SELECT transactions FROM {engines} WHERE {is_table}"))? != [["NO"]];
        let column = |row: &Vec<String>| TableColumn {
            name: row[0].clone(),
            kind: kind(row),
            declared: row[2].clone(),
            type_name: row[1].clone(),
            is_computed: row[5] == "1",
            is_identity: false,
        };
        let columns = rows.iter().map(column).collect();
        Ok((!rows.is_empty()).then_some(Description { columns, is_transactional, takes_copy: false }))
    }

    fn has_place_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        let query = format!(
            "SELECT 1 FROM information_schema.schemata WHERE schema_name = {}",
            self.in_database(table)
        );
        Ok(table.catalog.is_none() && !db.texts(&query)?.is_empty())
    }

    /// Privileges are checked when a statement is prepared.
    fn check_creation(&self, db: &mut dyn Connection, _: &TableName, statement: &str) -> Result<()> {
        db.execute(&format!("PREPARE culvert FROM {}", self.text_literal(statement))).map(drop)
    }

    fn grant_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<String>> {
        let row = db.texts(&format!("SELECT {}, CURRENT_USER()", self.in_database(table)))?.concat();
        let [database, user] = &row[..] else { return Ok(None) };
        let (user, host) = user.rsplit_once('@').unwrap_or((user, "%"));
        let [database, table, user, host] = [database, &table.name, user, host].map(|name| self.quote(name));
        Ok((database != "``")
            .then(|| format!("GRANT CREATE, SELECT, INSERT, UPDATE ON {database}.{table} TO {user}@{host}")))
    }

    fn extend_key(
        &self,
        _: &mut dyn Connection,
        table: &TableName,
        columns: &[&str],
        key: &str,
        _: &str,
    ) -> Result<String> {
        let (table, added) = (self.qualify(table), columns.join(", ADD "));
        Ok(format!("ALTER TABLE {table} ADD {added}, DROP PRIMARY KEY, ADD PRIMARY KEY ({key})"))
    }

    /// Under the default collation, the keys `a` and `A` would be one row.
    fn column_type(&self, field: &FieldType, is_key: bool, flavor: Flavor) -> String {
        let name = match field {
            FieldType::Boolean | FieldType::Int8 => "TINYINT",
            FieldType::Int16 => "SMALLINT",
            FieldType::Int32 => "INT",
            FieldType::Int64 => "BIGINT",
            FieldType::Float32 => "FLOAT",
            FieldType::Float64 => "DOUBLE",
            FieldType::Decimal { scale } => &format!("DECIMAL(65,{})", scale.clamp(&0, &30)),
            FieldType::String if is_key => "VARCHAR(256) COLLATE utf8mb4_bin",
            FieldType::String if flavor == Flavor::Confluent => "TEXT",
            FieldType::String => "VARCHAR(256)",
            FieldType::Bytes => "VARBINARY(1024)",
            FieldType::Date => "DATE",
            FieldType::Time => "TIME(3)",
            FieldType::Timestamp { digits } => &format!("DATETIME({digits})"),
            FieldType::Array(_) | FieldType::Nested => "JSON",
        };
        name.to_owned()
    }

    fn name_type(&self) -> &'static str {
        "VARCHAR(255) COLLATE utf8mb4_bin"
    }

    /// These types take only an expression, which MariaDB stores as text, with a literal's quotes left bare.
    fn default_value(&self, literal: String, column_type: &str) -> String {
        match (column_type, literal.strip_prefix("_utf8mb4 ")) {
            ("TEXT" | "JSON", Some(bytes)) => format!("(CONVERT({bytes} USING utf8mb4))"),
            ("TEXT" | "JSON", None) => format!("({literal})"),
            _ => literal,
        }
    }
}

/// `row` has a column's name, type, declaration and length; whether a check makes it JSON, as in MariaDB; whether it
/// is computed; its scale; and whether it takes nulls.
fn kind(row: &[String]) -> ColumnKind {
    let (declared, length) = (&row[2], row[3].parse().ok());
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

/// It has a row if the server is at work for the connection `id`.
pub fn at_work(id: u32) -> String {
    format!(
        "SELECT 1 FROM information_schema.processlist WHERE id = {id} AND command <> 'Sleep'
         AND COALESCE(state, '') NOT IN ('Sending to client', 'Receiving from client', 'Writing to net', 'Reading from net')"
    )
}

/// What a new connection runs.
pub fn session(purpose: Purpose) -> [&'static str; 3] {
    match purpose {
        // A result waits for the broker, and the server gives up on a slow reader. MySQL caches a table's next id.
        Purpose::Read => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, net_write_timeout = 3600 /*!80003 , information_schema_stats_expiry = 0 */",
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        ],
        // No value may be cut short or replaced, and a frozen worker's locks must not keep its successor waiting.
        Purpose::Write | Purpose::Probe => [
            "SET NAMES utf8mb4",
            "SET autocommit = 1, wait_timeout = 30",
            "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES', 'NO_AUTO_VALUE_ON_ZERO')",
        ],
    }
}

/// The zone of a session whose variables have been set.
pub fn session_zone(db: &mut dyn Connection) -> Result<SessionZone> {
    let name =
        db.texts("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)")?.concat().concat();
    if matches!(&*name, "UTC" | "+00:00") {
        return Ok(SessionZone::default());
    }
    SessionZone::survey(|seconds| {
        let offset = |second| format!("TIMESTAMPDIFF(SECOND,'1970-1-1',FROM_UNIXTIME({second}))-{second}");
        let mut offsets = Vec::new();
        for chunk in seconds.chunks(OFFSETS_PER_QUERY) {
            let row =
                db.texts(&format!("SELECT {}", chunk.iter().map(offset).collect::<Vec<_>>().join(",")))?;
            offsets.extend(row.concat().iter().map_while(|offset| offset.parse::<i64>().ok()));
        }
        Ok(offsets)
    })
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
            let changes = join(changed, ", ", |it| format!("{it} = VALUES({it})"));
            let guard = if target.guards_key { format!("{}, ", key_guard(target)) } else { String::new() };
            format!("{} ON DUPLICATE KEY UPDATE {guard}{changes}", insert())
        }
        Action::Update => {
            format!("UPDATE {table} SET {} WHERE {}", equal(changed, ", "), equal(target.keys(), " AND "))
        }
        Action::Delete => format!("DELETE FROM {table} WHERE ({}) IN ({tuples})", names(target.keys())),
    }
}

/// An assignment that changes nothing, but overflows if the row that was matched has another key than the record.
/// An upsert matches by any unique key, and no function raises an error.
fn key_guard(target: &Target) -> String {
    let is_same = join(target.keys(), " AND ", |it| format!("{it} <=> VALUES({it})"));
    format!("{0} = IF({LARGEST_NUMBER} + (NOT ({is_same})), {0}, {0})", target.keys()[0].name)
}
