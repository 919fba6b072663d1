//! The key tables of a worker file, and of what all connector files share.

use culvert_config::Kind::{Boolean, Choice, Ignored, Integer, List, Text};
use culvert_config::{Key, joined_keys, keys};
pub use culvert_task::keys::{CONVERTERS, PREDICATE, TRANSFORM};

pub use crate::cluster::keys::CLUSTER;
pub use crate::rest::keys::{HTTPS, REST};

/// The keys of every connector file.
pub const CONNECTOR: &[Key] = joined_keys![OWN_CONNECTOR, culvert_task::keys::PIPELINE];
/// The keys of every sink's file.
pub const SINK: &[Key] = joined_keys![OWN_SINK, culvert_task::keys::DEAD_LETTERS];

keys! {
    /// The keys of a worker file.
    pub WORKER;
    /// The brokers to ask first, as `host:port`.
    BOOTSTRAP_SERVERS = Key::new("bootstrap.servers", List).default("localhost:9092");
    /// How long a cut gathers records before it is published, from its first record. Also how often a busy source
    /// stores its offsets.
    FLUSH_INTERVAL = Key::new("offset.flush.interval.ms", Integer(0, i64::MAX)).default("60000");
    /// How long a stop waits for a service that is down. A task that can make progress is always awaited.
    GRACE = Key::new("task.shutdown.graceful.timeout.ms", Integer(0, i64::MAX)).default("5000");
    /// The names of the config providers, each set up under `config.providers.<name>.`.
    PROVIDERS = Key::new("config.providers", List);
    /// Which client properties a connector may override. `Principal` allows those for signing in.
    OVERRIDE_POLICY =
        Key::new("connector.client.config.override.policy", Choice(&["All", "None", "Principal"])).default("All");
    /// The file for the offsets of a standalone worker's sources, in Java's format. Sinks keep theirs in Kafka.
    OFFSET_FILE = Key::new("offset.storage.file.filename", Text);
    /// Whether the `topic.creation.` keys of sources count.
    CREATES_TOPICS = Key::new("topic.creation.enable", Boolean).default("true");
    /// Whether the topics that each connector uses are recorded, for the REST API.
    TRACKS_TOPICS = Key::new("topic.tracking.enable", Boolean).default("true");
    /// Whether that record may be reset.
    RESETS_TOPICS = Key::new("topic.tracking.allow.reset", Boolean).default("true");
    /// The memory for buffers, encoders and fetched records, shared equally by all tasks.
    MEMORY_BYTES = Key::new("culvert.memory.bytes", Integer(16 << 20, i64::MAX)).default("67108864");
    /// The folder for records that wait and do not fit in memory. Unset, it is the system's temporary folder.
    SPILL_DIR = Key::new("culvert.spill.dir", Text);
    /// How much may wait there, shared equally by all tasks. At this size a cut ends early.
    SPILL_BYTES = Key::new("culvert.spill.bytes", Integer(0, i64::MAX)).default("4294967296");
    /// A commit is retried for as long as it takes.
    FLUSH_TIMEOUT = Key::new("offset.flush.timeout.ms", Ignored);
    /// Every plug-in is built in.
    PLUGIN_PATH = Key::new("plugin.path", Ignored);
    /// Every plug-in is built in.
    PLUGIN_DISCOVERY = Key::new("plugin.discovery", Ignored);
}

keys! {
    OWN_CONNECTOR;
    /// Unique in a worker. A sink's consumer group is `connect-<name>`.
    NAME = Key::new("name", Text).required();
    /// The connector's class.
    CLASS = Key::new("connector.class", Text).required();
    /// The number of tasks. Each has a thread, a Kafka client and its share of the partitions or tables.
    TASKS = Key::new("tasks.max", Integer(1, 1024)).default("1");
    /// A connector never has more tasks than `tasks.max`.
    TASKS_ENFORCE = Key::new("tasks.max.enforce", Ignored);
    /// Providers are read when a connector is created, changed or restarted, and when it arrives on a worker.
    RELOAD = Key::new("config.action.reload", Ignored);
}

keys! {
    OWN_SINK;
    /// The topics to read. Set this or `topics.regex`.
    TOPICS = Key::new("topics", List);
    /// Reads every topic whose whole name matches, also those that appear later.
    TOPICS_REGEX = Key::new("topics.regex", Text);
}

keys! {
    /// The keys of every source's file.
    pub SOURCE;
    /// The names of the groups of topics, each set up under `topic.creation.<group>.`. A missing topic is created as
    /// the first group that takes it says, or else as the group `default` does. Without these keys, it is left to the
    /// broker.
    CREATION_GROUPS = Key::new("topic.creation.groups", List);
    /// `required` makes it an error if the worker or the source cannot deliver exactly once.
    EXACTLY_ONCE = Key::new("exactly.once.support", Choice(&["requested", "required"])).default("requested");
    /// Under exactly once, `poll` commits a transaction about every second, and `interval` as the next key says.
    /// Either commits when the source has no more to read.
    BOUNDARY = Key::new("transaction.boundary", Choice(&["poll", "interval"])).default("poll");
    /// The length of such a transaction. Unset, it is the worker's `offset.flush.interval.ms`.
    BOUNDARY_INTERVAL = Key::new("transaction.boundary.interval.ms", Integer(0, 600_000));
    /// In a cluster, only the worker's `offset.storage.topic` is accepted.
    OWN_OFFSETS_TOPIC = Key::new("offsets.storage.topic", Text);
}

keys! {
    /// The keys under `topic.creation.<group>.`. Any other is a setting of the topic, such as `cleanup.policy`.
    pub CREATION_GROUP;
    /// Required for `default`, whose keys the other groups inherit. -1 stands for the broker's default.
    PARTITIONS = Key::new("partitions", Integer(-1, i32::MAX as i64));
    /// Likewise.
    REPLICAS = Key::new("replication.factor", Integer(-1, 32767));
    /// The group takes a topic whose whole name matches one of these patterns.
    INCLUDE = Key::new("include", List);
    /// It does not if the name also matches one of these.
    EXCLUDE = Key::new("exclude", List);
}
