//! Fitting a shape to its table: `auto.create` and `auto.evolve`.

use bumpalo::Bump;

use super::Sink;
use super::fields::{Field, Origin};
use super::shape::Shape;
use crate::cell::Cell;
use crate::dialect::TableName;
use crate::driver::Connection;
use crate::error::{Error, Result};
use crate::target::{Action, Target, TargetColumn};

pub enum Fit {
    Ready(Target),
    /// It will be ready after these statements.
    After(Vec<String>),
    /// Its records are at fault, for this reason.
    Refused(String),
    /// It deletes from a table that has not been created yet.
    Moot,
}

pub fn fit(shape: &Shape, sink: &Sink, db: &mut dyn Connection) -> Result<Fit> {
    let dialect = sink.database.dialect;
    let mut places = Vec::new();
    for table in &shape.tables {
        if dialect.has_place_for(db, table)? {
            let columns = dialect.columns(db, table)?;
            if !columns.is_empty() {
                return fit_existing(shape, table, &columns, sink, db);
            }
            places.push(table);
        }
    }
    match places.first() {
        Some(_) if sink.creates && shape.action == Action::Delete => Ok(Fit::Moot),
        Some(table) if sink.creates => {
            Ok(create(shape, table, sink).map_or_else(Fit::Refused, |it| Fit::After(vec![it])))
        }
        Some(table) => {
            Err(Error::Config(format!("there is no table {table}; create it, or set `auto.create=true`")))
        }
        None => Err(Error::Config(format!(
            "the schema or the database of the table {} is missing",
            shape.tables[0]
        ))),
    }
}

fn fit_existing(
    shape: &Shape,
    name: &TableName,
    existing: &[Vec<String>],
    sink: &Sink,
    db: &mut dyn Connection,
) -> Result<Fit> {
    let dialect = sink.database.dialect;
    let (table, mut columns, mut additions) = (dialect.qualify(name), Vec::<TargetColumn>::new(), Vec::new());
    for (index, field) in shape.fields.iter().enumerate() {
        let alike = || existing.iter().find(|column| column[0].to_lowercase() == field.name.to_lowercase());
        let refuse =
            |fix| Ok(Fit::Refused(format!("the table {name} has no column `{}`; {fix}", field.name)));
        match existing.iter().find(|column| column[0] == field.name).or_else(alike) {
            Some(column) if columns.iter().any(|taken| taken.name == dialect.quote(&column[0])) => {
                return Ok(Fit::Refused(format!(
                    "two fields would go into the column `{}`; rename one",
                    column[0]
                )));
            }
            Some(column) => columns.push(TargetColumn {
                name: dialect.quote(&column[0]),
                declared: column[1].clone(),
                field: field.ty.clone(),
            }),
            None if !sink.evolves => return refuse("add it, or set `auto.evolve=true`"),
            None if index < shape.key_count || !(field.optional || field.default.is_some()) => {
                return refuse("`auto.evolve` adds neither a key, nor a required field without a default");
            }
            None => match definition(field, false, sink) {
                Ok(definition) => additions.push(format!("ALTER TABLE {table} ADD {definition}")),
                Err(cause) => return Ok(Fit::Refused(cause)),
            },
        }
    }
    if !additions.is_empty() {
        return Ok(Fit::After(additions));
    }
    if !dialect.is_transactional(db, name)? {
        let problem =
            format!("the table {name} has no transactions, so an outage or a bad record can repeat rows");
        if sink.ledger.is_some() {
            return Err(Error::Config(format!("{problem}; exactly once needs an engine such as InnoDB")));
        }
        tracing::warn!("{problem}");
    }
    Ok(Fit::Ready(Target { table, action: shape.action, columns, key_count: shape.key_count }))
}

/// The columns are in Confluent's order: Kafka's coordinates, the value's fields, and the other keys by name.
fn create(shape: &Shape, table: &TableName, sink: &Sink) -> Result<String, String> {
    let dialect = sink.database.dialect;
    let mut fields: Vec<_> = shape.fields.iter().enumerate().collect();
    fields.sort_by_key(|&(index, field)| match field.origin {
        Origin::Topic | Origin::Partition | Origin::Offset if sink.rules.has_default_coordinates() => {
            (0, index, "")
        }
        Origin::ValueField(place) => (1, place, ""),
        Origin::Value => (1, 0, ""),
        _ => (2, 0, &*field.name),
    });
    let column = |(index, field)| definition(field, index < shape.key_count, sink);
    let mut parts = fields.into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
    let keys: Vec<_> =
        shape.fields[..shape.key_count].iter().map(|field| dialect.quote(&field.name)).collect();
    if !keys.is_empty() {
        parts.push(format!("PRIMARY KEY ({})", keys.join(", ")));
    }
    Ok(format!("CREATE TABLE {} ({})", dialect.qualify(table), parts.join(", ")))
}

fn definition(field: &Field, is_key: bool, sink: &Sink) -> Result<String, String> {
    let (dialect, bump) = (sink.database.dialect, Bump::new());
    let ty = dialect.column_type(&field.ty, is_key, sink.flavor).unwrap_or_default();
    let constraint = match &field.default {
        Some(default) => {
            let literal = literal(field.convert(default.value(&bump), sink, &bump)?, sink)?;
            format!("DEFAULT {}", dialect.default_value(literal, &ty))
        }
        None if field.optional && !is_key => "NULL".to_owned(),
        None => "NOT NULL".to_owned(),
    };
    Ok(format!("{} {ty} {constraint}", dialect.quote(&field.name)))
}

fn literal(cell: Cell<'_>, sink: &Sink) -> Result<String, String> {
    let (dialect, calendar) = (sink.database.dialect, &sink.database.calendar);
    Ok(match cell {
        Cell::Null => "NULL".to_owned(),
        Cell::Boolean(it) => it.to_string(),
        Cell::Integer(it) => it.to_string(),
        Cell::Bytes(it) => dialect.bytes_literal(it),
        other => dialect.text_literal(&other.spell(calendar)?),
    })
}
