//! What every scheme of names tells about itself, for `check`, the guard, `verify` and `restore`.
//!
//! A *lane* is all the objects of a partition whose names differ only in the offset, the topic's id and the
//! time of writing. A record's lane follows from the record alone.

use culvert_error::Error;
use culvert_record::{Record, TopicId};
use jiff::Timestamp;

use super::path;

/// The topics that may stand in a connector's names.
#[derive(Clone, Copy)]
pub enum TopicNames<'a> {
    /// These alone.
    Listed(&'a [String]),
    /// Any without a slash, so that the objects in a further folder are another's.
    Any,
    /// Any at all, as a router may give.
    WithSlashes,
}

impl<'a> TopicNames<'a> {
    pub(super) fn listed(self) -> Option<&'a [String]> {
        if let Self::Listed(topics) = self { Some(topics) } else { None }
    }
}

/// A connector's names.
pub(crate) trait Names {
    /// The name of a partition's first object, if it were written at `time`.
    fn sample(&self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String;

    /// The names, with placeholders. Commits hold a hash of this text, so it must never change.
    fn pattern(&self) -> String;

    /// The key of the text before each name.
    fn prefix_setting(&self) -> &'static str;

    /// How to give records names of their own. It is the start of a sentence.
    fn advice_on_collision(&self) -> String;

    fn arrangement(&self) -> Arrangement;

    fn shows_partition(&self) -> bool;

    fn shows_topic_id(&self) -> bool;

    fn shows_key(&self) -> bool {
        false
    }

    /// Whether a name holds just the last record that it was given.
    fn keeps_latest(&self) -> bool {
        false
    }

    /// Whether there may be as many objects as records.
    fn has_many_names(&self) -> bool;

    fn reads_headers(&self) -> bool {
        false
    }

    /// A record's lane. It fails for a record that can have no name.
    fn lane(&self, record: &Record<'_>) -> Result<u64, Error>;

    /// Fails for a topic that can stand in no name. Only a router gives such a one.
    fn check_topic(&self, topic: &str) -> Result<(), Error> {
        if path::is_kafka_topic(topic) {
            return Ok(());
        }
        path::check(&self.sample(topic, TopicId::new(1), Timestamp::UNIX_EPOCH)).map_err(Error::record)
    }

    /// What tells the connector's names from others.
    fn recognizer(&self, topics: TopicNames<'_>) -> Result<Box<dyn Recognizer + '_>, Error>;
}

/// How a partition's records are spread over its objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrangement {
    /// Each object goes on where the last one has ended.
    Sequential,
    /// The same holds within each lane.
    Lanes,
    /// Objects overlap in ways that their names do not show.
    Interleaved,
    /// A key names an object, which holds its last record.
    Latest,
}

/// Tells a connector's names from others.
pub(crate) trait Recognizer {
    /// Every name starts with one of these.
    fn prefixes(&self) -> Vec<String>;

    /// `None` for a name that the connector does not give.
    fn facts<'n>(&self, name: &'n str) -> Option<Facts<'n>>;

    /// The text of the key in a name.
    fn key(&self, _name: &str) -> Option<String> {
        None
    }
}

/// What one name says.
#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub topic: Option<&'a str>,
    pub topic_id: Option<TopicId>,
    pub partition: Option<i32>,
    pub start: Option<i64>,
    pub lane: u64,
    /// An index among the config's [kinds of object](crate::config::ObjectSinkConfig::kinds).
    pub kind: usize,
    /// What the name shares with its siblings'.
    pub stem: &'a str,
    /// Whether its records have no values, and so have siblings alone.
    pub is_of_tombstones: bool,
}
