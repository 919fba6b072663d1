//! The built-in filters. They change only the list of columns, so they cost nothing for each row.

use culvert_config::key_type::List;
use culvert_config::{Key, Section, Severity, choices, keys};

use super::column::Column;
use super::plugin_keys::plugin_type;
use super::rename;

choices! {
    enum FilterType { Rename = "rename", RemoveColumns = "remove_columns" }
}

keys! {
    REMOVE_COLUMNS;
    /// The columns to drop.
    REMOVE: List = Key::new("remove");
    /// The only columns to keep.
    KEEP: List = Key::new("keep");
    /// Whether `remove` or `keep` may name a column that does not exist.
    ACCEPT_UNMATCHED: bool = Key::new("accept_unmatched_columns").default("false");
}

pub fn apply(filter: &Section<'_>, columns: &mut Vec<Column>) {
    match plugin_type(filter) {
        Some(FilterType::Rename) => rename(filter, columns),
        Some(FilterType::RemoveColumns) => remove(filter, columns),
        None => drop(filter.claim_all()),
    }
}

fn rename(filter: &Section<'_>, columns: &mut [Column]) {
    let map = filter.within("columns");
    let mut names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
    for (old, new) in map.claim_all() {
        require(&map, old, old, columns);
        for (name, column) in names.iter_mut().zip(&*columns) {
            if column.name == old {
                new.clone_into(name);
            }
        }
    }
    for rule in filter.items("rules") {
        rename::apply(&rule, &mut names);
    }
    for (column, name) in columns.iter_mut().zip(names) {
        column.name = name;
    }
}

fn remove(filter: &Section<'_>, columns: &mut Vec<Column>) {
    filter.declare(REMOVE_COLUMNS);
    let keeps = filter.is_set(&KEEP);
    if keeps == filter.is_set(&REMOVE) {
        return filter.error(&REMOVE, "set exactly one of `remove` and `keep`");
    }
    let key = if keeps { &KEEP } else { &REMOVE };
    let names = filter.get(key);
    if !filter.get(&ACCEPT_UNMATCHED) {
        for name in &names {
            require(filter, key.name, name, columns);
        }
    }
    columns.retain(|column| names.contains(&&*column.name) == keeps);
}

/// Reports, under `key`, a name that is no column's.
pub fn require(section: &Section<'_>, key: &str, name: &str, columns: &[Column]) {
    let names: Vec<_> = columns.iter().map(|column| &*column.name).collect();
    if !names.contains(&name) {
        section.report(
            Severity::Error,
            key,
            format_args!("`{name}` is not among the columns {}", names.join(", ")),
        );
    }
}
