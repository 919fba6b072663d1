//! The dialect of MySQL and MariaDB.

use super::{processes, types};
use crate::Flavor;
use crate::captured_column::{CapturedColumn, CreatedType};
use crate::column_kind::FieldType;
use crate::databases::dialect::{
    Clock, Description, Dialect, Fenced, OpenTransaction, Table, TableColumn, TableFilter, Watch,
    offsets_columns, read_clock, read_number,
};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, TableName};
use crate::error::{DatabaseError, Result};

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

pub struct MySqlDialect;

impl MySqlDialect {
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

impl SqlSyntax for MySqlDialect {
    fn leaves_escapes_to_driver(&self) -> bool {
        false
    }

    fn has_times_before_year_one(&self) -> bool {
        true
    }

    fn explain(&self, statement: &str) -> Option<String> {
        Some(format!("EXPLAIN {statement}"))
    }

    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    /// What a backslash means depends on `sql_mode`.
    fn text_literal(&self, text: &str) -> String {
        if text.contains(['\\', '\0']) {
            format!("_utf8mb4 {}", self.bytes_literal(text.as_bytes()))
        } else {
            format!("'{}'", text.replace('\'', "''"))
        }
    }

    fn selected_time(&self, expression: &str) -> String {
        format!("CAST({expression} AS DATETIME(6))")
    }

    fn has_backslash_escapes(&self) -> bool {
        true
    }

    fn name_type(&self) -> &'static str {
        "VARCHAR(255) COLLATE utf8mb4_bin"
    }

    /// These types take only an expression, which MariaDB stores as text, with a literal's quotes left bare.
    fn default_value(&self, literal: String, column_type: &str) -> String {
        if !["TEXT", "BLOB", "JSON"].iter().any(|ending| column_type.ends_with(ending)) {
            return literal;
        }
        match literal.strip_prefix("_utf8mb4 ") {
            Some(bytes) => format!("(CONVERT({bytes} USING utf8mb4))"),
            None => format!("({literal})"),
        }
    }
}

impl Dialect for MySqlDialect {
    fn has_numeric_type(&self) -> bool {
        false
    }

    fn tables(&self, db: &mut dyn Connection, _: &TableFilter) -> Result<Vec<Table>> {
        let offsets_columns = offsets_columns();
        let table = |row: Vec<String>| Table {
            name: TableName { catalog: Some(row[0].clone()), schema: None, name: row[1].clone() },
            kind: row[2].clone(),
            is_preferred: row[3] == "1",
        };
        let offsets = db.texts(&format!(
            "SELECT table_schema, table_name FROM information_schema.columns WHERE column_name IN {offsets_columns}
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

    /// Aurora's readers set only `innodb_read_only`, and other replicas may set neither.
    fn is_replica(&self, db: &mut dyn Connection) -> Result<bool> {
        let is_read_only = db.texts("SELECT @@read_only + @@innodb_read_only > 0")? == [["1"]];
        Ok(is_read_only || processes::list(db)?.iter().any(|process| process.replicates()))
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

    fn watch(&self, db: &mut dyn Connection, _: Fenced<'_>) -> Result<Watch> {
        match db.texts(TRANSACTIONS) {
            // See `open_transactions` for that error.
            Ok(_) | Err(DatabaseError::Data(_)) => {
                Ok(Watch { query: Some(TRANSACTIONS.to_owned()), ..Watch::default() })
            }
            Err(DatabaseError::Config(cause)) => Ok(Watch::blind(format!(
                "open transactions cannot be listed without the grant of PROCESS ({cause})"
            ))),
            Err(error) => Err(error),
        }
    }

    /// The list is a cache, which is refreshed only after 100 ms without any reader. It is fresh if it shows
    /// this very query.
    fn open_transactions(
        &self,
        db: &mut dyn Connection,
        query: &str,
    ) -> Result<Result<Vec<OpenTransaction>, String>> {
        if let Some(waiting) = processes::list(db)?.iter().find(|process| process.waits_for_table()) {
            return Ok(Err(format!("connection {}: {}", waiting.id, waiting.state)));
        }
        let token = format!("{:016x}", fastrand::u64(..));
        db.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")?;
        let rows = db.texts(&format!("SELECT /* {token} */ * FROM ({query}) AS listed"));
        let rows = match rows {
            Ok(rows) => Some(rows),
            // MySQL cannot list a running statement that has a four-byte character, and then lists nothing.
            Err(DatabaseError::Data(_)) => None,
            Err(error) => return Err(error),
        };
        db.execute("COMMIT")?;
        let Some(rows) = rows else {
            return Ok(Err("a running statement with a character that innodb_trx cannot show".to_owned()));
        };
        Ok(if rows.iter().any(|row| row[2].contains(&token)) {
            Ok(rows.iter().filter(|row| row[2].is_empty()).map(|row| OpenTransaction::of(row)).collect())
        } else {
            Err("other clients, which read innodb_trx so often that it is never refreshed".to_owned())
        })
    }

    /// Only MariaDB runs what is in a comment that starts with `M!`.
    fn describe(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Description>> {
        let is_table = self.is_table(table);
        let database = self.in_database(table);
        let name = self.text_literal(&table.name);
        let rows = db.texts(&format!(
            "SELECT column_name, data_type, column_type, COALESCE(character_maximum_length, numeric_precision),
                 0 /*M!100310 OR CONCAT('json_valid(`', column_name, '`)') IN (
                     SELECT check_clause FROM information_schema.check_constraints
                     WHERE constraint_schema = {database} AND table_name = {name}) */,
                 extra LIKE '%VIRTUAL%' OR extra LIKE '%STORED%' OR extra LIKE '%PERSISTENT%', numeric_scale,
                 is_nullable, character_set_name
             FROM information_schema.columns WHERE {is_table} ORDER BY ordinal_position"
        ))?;
        let engines = "information_schema.tables JOIN information_schema.engines USING (engine)";
        let is_transactional =
            db.texts(&format!("SELECT transactions FROM {engines} WHERE {is_table}"))? != [["NO"]];
        let column = |row: &Vec<String>| TableColumn {
            name: row[0].clone(),
            kind: types::kind(row),
            declared: row[2].clone(),
            type_name: row[1].clone(),
            sql_type: None,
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
        let table = self.qualify(table);
        let added = columns.join(", ADD ");
        Ok(format!("ALTER TABLE {table} ADD {added}, DROP PRIMARY KEY, ADD PRIMARY KEY ({key})"))
    }

    fn column_type(&self, field: &FieldType, is_key: bool, flavor: Flavor) -> String {
        types::for_field(field, is_key, flavor)
    }

    fn captured_type(&self, column: &CapturedColumn, is_key: bool, _: Flavor) -> CreatedType {
        super::captured_types::for_column(column, is_key)
    }
}
