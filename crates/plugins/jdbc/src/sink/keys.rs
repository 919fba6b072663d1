//! The keys of Confluent's and Aiven's sinks, and those that Debezium's has in common with them.

use culvert_config::key_type::{Ignored, List, Text};
use culvert_config::{Key, KeyInfo, choices, joined_keys, keys};
use culvert_record::debezium::UNAVAILABLE_VALUE;

use super::setting_names::SettingNames;

pub const ALL: &[KeyInfo] = joined_keys![crate::keys::CONNECTION, OWN, COMMON];

pub const NAMES: SettingNames = SettingNames {
    key_mode: KEY_MODE.info().name,
    key_fields: KEY_FIELDS.info().name,
    field_filter: WHITELIST.info().name,
    creation: "auto.create=true",
    evolution: "auto.evolve=true",
};

choices! {
    pub enum InsertMode { Insert = "insert", Multi = "multi", Upsert = "upsert", Update = "update" }
}

choices! {
    pub enum KeyMode { None = "none", Kafka = "kafka", RecordKey = "record_key", RecordValue = "record_value" }
}

choices! {
    pub enum TimestampUnit { Microseconds = "microseconds", Nanoseconds = "nanoseconds" }
}

choices! {
    pub enum DebeziumTypes { Connect = "connect", Native = "native" }
}

keys! {
    OWN;
    /// `multi` is the same as `insert`. The other two need a key.
    INSERT_MODE: InsertMode = Key::new("insert.mode").default("insert");
    /// Where a row's key comes from.
    KEY_MODE: KeyMode = Key::new("pk.mode").default("none");
    /// The key's fields, or all if unset. For a key that is no struct, its column. For `kafka`, three columns.
    KEY_FIELDS: List = Key::new("pk.fields");
    /// The only fields that are written, apart from the key's.
    WHITELIST: List = Key::new("fields.whitelist");
    /// A record without a value deletes its row. It needs `pk.mode=record_key`.
    DELETES: bool = Key::new("delete.enabled").default("false");
    /// The table. Dots outside quotes separate it from its schema.
    TABLE_FORMAT: Text = Key::new("table.name.format").default("${topic}");
    /// Turns all but letters, digits and `_` in the table's name into `_`.
    NORMALIZE: bool = Key::new("table.name.normalize").default("false");
    /// Items of `topic:table`, in place of `table.name.format`. A topic that is not listed ends the task.
    TABLE_MAPPING: List = Key::new("topics.to.tables.mapping");
    /// Creates a missing table.
    CREATES: bool = Key::new("auto.create").default("false");
    /// Adds a column for each new field.
    EVOLVES: bool = Key::new("auto.evolve").default("false");
    /// With `native`, a column that is created for one of Debezium's logical types gets a type such as `timestamp` or
    /// `uuid`, as in Debezium's sink. With `connect`, it gets the integer or the text that the topic has.
    DEBEZIUM_TYPES: DebeziumTypes = Key::new("culvert.debezium.types").default("connect");
    /// Whether a null field gives way to its schema's default.
    USES_DEFAULTS: bool = Key::new("replace.null.with.default").default("false");
    /// Fields of int64 or of digits that are written as timestamps.
    TIMESTAMP_FIELDS: List = Key::new("timestamp.fields.list");
    /// What those fields count since the epoch.
    TIMESTAMP_UNIT: TimestampUnit = Key::new("timestamp.precision.mode").default("microseconds");
    /// The column for a value that is a string and no struct.
    STRING_COLUMN: Text = Key::new("string.output.value.column.name").default("record_value");
    /// Whether an upsert on SQL Server has the hint `HOLDLOCK`, without which two tasks can clash on a new key.
    HOLDLOCK: bool = Key::new("mssql.use.merge.holdlock").default("true");
    /// A date is never shifted.
    DATE_ZONE: Ignored = Key::new("date.timezone");
    /// An outage is retried for as long as it lasts, and a bad record stays bad.
    RETRIES: Ignored = Key::new("max.retries");
    /// See `connection.backoff.ms`.
    RETRY_BACKOFF: Ignored = Key::new("retry.backoff.ms");
    /// Any table or view that takes rows will do.
    TYPES: Ignored = Key::new("table.types");
    /// The database's messages are logged as they are, and may show a refused row's values.
    TRIMS_LOG: Ignored = Key::new("trim.sensitive.log");
}

keys! {
    pub COMMON;
    /// About how many rows go to the database at a time. A transaction may hold several such batches.
    BATCH_SIZE: usize = Key::new("batch.size").range(0, i32::MAX as i64).default("3000");
    /// Keeps the offsets in the database, in the rows' own transaction, so that no kill repeats a record.
    /// Unset, a sink that inserts does so if it may, and a reset of its group wins. With `true`, the database always does.
    EXACTLY_ONCE: Option<bool> = Key::new("culvert.exactly.once");
    /// The table for those offsets. It is created if it is missing, and connectors may share it.
    OFFSETS_TABLE: Text = Key::new("culvert.offsets.table").default("culvert_offsets");
    /// The value of a Debezium source's `unavailable.value.placeholder`. An upsert or an update never writes it over a value.
    PLACEHOLDER: Text = Key::new("culvert.debezium.placeholder").default(UNAVAILABLE_VALUE);
}
