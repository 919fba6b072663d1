//! The JDBC source and sink, under Confluent's and Aiven's class names, and the sink under Debezium's too.
//!
//! `source` and `sink` know no particular database, and hold no SQL. Each database has a folder in `databases`.

mod calendar;
mod captured_column;
mod cell;
mod charset;
mod column_kind;
mod connection_config;
mod conversion;
mod databases;
mod error;
mod escapes;
#[cfg(test)]
mod fuzz;
mod keys;
mod notation;
mod query;
mod rows;
mod session_zone;
mod sink;
mod source;
mod write_target;

pub use cell::Cell;
pub use connection_config::ConnectionConfig;
pub use databases::jar::{JarConfig, exit_through_jvm};
pub use error::LoginKeys;
pub use keys::CalendarSystem;
pub use query::Query;
pub use sink::{AIVEN_SINK, CONFLUENT_SINK, DEBEZIUM_SINK};
pub use source::{AIVEN_SOURCE, CONFLUENT_SOURCE};

/// Whose connector a config names. They differ in a few types and defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flavor {
    Confluent,
    Aiven,
    /// It is only a sink.
    Debezium,
}
