//! Runs connectors: reads their files into a [`Plan`], gives each task a thread, and commits an
//! offset only for what is stored.

mod clients;
mod connector;
mod errors;
pub mod keys;
mod pipeline;
mod plan;
mod protocol;
mod settings;
mod standalone;
mod task;

pub use connector::Connector;
pub use plan::Plan;
pub use standalone::{Ending, Standalone, Stopper};
