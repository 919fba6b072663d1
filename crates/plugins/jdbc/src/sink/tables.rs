//! Fitting a shape to its table, which may have to be created or given columns.

use super::fields::Field;
use super::shape::Shape;
use super::{JdbcSink, definitions, unavailable};
use crate::conversion::Meaning;
use crate::databases::{Connection, Description, TableName};
use crate::error::{DatabaseError, Result};
use crate::write_target::{Action, TargetColumn, TargetTable, names};

pub enum Fit {
    Ready(Ready),
    /// The table will be ready after these statements.
    After(Vec<String>),
    /// The shape's records are at fault, for this reason.
    Refused(String),
    /// The shape deletes from a table that has not been created yet, or updates nothing.
    Moot,
}

/// A target, with the table as it was when the target was made.
pub struct Ready {
    pub target: TargetTable,
    pub table: TableName,
    pub description: Description,
}

/// What there is of the tables that a name may mean.
pub enum Found<'a> {
    Existing(&'a TableName, Description),
    /// The first that could be created.
    Place(&'a TableName),
    Nowhere,
}

pub fn find<'a>(tables: &'a [TableName], sink: &JdbcSink, db: &mut dyn Connection) -> Result<Found<'a>> {
    let dialect = sink.database.dialect();
    let mut place = None;
    for table in tables {
        if dialect.has_place_for(db, table)? {
            if let Some(description) = dialect.describe(db, table)? {
                return Ok(Found::Existing(table, description));
            }
            place.get_or_insert(table);
        }
    }
    Ok(place.map_or(Found::Nowhere, Found::Place))
}

pub fn missing_table(table: &TableName, sink: &JdbcSink) -> String {
    format!("there is no table {table}; create it, or set `{}`", sink.names.creation)
}

pub fn fit(shape: &Shape, sink: &JdbcSink, db: &mut dyn Connection) -> Result<Fit> {
    match find(&shape.tables, sink, db)? {
        Found::Existing(table, description) => {
            let mut fit = fit_existing(shape, table, description, sink).unwrap_or_else(Fit::Refused);
            if let Fit::Ready(ready) = &mut fit {
                check_table(ready, sink, db)?;
            }
            Ok(fit)
        }
        Found::Place(_) if sink.creates && shape.action == Action::Delete => Ok(Fit::Moot),
        Found::Place(table) if !shape.fields.iter().all(Field::has_type) => {
            Err(DatabaseError::Config(format!(
                "there is no table {table}; create it, since JSON without a schema gives no types for its columns"
            )))
        }
        Found::Place(table) if sink.creates => Ok(definitions::create_table(shape, table, sink)
            .map_or_else(Fit::Refused, |statement| Fit::After(vec![statement]))),
        Found::Place(table) => Err(DatabaseError::Config(missing_table(table, sink))),
        Found::Nowhere => Err(DatabaseError::Config(format!(
            "the schema or the database of the table {} is missing",
            shape.tables[0]
        ))),
    }
}

/// The error is the records' fault.
fn fit_existing(
    shape: &Shape,
    name: &TableName,
    description: Description,
    sink: &JdbcSink,
) -> Result<Fit, String> {
    let dialect = sink.database.dialect();
    let existing = &description.columns;
    let table = dialect.qualify(name);
    let mut columns = Vec::<TargetColumn>::new();
    let mut additions = Vec::new();
    for (index, field) in shape.fields.iter().enumerate() {
        let is_key = index < shape.key_count;
        let alike = || existing.iter().find(|column| column.name.to_lowercase() == field.name.to_lowercase());
        let lacks = |fix: &str| format!("the table {name} has no column `{}`; {fix}", field.name);
        match existing.iter().find(|column| column.name == field.name).or_else(alike) {
            Some(column) if columns.iter().any(|taken| taken.name == dialect.quote(&column.name)) => {
                return Err(format!("two fields would go into the column `{}`; rename one", column.name));
            }
            Some(column) if column.is_computed && !is_key => {
                tracing::info!(
                    "the table {name} computes `{}` itself, so that field is not written",
                    column.name
                );
            }
            Some(column) if field.is_unavailable => {
                if shape.action == Action::Upsert && unavailable::fits(&column.kind) {
                    // The placeholder is a string, and no document, to a JSON column.
                    let meaning = Some(Meaning::PlainJson);
                    columns.push(TargetColumn {
                        meaning,
                        is_kept: true,
                        ..TargetColumn::new(column, index, dialect)
                    });
                }
            }
            Some(column) => {
                columns.push(TargetColumn {
                    meaning: field.meaning,
                    ..TargetColumn::new(column, index, dialect)
                });
            }
            None if !field.has_type() => return Err(lacks("add it, or drop the member with `ReplaceField`")),
            None if !sink.evolves => {
                return Err(lacks(&format!("add it, or set `{}`", sink.names.evolution)));
            }
            None if is_key => return Err(lacks(&format!("`{}` adds no key", sink.names.evolution))),
            None => additions.push(definitions::add_column(field, name, sink)?),
        }
    }
    if !additions.is_empty() {
        return Ok(Fit::After(additions));
    }
    let updates_nothing =
        shape.action == Action::Update && !columns[shape.key_count..].iter().any(TargetColumn::is_updated);
    if updates_nothing && shape.fields.iter().any(|field| field.is_unavailable) {
        return Ok(Fit::Moot);
    }
    if updates_nothing || (columns.is_empty() && !shape.is_truncation) {
        return Err(format!("the table {name} fills in all of the record's fields by itself"));
    }
    let action = shape.action;
    let key_count = shape.key_count;
    let takes_copy = description.takes_copy;
    let target = TargetTable {
        table,
        action,
        columns,
        key_count,
        takes_copy,
        guards_key: false,
        holds_lock: sink.holds_lock,
    };
    Ok(Fit::Ready(Ready { target, table: name.clone(), description }))
}

/// Looks for what would make the database store something else than the rows, and say nothing.
fn check_table(
    Ready { target, table, .. }: &mut Ready,
    sink: &JdbcSink,
    db: &mut dyn Connection,
) -> Result<()> {
    let dialect = sink.database.dialect();
    if target.action != Action::Upsert {
        return Ok(());
    }
    let Some(keys) = dialect.upsert_keys(db, table)? else { return Ok(()) };
    if keys.is_empty() {
        return Err(DatabaseError::Config(format!(
            "the table {table} has no unique key, so an upsert would only add rows; give it one on {}",
            names(target.keys())
        )));
    }
    // Without a unique key within `pk.fields`, the table's own keys are meant to decide.
    let is_key_field = |name: &String| target.keys().iter().any(|column| column.name == dialect.quote(name));
    target.guards_key = keys.iter().any(|key| key.iter().all(is_key_field));
    Ok(())
}
