//! The keys of Debezium's sink.

use culvert_config::key_type::{Ignored, List, Secret, Text};
use culvert_config::{Key, KeyInfo, choices, joined_keys, keys};

use crate::sink::keys::{COMMON, InsertMode};
use crate::sink::setting_names::SettingNames;

pub const ALL: &[KeyInfo] = joined_keys![OWN, COMMON, crate::keys::DRIVERS, WITHOUT_EFFECT];

pub const NAMES: SettingNames = SettingNames {
    key_mode: KEY_MODE.info().name,
    key_fields: KEY_FIELDS.info().name,
    field_filter: INCLUDED.info().name,
    creation: "schema.evolution=basic",
    evolution: "schema.evolution=basic",
};

choices! {
    pub enum KeySource {
        None = "none",
        Kafka = "kafka",
        RecordKey = "record_key",
        RecordValue = "record_value",
        RecordHeader = "record_header"
    }
}

choices! {
    pub enum Evolution { None = "none", Basic = "basic" }
}

keys! {
    OWN;
    /// The database's `jdbc:` URL. Any key `hibernate.connection.<name>` counts as one of its parameters.
    URL: Secret = Key::new("connection.url").required();
    /// The user, unless the URL names one.
    USER: Text = Key::new("connection.username").alias("connection.user");
    /// The password, unless the URL has one.
    PASSWORD: Secret = Key::new("connection.password");
    /// What becomes of a created, read or updated row. `upsert` and `update` need a key.
    INSERT_MODE: InsertMode = Key::new("insert.mode").default("insert");
    /// Where a row's key comes from.
    KEY_MODE: KeySource = Key::new("primary.key.mode").default("none");
    /// The key's fields or headers, or all if unset. For a key that is no struct, its column.
    KEY_FIELDS: List = Key::new("primary.key.fields");
    /// Whether a delete event or a tombstone deletes its row, and is not skipped. It needs `primary.key.mode=record_key`.
    DELETES: bool = Key::new("delete.enabled").default("false");
    /// Whether a truncate event empties the table, and is not skipped. Only one partition may feed the table.
    TRUNCATES: bool = Key::new("truncate.enabled").default("false");
    /// The table. `${topic}` is the topic with `_` for each dot, and `${source.<field>}` a field of the event's `source`.
    TABLE_FORMAT: Text = Key::new("collection.name.format").alias("table.name.format").default("${topic}");
    /// `basic` creates a missing table, and adds a column for each new field.
    EVOLUTION: Evolution = Key::new("schema.evolution").default("none");
    /// Whether names keep their case. They are quoted either way.
    QUOTES: bool = Key::new("quote.identifiers").default("false");
    /// The only fields that are written, each as `field` or `topic:field`.
    INCLUDED: List = Key::new("field.include.list");
    /// The fields that are not written, in the same form.
    EXCLUDED: List = Key::new("field.exclude.list");
    /// The zone in which a column without one shows an instant, and in which a column with one reads a wall time.
    ZONE: Text = Key::new("use.time.zone").alias("database.time_zone").default("UTC");
    /// Only Debezium's default strategy is supported.
    TABLE_STRATEGY: Text = Key::new("collection.naming.strategy").alias("table.naming.strategy");
    /// Only Debezium's default strategy is supported.
    COLUMN_STRATEGY: Text = Key::new("column.naming.strategy");
    /// Not supported: CloudEvents are bad records.
    CLOUD_EVENTS: Text = Key::new("cloud.events.schema.name.pattern");
    /// Only `false` is supported.
    IDENTITY_INSERT: bool = Key::new("dialect.sqlserver.identity.insert").default("false");
    /// With `true`, an inserting sink of Java's drops all but the last change of a key in each batch. Culvert writes them all.
    REDUCES: bool = Key::new("use.reduction.buffer").default("false");
}

keys! {
    WITHOUT_EFFECT;
    /// A task has one connection.
    PROVIDER: Ignored = Key::new("connection.provider");
    /// A task has one connection.
    POOL_MIN: Ignored = Key::new("connection.pool.min_size");
    /// A task has one connection.
    POOL_MAX: Ignored = Key::new("connection.pool.max_size");
    /// A task has one connection.
    POOL_INCREMENT: Ignored = Key::new("connection.pool.acquire_increment");
    /// A task has one connection.
    POOL_TIMEOUT: Ignored = Key::new("connection.pool.timeout");
    /// An outage is retried for as long as it lasts.
    RESTARTS: Ignored = Key::new("connection.restart.on.errors");
    /// An outage is retried for as long as it lasts.
    RETRIES: Ignored = Key::new("flush.max.retries");
    /// See `connection.backoff.ms`.
    RETRY_DELAY: Ignored = Key::new("flush.retry.delay.ms");
    /// Java's default strategy does not read it either.
    SCHEMA_FORMAT: Ignored = Key::new("collection.table.format");
    /// A geometry is written as JSON.
    POSTGIS_SCHEMA: Ignored = Key::new("dialect.postgres.postgis.schema");
}
