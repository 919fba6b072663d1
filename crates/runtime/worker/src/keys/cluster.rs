//! The key table of a cluster's worker file.

use culvert_config::key_type::{Ignored, Text};
use culvert_config::{Key, choices, keys};

choices! {
    /// Whether a cluster's sources write in transactions.
    pub(crate) enum ExactlyOnceSources { Disabled = "disabled", Preparing = "preparing", Enabled = "enabled" }
}

keys! {
    /// The keys that make a worker the member of a cluster.
    pub CLUSTER;
    /// The topic for the connectors' configs. Setting it makes the worker distributed. Any other key under
    /// `config.storage.`, `offset.storage.` or `status.storage.` is a setting with which that topic is created.
    CONFIG_TOPIC: Text = Key::new("config.storage.topic");
    /// The topic for the offsets of sources. A cluster needs it.
    OFFSET_TOPIC: Text = Key::new("offset.storage.topic");
    /// The topic for the states of connectors and tasks. A cluster needs it.
    STATUS_TOPIC: Text = Key::new("status.storage.topic");
    /// The cluster's name, which is also its consumer group's. A cluster needs it.
    GROUP: Text = Key::new("group.id");
    /// The replication factor of a config topic or slot topic that Culvert creates; -1 stands for the broker's default.
    CONFIG_REPLICAS: i32 = Key::new("config.storage.replication.factor").range(-1, 32767).default("3");
    /// The replication factor of an offset topic that Culvert creates; -1 stands for the broker's default.
    OFFSET_REPLICAS: i32 = Key::new("offset.storage.replication.factor").range(-1, 32767).default("3");
    /// The replication factor of a status topic that Culvert creates; -1 stands for the broker's default.
    STATUS_REPLICAS: i32 = Key::new("status.storage.replication.factor").range(-1, 32767).default("3");
    /// The number of partitions of an offset topic that Culvert creates; -1 stands for the broker's default.
    OFFSET_PARTITIONS: i32 = Key::new("offset.storage.partitions").range(-1, 100_000).default("25");
    /// The number of partitions of a status topic that Culvert creates; -1 stands for the broker's default.
    STATUS_PARTITIONS: i32 = Key::new("status.storage.partitions").range(-1, 100_000).default("5");
    /// How long a worker may be silent before its tasks move. Sinks' consumers get it too, unless they have their own.
    SESSION: u64 = Key::new("session.timeout.ms").range(1000, 3_600_000).default("10000");
    /// How often sinks' consumers hear of changes in their groups, unless they have their own setting. The worker itself
    /// does so every second.
    HEARTBEAT: u64 = Key::new("heartbeat.interval.ms").range(1, 3_600_000).default("3000");
    /// How long the group waits for a worker to join again.
    REBALANCE: u64 = Key::new("rebalance.timeout.ms").range(1, 86_400_000).default("60000");
    /// With `enabled`, a source commits its records and offsets together. `preparing` is the same as `disabled`.
    EXACTLY_ONCE: ExactlyOnceSources = Key::new("exactly.once.source.support").default("disabled");
    /// The topic whose partitions the workers divide among them. Unset, it is the config topic's name with `-slots`.
    SLOT_TOPIC: Text = Key::new("culvert.slots.topic");
    /// How many partitions the slot topic is created with. Workers beyond this number have no tasks. Unset, it gets
    /// fewer than the default if the brokers allow no more.
    SLOTS: i32 = Key::new("culvert.slots").range(1, 10_000).default("64");
    /// A dead worker's tasks move at once.
    REBALANCE_DELAY: Ignored = Key::new("scheduled.rebalance.max.delay.ms");
    /// Only the tasks that must move are stopped.
    PROTOCOL: Ignored = Key::new("connect.protocol");
    /// There is no leader to keep up with.
    SYNC_TIMEOUT: Ignored = Key::new("worker.sync.timeout.ms");
    /// There is no leader to keep up with.
    UNSYNC_BACKOFF: Ignored = Key::new("worker.unsync.backoff.ms");
}
