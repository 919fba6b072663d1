//! What a plug-in implements, and what the worker gives it.

mod converter;
mod failure;
mod outage;
mod plugin;
mod sink;
mod transform;

pub use converter::{Converter, ConverterPlugin, Side};
pub use failure::Failure;
pub use outage::Outages;
pub use plugin::{Factory, Plugin, Plugins, factory};
pub use sink::{CutStart, Resources, Room, SinkConnector, SinkPlugin, SinkTask};
pub use transform::{Predicate, PredicatePlugin, Transform, TransformPlugin, Verdict};
