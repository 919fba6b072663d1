//! PostgreSQL's dialect.

use std::time::Duration;

use super::functions;
use super::types::{self, BaseType, MAX_NAME_BYTES};
use crate::Flavor;
use crate::captured_column::{CapturedColumn, CreatedType};
use crate::cell::Cell;
use crate::column_kind::FieldType;
use crate::databases::dialect::{
    Basis, Clock, Description, Dialect, Fenced, Table, TableColumn, TableFiles, TableFilter, Watch,
    offsets_columns, read_clock, read_number,
};
use crate::databases::standard_sql::SqlSyntax;
use crate::databases::{Connection, TableName};
use crate::error::{DatabaseError, Result};

/// The application name of sources, which write nothing and so hold up no fence.
pub const READER: &str = "culvert-source";

const TABLES: &str = "
    SELECT current_database(), nspname, relname, CASE relkind
        WHEN 'r' THEN 'TABLE' WHEN 'p' THEN 'PARTITIONED TABLE' WHEN 'v' THEN 'VIEW'
        WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'FOREIGN TABLE' END
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'";

/// In milliseconds. A replica that has replayed all that it has received is up to date only while it receives.
const REPLAY_LAG: &str = "
    SELECT CASE WHEN pg_last_wal_receive_lsn() <= pg_last_wal_replay_lsn() AND EXISTS (TABLE pg_stat_wal_receiver) THEN 0
        ELSE (extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()) * 1000)::int8 END";

/// The transaction has the worker's zone, and `reset_val` the server's.
const CLOCK: &str = "
    SELECT (extract(epoch FROM now) * 1e6)::int8, (extract(epoch FROM now AT TIME ZONE reset_val) * 1e6)::int8
    FROM clock_timestamp() AS now, pg_settings WHERE name = 'TimeZone'";

/// After a query in the same transaction, the session's own locks show what that query reads. If no sequence feeds
/// those tables, an application may be drawing their ids from any.
const SOURCES_OF_IDS: &str = "
    WITH RECURSIVE locks AS (SELECT * FROM pg_locks),
    tables(oid) AS (
        SELECT relation FROM locks WHERE pid = pg_backend_pid() AND relation >= 16384
        UNION SELECT inhrelid FROM pg_inherits JOIN tables ON inhparent = tables.oid),
    related(oid) AS (
        SELECT objid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid IN (TABLE tables)
        UNION SELECT refobjid FROM pg_depend JOIN pg_attrdef ON pg_attrdef.oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND adrelid IN (TABLE tables)),
    own AS (SELECT seqrelid, seqcache FROM pg_sequence WHERE seqrelid IN (TABLE related)),
    watched(oid) AS (
        TABLE tables UNION SELECT seqrelid FROM own
        UNION SELECT seqrelid FROM pg_sequence WHERE NOT EXISTS (TABLE own))";

/// These locks and columns are open to every role. A prepared transaction has no process.
const HOLDERS: &str = "
    SELECT DISTINCT virtualtransaction,
        coalesce('process ' || pid || ' (' || concat_ws(', ', usename, nullif(application_name, '')) || ')',
            'a prepared transaction (see pg_prepared_xacts)')
    FROM locks LEFT JOIN pg_stat_activity USING (pid)";

const THIS_DATABASE: &str = "(SELECT oid FROM pg_database WHERE datname = current_database())";

pub struct PostgresDialect;

impl PostgresDialect {
    fn schema_of(&self, table: &TableName) -> String {
        table.schema.as_ref().map_or("current_schema()".to_owned(), |schema| self.text_literal(schema))
    }
}

impl SqlSyntax for PostgresDialect {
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

    fn stored_name(&self, name: &str, unquoted: bool) -> String {
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        if unquoted { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    /// This form means the same whatever `standard_conforming_strings` is.
    fn text_literal(&self, text: &str) -> String {
        format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\0', "\\000"))
    }

    fn bytes_literal(&self, bytes: &[u8]) -> String {
        self.text_literal(&format!("\\x{}", hex::encode(bytes)))
    }

    fn notation(&self, cell: Cell<'_>) -> Result<String, String> {
        types::notation(cell, ',')
    }

    fn question_mark(&self) -> &'static str {
        "?"
    }

    fn function(&self, name: &str, arguments: &[&str]) -> Option<String> {
        Some(functions::native(name, arguments))
    }

    fn check_immediately(&self) -> Option<&'static str> {
        Some("SET CONSTRAINTS ALL IMMEDIATE")
    }
}

