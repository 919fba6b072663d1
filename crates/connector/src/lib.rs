//! What a plug-in implements, and what the worker gives it.

mod converter;
mod failure;
mod outage;
mod plugin;
mod share;
mod sink;
mod source;
mod transform;

pub use converter::{Converter, ConverterPlugin, Form, Side};
pub use failure::Failure;
pub use outage::{Backoff, Outage, Outages};
pub use plugin::{ConnectorPlugin, Factory, Listing, Plugin, Plugins, factory};
pub use share::Share;
pub use sink::{
    CutStart, Footprint, Rejection, Resources, Room, SinkConnector, SinkPlugin, SinkTask, Transactional,
};
pub use source::{Halt, Outlet, SourceConnector, SourceOffsets, SourcePlugin, SourceTask, TaskShare};
pub use transform::{Predicate, PredicatePlugin, Transform, TransformPlugin, Verdict};
