//! The keys that set up a task's pipeline and its way with errors.

use culvert_config::Kind::{Boolean, Choice, Integer, List, Text};
use culvert_config::{Key, keys};

keys! {
    /// The keys that choose converters, in a worker file or a connector file.
    pub CONVERTERS;
    /// The class that reads keys. Its own keys start with `key.converter.`, and come from the file that names it.
    KEY_CONVERTER = Key::new("key.converter", Text);
    /// The class that reads values, likewise.
    VALUE_CONVERTER = Key::new("value.converter", Text);
    /// The class that reads header values, likewise. `SimpleHeaderConverter` if neither file names one.
    HEADER_CONVERTER = Key::new("header.converter", Text);
}

keys! {
    /// The keys of any connector's transforms and errors.
    pub PIPELINE;
    /// The aliases of the transforms, in the order in which they run. Each is set up under `transforms.<alias>.`.
    TRANSFORMS = Key::new("transforms", List);
    /// The aliases of the predicates, each set up under `predicates.<alias>.`.
    PREDICATES = Key::new("predicates", List);
    /// At a record that a converter, a transform or the connector cannot handle, `none` stops the task and
    /// `all` skips the record.
    TOLERANCE = Key::new("errors.tolerance", Choice(&["none", "all"])).default("none");
    /// Logs each skipped record's place and cause. Otherwise each commit logs how many were skipped.
    LOG = Key::new("errors.log.enable", Boolean).default("false");
    /// With `errors.log.enable`, also logs the first 1,024 bytes of the record's key and value.
    LOG_CONTENTS = Key::new("errors.log.include.messages", Boolean).default("false");
    /// Has no effect: an outage is retried for as long as it lasts, and a bad record stays bad.
    RETRY_TIMEOUT = Key::new("errors.retry.timeout", Integer(-1, i64::MAX)).default("0");
    /// The longest wait between two attempts at a record while the schema registry is away. The first is 300 ms,
    /// and each is twice the last.
    RETRY_DELAY = Key::new("errors.retry.delay.max.ms", Integer(0, i64::MAX)).default("60000");
}

keys! {
    /// The keys of a sink's dead letters.
    pub DEAD_LETTERS;
    /// The topic that gets each record that fails, as Kafka held it. If it is missing, it is created with one
    /// partition.
    DEAD_LETTER_TOPIC = Key::new("errors.deadletterqueue.topic.name", Text);
    /// The replication factor that it is created with; -1 stands for the broker's default.
    DEAD_LETTER_REPLICAS =
        Key::new("errors.deadletterqueue.topic.replication.factor", Integer(-1, 32767)).default("3");
    /// Adds the `__connect.errors.` headers, which say where a dead letter is from and why it failed.
    DEAD_LETTER_CONTEXT = Key::new("errors.deadletterqueue.context.headers.enable", Boolean).default("false");
}

keys! {
    /// The keys under `transforms.<alias>.`, besides those of the transform's class.
    pub TRANSFORM;
    /// The transform's class.
    TRANSFORM_TYPE = Key::new("type", Text).required();
    /// The alias of a predicate. The transform then applies only to the records for which that holds.
    GUARD = Key::new("predicate", Text);
    /// Applies the transform to the other records instead.
    NEGATE = Key::new("negate", Boolean).default("false");
}

keys! {
    /// The keys under `predicates.<alias>.`, besides those of the predicate's class.
    pub PREDICATE;
    /// The predicate's class.
    PREDICATE_TYPE = Key::new("type", Text).required();
}
