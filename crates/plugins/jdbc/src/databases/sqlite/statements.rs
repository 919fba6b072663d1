//! The SQL that SQLite's driver sends by itself.

use crate::write_target::{Action, TargetColumn, TargetTable, join, names};

/// The statement that writes one row, whose cells are numbered in the target's order.
pub fn statement(target: &TargetTable) -> String {
    let equal = |(column, number): (&TargetColumn, usize)| format!("{} = ?{number}", column.name);
    let keys: Vec<_> = target.keys().iter().zip(1..).map(equal).collect();
    let numbered = target.values().iter().zip(target.key_count + 1..);
    let values: Vec<_> = numbered.filter(|(column, _)| column.is_updated()).map(equal).collect();
    let into = format!(
        "INTO {} VALUES ({})",
        target.with_columns(),
        join(&target.columns, ", ", |_| "?".to_owned())
    );
    match target.action {
        Action::Insert => format!("INSERT {into}"),
        // `INSERT OR REPLACE` would delete any row that clashes in another unique key.
        Action::Upsert => {
            let changes = if values.is_empty() { keys } else { values };
            format!(
                "INSERT {into} ON CONFLICT ({}) DO UPDATE SET {}",
                names(target.keys()),
                changes.join(", ")
            )
        }
        Action::Update => {
            format!("UPDATE {} SET {} WHERE {}", target.table, values.join(", "), keys.join(" AND "))
        }
        Action::Delete => format!("DELETE FROM {} WHERE {}", target.table, keys.join(" AND ")),
    }
}
