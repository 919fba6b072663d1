//! Names of the form `<prefix><topic>/<directory>/<topic>+<partition>+<offset><extension>`, which Confluent's sinks
//! give. The `partitioner` chooses the directory, and `lookup` reads a name back.

mod lookup;
mod partitioner;

use std::fmt::Write;

use culvert_error::Error;
use culvert_record::{Record, TopicId, Value};

pub(crate) use self::partitioner::{Extractor, Partitioner, TimePartitioner};
use super::path;

/// A connector's rules for such names.
pub(crate) struct PartitionedNames {
    /// What comes before the topic, with its delimiter.
    pub prefix: String,
    pub directory_delimiter: String,
    pub file_delimiter: String,
    /// The least number of digits in an offset.
    pub offset_digits: usize,
    pub partitioner: Partitioner,
    /// Where the directory shows the name of the value's schema, if it does.
    pub schema_name: Option<Affix>,
    /// The directory of records whose value is null, if they are written.
    pub tombstone_directory: Option<String>,
    /// Whether the topic's id follows its name in a file's name.
    pub shows_topic_id: bool,
    /// The extension of the values' objects, and then of each kind of sibling.
    pub extensions: Vec<String>,
    /// See [`Limits::max_segment_bytes`](culvert_storage::Limits::max_segment_bytes).
    pub max_segment_bytes: Option<usize>,
    /// The key that sets `prefix`.
    pub prefix_setting: &'static str,
    /// The key that sets `shows_topic_id`.
    pub topic_id_setting: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

/// Finds the directories of one task's records.
#[derive(Default)]
pub(crate) struct Directories {
    text: String,
    /// The last time that was printed, with its text.
    printed: Option<(i64, String)>,
}

/// A record's directory.
#[derive(Clone, Copy)]
pub(crate) struct Directory<'a> {
    pub text: &'a str,
    /// The record's time in milliseconds, under a partitioner that goes by time.
    pub time: Option<i64>,
    pub is_of_tombstones: bool,
}

/// What fills a name in.
#[derive(Clone, Copy)]
pub(crate) struct NameParts<'a> {
    pub topic: &'a str,
    pub topic_id: Option<TopicId>,
    pub directory: &'a str,
    pub partition: i32,
    pub offset: i64,
}

impl Directories {
    /// `wall_clock` is in milliseconds.
    #[inline]
    pub fn of<'a>(
        &'a mut self,
        names: &'a PartitionedNames,
        record: &Record<'_>,
        wall_clock: i64,
    ) -> Result<Directory<'a>, Error> {
        if let (Value::Null, Some(text)) = (record.value.value, &names.tombstone_directory) {
            let time = names.time_partitioner().and_then(|partitioner| match partitioner.extractor {
                Extractor::WallClock => Some(wall_clock),
                Extractor::Record | Extractor::Field { .. } => record.timestamp,
            });
            return Ok(Directory { text, time, is_of_tombstones: true });
        }
        let (text, delimiter) = (&mut self.text, &*names.directory_delimiter);
        let schema_name = || record.value.schema.and_then(|schema| schema.name.as_deref()).unwrap_or("null");
        text.clear();
        if names.schema_name == Some(Affix::Prefix) {
            text.extend(["schema_name=", schema_name(), delimiter]);
        }
        let mut time = None;
        match &names.partitioner {
            Partitioner::KafkaPartition => {
                text.extend(["partition=", itoa::Buffer::new().format(record.partition)])
            }
            Partitioner::Fields(fields) => {
                partitioner::write_fields(fields, record.value.value, delimiter, text)?
            }
            Partitioner::Time(partitioner) => {
                let floor = partitioner.floor(*time.insert(partitioner.time(record, wall_clock)?));
                self.printed.take_if(|(printed, _)| *printed != floor);
                text.push_str(&self.printed.get_or_insert_with(|| (floor, partitioner.print(floor))).1);
            }
        }
        if names.schema_name == Some(Affix::Suffix) {
            text.extend([delimiter, "schema_name=", schema_name()]);
        }
        Ok(Directory { text, time, is_of_tombstones: false })
    }
}

impl PartitionedNames {
    pub fn time_partitioner(&self) -> Option<&TimePartitioner> {
        match &self.partitioner {
            Partitioner::Time(partitioner) => Some(partitioner),
            Partitioner::KafkaPartition | Partitioner::Fields(_) => None,
        }
    }

    /// The partitioner, if it goes by the time of writing.
    pub fn wall_clock_partitioner(&self) -> Option<&TimePartitioner> {
        self.time_partitioner().filter(|partitioner| matches!(partitioner.extractor, Extractor::WallClock))
    }

    /// Whether directories depend on the fields of a value.
    pub fn reads_fields(&self) -> bool {
        match &self.partitioner {
            Partitioner::KafkaPartition => false,
            Partitioner::Fields(_) => true,
            Partitioner::Time(partitioner) => matches!(partitioner.extractor, Extractor::Field { .. }),
        }
    }

    /// An object's name without its extension. It fails unless a store can hold it with each of the extensions.
    pub fn checked_stem(&self, parts: NameParts<'_>) -> Result<String, Error> {
        if self.shows_topic_id && parts.topic_id.is_none() {
            let fix = "the broker has no topic ids, which came with Kafka 2.8; remove this key";
            return Err(Error::config(fix).at(self.topic_id_setting));
        }
        let stem = self.stem(parts);
        for extension in &self.extensions {
            path::check_within(&format!("{stem}{extension}"), self.max_segment_bytes)
                .map_err(Error::record)?;
        }
        Ok(stem)
    }

    fn stem(&self, NameParts { topic, topic_id, directory, partition, offset }: NameParts<'_>) -> String {
        let Self { prefix, directory_delimiter: slash, file_delimiter: plus, offset_digits, .. } = self;
        let mut stem = format!("{prefix}{topic}{slash}{directory}{slash}{topic}{plus}");
        if self.shows_topic_id {
            stem.extend([&*topic_id.map_or("<topic-id>".to_owned(), |id| id.to_string()), plus]);
        }
        write!(stem, "{partition}{plus}{offset:0offset_digits$}").expect("a String takes every write");
        stem
    }
}
