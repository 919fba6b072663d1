//! The built-in filters. They change only the list of columns, so they cost nothing for each row.

use culvert_config::key_type::List;
use culvert_config::{Key, Section, Severity, keys};

use super::column::Column;
use super::{plugin_type, rename};

keys! {
    REMOVE_COLUMNS;
    /// The columns to drop.
    REMOVE: List = Key::new("remove");
    /// The only ones to keep.
    KEEP: List = Key::new("keep");
    /// Whether a name may be no column's.
    ACCEPT_UNMATCHED: bool = Key::new("accept_unmatched_columns").default("false");
}

pub fn apply(filter: &Section<'_>, columns: &mut Vec<Column>) {
    match plugin_type(filter, &["rename", "remove_columns"]) {
        "rename" => rename(filter, columns),
        "remove_columns" => remove(filter, columns),
        _ => drop(filter.claim_all()),
    }
}

fn rename(filter: &Section<'_>, columns: &mut [Column]) {
    let (map, mut names): (_, Vec<_>) =
        (filter.within("columns"), columns.iter().map(|it| it.name.clone()).collect());
    for (old, new) in map.claim_all() {
        require(&map, old, old, columns);
        let renamed = names.iter_mut().zip(&*columns).filter(|(_, column)| column.name == old);
        renamed.for_each(|(name, _)| new.clone_into(name));
    }
    filter.items("rules").iter().for_each(|rule| rename::apply(rule, &mut names));
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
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
        names.iter().for_each(|name| require(filter, key.name, name, columns));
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