impl Dialect for PostgresDialect {
    fn tables(&self, db: &mut dyn Connection, _: &TableFilter) -> Result<Vec<Table>> {
        let offsets_columns = offsets_columns();
        let table = |row: Vec<String>| Table {
            name: TableName {
                catalog: Some(row[0].clone()),
                schema: Some(row[1].clone()),
                name: row[2].clone(),
            },
            kind: row[3].clone(),
            is_preferred: false,
        };
        let offsets = format!(
            "SELECT count(*) FROM pg_attribute WHERE attrelid = pg_class.oid AND attname IN {offsets_columns}"
        );
        Ok(db.texts(&format!("{TABLES} AND ({offsets}) < 4"))?.into_iter().map(table).collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, CLOCK)
    }

    fn is_replica(&self, db: &mut dyn Connection) -> Result<bool> {
        Ok(db.texts("SELECT pg_is_in_recovery()")? == [["t"]])
    }

    /// Aurora's readers refuse the question.
    fn replay_lag(&self, db: &mut dyn Connection) -> Result<Duration> {
        match read_number(db, REPLAY_LAG) {
            Err(DatabaseError::Config(_)) => Ok(Duration::ZERO),
            lag => Ok(Duration::from_millis(lag?.unwrap_or(0).max(0).cast_unsigned())),
        }
    }

    fn last_drawn_id(&self, db: &mut dyn Connection, table: &TableName, column: &str) -> Result<Option<i64>> {
        let table = self.text_literal(&self.qualify(table));
        let column = self.text_literal(column);
        let readable = db.texts(&format!(
            "SELECT name FROM pg_get_serial_sequence({table}, {column}) AS name
             WHERE has_sequence_privilege(name, 'SELECT')"
        ))?;
        let Some(sequence) = readable.first().map(|row| &row[0]) else { return Ok(None) };
        read_number(db, &format!("SELECT last_value - (NOT is_called)::int FROM {sequence}"))
    }

    fn sequence_grant(
        &self,
        db: &mut dyn Connection,
        table: &TableName,
        column: &str,
    ) -> Result<Option<String>> {
        let table = self.text_literal(&self.qualify(table));
        let column = self.text_literal(column);
        let grants = db.texts(&format!(
            "SELECT format('GRANT SELECT ON SEQUENCE %s TO %I', name, current_user)
             FROM pg_get_serial_sequence({table}, {column}) AS name WHERE NOT has_sequence_privilege(name, 'SELECT')"
        ))?;
        Ok(grants.concat().pop())
    }

