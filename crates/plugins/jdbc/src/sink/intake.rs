//! From a record, or from a change event, to a row of the batch.

use std::collections::BTreeSet;

use culvert_error::Error;
use culvert_plugin::PartitionCount;
use culvert_record::{Datum, Record, Struct, Value};

use super::JdbcSink;
use super::batch::Batch;
use super::debezium::{Change, HeaderKeys, source_values};
use super::shape::{Shape, Shapes};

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
        let mut push = |row: &Record<'_>, source: &[&str], is_new: bool| {
            let shape = self.shapes.of(row, source, sink)?;
            if is_new {
                check_is_whole(shape)?;
            }
            batch.push(shape, row, index, sink).map_err(Error::record)
        };
        let Some(events) = &sink.events else { return push(record, &[], false) };
        let source = || source_values(record.value.value, sink.naming.source_fields());
        match events.change(record.value, sink)? {
            Change::Row { value, is_new } if events.has_key_in_headers => {
                let (schema, values) = self.header_keys.of(record.headers, &sink.rules.key_fields)?;
                let fields = Struct { schema: &schema, values: &values };
                let key = Datum::new(&schema, Value::Struct(&fields));
                push(&Record { key, value, ..*record }, &source()?, is_new)
            }
            Change::Row { value, is_new } => push(&Record { value, ..*record }, &source()?, is_new),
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

/// A change of key comes as a delete and a create, and the table has no row in which the latter could keep a value.
#[inline]
fn check_is_whole(shape: &Shape) -> Result<(), Error> {
    match shape.fields.iter().find(|field| field.is_unavailable) {
        Some(field) => Err(Error::record(format!(
            "a row's key has changed, and the source's log lacks its large value `{}`; copy that row yourself, and give \
             the source's table `REPLICA IDENTITY FULL`",
            field.name
        ))),
        None => Ok(()),
    }
}
