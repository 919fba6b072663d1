//! The statements that write one row, and their parts.

use crate::cell::Cell;
use crate::databases::jar::{JarAdapter, RowStatement};
use crate::notation;
use crate::write_target::{TargetColumn, TargetTable, join};

/// `value` gives what stands for a column's parameter.
pub fn insert(target: &TargetTable, value: impl Fn(&TargetColumn) -> String) -> RowStatement {
    let values: Vec<_> = target.columns.iter().map(value).collect();
    RowStatement::in_column_order(
        format!("INSERT INTO {} VALUES ({})", target.with_columns(), values.join(", ")),
        target,
    )
}

pub fn update(target: &TargetTable, adapter: &dyn JarAdapter, mark: &str) -> RowStatement {
    let mut assignments = Vec::new();
    let mut columns = Vec::new();
    for (index, column) in target.columns.iter().enumerate().skip(target.key_count) {
        if column.is_updated() {
            assignments.push(format!("{} = {}", column.name, adapter.value(column, mark)));
            columns.push(index);
        }
    }
    columns.extend(0..target.key_count);
    let condition = same_key(target, adapter, "", |column| adapter.value(column, mark));
    RowStatement {
        sql: format!("UPDATE {} SET {} WHERE {condition}", target.table, assignments.join(", ")),
        columns,
    }
}

pub fn delete(target: &TargetTable, adapter: &dyn JarAdapter, mark: &str) -> RowStatement {
    let condition = same_key(target, adapter, "", |column| adapter.value(column, mark));
    RowStatement {
        sql: format!("DELETE FROM {} WHERE {condition}", target.table),
        columns: (0..target.key_count).collect(),
    }
}

/// The condition that each of the key's columns, after `qualifier`, has its `value`.
pub fn same_key(
    target: &TargetTable,
    adapter: &dyn JarAdapter,
    qualifier: &str,
    value: impl Fn(&TargetColumn) -> String,
) -> String {
    let equation = |column: &TargetColumn| {
        format!("{qualifier}{} = {}", column.name, adapter.comparable(column, value(column)))
    };
    target.keys().iter().map(equation).collect::<Vec<_>>().join(" AND ")
}

/// What follows the `ON` of a `MERGE`, with the keys last as in Java. `qualifier` goes before the target's columns,
/// and `value` gives the value for a column's name.
pub fn merge_branches(target: &TargetTable, qualifier: &str, value: impl Fn(&str) -> String) -> String {
    let mut branches = String::new();
    let updated = target.updated();
    if !updated.is_empty() {
        let assignments = join(&updated, ", ", |name| format!("{qualifier}{name} = {}", value(name)));
        branches += &format!("WHEN MATCHED THEN UPDATE SET {assignments} ");
    }
    let inserted = [target.values(), target.keys()].concat();
    let names = join(&inserted, ", ", |name| format!("{qualifier}{name}"));
    branches + &format!("WHEN NOT MATCHED THEN INSERT ({names}) VALUES ({})", join(&inserted, ", ", value))
}

/// The literal of a number, or of a boolean that is kept as one. In quotes, a locale could read it otherwise.
pub fn literal(cell: Cell<'_>) -> Option<String> {
    match cell {
        Cell::Boolean(boolean) => Some(u8::from(boolean).to_string()),
        Cell::Float32(number) if number.is_finite() => Some(format!("{number:E}")),
        Cell::Float64(number) if number.is_finite() => Some(format!("{number:E}")),
        Cell::Integer(_) | Cell::Decimal(_) => notation::plain(cell).ok(),
        _ => None,
    }
}
