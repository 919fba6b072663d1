//! Records for one topic that are queued together, which spares librdkafka a clock and a lock for each.

use std::ops::Range;

/// Records that wait for [`Producer::send_batch`](crate::Producer::send_batch).
#[derive(Default)]
pub struct ProduceBatch {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

struct Entry {
    key: Option<Range<usize>>,
    value: Range<usize>,
    partition: Option<i32>,
    tag: usize,
}

/// One record of a [`ProduceBatch`].
#[derive(Clone, Copy)]
pub struct BatchRecord<'a> {
    /// The key.
    pub key: Option<&'a [u8]>,
    /// The value.
    pub value: &'a [u8],
    /// The partition, in place of the one that the key would pick.
    pub partition: Option<i32>,
    /// The sender's own number for the record, which comes back if the record fails.
    pub tag: usize,
}

impl ProduceBatch {
    /// Adds a copy of a record.
    #[inline]
    pub fn push(&mut self, BatchRecord { key, value, partition, tag }: BatchRecord<'_>) {
        let mut keep = |bytes: &[u8]| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        };
        self.entries.push(Entry { key: key.map(&mut keep), value: keep(value), partition, tag });
    }

    /// The number of records.
    pub fn records(&self) -> usize {
        self.entries.len()
    }

    /// The bytes in the records' keys and values.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = BatchRecord<'_>> {
        self.entries.iter().map(|entry| BatchRecord {
            key: entry.key.clone().map(|key| &self.bytes[key]),
            value: &self.bytes[entry.value.clone()],
            partition: entry.partition,
            tag: entry.tag,
        })
    }

    pub(crate) fn remove_first(&mut self, count: usize) {
        self.entries.drain(..count);
        if self.entries.is_empty() {
            self.bytes.clear();
        }
    }
}
