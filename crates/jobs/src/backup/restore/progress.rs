//! How far a restore has come in one partition.

use culvert_objects::archive::Object;

use super::stream::Place;

const VERSION: &str = "culvert-restore/1 ";

/// The last record that was committed. Its text is a stored format.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    /// Topics go in the order of their names.
    topic: String,
    /// No object that starts earlier has more to give.
    first_needed: i64,
    offset: i64,
    row: u64,
    object: String,
}

impl Progress {
    pub fn new(topic: &str, first_needed: i64, Place { offset, object, row }: Place<'_>) -> Self {
        Self {
            topic: topic.to_owned(),
            first_needed: first_needed.min(offset),
            offset,
            row,
            object: object.to_owned(),
        }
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
        let Self { topic, first_needed, offset, row, object } = self;
        format!("{VERSION}from={first_needed} offset={offset} row={row} topic={topic}/{object}\0")
    }

    pub fn from_metadata(metadata: &str) -> Option<Self> {
        let mut words = metadata.strip_prefix(VERSION)?.trim_end_matches('\0').splitn(4, ' ');
        let mut field = |name| words.next()?.strip_prefix(name);
        let (first_needed, offset) = (field("from=")?.parse().ok()?, field("offset=")?.parse().ok()?);
        let (row, (topic, object)) = (field("row=")?.parse().ok()?, field("topic=")?.split_once('/')?);
        Some(Self { topic: topic.to_owned(), first_needed, offset, row, object: object.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_written() {
        let metadata = "culvert-restore/1 from=10 offset=20 row=3 topic=orders/a b/orders-0-20.gz\0";
        let progress =
            Progress::new("orders", 10, Place { offset: 20, object: "a b/orders-0-20.gz", row: 3 });
        assert_eq!(progress.to_metadata(), metadata);
        assert_eq!(Progress::from_metadata(metadata), Some(progress));
        assert_eq!(Progress::from_metadata(&metadata.replace("/1", "/2")), None);
    }
}
