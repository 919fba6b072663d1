//! The records that give no row, and the values that give no cell.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use culvert_kafka::Partition;

use culvert_job::progress::counted;

/// A topic of other data would otherwise fill the log.
const MAX_WARNINGS: u64 = 1000;

/// What one run has left out. Its tasks share it.
#[derive(Default)]
pub struct Skips {
    tombstones: AtomicU64,
    invalid: AtomicU64,
    unconverted: AtomicU64,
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

    pub fn add_unconverted(&self, partition: &Partition, offset: i64, cause: &str) {
        self.unconverted.fetch_add(1, Relaxed);
        self.warn(partition, offset, cause);
    }

    pub fn warn(&self, partition: &Partition, offset: i64, message: &str) {
        match self.warnings.fetch_add(1, Relaxed) {
            ..MAX_WARNINGS => tracing::warn!("{partition}, offset {offset}: {message}"),
            MAX_WARNINGS => tracing::warn!("further records and values that are skipped are only counted"),
            _ => {}
        }
    }

    /// As in `skipped 3 records (1 tombstone, 2 invalid values)`.
    pub fn summary(&self) -> String {
        let (tombstones, invalid) = (self.tombstones.load(Relaxed), self.invalid.load(Relaxed));
        let mut summary = format!("skipped {}", counted(tombstones + invalid, "record"));
        if tombstones + invalid > 0 {
            summary +=
                &format!(" ({}, {})", counted(tombstones, "tombstone"), counted(invalid, "invalid value"));
        }
        if let unconverted @ 1.. = self.unconverted.load(Relaxed) {
            summary += &format!(" and {} of another type", counted(unconverted, "cell"));
        }
        summary
    }
}
