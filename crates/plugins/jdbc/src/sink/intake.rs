//! From a record, or from a change event, to a row of the batch.

use culvert_error::Error;
use culvert_plugin::InputTopics;
use culvert_record::{Datum, Record, Struct, Value};

use super::JdbcSink;
use super::batch::Batch;
use super::debezium::{Change, HeaderKeys, Tombstones, check_is_alone, source_values};
use super::shape::{Shape, Shapes};

pub struct Intake {
    shapes: Shapes,
    header_keys: HeaderKeys,
    tombstones: Tombstones,
    input_topics: InputTopics,
}

impl Intake {
    pub fn new(input_topics: InputTopics) -> Self {
        Self {
            shapes: Shapes::default(),
            header_keys: HeaderKeys::default(),
            tombstones: Tombstones::default(),
            input_topics,
        }
    }

    /// The next record of a partition need not follow its last.
    pub fn rewind(&mut self) {
        self.tombstones = Tombstones::default();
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
        let Some(events) = &sink.events else {
            return batch
                .push(self.shapes.of(record, &[], sink)?, record, index, sink)
                .map_err(Error::record);
        };
        let (value, is_new) = match events.change(record.value, sink)? {
            Change::Row { value, is_new } => (value, is_new),
            Change::Truncation => return self.put_truncation(record, index, sink, batch),
            Change::Skipped => return Ok(()),
        };
        let Some(source) = self.source(record, value, sink)? else { return Ok(()) };
        let mut push = |row: &Record<'_>| {
            let shape = self.shapes.of(row, &source, sink)?;
            if is_new {
                check_is_whole(shape)?;
            }
            batch.push(shape, row, index, sink).map_err(Error::record)
        };
        if !events.has_key_in_headers {
            return push(&Record { value, ..*record });
        }
        let (schema, values) = self.header_keys.of(record.headers, &sink.rules.key_fields)?;
        let fields = Struct { schema: &schema, values: &values };
        push(&Record { key: Datum::new(&schema, Value::Struct(&fields)), value, ..*record })
    }

    /// The values that name the table of the record's `row`, or `None` for a tombstone that has nothing left to do.
    #[inline]
    fn source<'a>(
        &mut self,
        record: &Record<'a>,
        row: Datum<'_>,
        sink: &JdbcSink,
    ) -> Result<Option<Vec<&'a str>>, Error> {
        let fields = sink.naming.source_fields();
        if fields.is_empty() {
            return Ok(Some(Vec::new()));
        }
        if record.value.value == Value::Null {
            return self.tombstones.source(record, fields);
        }
        self.tombstones.note(record, row.value == Value::Null);
        source_values(record.value.value, fields).map(Some)
    }

    #[cold]
    fn put_truncation(
        &mut self,
        record: &Record<'_>,
        index: usize,
        sink: &JdbcSink,
        batch: &mut Batch,
    ) -> Result<(), Error> {
        let source = source_values(record.value.value, sink.naming.source_fields())?;
        check_is_alone(record.topic, &source, &(self.input_topics)()?, sink)?;
        let shape = self.shapes.truncation(record.topic, &source, sink)?;
        batch.push(&shape, record, index, sink).map_err(Error::record)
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
