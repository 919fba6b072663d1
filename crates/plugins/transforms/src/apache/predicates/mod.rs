//! A file for each predicate.

mod has_header_key;
mod record_is_tombstone;
mod topic_name_matches;

use culvert_plugin::PredicatePlugin;

/// Every predicate.
pub static PREDICATES: &[&PredicatePlugin] =
    &[&has_header_key::PLUGIN, &record_is_tombstone::PLUGIN, &topic_name_matches::PLUGIN];
