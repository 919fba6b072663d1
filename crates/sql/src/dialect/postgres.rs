//! PostgreSQL's SQL.

use super::{Basis, Clock, Dialect, ON_A_REPLICA, Table, TableName, Watch, read_clock};
use crate::Flavor;
use crate::driver::Connection;
use crate::error::Result;
use crate::target::{Action, FieldType, Target, join, names};

/// The application name of sources, which write nothing and so hold up no fence.
pub const READER: &str = "culvert-source";

/// A frozen worker's locks must not keep its successor waiting for ever.
pub const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'";

const LONGEST_NAME_BYTES: usize = 63;

const TABLES: &str = "
    SELECT current_database(), nspname, relname, CASE relkind
        WHEN 'r' THEN 'TABLE' WHEN 'p' THEN 'PARTITIONED TABLE' WHEN 'v' THEN 'VIEW'
        WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'FOREIGN TABLE' END
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'";

/// The session has the worker's zone, and `reset_val` the server's.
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

pub struct Postgres;

impl Dialect for Postgres {
    fn stored_name(&self, name: &str, unquoted: bool) -> String {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME_BYTES)];
        if unquoted { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    /// This form means the same whatever `standard_conforming_strings` is.
    fn text_literal(&self, text: &str) -> String {
        format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\0', "\\000"))
    }

    fn bytes_literal(&self, bytes: &[u8]) -> String {
        self.text_literal(&format!("\\x{}", hex::encode(bytes)))
    }

    fn tables(&self, db: &mut dyn Connection) -> Result<Vec<Table>> {
        let table = |row: Vec<String>| Table {
            name: TableName {
                catalog: Some(row[0].clone()),
                schema: Some(row[1].clone()),
                name: row[2].clone(),
            },
            kind: row[3].clone(),
            is_preferred: false,
        };
        Ok(db.texts(TABLES)?.into_iter().map(table).collect())
    }

    fn clock(&self, db: &mut dyn Connection) -> Result<Clock> {
        read_clock(db, CLOCK, false)
    }

    fn watch(&self, db: &mut dyn Connection, from: &str, basis: Basis) -> Result<Watch> {
        if db.texts("SELECT pg_is_in_recovery()")? == [["t"]] {
            return Ok(Watch { query: None, doubts: vec![ON_A_REPLICA.to_owned()] });
        }
        if basis == Basis::Times {
            // `now()` is a transaction's start, so one that has not written yet counts too. Autovacuum has no user.
            let query = format!(
                "WITH locks AS (TABLE pg_locks) {HOLDERS}
                 WHERE pid IS NULL AND database = {THIS_DATABASE}
                    OR locktype = 'virtualxid' AND datid = {THIS_DATABASE} AND pid <> pg_backend_pid()
                       AND usesysid IS NOT NULL AND application_name <> '{READER}'"
            );
            return Ok(Watch { query: Some(query), doubts: Vec::new() });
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
        Ok(Watch { query: Some(query), doubts: cached.iter().map(doubt).collect() })
    }

    fn columns(&self, db: &mut dyn Connection, table: &TableName) -> Result<Vec<Vec<String>>> {
        db.texts(&format!(
            "SELECT attname, atttypid::regtype FROM pg_attribute
             WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped",
            self.text_literal(&self.qualify(table)),
        ))
    }

    fn has_place_for(&self, db: &mut dyn Connection, table: &TableName) -> Result<bool> {
        let is = |column: &str, part: &Option<String>| {
            part.as_ref().map_or("true".to_owned(), |part| format!("{column} = {}", self.text_literal(part)))
        };
        let (catalog, schema) = (is("current_database()", &table.catalog), is("nspname", &table.schema));
        Ok(!db.texts(&format!("SELECT FROM pg_namespace WHERE {catalog} AND {schema}"))?.is_empty())
    }

    fn column_type(&self, field: &FieldType, _: bool, _: Flavor) -> Option<String> {
        Some(type_name(field))
    }

    fn check_immediately(&self) -> Option<&'static str> {
        Some("SET CONSTRAINTS ALL IMMEDIATE")
    }
}

fn type_name(field: &FieldType) -> String {
    let name = match field {
        FieldType::Boolean => "BOOLEAN",
        FieldType::Int8 | FieldType::Int16 => "SMALLINT",
        FieldType::Int32 => "INT",
        FieldType::Int64 => "BIGINT",
        FieldType::Float32 => "REAL",
        FieldType::Float64 => "DOUBLE PRECISION",
        FieldType::Decimal { .. } => "DECIMAL",
        FieldType::String => "TEXT",
        FieldType::Bytes => "BYTEA",
        FieldType::Date => "DATE",
        FieldType::Time => "TIME",
        FieldType::Timestamp { .. } => "TIMESTAMP",
        FieldType::Array(element) => return type_name(element) + "[]",
    };
    name.to_owned()
}

/// For each column of the tables: `table.number`, and whether it is required, is fed by a sequence, and has a
/// default or a trigger.
pub fn attributes(tables: &[u32]) -> String {
    format!(
        "SELECT attrelid || '.' || attnum, attnotnull OR typnotnull,
             attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE '%nextval(%',
             atthasdef OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal)
         FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
             LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
         WHERE attnum > 0 AND attrelid = ANY (ARRAY{tables:?}::oid[])"
    )
}

/// `COPY` skips rules, and is refused by views and under row security.
pub fn takes_copy(table: &str) -> String {
    format!(
        "SELECT relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity FROM pg_class WHERE oid = {}::regclass",
        Postgres.text_literal(table),
    )
}

/// Its parameters are an array for each column, whose elements may need a cast.
pub fn statement(target: &Target, casts: impl Iterator<Item = Option<String>>) -> String {
    let selected = casts.zip(&target.columns).map(|(cast, column)| match cast {
        Some(ty) => format!("{}::{ty}", column.name),
        None => column.name.clone(),
    });
    let parameters: Vec<_> = (1..=target.columns.len()).map(|number| format!("${number}")).collect();
    let rows = format!(
        "SELECT {} FROM unnest({}) AS given ({})",
        selected.collect::<Vec<_>>().join(", "),
        parameters.join(", "),
        names(&target.columns),
    );
    let (table, keys) = (&target.table, names(target.keys()));
    let insert = format!("INSERT INTO {} {rows}", target.with_columns());
    let assign = |from: &str| join(target.values(), ", ", |name| format!("{name} = {from}.{name}"));
    let same_key = join(target.keys(), " AND ", |name| format!("stored.{name} = given.{name}"));
    match target.action {
        Action::Insert => insert,
        Action::Upsert if target.values().is_empty() => format!("{insert} ON CONFLICT ({keys}) DO NOTHING"),
        Action::Upsert => format!("{insert} ON CONFLICT ({keys}) DO UPDATE SET {}", assign("EXCLUDED")),
        Action::Update => {
            format!(
                "UPDATE {table} AS stored SET {} FROM ({rows}) AS given WHERE {same_key}",
                assign("given")
            )
        }
        Action::Delete => format!("DELETE FROM {table} AS stored USING ({rows}) AS given WHERE {same_key}"),
    }
}
