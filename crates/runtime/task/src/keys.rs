//! The keys that set up a task's pipeline, its way with errors, and the creation of a source's topics.

use culvert_config::key_type::{List, Millis, Text};
use culvert_config::{Key, choices, keys};

choices! {
    /// Which bad records a task skips.
    pub(crate) enum Tolerance { None = "none", All = "all" }
}

keys! {
    /// The keys that choose converters, in a worker file or a connector file.
    pub CONVERTERS;
    /// The class that reads keys. Its own keys start with `key.converter.`, and come from the file that names it.
    KEY_CONVERTER: Text = Key::new("key.converter");
    /// The class that reads values. Its own keys start with `value.converter.`, and come from the file that names it.
    VALUE_CONVERTER: Text = Key::new("value.converter");
    /// The class that reads header values, with its own keys under `header.converter.`. It is `SimpleHeaderConverter` if
    /// neither file names one.
    HEADER_CONVERTER: Text = Key::new("header.converter");
}

keys! {
    /// The keys of any connector's transforms and errors.
    pub PIPELINE;
    /// The aliases of the transforms, in the order in which they run. Each is set up under `transforms.<alias>.`.
    TRANSFORMS: List = Key::new("transforms");
    /// The aliases of the predicates, each set up under `predicates.<alias>.`.
    PREDICATES: List = Key::new("predicates");
    /// At a record that a converter, a transform or the connector cannot handle, `none` stops the task and
    /// `all` skips the record.
    TOLERANCE: Tolerance = Key::new("errors.tolerance").default("none");
    /// Logs each skipped record's place and cause. Otherwise each commit logs how many were skipped.
    LOG: bool = Key::new("errors.log.enable").default("false");
    /// With `errors.log.enable`, also logs the first 1,024 bytes of the record's key and value.
    LOG_CONTENTS: bool = Key::new("errors.log.include.messages").default("false");
    /// Has no effect: an outage is retried for as long as it lasts, and a bad record stays bad.
    RETRY_TIMEOUT: i64 = Key::new("errors.retry.timeout").at_least(-1).default("0");
    /// The longest wait between two attempts at a record while the schema registry is away. The first is 300 ms,
    /// and each is twice the last.
    RETRY_DELAY: Millis = Key::new("errors.retry.delay.max.ms").default("60000");
}

keys! {
    /// The keys of a sink's dead letters.
    pub DEAD_LETTERS;
    /// The topic that gets each record that fails, as Kafka held it. If it is missing, it is created with one
    /// partition.
    DEAD_LETTER_TOPIC: Text = Key::new("errors.deadletterqueue.topic.name");
    /// The replication factor of a dead letter topic that Culvert creates; -1 stands for the broker's default.
    DEAD_LETTER_REPLICAS: i32 = Key::new("errors.deadletterqueue.topic.replication.factor").range(-1, 32767).default("3");
    /// Adds the `__connect.errors.` headers, which say where a dead letter is from and why it failed.
    DEAD_LETTER_CONTEXT: bool = Key::new("errors.deadletterqueue.context.headers.enable").default("false");
}

keys! {
    /// The keys under `transforms.<alias>.`, besides those of the transform's class.
    pub TRANSFORM;
    /// The transform's class.
    TRANSFORM_TYPE: Text = Key::new("type").required();
    /// The alias of a predicate. The transform then applies only to the records for which that holds.
    GUARD: Text = Key::new("predicate");
    /// Applies the transform to the other records instead.
    NEGATE: bool = Key::new("negate").default("false");
}

keys! {
    /// The keys under `predicates.<alias>.`, besides those of the predicate's class.
    pub PREDICATE;
    /// The predicate's class.
    PREDICATE_TYPE: Text = Key::new("type").required();
}

keys! {
    /// The keys with which a source creates its topics.
    pub TOPIC_CREATION;
    /// The names of the groups of topics, each set up under `topic.creation.<group>.`. A missing topic is created as
    /// the first group that takes it says, or else as the group `default` does. Without these keys, it is left to the
    /// broker.
    CREATION_GROUPS: List = Key::new("topic.creation.groups");
}

keys! {
    /// The keys under `topic.creation.<group>.`. Any other is a setting of the topic, such as `cleanup.policy`.
    pub CREATION_GROUP;
    /// The number of partitions; -1 stands for the broker's default. Required for `default`, which the others inherit.
    PARTITIONS: Option<i32> = Key::new("partitions").range(-1, i32::MAX as i64);
    /// The replication factor; -1 stands for the broker's default. Required for `default`, which the others inherit.
    REPLICAS: Option<i32> = Key::new("replication.factor").range(-1, 32767);
    /// The group takes a topic whose whole name matches one of these patterns.
    INCLUDE: List = Key::new("include");
    /// The group does not take a topic whose whole name matches one of these patterns, even if `include` does.
    EXCLUDE: List = Key::new("exclude");
}
