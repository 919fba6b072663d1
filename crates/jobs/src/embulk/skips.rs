//! The records that give no row.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culvert_kafka::Partition;

use crate::progress::counted;

/// A topic of other data would otherwise fill the log.
const MAX_WARNINGS: u64 = 1000;

/// What one run has left out. Its tasks share it.
#[derive(Default)]
pub struct Skips {
    tombstones: AtomicU64,
    invalid: AtomicU64,
    warnings: AtomicU64,
}

impl Skips {
    pub fn add_tombstone(&self) {
        self.tombstones.fetch_add(1, Relaxed);
    }

    pub fn add_invalid(&self, partition: &Partition, offset: i64, cause: &str) {
        self.invalid.fetch_add(1, Relaxed);
        self.warn(partition, offset, &format!("skipped the record: {cause}"));
    }

    pub fn warn(&self, partition: &Partition, offset: i64, message: &str) {
        match self.warnings.fetch_add(1, Relaxed) {
            ..MAX_WARNINGS => tracing::warn!("{partition}, offset {offset}: {message}"),
            MAX_WARNINGS => tracing::warn!("further records that are skipped are only counted"),
            _ => {}
        }
    }

    /// As in `skipped 3 records (1 tombstone, 2 invalid values)`.
    pub fn summary(&self) -> String {
        let (tombstones, invalid) = (self.tombstones.load(Relaxed), self.invalid.load(Relaxed));
        let total = format!("skipped {}", counted(tombstones + invalid, "record"));
        if tombstones + invalid == 0 {
            return total;
        }
        format!("{total} ({}, {})", counted(tombstones, "tombstone"), counted(invalid, "invalid value"))
    }
}
