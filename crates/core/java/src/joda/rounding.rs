//! Rounds times by a zone's clock, as Confluent's partitioners and scheduled rotation do.

use super::zone::{Occurrence, Zone};
use crate::MILLIS_PER_DAY;

impl Zone {
    /// The start of the partition of length `duration_millis` that holds `millis`.
    ///
    /// The local time is rounded toward zero, so a time before 1970 goes up. A result in a skipped hour moves
    /// forward by the gap. One in a repeated hour is its first pass west of Greenwich, and its second elsewhere.
    /// At the ends of `i64`, where Joda throws, the result saturates.
    #[inline]
    pub fn floor(&self, millis: i64, duration_millis: i64) -> i64 {
        let local = millis.saturating_add(self.offset(millis));
        let floored = local - local % duration_millis.max(1);
        floored.saturating_sub(self.offset_of_local(floored))
    }

    /// The next multiple of `interval_millis` after the start of the local day, or the start of the next day if
    /// that is sooner. It is later than `now_millis`, unless that is `i64::MAX`.
    pub fn next_scheduled(&self, now_millis: i64, interval_millis: i64) -> i64 {
        let interval = interval_millis.max(1);
        let local_now = now_millis.saturating_add(self.offset(now_millis));
        let into_day = local_now.rem_euclid(MILLIS_PER_DAY);
        let day_start = self.first_time_from(local_now.saturating_sub(into_day));

        // A day that starts at 01:00, its midnight being skipped, also ends at 01:00.
        let local_start = day_start.saturating_add(self.offset(day_start));
        let mut day_end = self.first_time_from(local_start.saturating_add(MILLIS_PER_DAY));
        if day_end <= now_millis {
            // The clock was set back across midnight, which will come a second time.
            day_end = now_millis.saturating_add(MILLIS_PER_DAY - into_day);
        }

        let into_interval = now_millis.saturating_sub(day_start).rem_euclid(interval);
        now_millis.saturating_add(interval - into_interval).min(day_end)
    }

    /// The offset with which Joda's lenient conversion reads a local time.
    #[inline]
    fn offset_of_local(&self, local_millis: i64) -> i64 {
        let guess = self.offset(local_millis);
        let offset = self.offset(local_millis.saturating_sub(guess));
        let is_in_western_gap =
            offset != guess && guess < 0 && self.offset(local_millis.saturating_sub(offset)) != offset;
        if is_in_western_gap { guess } else { offset }
    }

    /// When the clock first shows `local_millis`. A skipped time moves forward by the gap.
    fn first_time_from(&self, local_millis: i64) -> i64 {
        match Occurrence::find(local_millis, |millis| self.offset(millis)) {
            Occurrence::At(millis) | Occurrence::Skipped { shifted: millis } => millis,
        }
    }
}
