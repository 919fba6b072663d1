//! The key tables of a worker file, and of what all connector files share.

use culvert_config::key_type::{Ignored, List, Millis, Text, Words};
use culvert_config::{Key, KeyInfo, joined_keys, keys};
pub use culvert_task::keys::{CONVERTERS, PREDICATE, TRANSFORM};

pub use crate::cluster::keys::CLUSTER;
pub use crate::rest::keys::{HTTPS, REST};

/// The keys of every connector file.
pub const CONNECTOR: &[KeyInfo] = joined_keys![OWN_CONNECTOR, culvert_task::keys::PIPELINE];
/// The keys of every sink's file.
pub const SINK: &[KeyInfo] = joined_keys![OWN_SINK, culvert_task::keys::DEAD_LETTERS];

keys! {
    /// The keys of a worker file.
    pub WORKER;
    /// The brokers to ask first, as `host:port`.
    BOOTSTRAP_SERVERS: List = Key::new("bootstrap.servers").default("localhost:9092");
    /// How long a cut gathers records before it is published, from its first record. Also how often a busy source
    /// stores its offsets.
    FLUSH_INTERVAL: Millis = Key::new("offset.flush.interval.ms").default("60000");
    /// How long a stop waits for a service that is down. A task that can make progress is always awaited.
    GRACE: Millis = Key::new("task.shutdown.graceful.timeout.ms").default("5000");
    /// The names of the config providers, each set up under `config.providers.<name>.`.
    PROVIDERS: List = Key::new("config.providers");
    /// Which client properties a connector may override. `Principal` allows those for signing in.
    OVERRIDE_POLICY: Words = Key::new("connector.client.config.override.policy").words(&["All", "None", "Principal"]).default("All");
    /// The file for the offsets of a standalone worker's sources, in Java's format. Sinks keep theirs in Kafka.
    OFFSET_FILE: Text = Key::new("offset.storage.file.filename");
    /// Whether the `topic.creation.` keys of sources count.
    CREATES_TOPICS: bool = Key::new("topic.creation.enable").default("true");
    /// Whether the topics that each connector uses are recorded, for the REST API.
    TRACKS_TOPICS: bool = Key::new("topic.tracking.enable").default("true");
    /// Whether that record may be reset.
    RESETS_TOPICS: bool = Key::new("topic.tracking.allow.reset").default("true");
    /// The memory for buffers, encoders and fetched records, shared equally by all tasks.
    MEMORY_BYTES: usize = Key::new("culvert.memory.bytes").at_least(16 << 20).default("67108864");
    /// The folder for records that wait and do not fit in memory. Unset, it is the system's temporary folder.
    SPILL_DIR: Text = Key::new("culvert.spill.dir");
    /// How much may wait there, shared equally by all tasks. At this size a cut ends early.
    SPILL_BYTES: u64 = Key::new("culvert.spill.bytes").default("4294967296");
    /// A commit is retried for as long as it takes.
    FLUSH_TIMEOUT: Ignored = Key::new("offset.flush.timeout.ms");
    /// Every plug-in is built in.
    PLUGIN_PATH: Ignored = Key::new("plugin.path");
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
    /// Providers are read when a connector is created, changed or restarted, and when it arrives on a worker.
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
    /// The keys of every source's file.
    pub SOURCE;
    /// The names of the groups of topics, each set up under `topic.creation.<group>.`. A missing topic is created as
    /// the first group that takes it says, or else as the group `default` does. Without these keys, it is left to the
    /// broker.
    CREATION_GROUPS: List = Key::new("topic.creation.groups");
    /// `required` makes it an error if the worker or the source cannot deliver exactly once.
    EXACTLY_ONCE: Words = Key::new("exactly.once.support").words(&["requested", "required"]).default("requested");
    /// Under exactly once, `poll` commits a transaction about every second, and `interval` as the next key says.
    /// Either commits when the source has no more to read.
    BOUNDARY: Words = Key::new("transaction.boundary").words(&["poll", "interval"]).default("poll");
    /// The length of such a transaction. Unset, it is the worker's `offset.flush.interval.ms`.
    BOUNDARY_INTERVAL: Millis = Key::new("transaction.boundary.interval.ms").range(0, 600_000);
    /// In a cluster, only the worker's `offset.storage.topic` is accepted.
    OWN_OFFSETS_TOPIC: Text = Key::new("offsets.storage.topic");
}

keys! {
    /// The keys under `topic.creation.<group>.`. Any other is a setting of the topic, such as `cleanup.policy`.
    pub CREATION_GROUP;
    /// Required for `default`, whose keys the other groups inherit. -1 stands for the broker's default.
    PARTITIONS: i32 = Key::new("partitions").range(-1, i32::MAX as i64);
    /// Likewise.
    REPLICAS: i32 = Key::new("replication.factor").range(-1, 32767);
    /// The group takes a topic whose whole name matches one of these patterns.
    INCLUDE: List = Key::new("include");
    /// It does not if the name also matches one of these.
    EXCLUDE: List = Key::new("exclude");
}
