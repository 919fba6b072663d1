//! Where an object's records are from. It is kept as the object's metadata, and its text is a stored format.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use culvert_plugin::{InputPartition, Link};
use culvert_record::TopicId;
use url::form_urlencoded;
use xxhash_rust::xxh3::xxh3_64;

const VERSION: &str = "1";
/// S3 allows 2 KB of metadata, and a character may take twelve bytes.
const MAX_CONNECTOR_CHARS: usize = 100;

/// Where an object's records are from. S3 takes metadata when an upload starts, so it cannot say where they end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The connector that has read the records, and their partition.
    pub source: Arc<OriginSource>,
    /// The first record's offset.
    pub offset: i64,
    /// The first record's timestamp, which tells it from another record that has had the same offset.
    pub timestamp: Option<i64>,
    /// What comes before the object.
    pub link: Link,
    /// Whether a record in the object or in a sibling holds the separator, so that a reader cannot tell where it ends.
    pub is_ambiguous: bool,
}

/// The part of an [`Origin`] that a partition's objects share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OriginSource {
    /// The connector's name. A long one is cut short, and ends in a hash of the whole.
    pub connector: String,
    /// The topic's name, before any router.
    pub topic: String,
    /// The topic's id, if the broker has ids.
    pub topic_id: Option<TopicId>,
    /// The partition's number.
    pub partition: i32,
}

impl OriginSource {
    pub(crate) fn new(connector: &str, source: &InputPartition) -> Self {
        let connector = match connector.char_indices().nth(MAX_CONNECTOR_CHARS) {
            Some((end, _)) => format!("{}-{:016x}", &connector[..end], xxh3_64(connector.as_bytes())),
            None => connector.to_owned(),
        };
        Self { connector, topic: source.topic.clone(), topic_id: source.topic_id, partition: source.number }
    }

    /// Whether both are of one topic, as far as can be told. A topic that was recreated is another one.
    pub(crate) fn is_same_topic(&self, other: &Self) -> bool {
        self.topic == other.topic && !TopicId::differ(self.topic_id, other.topic_id)
    }
}

impl Origin {
    pub(crate) fn to_metadata(&self) -> String {
        let OriginSource { connector, topic, topic_id, partition } = &*self.source;
        let gap = self.link.gap.as_ref();
        let number = |number: Option<i64>| number.map(|number| number.to_string());
        let fields = [
            ("version", Some(VERSION.to_owned())),
            ("connector", Some(connector.clone())),
            ("topic", Some(topic.clone())),
            ("topic-id", topic_id.map(|id| id.to_string())),
            ("partition", Some(partition.to_string())),
            ("offset", Some(self.offset.to_string())),
            ("timestamp", number(self.timestamp)),
            ("previous", number(self.link.previous)),
            ("gap-start", number(gap.map(|gap| gap.start))),
            ("gap-end", number(gap.map(|gap| gap.end))),
            ("ambiguous", self.is_ambiguous.then(|| true.to_string())),
        ];
        let present = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(present).finish()
    }

    /// `None` for a text that is damaged, or of a later version.
    pub(crate) fn from_metadata(metadata: &str) -> Option<Self> {
        let fields: BTreeMap<_, _> = form_urlencoded::parse(metadata.as_bytes()).into_owned().collect();
        fn field<T: FromStr>(fields: &BTreeMap<String, String>, name: &str) -> Result<Option<T>, T::Err> {
            fields.get(name).map(|text| text.parse()).transpose()
        }
        if fields.get("version")? != VERSION {
            return None;
        }
        let source = OriginSource {
            connector: field(&fields, "connector").ok()??,
            topic: field(&fields, "topic").ok()??,
            topic_id: field(&fields, "topic-id").ok()?,
            partition: field(&fields, "partition").ok()??,
        };
        let gap = field(&fields, "gap-start")
            .ok()?
            .zip(field(&fields, "gap-end").ok()?)
            .map(|(start, end)| start..end);
        Some(Self {
            source: Arc::new(source),
            offset: field(&fields, "offset").ok()??,
            timestamp: field(&fields, "timestamp").ok()?,
            link: Link { previous: field(&fields, "previous").ok()?, gap },
            is_ambiguous: field(&fields, "ambiguous").ok()?.unwrap_or(false),
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let OriginSource { connector, topic, topic_id, partition } = &*self.source;
        write!(f, "connector {}, topic {}", connector.escape_debug(), topic.escape_debug())?;
        if let Some(id) = topic_id {
            write!(f, " (id {id})")?;
        }
        write!(f, ", partition {partition}, offset {}", self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(connector: &str) -> Origin {
        let link = Link { previous: Some(5), gap: Some(10..30) };
        let source = InputPartition { number: 3, link, ..crate::testing::source("orders") };
        let shared = Arc::new(OriginSource::new(connector, &source));
        Origin {
            source: shared,
            offset: 30,
            timestamp: Some(1_700_000_000_123),
            link: source.link,
            is_ambiguous: false,
        }
    }

    #[test]
    fn version_1_is_read_and_written() {
        let metadata = "version=1&connector=to+s3%26%C3%A9&topic=orders&topic-id=AAAAAAAAAAAAAAAAAAAAAQ&partition=3\
            &offset=30&timestamp=1700000000123&previous=5&gap-start=10&gap-end=30";
        assert_eq!(Origin::from_metadata(metadata), Some(origin("to s3&é")));
        assert_eq!(origin("to s3&é").to_metadata(), metadata);
        let ambiguous = Origin { is_ambiguous: true, ..origin("to s3&é") };
        assert_eq!(Origin::from_metadata(&format!("{metadata}&ambiguous=true")), Some(ambiguous));
        assert_eq!(Origin::from_metadata(&metadata.replace("version=1", "version=2")), None);
    }

    #[test]
    fn long_names_fit_and_stay_apart() {
        let [first, second] = ["a", "b"].map(|end| origin(&("𝄞".repeat(5000) + end)).to_metadata());
        assert!(first.len() < 1500 && first != second);
    }
}
