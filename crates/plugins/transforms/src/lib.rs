//! Connect's transforms and predicates, in a folder for each vendor whose classes they replace.
//!
//! A transform that rebuilds a struct or a map states a `Rule`, from which the `reshape` module makes
//! one plan for each schema or list of names. A record then costs a look-up and a copy within its arena.

mod aiven;
mod apache;
mod confluent;
mod date_pattern;
mod dated_topic;
mod debezium;
mod extract_topic;
mod json_path;
mod memo;
mod plugin;
mod renaming;
mod reshape;
mod scalar;
mod text;
mod tombstone_handler;
mod typik;

use culvert_plugin::TransformPlugin;

pub use self::apache::predicates::PREDICATES;

/// Every transform.
pub static TRANSFORMS: &[&TransformPlugin] = plugin::joined![
    apache::TRANSFORMS,
    confluent::TRANSFORMS,
    debezium::TRANSFORMS,
    aiven::TRANSFORMS,
    typik::TRANSFORMS
];
