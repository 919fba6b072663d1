//! The key tables of a worker file, and of what all connector files share.

pub(crate) mod cluster;

use culvert_config::key_type::{Ignored, List, Millis, Text};
use culvert_config::{Key, KeyInfo, choices, joined_keys, keys};
pub use culvert_task::keys::{CONVERTERS, CREATION_GROUP, PREDICATE, TRANSFORM};

pub use self::cluster::CLUSTER;

/// The key that names a connector.
pub const CONNECTOR_NAME: &str = NAME.info().name;
/// The key that names a connector's class.
pub const CONNECTOR_CLASS: &str = CLASS.info().name;

/// The keys of every connector file.
pub const CONNECTOR: &[KeyInfo] = joined_keys![OWN_CONNECTOR, culvert_task::keys::PIPELINE];
/// The keys of every sink's file.
pub const SINK: &[KeyInfo] = joined_keys![OWN_SINK, culvert_task::keys::DEAD_LETTERS];
/// The keys of every source's file.
pub const SOURCE: &[KeyInfo] = joined_keys![culvert_task::keys::TOPIC_CREATION, OWN_SOURCE];

choices! {
    /// Which client properties a connector may override.
    pub(crate) enum OverridePolicy { All = "All", None = "None", Principal = "Principal" }
}

choices! {
    /// Whether a source may run without exactly once.
    pub(crate) enum ExactlyOnceSupport { Requested = "requested", Required = "required" }
}

choices! {
    /// Where a source's transactions end.
    pub(crate) enum TransactionBoundary { Poll = "poll", Interval = "interval" }
}

keys! {
    /// The keys of a worker file.
    pub WORKER;
    /// The brokers to ask first, as `host:port`.
    BOOTSTRAP_SERVERS: List = Key::new("bootstrap.servers").default("localhost:9092");
    /// How long a cut gathers records before it is published, from its first record. Also how often a busy source
    /// stores its offsets.
    FLUSH_INTERVAL: Millis = Key::new("offset.flush.interval.ms").default("60000");
    /// How long a stop waits for a service that is down. A task that can make progress is always awaited.
    SHUTDOWN_TIMEOUT: Millis = Key::new("task.shutdown.graceful.timeout.ms").default("5000");
    /// The names of the config providers, each set up under `config.providers.<name>.`.
    PROVIDERS: List = Key::new("config.providers");
    /// How long a task whose login is refused waits for a config provider's file or the service to change, before it fails.
    LOGIN_TIMEOUT: Millis = Key::new("culvert.login.timeout.ms").default("180000");
    /// Which client properties a connector may override. `Principal` allows those for signing in.
    OVERRIDE_POLICY: OverridePolicy = Key::new("connector.client.config.override.policy").default("All");
    /// The file for the offsets of a standalone worker's sources, in Java's format. Sinks keep theirs in Kafka.
    OFFSET_FILE: Text = Key::new("offset.storage.file.filename");
    /// Whether the `topic.creation.` keys of sources count.
    CREATES_TOPICS: bool = Key::new("topic.creation.enable").default("true");
    /// Whether the topics that each connector uses are recorded, for the REST API.
    TRACKS_TOPICS: bool = Key::new("topic.tracking.enable").default("true");
    /// Whether the REST API may reset the record of the topics that a connector has used.
    RESETS_TOPICS: bool = Key::new("topic.tracking.allow.reset").default("true");
    /// The memory for buffers, encoders and fetched records, shared equally by all tasks.
    MEMORY_BYTES: usize = Key::new("culvert.memory.bytes").at_least(16 << 20).default("67108864");
    /// The folder for records that wait and do not fit in memory. Unset, it is the system's temporary folder.
    SPILL_DIR: Text = Key::new("culvert.spill.dir");
    /// How much may wait in `culvert.spill.dir`, shared equally by all tasks. At this size a cut ends early.
    SPILL_BYTES: u64 = Key::new("culvert.spill.bytes").default("4294967296");
    /// The folders in which a JDBC driver's jar is looked for, besides `CLASSPATH`. Every plug-in is built in.
    PLUGIN_PATH: List = Key::new("plugin.path");
    /// A commit is retried for as long as it takes.
    FLUSH_TIMEOUT: Ignored = Key::new("offset.flush.timeout.ms");
    /// Every plug-in is built in.
    PLUGIN_DISCOVERY: Ignored = Key::new("plugin.discovery");
}

keys! {
    OWN_CONNECTOR;
    /// Unique in a worker. A sink's consumer group is `connect-<name>`.
    NAME: Text = Key::new("name").required();
    /// The connector's class.
    CLASS: Text = Key::new("connector.class").required();
    /// The number of tasks. Each has a thread, a Kafka client and its share of the partitions or tables.
    TASKS: usize = Key::new("tasks.max").range(1, 1024).default("1");
    /// A connector never has more tasks than `tasks.max`.
    TASKS_ENFORCE: Ignored = Key::new("tasks.max.enforce");
    /// Providers are read when a connector is created, changed or restarted, when it arrives on a worker, and when a login
    /// is refused.
    RELOAD: Ignored = Key::new("config.action.reload");
}

keys! {
    OWN_SINK;
    /// The topics to read. Set this or `topics.regex`.
    TOPICS: List = Key::new("topics");
    /// Reads every topic whose whole name matches, also those that appear later.
    TOPICS_REGEX: Text = Key::new("topics.regex");
}

keys! {
    OWN_SOURCE;
    /// `required` makes it an error if the worker or the source cannot deliver exactly once.
    EXACTLY_ONCE: ExactlyOnceSupport = Key::new("exactly.once.support").default("requested");
    /// Under exactly once, `poll` commits a transaction about every second, and `interval` as the next key says.
    /// Either commits when the source has no more to read.
    BOUNDARY: TransactionBoundary = Key::new("transaction.boundary").default("poll");
    /// The length of a transaction under `transaction.boundary=interval`. Unset, it is `offset.flush.interval.ms`.
    BOUNDARY_INTERVAL: Option<Millis> = Key::new("transaction.boundary.interval.ms").range(0, 600_000);
    /// In a cluster, only the worker's `offset.storage.topic` is accepted.
    OWN_OFFSETS_TOPIC: Text = Key::new("offsets.storage.topic");
}
