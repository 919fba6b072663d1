//! The keys that the source and the sink share.

use culvert_config::key_type::{Ignored, Millis, Secret, Text};
use culvert_config::{Key, KeyInfo, choices, joined_keys, keys};

choices! {
    /// How days before October 1582 are counted.
    pub enum CalendarSystem { Legacy = "LEGACY", ProlepticGregorian = "PROLEPTIC_GREGORIAN" }
}

choices! {
    pub enum Quoting { Always = "always", Never = "never" }
}

choices! {
    pub enum DriverChoice { Auto = "auto", Jar = "jar" }
}

pub const CONNECTION: &[KeyInfo] = joined_keys![CONFLUENT_AND_AIVEN, DRIVERS];

keys! {
    CONFLUENT_AND_AIVEN;
    /// The database's `jdbc:` URL. PostgreSQL, MySQL, MariaDB and SQLite have native drivers, and any other needs Java
    /// and its driver's jar. Any key `connection.<name>` that is not listed here counts as one of its parameters.
    URL: Secret = Key::new("connection.url").required();
    /// The user, unless the URL names one.
    USER: Text = Key::new("connection.user");
    /// The password, unless the URL has one.
    PASSWORD: Secret = Key::new("connection.password");
    /// The zone of columns that have none: an IANA name, an offset such as `GMT+5` (east), or `jvm` for the process's.
    ZONE: Text = Key::new("db.timezone").default("UTC");
    /// `LEGACY` counts days before October 1582 by the Julian calendar, as Java's dates do.
    CALENDAR: CalendarSystem = Key::new("date.calendar.system").default("LEGACY");
    /// `never` folds names as the database folds unquoted ones. They are quoted all the same.
    QUOTES: Quoting = Key::new("quote.sql.identifiers").default("always");
    /// Aiven's spelling of `quote.sql.identifiers`: `false` means `never`.
    AIVEN_QUOTES: bool = Key::new("sql.quote.identifiers").default("true");
    /// Only Confluent's `DefaultJdbcCredentialsProvider` is supported.
    CREDENTIALS_PROVIDER: Text = Key::new("jdbc.credentials.provider.class");
    /// An outage is retried for as long as it lasts.
    ATTEMPTS: Ignored = Key::new("connection.attempts");
}

keys! {
    pub DRIVERS;
    /// The longest wait between two attempts while the database is away. The first is 300 ms, and each is twice the
    /// last.
    BACKOFF: Millis = Key::new("connection.backoff.ms").default("10000");
    /// `jar` uses the database's JDBC driver even where Culvert has a native one.
    DRIVER: DriverChoice = Key::new("culvert.jdbc.driver").default("auto");
    /// The dialect for a driver's jar, such as `OracleDatabaseDialect`. Unset, and with a native driver, the URL decides.
    DIALECT: Text = Key::new("dialect.name");
    /// Where the server cannot be asked about a statement, as on Oracle: how long it may go unanswered before its
    /// connection is replaced. Each replacement doubles this for an hour.
    SILENCE_TIMEOUT: Millis = Key::new("culvert.silence.timeout.ms").range(10_000, i32::MAX as i64).default("300000");
}