    /// A partitioned table has no file, so its first partition stands for it.
    fn storage(
        &self,
        db: &mut dyn Connection,
        table: &TableName,
        column: &str,
    ) -> Result<Option<TableFiles>> {
        let table = self.text_literal(&self.qualify(table));
        let column = self.text_literal(column);
        let files = db.texts(&format!(
            "SELECT coalesce(pg_relation_filenode({table}),
                     (SELECT pg_relation_filenode(min(inhrelid)) FROM pg_inherits WHERE inhparent = {table}::regclass)),
                 pg_relation_filenode(pg_get_serial_sequence({table}, {column}))"
        ))?;
        let file = |index: usize| files.first()?.get(index)?.parse().ok();
        Ok(file(0).zip(file(1)).map(|(table, sequence)| TableFiles { table, sequence }))
    }

    fn watch(&self, db: &mut dyn Connection, Fenced { from, basis, .. }: Fenced<'_>) -> Result<Watch> {
        if basis == Basis::Times {
            // `now()` is a transaction's start, so one that has not written yet counts too. Autovacuum has no user.
            let query = format!(
                "WITH locks AS (TABLE pg_locks) {HOLDERS}
                 WHERE pid IS NULL AND database = {THIS_DATABASE}
                    OR locktype = 'virtualxid' AND datid = {THIS_DATABASE} AND pid <> pg_backend_pid()
                       AND usesysid IS NOT NULL AND application_name <> '{READER}'"
            );
            return Ok(Watch { query: Some(query), ..Watch::default() });
        }
        let sources = format!("SELECT FROM {from} LIMIT 0; {SOURCES_OF_IDS}");
        let cached = db.texts(&format!("{sources} SELECT seqrelid::regclass FROM own WHERE seqcache > 1"))?;
        let doubt = |row: &Vec<String>| {
            format!("the sequence {} has a CACHE above 1, so ids come out of order", row[0])
        };
        let query = format!(
            "{sources} {HOLDERS}
             WHERE mode = 'RowExclusiveLock' AND database = {THIS_DATABASE} AND relation IN (TABLE watched)"
        );
        Ok(Watch {
            query: Some(query),
            doubts: cached.iter().map(doubt).collect(),
            is_blind: !cached.is_empty(),
            margin: 0,
        })
    }

    /// `COPY` skips rules, and is refused by views and under row security. A server before 12 has no `attgenerated`.
    fn describe(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<Description>> {
        let id = format!("to_regclass({})", self.text_literal(&self.qualify(table)));
        let base = types::resolve(&format!(
            "SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = {id} AND attnum > 0 AND NOT attisdropped"
        ));
        let rows = db.texts(&format!(
            "{base} SELECT attname, format_type(atttypid, atttypmod), to_jsonb(pg_attribute) ->> 'attgenerated' <> '',
                 attidentity = 'a', relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity, base.*
             FROM base JOIN pg_attribute ON attrelid = {id} AND attnum = key JOIN pg_class ON pg_class.oid = attrelid
             ORDER BY key"
        ))?;
        let column = |row: &Vec<String>| {
            let base = BaseType::read(&row[6..]);
            TableColumn {
                name: row[0].clone(),
                kind: base.kind(),
                declared: row[1].clone(),
                type_name: base.name,
                sql_type: None,
                is_computed: row[2] == "t",
                is_identity: row[3] == "t",
            }
        };
        let columns = rows.iter().map(column).collect();
        Ok(rows.first().map(|row| Description { columns, is_transactional: true, takes_copy: row[4] == "t" }))
    }

    fn has_place_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        let is = |column: &str, part: &Option<String>| {
            part.as_ref().map_or("true".to_owned(), |part| format!("{column} = {}", self.text_literal(part)))
        };
        let catalog = is("current_database()", &table.catalog);
        let schema = is("nspname", &table.schema);
        Ok(!db.texts(&format!("SELECT FROM pg_namespace WHERE {catalog} AND {schema}"))?.is_empty())
    }

    fn check_creation(&self, db: &mut dyn Connection, table: &TableName, _: &str) -> Result<()> {
        match db.texts(&format!("SELECT has_schema_privilege({}, 'CREATE')", self.schema_of(table)))?
            == [["t"]]
        {
            true => Ok(()),
            false => Err(DatabaseError::Config("the user may not create it".to_owned())),
        }
    }

    fn grant_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<Option<String>> {
        let name = self.text_literal(&self.qualify(table));
        let schema = self.schema_of(table);
        let grant = db.texts(&format!(
            "SELECT coalesce('GRANT SELECT, INSERT, UPDATE ON ' || to_regclass({name}),
                 'GRANT CREATE ON SCHEMA ' || quote_ident({schema})) || ' TO ' || quote_ident(current_user)"
        ))?;
        Ok(grant.into_iter().flatten().find(|grant| !grant.is_empty()))
    }

    fn extend_key(
        &self,
        db: &mut dyn Connection,
        table: &TableName,
        columns: &[&str],
        key: &str,
        _: &str,
    ) -> Result<String> {
        let table = self.qualify(table);
        let old_keys = db.texts(&format!(
            "SELECT format('DROP CONSTRAINT %I, ', conname) FROM pg_constraint
             WHERE conrelid = {}::regclass AND contype = 'p'",
            self.text_literal(&table),
        ))?;
        let added = columns.join(", ADD ");
        let dropped = old_keys.concat().concat();
        Ok(format!("ALTER TABLE {table} ADD {added}, {dropped}ADD PRIMARY KEY ({key})"))
    }

    fn column_type(&self, field: &FieldType, _: bool, _: Flavor) -> String {
        types::for_field(field)
    }

    fn captured_type(&self, column: &CapturedColumn, _: bool, _: Flavor) -> CreatedType {
        super::captured_types::for_column(column)
    }
}
