//! Runs connectors, and commits an offset only for what is stored.
//!
//! A [`Plan`] is what the files say. A [`Worker`] keeps its `state` in memory or in the topics of a `cluster`.
//! The `rest` API changes that state, and the `supervisor` runs a `sink` or `source` task
//! for whatever the state asks of this worker.

mod clients;
mod cluster;
mod connector;
#[cfg(test)]
mod fuzz;
pub mod keys;
pub mod loggers;
mod offsets;
mod plan;
mod rest;
mod service;
mod settings;
mod source;
mod state;
mod supervisor;
mod worker;

pub use connector::{Connector, Sink, Source, Work};
pub use plan::Plan;
pub use worker::{Ending, Stopper, Worker};

/// Clients pick features by its first digits, which are those of the Connect whose API this is.
const VERSION: &str = concat!("4.1.0-culvert-", env!("CARGO_PKG_VERSION"));
