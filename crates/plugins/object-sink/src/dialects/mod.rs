//! The connectors that the object sink stands in for. Each reads its vendor's keys into an
//! [`ObjectSinkConfig`](crate::config::ObjectSinkConfig), and nothing outside it knows those keys.

pub(crate) mod aiven;
pub(crate) mod confluent;
mod debezium_keys;
mod store_keys;
