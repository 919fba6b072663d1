//! What a plug-in implements, and what the worker gives it.

mod backoff;
mod connector;
mod converter;
mod outage;
mod plugin;
mod plugins;
mod share;
mod sink;
mod source;
mod transform;

pub use backoff::{Backoff, Jitter};
pub use connector::{ProbeReport, WorkerContext};
pub use converter::{Converter, ConverterPlugin, Form, Side, ValueKind};
pub use outage::{Outage, Outages};
pub use plugin::{Factory, Plugin, PluginInfo, PluginKind, factory};
pub use plugins::{ConnectorPlugin, Plugins};
pub use share::Share;
pub use sink::replayable::{CutStart, InputPartition, Link, Placement, Publication, ReplayableSink};
pub use sink::rotating::{ClockReading, MAX_READINGS, RotatingSink, Unfinished};
pub use sink::transactional::{Precedence, Rejection, StoredOffset, StoredOffsets, TransactionalSink};
pub use sink::{
    Footprint, InputTopic, InputTopics, Resources, Room, SinkConnector, SinkKind, SinkPlugin, SinkTask,
    TopicSetting,
};
pub use source::{Emitter, Halt, SourceConnector, SourceContext, SourceOffsets, SourcePlugin, SourceTask};
pub use transform::{Predicate, PredicatePlugin, Transform, TransformPlugin, Verdict};
