//! What a consumer can learn about a partition's topic and its log.

use culvert_record::TopicId;

/// What a topic's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopicState {
    /// A topic, with its id if the broker has ids.
    Exists(Option<TopicId>),
    /// No topic.
    Deleted,
}

/// What is known of a partition's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogState {
    /// The topic that the partition's name stands for.
    pub topic: TopicState,
    /// The log's offsets, or why the partition's leader has not told them.
    pub log: Result<Log, String>,
}

/// The offsets of a partition's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Log {
    /// The oldest offset that retention has left.
    pub start: i64,
    /// The first offset that this consumer cannot read yet. Under `read_committed`, an open transaction starts there.
    pub stable_end: i64,
    /// The high watermark.
    pub end: i64,
}

impl Log {
    /// How many offsets the log holds from `position` on.
    pub fn lag_at(self, position: i64) -> u64 {
        (self.end - position.clamp(self.start, self.end)).cast_unsigned()
    }
}
