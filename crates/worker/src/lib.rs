//! Runs connectors: reads their files into a [`Plan`], gives each task a thread, and commits an
//! offset only for what is stored.

mod assignment;
mod clients;
mod connector;
mod errors;
pub mod keys;
mod offsets;
mod pipeline;
mod plan;
mod protocol;
mod settings;
mod sink;
mod source;
mod standalone;

pub use connector::{Connector, Sink, Source, Work};
pub use plan::Plan;
pub use standalone::{Ending, Standalone, Stopper};
