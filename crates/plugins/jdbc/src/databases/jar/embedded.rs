//! Databases that run inside this process, and so end with it.

use super::url::JarUrl;

/// A database that by default answers a commit before it has written it to its file.
struct DelayedWriter {
    scheme: &'static str,
    /// What follows the scheme if the database is a server's, or has no file.
    other_places: &'static [&'static str],
    end_delay: &'static str,
}

const DELAYED_WRITERS: [DelayedWriter; 2] = [
    DelayedWriter { scheme: "h2", other_places: &["tcp", "ssl", "mem"], end_delay: "SET WRITE_DELAY 0" },
    DelayedWriter {
        scheme: "hsqldb",
        other_places: &["hsql", "hsqls", "http", "https", "mem", "res"],
        end_delay: "SET FILES WRITE DELAY FALSE",
    },
];

/// The statement after which the database keeps each commit through the end of this process, if it needs one.
pub fn end_write_delay(url: &JarUrl) -> Option<&'static str> {
    let writer = DELAYED_WRITERS.iter().find(|writer| url.has_scheme(writer.scheme))?;
    let is_elsewhere = |place: &&str| url.has_scheme(&format!("{}:{place}", writer.scheme));
    (!writer.other_places.iter().any(is_elsewhere)).then_some(writer.end_delay)
}
