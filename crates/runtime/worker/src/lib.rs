//! Runs connectors, alone or in a cluster.
//!
//! A [`Plan`] is what the files say. A [`Worker`] keeps its [`state`] in memory or in the topics of a `cluster`, and
//! its `supervisor` runs a task for whatever the state asks of this worker. The REST API, which is a crate of its own,
//! reads and changes that state through the [`WorkerContext`].

mod cluster;
mod connector;
mod context;
#[cfg(test)]
mod fuzz;
pub mod keys;
pub mod loggers;
pub mod metrics;
mod offsets;
mod plan;
mod rotation;
mod settings;
pub mod state;
mod supervisor;
mod worker;

pub use connector::{Connector, SinkPlan, Work};
pub use context::WorkerContext;
pub use plan::{Loaded, Plan};
pub use settings::{ApiSettings, WorkerSettings};
pub use supervisor::Ending;
pub use worker::{Stopper, Worker};

/// The version that the worker reports. Clients pick features by its first digits, which are those of the Connect whose
/// API it has.
pub const VERSION: &str = concat!("4.1.0-culvert-", env!("CARGO_PKG_VERSION"));
