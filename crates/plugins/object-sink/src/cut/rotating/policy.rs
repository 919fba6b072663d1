//! The configured rules by which a cut ends.

use culvert_java::joda::Zone;

use super::file::Cut;
use crate::naming::partitioned::Directory;

pub(crate) struct Policy {
    /// A cut ends with this many records, counted over all its files.
    pub max_records: u32,
    /// It ends before a record whose time lies this long after its first record's.
    pub interval_millis: Option<i64>,
    /// Whether it ends before a record of another directory than the last.
    pub has_one_directory: bool,
    /// It ends before a record that would give it more files than this.
    pub max_files: Option<usize>,
    pub schedule: Option<Schedule>,
}

/// Cuts end at each multiple of the interval after the zone's midnight.
pub(crate) struct Schedule {
    pub zone: Zone,
    pub interval_millis: i64,
}

impl Policy {
    /// Whether a record at `time` comes too late for `cut`.
    #[inline]
    pub(super) fn has_interval_passed(&self, cut: &Cut, time: Option<i64>) -> bool {
        match (self.interval_millis, cut.base_time, time) {
            (Some(interval), Some(base), Some(time)) => time.saturating_sub(base) >= interval,
            _ => false,
        }
    }

    /// Whether `cut` ends before a record of `directory`, which `needs_file` or has one. Tombstones change no directory.
    #[inline]
    pub(super) fn refuses_directory(&self, cut: &Cut, directory: Directory<'_>, needs_file: bool) -> bool {
        let is_full = needs_file && self.max_files.is_some_and(|max| cut.files.len() >= max);
        is_full
            || (self.has_one_directory
                && !directory.is_of_tombstones
                && cut.leaves_directory_for(directory.text))
    }

    /// When a cut that starts at `now` ends at the latest. Both are in milliseconds.
    pub(super) fn scheduled_end(&self, now: i64) -> Option<i64> {
        self.schedule.as_ref().map(|schedule| schedule.zone.next_scheduled(now, schedule.interval_millis))
    }
}
