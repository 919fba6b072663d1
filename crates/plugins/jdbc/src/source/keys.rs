use culvert_config::key_type::{Ignored, List, Millis, Secret, Text};
use culvert_config::{Key, KeyInfo, choices, joined_keys, keys};

pub const ALL: &[KeyInfo] = joined_keys![crate::keys::CONNECTION, OWN];

const CENTURY_MILLIS: i64 = 100 * 366 * 86_400_000;

choices! {
    pub enum PollMode {
        Bulk = "bulk",
        Incrementing = "incrementing",
        Timestamp = "timestamp",
        TimestampAndIncrementing = "timestamp+incrementing",
    }
}

choices! {
    pub enum NumericMapping {
        None = "none",
        PrecisionOnly = "precision_only",
        BestFit = "best_fit",
        BestFitEagerDouble = "best_fit_eager_double",
    }
}

choices! {
    pub enum Granularity {
        ConnectLogical = "connect_logical",
        MicrosLong = "micros_long",
        NanosLong = "nanos_long",
        MicrosString = "micros_string",
        NanosString = "nanos_string",
        MicrosIsoString = "micros_iso_datetime_string",
        NanosIsoString = "nanos_iso_datetime_string",
    }
}

choices! {
    pub enum Isolation {
        Default = "DEFAULT",
        ReadUncommitted = "READ_UNCOMMITTED",
        ReadCommitted = "READ_COMMITTED",
        RepeatableRead = "REPEATABLE_READ",
        Serializable = "SERIALIZABLE",
        SqlServerSnapshot = "SQL_SERVER_SNAPSHOT",
    }
}

impl Isolation {
    /// The number that a JDBC driver takes for it.
    pub fn level(self) -> Option<i32> {
        match self {
            Self::Default => None,
            Self::ReadUncommitted => Some(1),
            Self::ReadCommitted => Some(2),
            Self::RepeatableRead => Some(4),
            Self::Serializable => Some(8),
            Self::SqlServerSnapshot => Some(4096),
        }
    }
}

keys! {
    OWN;
    /// How new rows are told from old ones. `bulk` sends all rows at every poll.
    MODE: PollMode = Key::new("mode").required();
    /// A topic is this and the table's bare name, or this alone for a `query`.
    TOPIC_PREFIX: Text = Key::new("topic.prefix").default("");
    /// The tables to read, bare or qualified, and the inline views.
    WHITELIST: List = Key::new("table.whitelist");
    /// Reads all tables but these.
    BLACKLIST: List = Key::new("table.blacklist");
    /// Reads the tables whose whole qualified name matches one of these patterns.
    INCLUDE: List = Key::new("table.include.list");
    /// Leaves out the tables whose whole qualified name matches one of these patterns.
    EXCLUDE: List = Key::new("table.exclude.list");
    /// Looks only in the catalogs, which are MySQL's and SQL Server's databases, that match this `LIKE` pattern.
    CATALOG: Text = Key::new("catalog.pattern");
    /// Looks only in the schemas, or in MySQL's databases, that match this `LIKE` pattern.
    SCHEMA: Text = Key::new("schema.pattern");
    /// Any of `TABLE`, `VIEW`, `PARTITIONED TABLE`, `MATERIALIZED VIEW` and `FOREIGN TABLE`, or what else a driver's jar
    /// lists, such as `SYNONYM`.
    TYPES: List = Key::new("table.types").default("TABLE");
    /// `false` stores offsets under bare names. Queries always qualify them.
    QUALIFY: bool = Key::new("table.names.qualify").default("true");
    /// The entries of `table.whitelist` that start with this are inline views, if there are definitions.
    VIEW_TAG: Text = Key::new("inline.view.tag").default("view_");
    /// A `SELECT` in parentheses for each inline view, in their order, with commas between them.
    VIEWS: Text = Key::new("inline.views.definitions");
    /// Reads this in place of tables. It may have a `WHERE` of its own.
    QUERY: Secret = Key::new("query").alias("query.masked");
    /// Goes at the end of each query.
    SUFFIX: Text = Key::new("query.suffix").default("");
    /// The column of ids. Unset, it is a table's auto-increment column.
    ID_COLUMN: Text = Key::new("incrementing.column.name");
    /// The columns of times, of which the first that is not null counts.
    TIME_COLUMNS: List = Key::new("timestamp.column.name");
    /// Items of `pattern:column`, for tables whose columns of ids differ.
    ID_MAPPING: List = Key::new("incrementing.column.mapping");
    /// Items of `pattern:[column|column]`, for tables whose columns of times differ.
    TIME_MAPPING: List = Key::new("timestamp.columns.mapping");
    /// Refuses a table whose column of ids, or all of whose columns of times, may be null.
    VALIDATE: bool = Key::new("validate.non.null").default("true");
    /// Without an offset, reads the rows after this time, in milliseconds since the epoch; -1 is the present. Unset,
    /// it reads all.
    FIRST_TIME: Option<i64> = Key::new("timestamp.initial").range(-1, 253_402_300_799_999).alias("timestamp.initial.ms");
    /// Without an offset, reads the rows after this id.
    FIRST_ID: Option<i64> = Key::new("incrementing.initial");
    /// Leaves rows alone until their time is this old. Where open transactions cannot be seen, 0 stands for 30 s. A
    /// negative value reads rows whose time is that far ahead.
    DELAY: i64 = Key::new("timestamp.delay.interval.ms").at_least(-CENTURY_MILLIS).default("0");
    /// Waits for the open transactions before it reads past a point, so that a late commit is not lost.
    FENCE: bool = Key::new("culvert.fence").default("true");
    /// Where open transactions cannot be seen, as on a replica: for how long a missing id is looked for again.
    GAP_TIMEOUT: Millis = Key::new("culvert.gap.timeout.ms").range(0, i32::MAX as i64).default("300000");
    /// The pause between two queries of one table.
    POLL_INTERVAL: Millis = Key::new("poll.interval.ms").range(0, i32::MAX as i64).default("5000");
    /// How often the source looks for new tables.
    DISCOVERY_INTERVAL: Millis = Key::new("table.poll.interval.ms").range(0, i32::MAX as i64).default("60000");
    /// Which `numeric` columns become integers or doubles. Unset, none do.
    NUMERIC: Option<NumericMapping> = Key::new("numeric.mapping");
    /// Stands for `precision_only`, if `numeric.mapping` is unset.
    NUMERIC_PRECISION: bool = Key::new("numeric.precision.mapping").default("false");
    /// What timestamps become.
    GRANULARITY: Granularity = Key::new("timestamp.granularity").default("connect_logical");
    /// The level of isolation, for a driver's jar. With a native driver, each query sees one snapshot of committed rows.
    ISOLATION: Isolation = Key::new("transaction.isolation.mode").default("DEFAULT");
    /// Results stream.
    BATCH: Ignored = Key::new("batch.max.rows");
    /// Results stream.
    BUFFER: Ignored = Key::new("max.buffer.size");
    /// Results stream.
    LINGER: Ignored = Key::new("poll.linger.ms");
    /// An outage is retried for as long as it lasts, and any other error ends the task.
    RETRIES: Ignored = Key::new("query.retry.attempts");
    /// Tables are looked for before the first query.
    STARTUP: Ignored = Key::new("table.monitoring.startup.polling.limit.ms");
}
