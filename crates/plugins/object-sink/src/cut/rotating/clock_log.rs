//! What the wall clock has decided about one partition's cuts, so that a replay can decide the same.

use culvert_plugin::ClockReading;
use jiff::Timestamp;

#[derive(Default)]
pub(super) struct ClockLog {
    /// For the records since the last commit, by offset.
    readings: Vec<ClockReading>,
    /// The start of the last reading's directory, if the wall clock chooses directories.
    floor: Option<i64>,
    /// Whether the last cut has ended for a reason that its records do not show, and no record has followed yet.
    is_cut_short: bool,
    /// In a replay: how many of the pin's readings the records have passed.
    passed: usize,
}

/// What a pin says about a record.
pub(super) struct Recalled {
    pub time: Option<Timestamp>,
    pub starts_cut: bool,
}

impl ClockLog {
    pub fn len(&self) -> usize {
        self.readings.len()
    }

    /// Notes that a cut has ended for a reason that its records do not show.
    pub fn cut_short(&mut self) {
        self.is_cut_short = true;
    }

    /// Notes a record that was written at `now`, for which the wall clock gives the directory that starts at `floor`.
    #[inline]
    pub fn note(&mut self, offset: i64, now: Timestamp, floor: Option<i64>) {
        if self.is_cut_short || floor != self.floor {
            self.readings.push(ClockReading { offset, time: now, starts_cut: self.is_cut_short });
            self.is_cut_short = false;
            self.floor = floor;
        }
    }

    /// The readings for the records before `end`, or for all.
    pub fn before(&self, end: Option<i64>) -> Vec<ClockReading> {
        let is_before = |reading: &&ClockReading| end.is_none_or(|end| reading.offset < end);
        self.readings.iter().take_while(is_before).copied().collect()
    }

    /// Forgets the cuts that are stored. `unfinished` is the first offset of the one that is left.
    pub fn release(&mut self, unfinished: Option<i64>) {
        let Some(start) = unfinished else {
            *self = Self::default();
            return;
        };
        // The last reading up to the start still applies.
        let applying = self.readings.partition_point(|reading| reading.offset <= start);
        self.readings.drain(..applying.saturating_sub(1));
    }

    /// What the `pinned` readings say about the record at `offset`.
    pub fn recall(&self, pinned: &[ClockReading], offset: i64) -> Recalled {
        let applying = &pinned[..pinned.partition_point(|reading| reading.offset <= offset)];
        // A reading's own record may have been compacted away since.
        let starts_cut = applying.iter().skip(self.passed).any(|reading| reading.starts_cut);
        Recalled { time: applying.last().map(|reading| reading.time), starts_cut }
    }

    /// Notes that a replay has written the record at `offset`.
    pub fn pass(&mut self, pinned: &[ClockReading], offset: i64) {
        self.passed = pinned.partition_point(|reading| reading.offset <= offset);
    }
}
