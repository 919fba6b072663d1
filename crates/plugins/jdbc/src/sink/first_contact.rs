//! For `check --connect`: looks for the tables, has a jar's database compile each statement that a task would run, and
//! writes nothing.
//!
//! No record is at hand, so a table's own columns stand for the fields.

use super::JdbcSink;
use super::tables;
use crate::databases::jar::{JarConnection, Steps};
use crate::databases::{Connection, Description, TableName};
use crate::error::{DatabaseError, Result};
use crate::write_target::{Action, TargetColumn, TargetTable};

/// It gives a warning for each table that a task would fail on, since that may yet be created.
pub fn try_tables(
    sink: &JdbcSink,
    topics: &[String],
    steps: &Steps,
    db: &mut dyn Connection,
) -> Result<Vec<String>> {
    if let Some(jar) = db.as_jar() {
        jar.texts(sink.database.dialect().ping())?;
        jar.begin()?;
        jar.set_savepoint()?;
        jar.rollback_to_savepoint()?;
        jar.rollback()?;
    }
    let mut warnings = Vec::new();
    if !sink.naming.source_fields().is_empty() {
        steps.add_untried("write to the tables, which the events will name");
        return Ok(warnings);
    }
    for topic in topics {
        let parts =
            sink.naming.parts(topic, &[]).map_err(|error| DatabaseError::Config(error.to_string()))?;
        match tables::find(&parts.tables(sink), sink, db)? {
            tables::Found::Existing(table, description) => {
                if let Some(jar) = db.as_jar() {
                    try_table(sink, topic, table, &description, jar)?;
                }
            }
            tables::Found::Place(table) if sink.creates => {
                steps.add_untried(&format!("create the table {table}, from the first record's schema"));
            }
            tables::Found::Place(table) => warnings.push(tables::missing_table(table, sink)),
            tables::Found::Nowhere => {
                warnings.push(format!("there is no schema or database for the topic {topic}"))
            }
        }
    }
    Ok(warnings)
}

fn try_table(
    sink: &JdbcSink,
    topic: &str,
    table: &TableName,
    description: &Description,
    db: &mut JarConnection,
) -> Result<()> {
    let dialect = sink.database.dialect();
    let rules = &sink.rules;
    let is_key = |name: &str| rules.key_fields.iter().any(|field| field.eq_ignore_ascii_case(name));
    let is_listed = |name: &str| rules.filter.takes(topic, name, true);
    let mut identities = db.columns(table)?;
    identities.retain(|column| column.is_auto_increment);
    let is_value = |name: &str| is_listed(name) && identities.iter().all(|identity| identity.name != name);
    let mut written: Vec<_> = description.columns.iter().filter(|column| !column.is_computed).collect();
    written.retain(|column| is_key(&column.name) || is_value(&column.name));
    written.sort_by_key(|column| !is_key(&column.name));
    // If `pk.fields` is empty, the records will name the key. The first column stands in for it.
    let key_count = written.iter().filter(|column| is_key(&column.name)).count().max(1);
    let columns: Vec<_> = written
        .into_iter()
        .enumerate()
        .map(|(index, column)| TargetColumn::new(column, index, dialect))
        .collect();
    if columns.len() < key_count + usize::from(rules.action == Action::Update) {
        return Ok(());
    }
    for action in [Some(rules.action), rules.deletes.then_some(Action::Delete)].into_iter().flatten() {
        let target = TargetTable {
            table: dialect.qualify(table),
            action,
            columns: columns.clone(),
            key_count,
            takes_copy: false,
            guards_key: false,
            holds_lock: sink.holds_lock,
        };
        db.try_prepare(&db.row_statement(&target, "?").sql)?;
        // A plan also takes the privileges, and some drivers send a statement only when it is run.
        if let Some(explain) = dialect.explain(&db.row_statement(&target, "NULL").sql) {
            db.begin()?;
            db.texts(&explain)?;
            db.rollback()?;
        }
    }
    Ok(())
}
