//! From a record, or from a change event, to a row of the batch.

use std::collections::BTreeSet;

use culvert_error::Error;
use culvert_plugin::PartitionCount;
use culvert_record::{Datum, Record, Struct, Value};

use super::JdbcSink;
use super::batch::Batch;
use super::debezium::{Change, HeaderKeys, source_values};
use super::shape::Shapes;

pub struct Intake {
    shapes: Shapes,
    header_keys: HeaderKeys,
    /// The task's topics, before any transform has renamed them.
    topics: BTreeSet<String>,
    partition_count: PartitionCount,
}

impl Intake {
    pub fn new(partition_count: PartitionCount) -> Self {
        Self {
            shapes: Shapes::default(),
            header_keys: HeaderKeys::default(),
            topics: BTreeSet::new(),
            partition_count,
        }
    }

    pub fn assign(&mut self, partitions: &[(&str, i32)]) {
        self.topics = partitions.iter().map(|&(topic, _)| topic.to_owned()).collect();
    }

    /// Adds the record that has this `index` in its cut, or fails and leaves the batch as it was.
    #[inline]
    pub fn put(
        &mut self,
        record: &Record<'_>,
        index: usize,
        sink: &JdbcSink,
        batch: &mut Batch,
    ) -> Result<(), Error> {
        let mut push = |row: &Record<'_>, source: &[&str]| {
            batch.push(self.shapes.of(row, source, sink)?, row, index, sink).map_err(Error::record)
        };
        let Some(events) = &sink.events else { return push(record, &[]) };
        let source = || source_values(record.value.value, sink.naming.source_fields());
        match events.change(record.value, sink)? {
            Change::Row(value) if events.has_key_in_headers => {
                let (schema, values) = self.header_keys.of(record.headers, &sink.rules.key_fields)?;
                let fields = Struct { schema: &schema, values: &values };
                push(
                    &Record { key: Datum::new(&schema, Value::Struct(&fields)), value, ..*record },
                    &source()?,
                )
            }
            Change::Row(value) => push(&Record { value, ..*record }, &source()?),
            Change::Truncation => {
                self.check_is_ordered(record.topic)?;
                let shape = self.shapes.truncation(record.topic, &source()?, sink)?;
                batch.push(&shape, record, index, sink).map_err(Error::record)
            }
            Change::Skipped => Ok(()),
        }
    }

    /// A truncation lies in one partition, and would delete later rows that another has delivered sooner. A renamed
    /// record may be from any of the task's topics.
    fn check_is_ordered(&self, topic: &str) -> Result<(), Error> {
        let is_renamed = !self.topics.contains(topic);
        for candidate in self.topics.iter().filter(|&candidate| is_renamed || candidate == topic) {
            if (self.partition_count)(candidate)? > 1 {
                return Err(Error::record(format!(
                    "a truncation could delete later rows, since {candidate} has several partitions; \
                     delete the old rows yourself, and skip it with `truncate.enabled=false`"
                )));
            }
        }
        Ok(())
    }
}
