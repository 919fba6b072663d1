//! A matcher looks for each of a topic's records among the objects' rows.

use std::io;

use super::report::Report;

/// A record that the sink should have stored.
pub struct ExpectedRecord<'a> {
    /// An index among the round's sources.
    pub source: usize,
    /// After any router.
    pub topic: &'a str,
    pub offset: i64,
    pub lane: u64,
    /// The digests of its rows.
    pub rows: &'a [u64],
}

/// Compares records with rows. It is given each partition's records in order.
pub trait Matcher {
    /// Whether it needs the records beyond the committed offsets too.
    fn reads_uncommitted(&self) -> bool {
        false
    }

    fn match_record(&mut self, record: &ExpectedRecord<'_>, report: &mut Report) -> io::Result<()>;

    fn finish(&mut self, report: &mut Report) -> io::Result<()>;
}
