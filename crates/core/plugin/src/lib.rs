//! What a plug-in implements, and what the worker gives it.

mod backoff;
mod converter;
mod outage;
mod plugin;
mod replayable;
mod share;
mod sink;
mod source;
mod transactional;
mod transform;

pub use backoff::{Backoff, Jitter};
pub use converter::{Converter, ConverterPlugin, Form, Side};
pub use outage::{Outage, Outages};
pub use plugin::{ConnectorPlugin, Factory, Listing, Plugin, Plugins, factory};
pub use replayable::{CutStart, Link, Placement, Publication, ReplayableSink, SourcePartition};
pub use share::Share;
pub use sink::{Footprint, Resources, Room, SinkConnector, SinkKind, SinkPlugin, SinkTask};
pub use source::{
    Halt, Outlet, SourceConnector, SourceOffsets, SourcePlugin, SourceProbe, SourceTask, TaskShare,
};
pub use transactional::{Precedence, Rejection, StoredOffset, StoredOffsets, TransactionalSink};
pub use transform::{Predicate, PredicatePlugin, Transform, TransformPlugin, Verdict};
