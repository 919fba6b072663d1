//! What a partitioned name says about its records. A lane is a topic's directory, unless the wall clock chooses that.

use culvert_error::Error;
use culvert_record::{Record, TopicId};
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Affix, Directories, NameParts, PartitionedNames, Partitioner};
use crate::naming::{Arrangement, Facts, Names, Recognizer, TopicNames};

/// A topic's id has this many characters.
const TOPIC_ID_LENGTH: usize = 22;

impl Names for PartitionedNames {
    fn sample(&self, topic: &str, topic_id: Option<TopicId>, time: Timestamp) -> String {
        let directory = self.sample_directory(time);
        self.stem(NameParts { topic, topic_id, directory: &directory, partition: 0, offset: 0 })
            + &self.extensions[0]
    }

    /// It leaves the partitioner out, since the objects of any directory count as the connector's.
    fn pattern(&self) -> String {
        let Self { prefix, directory_delimiter: slash, file_delimiter: plus, .. } = self;
        let id = if self.shows_topic_id { format!("<topic-id>{plus}") } else { String::new() };
        let extension = &self.extensions[0];
        format!(
            "{prefix}<topic>{slash}<directory>{slash}<topic>{plus}{id}<partition>{plus}<offset>{extension}"
        )
    }

    fn prefix_setting(&self) -> &'static str {
        self.prefix_setting
    }

    fn advice_on_collision(&self) -> String {
        let others = format!("another `{}` or bucket", self.prefix_setting);
        if self.shows_topic_id {
            format!("Set {others}")
        } else {
            format!(
                "Put the topic's id into the names, with `{}=true`, or set {others}",
                self.topic_id_setting
            )
        }
    }

    fn arrangement(&self) -> Arrangement {
        let has_side_directories = self.schema_name.is_some() || self.tombstone_directory.is_some();
        match (&self.partitioner, self.wall_clock_partitioner(), has_side_directories) {
            (Partitioner::KafkaPartition, _, false) | (_, Some(_), false) => Arrangement::Sequential,
            (_, Some(_), true) => Arrangement::Interleaved,
            (_, None, _) => Arrangement::Lanes,
        }
    }

    fn shows_partition(&self) -> bool {
        true
    }

    fn shows_topic_id(&self) -> bool {
        self.shows_topic_id
    }

    fn has_many_names(&self) -> bool {
        matches!(self.partitioner, Partitioner::Fields(_))
    }

    fn lane(&self, record: &Record<'_>) -> Result<u64, Error> {
        if self.arrangement() != Arrangement::Lanes {
            return Ok(self.lane_of(record.topic, ""));
        }
        let mut directories = Directories::default();
        let directory = directories.of(self, record, 0)?.text;
        let Record { topic, partition, offset, .. } = *record;
        self.checked_stem(NameParts { topic, topic_id: TopicId::new(1), directory, partition, offset })?;
        Ok(self.lane_of(topic, directory))
    }

    fn recognizer(&self, topics: TopicNames<'_>) -> Result<Box<dyn Recognizer + '_>, Error> {
        let prefixes = match topics.listed() {
            Some(topics) => topics
                .iter()
                .map(|topic| [&*self.prefix, topic, &self.directory_delimiter].concat())
                .collect(),
            None => vec![self.prefix.clone()],
        };
        Ok(Box::new(PartitionedRecognizer { names: self, prefixes }))
    }
}

impl PartitionedNames {
    fn sample_directory(&self, time: Timestamp) -> String {
        let delimiter = &self.directory_delimiter;
        let directory = match &self.partitioner {
            Partitioner::KafkaPartition => "partition=0".to_owned(),
            Partitioner::Fields(fields) => {
                fields.iter().map(|name| format!("{name}=<value>")).collect::<Vec<_>>().join(delimiter)
            }
            Partitioner::Time(partitioner) => partitioner.print(partitioner.floor(time.as_millisecond())),
        };
        match self.schema_name {
            Some(Affix::Prefix) => format!("schema_name=<name>{delimiter}{directory}"),
            Some(Affix::Suffix) => format!("{directory}{delimiter}schema_name=<name>"),
            None => directory,
        }
    }

    fn lane_of(&self, topic: &str, directory: &str) -> u64 {
        let of_topic = xxh3_64(topic.as_bytes());
        match self.arrangement() {
            Arrangement::Lanes => xxh3_64_with_seed(directory.as_bytes(), of_topic),
            _ => of_topic,
        }
    }

    /// What a name says, given that it ends in the extension at `kind`.
    fn facts<'n>(&self, name: &'n str, kind: usize) -> Option<Facts<'n>> {
        let (slash, plus) = (&*self.directory_delimiter, &*self.file_delimiter);
        let stem = name.strip_suffix(&*self.extensions[kind])?;
        let (rest, start) = split_number(stem.strip_prefix(&*self.prefix)?, plus)?;
        let (mut rest, partition) = split_number(rest, plus)?;
        let mut topic_id = None;
        if self.shows_topic_id {
            let (before, id) = rest.split_at_checked(rest.len().checked_sub(TOPIC_ID_LENGTH)?)?;
            topic_id = Some(id.parse().ok()?);
            rest = before.strip_suffix(plus)?;
        }
        // The topic stands at both ends, and may hold the delimiter. So the longest fit counts.
        let (topic, directory) = rest.char_indices().rev().find_map(|(length, _)| {
            let (topic, after) = rest.split_at(length);
            Some((topic, after.strip_prefix(slash)?.strip_suffix(topic)?.strip_suffix(slash)?))
        })?;
        Some(Facts {
            topic: Some(topic),
            topic_id,
            partition: Some(partition.try_into().ok()?),
            start: Some(start),
            lane: self.lane_of(topic, directory),
            kind,
            stem,
            is_of_tombstones: self.tombstone_directory.as_deref() == Some(directory),
        })
    }
}

/// Takes `delimiter` and a number off the end of `text`.
fn split_number<'a>(text: &'a str, delimiter: &str) -> Option<(&'a str, i64)> {
    let before = text.trim_end_matches(|character: char| character.is_ascii_digit());
    Some((before.strip_suffix(delimiter)?, text[before.len()..].parse().ok()?))
}

struct PartitionedRecognizer<'a> {
    names: &'a PartitionedNames,
    prefixes: Vec<String>,
}

impl Recognizer for PartitionedRecognizer<'_> {
    fn prefixes(&self) -> Vec<String> {
        self.prefixes.clone()
    }

    fn facts<'n>(&self, name: &'n str) -> Option<Facts<'n>> {
        (0..self.names.extensions.len()).find_map(|kind| self.names.facts(name, kind))
    }
}
