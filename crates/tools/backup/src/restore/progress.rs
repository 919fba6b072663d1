//! How far a restore has come in one partition.

use culvert_object_sink::archive::Object;
use culvert_record::TopicId;

use super::entry::Place;

const VERSION_1: &str = "culvert-restore/1 ";
const VERSION_2: &str = "culvert-restore/2 ";
const INCOMPLETE: &str = "incomplete ";

/// The last record that was committed. Its text is a stored format.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    /// Topics go in the order of their names.
    topic: String,
    /// The life of that topic, if its objects tell.
    topic_id: Option<TopicId>,
    /// No object that starts earlier has more to give.
    first_needed: i64,
    offset: i64,
    row: u64,
    object: String,
    /// Whether a run has gone on past missing records, which no later run sends.
    pub is_incomplete: bool,
}

impl Progress {
    pub fn new(
        topic: &str,
        topic_id: Option<TopicId>,
        first_needed: i64,
        Place { offset, object, row }: Place<'_>,
    ) -> Self {
        Self {
            topic: topic.to_owned(),
            topic_id,
            first_needed: first_needed.min(offset),
            offset,
            row,
            object: object.to_owned(),
            is_incomplete: false,
        }
    }

    /// Whether it is of an earlier or a later topic with the name `topic`, so that its offsets mean other records.
    pub fn is_of_another_life(&self, topic: Option<&str>, topic_id: Option<TopicId>) -> bool {
        topic == Some(&self.topic) && TopicId::differ(topic_id, self.topic_id)
    }

    pub fn needs(&self, object: &Object) -> bool {
        (object.topic.as_deref().unwrap_or_default(), object.start) >= (&self.topic, self.first_needed)
    }

    #[inline]
    pub fn covers(&self, topic: &str, place: Place<'_>) -> bool {
        place <= Place { offset: self.offset, object: &self.object, row: self.row } && topic == self.topic
    }

    /// Python's `confluent-kafka` reads past the end of metadata that has no NUL.
    pub fn to_metadata(&self) -> String {
        let Self { topic, topic_id, first_needed, offset, row, object, is_incomplete } = self;
        let mark = if *is_incomplete { INCOMPLETE } else { "" };
        let id = topic_id.map_or("none".to_owned(), |id| id.to_string());
        format!(
            "{VERSION_2}topic-id={id} {mark}from={first_needed} offset={offset} row={row} topic={topic}/{object}\0"
        )
    }

    pub fn from_metadata(metadata: &str) -> Option<Self> {
        let (topic_id, rest) = match metadata.strip_prefix(VERSION_1) {
            Some(rest) => (None, rest),
            None => match metadata.strip_prefix(VERSION_2)?.strip_prefix("topic-id=")?.split_once(' ')? {
                ("none", rest) => (None, rest),
                (id, rest) => (Some(id.parse().ok()?), rest),
            },
        };
        let (is_incomplete, rest) = rest.strip_prefix(INCOMPLETE).map_or((false, rest), |rest| (true, rest));
        let mut words = rest.trim_end_matches('\0').splitn(4, ' ');
        let mut field = |name| words.next()?.strip_prefix(name);
        let (first_needed, offset) = (field("from=")?.parse().ok()?, field("offset=")?.parse().ok()?);
        let (row, (topic, object)) = (field("row=")?.parse().ok()?, field("topic=")?.split_once('/')?);
        Some(Self {
            topic: topic.to_owned(),
            topic_id,
            first_needed,
            offset,
            row,
            object: object.to_owned(),
            is_incomplete,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLACE: Place<'_> = Place { offset: 20, object: "a b/orders-0-20.gz", row: 3 };

    #[test]
    fn version_1_is_read() {
        let metadata = "culvert-restore/1 from=10 offset=20 row=3 topic=orders/a b/orders-0-20.gz\0";
        assert_eq!(Progress::from_metadata(metadata), Some(Progress::new("orders", None, 10, PLACE)));
    }

    #[test]
    fn the_mark_of_missing_records_is_read_and_written() {
        let metadata = "culvert-restore/2 topic-id=none incomplete from=10 offset=20 row=3 topic=orders/a b/orders-0-20.gz\0";
        let progress = Progress { is_incomplete: true, ..Progress::new("orders", None, 10, PLACE) };
        assert_eq!(
            (Progress::from_metadata(metadata).as_ref(), &*progress.to_metadata()),
            (Some(&progress), metadata)
        );
    }

    #[test]
    fn version_2_is_read_and_written() {
        for (id, text) in [(TopicId::new(1), "AAAAAAAAAAAAAAAAAAAAAQ"), (None, "none")] {
            let metadata = format!(
                "culvert-restore/2 topic-id={text} from=10 offset=20 row=3 topic=orders/a b/orders-0-20.gz\0"
            );
            let progress = Progress::new("orders", id, 10, PLACE);
            assert_eq!(progress.to_metadata(), metadata);
            assert_eq!(Progress::from_metadata(&metadata), Some(progress));
            assert_eq!(Progress::from_metadata(&metadata.replace("/2", "/3")), None);
        }
    }
}
