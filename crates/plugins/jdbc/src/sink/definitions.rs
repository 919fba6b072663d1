//! The statements that create a table for a shape, and add a column for a field.

use bumpalo::Bump;

use super::JdbcSink;
use super::fields::{Field, Origin};
use super::shape::Shape;
use crate::captured_column::CreatedType;
use crate::cell::Cell;
use crate::column_kind::ColumnKind;
use crate::conversion;
use crate::databases::{ColumnConstraint, TableName};

/// Where a column comes to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Key,
    Value,
    /// In a table whose rows have no value for it.
    Added,
}

/// The columns are in Java's order. Debezium's sink starts with the key. The others have Kafka's coordinates, the
/// value's fields, and the other keys by name.
pub fn create_table(shape: &Shape, table: &TableName, sink: &JdbcSink) -> Result<String, String> {
    let mut fields: Vec<_> = shape.fields.iter().enumerate().collect();
    if sink.events.is_none() {
        fields.sort_by_key(|&(index, field)| match field.origin {
            Origin::Topic | Origin::Partition | Origin::Offset if sink.rules.has_default_coordinates() => {
                (0, index, "")
            }
            Origin::Value => (1, 0, ""),
            _ => field.place_in_value.map_or((2, 0, &*field.name), |place| (1, place, "")),
        });
    }
    let role = |index| if index < shape.key_count { Role::Key } else { Role::Value };
    let column = |(index, field)| definition(field, role(index), sink);
    let columns = fields.into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
    let key: Vec<_> = shape.fields[..shape.key_count].iter().map(|field| &*field.name).collect();
    Ok(sink.database.dialect().create_table(table, &columns, &key))
}

pub fn add_column(field: &Field, table: &TableName, sink: &JdbcSink) -> Result<String, String> {
    Ok(sink.database.dialect().add_column(table, &definition(field, Role::Added, sink)?))
}

fn definition(field: &Field, role: Role, sink: &JdbcSink) -> Result<String, String> {
    let dialect = sink.database.dialect();
    let is_key = role == Role::Key;
    let CreatedType { name, default_kind } = match &field.captured {
        Some(column) => dialect.captured_type(column, is_key, sink.flavor),
        None => CreatedType::plain(dialect.column_type(&field.ty, is_key, sink.flavor)),
    };
    let bump = Bump::new();
    let default = match (&field.default, default_kind) {
        (Some(default), Some(kind)) => {
            default_for(field, field.convert(default.value(&bump), sink, &bump)?, &kind, sink, &bump)
        }
        _ => None,
    };
    let is_required = is_key || !field.optional;
    let constraint = match default {
        Some(cell) if is_required && sink.events.is_some() => ColumnConstraint::NotNullWithDefault(cell),
        Some(cell) => ColumnConstraint::Default(cell),
        None if is_required && role != Role::Added => ColumnConstraint::NotNull,
        None => ColumnConstraint::Null,
    };
    dialect.column_definition(&field.name, &name, constraint)
}

/// The field's default as a column of that kind takes it. One that does not fit must not keep the column from being made.
fn default_for<'a>(
    field: &Field,
    default: Cell<'a>,
    kind: &ColumnKind,
    sink: &JdbcSink,
    bump: &'a Bump,
) -> Option<Cell<'a>> {
    let calendar = &sink.database.calendar;
    if *kind == ColumnKind::Untyped {
        return Some(match default.split_nanos().0 {
            Cell::Instant(instant) => Cell::Wall(calendar.wall(instant)),
            cell => cell,
        });
    }
    let meant = field.meaning.map_or(Ok(default), |meaning| meaning.interpret(default, kind, bump));
    let converted = meant.and_then(|cell| conversion::convert(cell, kind, calendar, bump));
    converted.inspect_err(|_| tracing::warn!("the default of `{}` does not fit its column", field.name)).ok()
}
