//! What a task does with its records.
//!
//! The `pipeline` converts and transforms them, `errors` decides what becomes of one that fails, and the `sink` loop
//! commits an offset only for what is stored. The [`source`] loop stores an offset only for what the broker has. A task
//! gets its [`TaskContext`] from the worker, and tells the worker of itself through [`metrics`].

pub mod broker;
mod context;
mod errors;
pub mod keys;
pub mod metrics;
mod pipeline;
mod sink;
pub mod source;

pub use context::{Controls, TICK, TaskContext};
pub use errors::{ErrorHandler, ErrorPolicy};
pub use pipeline::{ConverterChoices, Fault, Inbound, Outbound, PipelinePlan};
pub use sink::{Commit, SinkRunner};
