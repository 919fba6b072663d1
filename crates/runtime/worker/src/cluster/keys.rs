//! The key table of a cluster's worker file.

use culvert_config::Kind::{Choice, Ignored, Integer, Text};
use culvert_config::{Key, keys};

keys! {
    /// The keys that make a worker the member of a cluster.
    pub CLUSTER;
    /// The topic for the connectors' configs. Setting it makes the worker distributed. Any other key under
    /// `config.storage.`, `offset.storage.` or `status.storage.` is a setting with which that topic is created.
    CONFIG_TOPIC = Key::new("config.storage.topic", Text);
    /// The topic for the offsets of sources. A cluster needs it.
    OFFSET_TOPIC = Key::new("offset.storage.topic", Text);
    /// The topic for the states of connectors and tasks. A cluster needs it.
    STATUS_TOPIC = Key::new("status.storage.topic", Text);
    /// The cluster's name, which is also its consumer group's. A cluster needs it.
    GROUP = Key::new("group.id", Text);
    /// What a missing config topic or slot topic is created with; -1 stands for the broker's default.
    CONFIG_REPLICAS = Key::new("config.storage.replication.factor", Integer(-1, 32767)).default("3");
    /// Likewise.
    OFFSET_REPLICAS = Key::new("offset.storage.replication.factor", Integer(-1, 32767)).default("3");
    /// Likewise.
    STATUS_REPLICAS = Key::new("status.storage.replication.factor", Integer(-1, 32767)).default("3");
    /// Likewise.
    OFFSET_PARTITIONS = Key::new("offset.storage.partitions", Integer(-1, 100_000)).default("25");
    /// Likewise.
    STATUS_PARTITIONS = Key::new("status.storage.partitions", Integer(-1, 100_000)).default("5");
    /// How long a worker may be silent before its tasks move. Sinks' consumers get it too, unless they have their own.
    SESSION = Key::new("session.timeout.ms", Integer(1000, 3_600_000)).default("10000");
    /// How often sinks' consumers hear of changes in their groups, likewise. The worker itself does so every second.
    HEARTBEAT = Key::new("heartbeat.interval.ms", Integer(1, 3_600_000)).default("3000");
    /// How long the group waits for a worker to join again.
    REBALANCE = Key::new("rebalance.timeout.ms", Integer(1, 86_400_000)).default("60000");
    /// With `enabled`, a source commits its records and offsets together. `preparing` is the same as `disabled`.
    EXACTLY_ONCE =
        Key::new("exactly.once.source.support", Choice(&["disabled", "preparing", "enabled"])).default("disabled");
    /// The topic whose partitions the workers divide among them. Unset, it is the config topic's name with `-slots`.
    SLOT_TOPIC = Key::new("culvert.slots.topic", Text);
    /// How many partitions the slot topic is created with. Workers beyond this number have no tasks. Unset, it gets
    /// fewer than the default if the brokers allow no more.
    SLOTS = Key::new("culvert.slots", Integer(1, 10_000)).default("64");
    /// A dead worker's tasks move at once.
    REBALANCE_DELAY = Key::new("scheduled.rebalance.max.delay.ms", Ignored);
    /// Only the tasks that must move are stopped.
    PROTOCOL = Key::new("connect.protocol", Ignored);
    /// There is no leader to keep up with.
    SYNC_TIMEOUT = Key::new("worker.sync.timeout.ms", Ignored);
    /// There is no leader to keep up with.
    UNSYNC_BACKOFF = Key::new("worker.unsync.backoff.ms", Ignored);
}
