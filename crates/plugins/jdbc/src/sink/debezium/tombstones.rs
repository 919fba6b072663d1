//! The table of a tombstone, where an event's `source` names the table. A tombstone has none.
//!
//! Most follow their delete event, which has done the work. Compaction removes that event, and leaves the tombstone.

use culvert_error::Error;
use culvert_record::{Record, Value};
use foldhash::HashMap;

use super::source_field_in;

#[derive(Default)]
pub struct Tombstones {
    /// For each topic and partition that has been read, whether its last record was a delete event.
    follows_delete: HashMap<String, HashMap<i32, bool>>,
}

impl Tombstones {
    /// Notes a record, and says whether the one before it in its partition was a delete event, if that is known.
    #[inline]
    pub fn note(&mut self, record: &Record<'_>, is_delete_event: bool) -> Option<bool> {
        let partitions = match self.follows_delete.get_mut(record.topic) {
            Some(partitions) => partitions,
            None => self.follows_delete.entry(record.topic.to_owned()).or_default(),
        };
        partitions.insert(record.partition, is_delete_event)
    }

    /// The values of the source's `fields` for a tombstone, or `None` if it is to be skipped.
    pub fn source<'a>(
        &mut self,
        record: &Record<'a>,
        fields: &[String],
    ) -> Result<Option<Vec<&'a str>>, Error> {
        let follows_delete = self.note(record, false);
        if follows_delete == Some(true) {
            return Ok(None);
        }
        let key_name = match record.key.value {
            Value::Struct(key) => key.schema.name.as_deref().and_then(|name| name.strip_suffix(".Key")),
            _ => None,
        };
        match fields.iter().map(|field| source_field_in(key_name?, field)).collect() {
            Some(values) => Ok(Some(values)),
            // The last run may have ended between the event and its tombstone.
            None if follows_delete.is_none() => Ok(None),
            None => Err(Error::record(
                "a tombstone follows no delete event, so no `source` names its table; name the table by `${topic}`",
            )),
        }
    }
}
