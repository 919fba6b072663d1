//! The SQL that PostgreSQL's driver sends by itself.

use super::dialect::PostgresDialect;
use super::types::builtin;
use crate::column_kind::ColumnKind;
use crate::databases::standard_sql::SqlSyntax;
use crate::write_target::{Action, TargetColumn, TargetTable, join, names};

/// A frozen worker's locks must not keep its successor waiting for ever.
pub const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'";
pub const IS_READ_ONLY: &str = "SHOW transaction_read_only";
/// How many digits the currency of `lc_monetary` has after its point.
pub const MONEY_SCALE: &str = "SELECT scale(0::money::numeric)";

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
    format!(
        "SELECT FROM pg_stat_activity WHERE state = 'disabled'
         OR query LIKE '{tag}%' AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'"
    )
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
        .map(|(is_text, column)| if is_text { cast(column) } else { column.name.clone() });
    let parameters: Vec<_> = (1..=target.columns.len()).map(|number| format!("${number}")).collect();
    let rows = format!(
        "SELECT {} FROM unnest({}) AS given ({})",
        selected.collect::<Vec<_>>().join(", "),
        parameters.join(", "),
        names(&target.columns),
    );
    let table = &target.table;
    let keys = names(target.keys());
    let overriding =
        if target.columns.iter().any(|column| column.is_identity) { "OVERRIDING SYSTEM VALUE" } else { "" };
    let insert = format!("INSERT INTO {} {overriding} {rows}", target.with_columns());
    let updated: Vec<_> = target.values().iter().filter(|column| !column.is_identity).cloned().collect();
    let assign = |from: &str| join(&updated, ", ", |name| format!("{name} = {from}.{name}"));
    let same_key = join(target.keys(), " AND ", |name| format!("stored.{name} = given.{name}"));
    match target.action {
        Action::Insert => insert,
        Action::Upsert if updated.is_empty() => format!("{insert} ON CONFLICT ({keys}) DO NOTHING"),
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

/// A cast names no length and no domain, since a cast to `varchar(9)` would cut a longer text short. Money goes by way
/// of a number, whose text does not depend on `lc_monetary`.
fn cast(TargetColumn { name, kind, type_name, .. }: &TargetColumn) -> String {
    let brackets = if matches!(kind, ColumnKind::Array { .. }) { "[]" } else { "" };
    let number = if builtin(type_name) == "money" { format!("::numeric{brackets}") } else { String::new() };
    format!("{name}{number}::{type_name}{brackets}")
}

/// Starts a binary bulk load.
pub fn copy(target: &TargetTable) -> String {
    format!("COPY {} FROM STDIN (FORMAT binary)", target.with_columns())
}
