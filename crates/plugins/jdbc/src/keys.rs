//! The keys that the source and the sink share.

use culvert_config::Kind::{Boolean, Choice, Ignored, Integer, Secret, Text};
use culvert_config::{Key, keys};

keys! {
    pub CONNECTION;
    /// A `jdbc:postgresql:`, `jdbc:mysql:`, `jdbc:mariadb:` or `jdbc:sqlite:` URL. Any key `connection.<name>` that is
    /// not listed here counts as one of its parameters.
    URL = Key::new("connection.url", Secret).required();
    /// The user, unless the URL names one.
    USER = Key::new("connection.user", Text);
    /// The password, likewise.
    PASSWORD = Key::new("connection.password", Secret);
    /// The longest wait between two attempts while the database is away. The first is 300 ms, and each is twice the
    /// last.
    BACKOFF = Key::new("connection.backoff.ms", Integer(0, i64::MAX)).default("10000");
    /// The zone of columns that have none: an IANA name, an offset such as `GMT+5` (east), or `jvm` for the process's.
    ZONE = Key::new("db.timezone", Text).default("UTC");
    /// `LEGACY` counts days before October 1582 by the Julian calendar, as Java's dates do.
    CALENDAR = Key::new("date.calendar.system", Choice(&["LEGACY", "PROLEPTIC_GREGORIAN"])).default("LEGACY");
    /// `never` folds names as the database folds unquoted ones. They are quoted all the same.
    QUOTES = Key::new("quote.sql.identifiers", Choice(&["always", "never"])).default("always");
    /// Aiven's spelling of the key above.
    AIVEN_QUOTES = Key::new("sql.quote.identifiers", Boolean).default("true");
    /// Only Confluent's `DefaultJdbcCredentialsProvider` is supported.
    CREDENTIALS_PROVIDER = Key::new("jdbc.credentials.provider.class", Text);
    /// An outage is retried for as long as it lasts.
    ATTEMPTS = Key::new("connection.attempts", Ignored);
    /// The URL decides.
    DIALECT = Key::new("dialect.name", Ignored);
}
