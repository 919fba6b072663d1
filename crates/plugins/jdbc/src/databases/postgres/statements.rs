//! The SQL that PostgreSQL's drivers send by themselves.

use super::dialect::PostgresDialect;
use super::types::{BaseType, builtin};
use crate::column_kind::ColumnKind;
use crate::databases::Connection;
use crate::databases::standard_sql::SqlSyntax;
use crate::error::Result;
use crate::write_target::{Action, TargetColumn, TargetTable, join, names};

/// A frozen worker's locks must not keep its successor waiting for ever.
pub const IDLE_TIMEOUT: &str = "SET LOCAL idle_in_transaction_session_timeout = '30s'";
pub const IS_READ_ONLY: &str = "SHOW transaction_read_only";
/// The condition that a process works on its statement, and does not wait for its client.
const IS_AT_WORK: &str = "state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'";

/// How many digits the currency of `lc_monetary` has after its point, or 0 if the type is not money.
pub fn money_scale(base: &BaseType, db: &mut dyn Connection) -> Result<i32> {
    if base.builtin() != "money" {
        return Ok(0);
    }
    Ok(db.texts("SELECT scale(0::money::numeric)")?.concat().concat().parse().unwrap_or(2))
}

/// One statement with the settings for a transaction. Java's driver gives the session the worker's zone, which
/// defaults and casts depend on. The styles make a value's text mean the same on any server.
pub fn preamble(zone: Option<&str>, search_path: Option<&str>) -> String {
    let styles = [("DateStyle", "ISO"), ("IntervalStyle", "postgres"), ("extra_float_digits", "3")];
    let own = [("TimeZone", zone), ("search_path", search_path)];
    let settings = styles.into_iter().chain(own.into_iter().filter_map(|(name, value)| Some((name, value?))));
    let set = |(name, value)| format!("set_config('{name}', {}, true)", PostgresDialect.text_literal(value));
    format!("SELECT {}; ", settings.map(set).collect::<Vec<_>>().join(", "))
}

/// A query that has a row if the server is at work on a statement that starts with `tag`, or does not say what it
/// works on.
pub fn at_work(tag: &str) -> String {
    format!("SELECT FROM pg_stat_activity WHERE state = 'disabled' OR query LIKE '{tag}%' AND {IS_AT_WORK}")
}

/// As [`at_work`], for the statement of one process.
pub fn process_at_work(pid: &str) -> String {
    format!("SELECT FROM pg_stat_activity WHERE pid = {pid} AND (state = 'disabled' OR {IS_AT_WORK})")
}

/// Ends the transaction whose last statement starts with `tag`.
pub fn terminate(tag: &str) -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE '{tag}%' AND state <> 'idle'"
    )
}

/// For each column of the tables: `table.number`; whether it is required, is fed by a sequence, and has a default or
/// a trigger; and the dimensions that it declares.
pub fn attributes(tables: &[u32]) -> String {
    format!(
        "SELECT attrelid || '.' || attnum, attnotnull OR typnotnull,
             attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE '%nextval(%',
             atthasdef OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal), attndims
         FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
             LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
         WHERE attnum > 0 AND attrelid = ANY (ARRAY{tables:?}::oid[])"
    )
}

/// The statement that writes rows. Its parameters are an array for each column, whose elements need a cast if they
/// `are_text`.
pub fn statement(target: &TargetTable, are_text: impl Iterator<Item = bool>) -> String {
    let selected = are_text
        .zip(&target.columns)
        .map(|(is_text, column)| if is_text { cast(&column.name, column) } else { column.name.clone() });
    let parameters: Vec<_> = (1..=target.columns.len()).map(|number| format!("${number}")).collect();
    let rows = format!(
        "SELECT {} FROM unnest({}) AS given ({})",
        selected.collect::<Vec<_>>().join(", "),
        parameters.join(", "),
        names(&target.columns),
    );
    let table = &target.table;
    let same_key = join(target.keys(), " AND ", |name| format!("stored.{name} = given.{name}"));
    match target.action {
        Action::Insert => insert(target, &rows),
        Action::Upsert => format!("{} {}", insert(target, &rows), on_conflict(target)),
        Action::Update => {
            let changes = assignments(target, "given");
            format!("UPDATE {table} AS stored SET {changes} FROM ({rows}) AS given WHERE {same_key}")
        }
        Action::Delete => format!("DELETE FROM {table} AS stored USING ({rows}) AS given WHERE {same_key}"),
    }
}

/// `rows` is a `SELECT` or a `VALUES`.
pub fn insert(target: &TargetTable, rows: &str) -> String {
    let overriding =
        if target.columns.iter().any(|column| column.is_identity) { "OVERRIDING SYSTEM VALUE" } else { "" };
    format!("INSERT INTO {} {overriding} {rows}", target.with_columns())
}

/// What makes an upsert of an insert.
pub fn on_conflict(target: &TargetTable) -> String {
    let keys = names(target.keys());
    match &*assignments(target, "EXCLUDED") {
        "" => format!("ON CONFLICT ({keys}) DO NOTHING"),
        changes => format!("ON CONFLICT ({keys}) DO UPDATE SET {changes}"),
    }
}

/// Sets each column that an update may to its value in the row `from`.
fn assignments(target: &TargetTable, from: &str) -> String {
    join(&target.updated(), ", ", |name| format!("{name} = {from}.{name}"))
}

/// A cast names no length and no domain, since a cast to `varchar(9)` would cut a longer text short. Money goes by way
/// of a number, whose text does not depend on `lc_monetary`.
pub fn cast(value: &str, TargetColumn { kind, type_name, .. }: &TargetColumn) -> String {
    let brackets = if matches!(kind, ColumnKind::Array { .. }) { "[]" } else { "" };
    let number = if builtin(type_name) == "money" { format!("::numeric{brackets}") } else { String::new() };
    format!("{value}{number}::{type_name}{brackets}")
}

/// Starts a binary bulk load.
pub fn copy(target: &TargetTable) -> String {
    format!("COPY {} FROM STDIN (FORMAT binary)", target.with_columns())
}
