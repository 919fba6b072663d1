use culvert_config::Kind::{Boolean, Choice, Ignored, Integer, List, Text};
use culvert_config::{Key, joined_keys, keys};

pub const ALL: &[Key] = joined_keys![crate::keys::CONNECTION, OWN];

keys! {
    OWN;
    /// `multi` is the same as `insert`. The other two need a key.
    INSERT_MODE = Key::new("insert.mode", Choice(&["insert", "multi", "upsert", "update"])).default("insert");
    /// Where a row's key comes from.
    KEY_MODE = Key::new("pk.mode", Choice(&["none", "kafka", "record_key", "record_value"])).default("none");
    /// The key's fields, or all if unset. For a key that is no struct, its column. For `kafka`, three columns.
    KEY_FIELDS = Key::new("pk.fields", List);
    /// The only fields that are written, apart from the key's.
    WHITELIST = Key::new("fields.whitelist", List);
    /// A record without a value deletes its row. It needs `pk.mode=record_key`.
    DELETES = Key::new("delete.enabled", Boolean).default("false");
    /// The table. Dots outside quotes separate it from its schema.
    TABLE_FORMAT = Key::new("table.name.format", Text).default("${topic}");
    /// Turns all but letters, digits and `_` in that name into `_`.
    NORMALIZE = Key::new("table.name.normalize", Boolean).default("false");
    /// Items of `topic:table`, in place of the two keys above. A topic that is not listed ends the task.
    TABLE_MAPPING = Key::new("topics.to.tables.mapping", List);
    /// Creates a missing table.
    CREATES = Key::new("auto.create", Boolean).default("false");
    /// Adds a column for each new field.
    EVOLVES = Key::new("auto.evolve", Boolean).default("false");
    /// Whether a null field gives way to its schema's default.
    USES_DEFAULTS = Key::new("replace.null.with.default", Boolean).default("false");
    /// Fields of int64 or of digits that are written as timestamps.
    TIMESTAMP_FIELDS = Key::new("timestamp.fields.list", List);
    /// What those fields count since the epoch.
    TIMESTAMP_UNIT = Key::new("timestamp.precision.mode", Choice(&["microseconds", "nanoseconds"])).default("microseconds");
    /// The column for a value that is a string and no struct.
    STRING_COLUMN = Key::new("string.output.value.column.name", Text).default("record_value");
    /// About how many rows go to the database at a time. A transaction may hold several such batches.
    BATCH_SIZE = Key::new("batch.size", Integer(0, i32::MAX as i64)).default("3000");
    /// Keeps the offsets in the database, in the rows' own transaction, so that no kill repeats a record.
    /// Unset, a sink that inserts does so if it may, and a reset of its group wins. With `true`, the database always does.
    EXACTLY_ONCE = Key::new("culvert.exactly.once", Boolean);
    /// The table for those offsets. It is created if it is missing, and connectors may share it.
    OFFSETS_TABLE = Key::new("culvert.offsets.table", Text).default("culvert_offsets");
    /// A date is never shifted.
    DATE_ZONE = Key::new("date.timezone", Ignored);
    /// An outage is retried for as long as it lasts, and a bad record stays bad.
    RETRIES = Key::new("max.retries", Ignored);
    /// See `connection.backoff.ms`.
    RETRY_BACKOFF = Key::new("retry.backoff.ms", Ignored);
    /// Any table or view that takes rows will do.
    TYPES = Key::new("table.types", Ignored);
    /// It is for SQL Server.
    HOLDLOCK = Key::new("mssql.use.merge.holdlock", Ignored);
    /// The database's messages are logged as they are, and may show a refused row's values.
    TRIMS_LOG = Key::new("trim.sensitive.log", Ignored);
}
