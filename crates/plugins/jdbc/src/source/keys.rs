use culvert_config::Kind::{Boolean, Choice, Ignored, Integer, List, Secret, Text};
use culvert_config::{Key, Kind, joined_keys, keys};

pub const ALL: &[Key] = joined_keys![crate::keys::CONNECTION, OWN];

const CENTURY_MILLIS: i64 = 100 * 366 * 86_400_000;
const GRANULARITIES: Kind = Choice(&[
    "connect_logical",
    "micros_long",
    "nanos_long",
    "micros_string",
    "nanos_string",
    "micros_iso_datetime_string",
    "nanos_iso_datetime_string",
]);

keys! {
    OWN;
    /// How new rows are told from old ones. `bulk` sends all rows at every poll.
    MODE = Key::new("mode", Choice(&["bulk", "incrementing", "timestamp", "timestamp+incrementing"])).required();
    /// A topic is this and the table's bare name, or this alone for a `query`.
    TOPIC_PREFIX = Key::new("topic.prefix", Text).default("");
    /// The tables to read, bare or qualified, and the inline views.
    WHITELIST = Key::new("table.whitelist", List);
    /// Reads all tables but these.
    BLACKLIST = Key::new("table.blacklist", List);
    /// Reads the tables whose whole qualified name matches one of these patterns.
    INCLUDE = Key::new("table.include.list", List);
    /// Leaves out those that also match one of these.
    EXCLUDE = Key::new("table.exclude.list", List);
    /// Looks only in the catalogs, which are MySQL's databases, that match this `LIKE` pattern.
    CATALOG = Key::new("catalog.pattern", Text);
    /// Likewise for schemas, or for MySQL's databases.
    SCHEMA = Key::new("schema.pattern", Text);
    /// Any of `TABLE`, `VIEW`, `PARTITIONED TABLE`, `MATERIALIZED VIEW` and `FOREIGN TABLE`.
    TYPES = Key::new("table.types", List).default("TABLE");
    /// `false` stores offsets under bare names. Queries always qualify them.
    QUALIFY = Key::new("table.names.qualify", Boolean).default("true");
    /// The entries of `table.whitelist` that start with this are inline views, if there are definitions.
    VIEW_TAG = Key::new("inline.view.tag", Text).default("view_");
    /// A `SELECT` in parentheses for each inline view, in their order, with commas between them.
    VIEWS = Key::new("inline.views.definitions", Text);
    /// Reads this in place of tables. It may have a `WHERE` of its own.
    QUERY = Key::new("query", Secret).alias("query.masked");
    /// Goes at the end of each query.
    SUFFIX = Key::new("query.suffix", Text).default("");
    /// The column of ids. Unset, it is a table's auto-increment column.
    ID_COLUMN = Key::new("incrementing.column.name", Text);
    /// The columns of times, of which the first that is not null counts.
    TIME_COLUMNS = Key::new("timestamp.column.name", List);
    /// Items of `pattern:column`, for tables whose columns of ids differ.
    ID_MAPPING = Key::new("incrementing.column.mapping", List);
    /// Items of `pattern:[column|column]`, likewise for times.
    TIME_MAPPING = Key::new("timestamp.columns.mapping", List);
    /// Refuses a table whose column of ids, or all of whose columns of times, may be null.
    VALIDATE = Key::new("validate.non.null", Boolean).default("true");
    /// Without an offset, reads the rows after this time, in milliseconds since the epoch; -1 is the present. Unset,
    /// it reads all.
    FIRST_TIME = Key::new("timestamp.initial", Integer(-1, 253_402_300_799_999)).alias("timestamp.initial.ms");
    /// Without an offset, reads the rows after this id.
    FIRST_ID = Key::new("incrementing.initial", Integer(i64::MIN, i64::MAX));
    /// Leaves rows alone until their time is this old. Where open transactions cannot be seen, 0 stands for 30 s. A
    /// negative value reads rows whose time is that far ahead.
    DELAY = Key::new("timestamp.delay.interval.ms", Integer(-CENTURY_MILLIS, i64::MAX)).default("0");
    /// Waits for the open transactions before it reads past a point, so that a late commit is not lost.
    FENCE = Key::new("culvert.fence", Boolean).default("true");
    /// Where open transactions cannot be seen, as on a replica: for how long a missing id is looked for again.
    GAP_TIMEOUT = Key::new("culvert.gap.timeout.ms", Integer(0, i32::MAX as i64)).default("300000");
    /// The pause between two queries of one table.
    POLL_INTERVAL = Key::new("poll.interval.ms", Integer(0, i32::MAX as i64)).default("5000");
    /// How often it looks for new tables.
    DISCOVERY_INTERVAL = Key::new("table.poll.interval.ms", Integer(0, i32::MAX as i64)).default("60000");
    /// Which `numeric` columns become integers or doubles. Unset, none do.
    NUMERIC = Key::new("numeric.mapping", Choice(&["none", "precision_only", "best_fit", "best_fit_eager_double"]));
    /// Stands for `precision_only`, if the key above is unset.
    NUMERIC_PRECISION = Key::new("numeric.precision.mapping", Boolean).default("false");
    /// What timestamps become.
    GRANULARITY = Key::new("timestamp.granularity", GRANULARITIES).default("connect_logical");
    /// Results stream.
    BATCH = Key::new("batch.max.rows", Ignored);
    /// Results stream.
    BUFFER = Key::new("max.buffer.size", Ignored);
    /// Results stream.
    LINGER = Key::new("poll.linger.ms", Ignored);
    /// An outage is retried for as long as it lasts, and any other error ends the task.
    RETRIES = Key::new("query.retry.attempts", Ignored);
    /// Each query sees one snapshot of committed rows.
    ISOLATION = Key::new("transaction.isolation.mode", Ignored);
    /// Tables are looked for before the first query.
    STARTUP = Key::new("table.monitoring.startup.polling.limit.ms", Ignored);
}
