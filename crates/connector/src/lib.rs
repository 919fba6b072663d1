//! What a plug-in implements, and what the worker gives it.

mod converter;
mod failure;
mod outage;
mod plugin;
mod sink;
mod source;
mod transform;

pub use converter::{Converter, ConverterPlugin, Side};
pub use failure::Failure;
pub use outage::{Backoff, Outages};
pub use plugin::{ConnectorPlugin, Factory, Plugin, Plugins, factory};
pub use sink::{CutStart, Rejection, Resources, Room, SinkConnector, SinkPlugin, SinkTask, Transactional};
pub use source::{Halt, Outlet, SourceConnector, SourceOffsets, SourcePlugin, SourceTask, TaskShare};
pub use transform::{Predicate, PredicatePlugin, Transform, TransformPlugin, Verdict};
