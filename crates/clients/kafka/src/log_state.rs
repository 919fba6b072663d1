//! What a consumer can learn about a partition's topic and its log.

use culvert_record::TopicId;

/// What a topic's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopicState {
    /// A topic, with its id if the broker has ids.
    Exists(Option<TopicId>),
    /// Nothing.
    Deleted,
}

/// What is known of a partition's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogState {
    /// Whose log it is.
    pub topic: TopicState,
    /// Its offsets, or why its leader has not told them.
    pub log: Result<Log, String>,
}

/// The offsets of a partition's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Log {
    /// The oldest that retention has left.
    pub start: i64,
    /// The first that this consumer cannot read yet. Under `read_committed`, an open transaction starts there.
    pub stable_end: i64,
    /// The high watermark.
    pub end: i64,
}
