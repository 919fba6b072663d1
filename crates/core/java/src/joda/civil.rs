//! The Gregorian calendar beyond `jiff`'s years, which end at 9999.
//!
//! The calendar repeats itself every 400 years, and so do the zones' rules after today's. A far date is
//! therefore a date that `jiff` knows, and a number of such cycles.

use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

use crate::MILLIS_PER_DAY;

const YEARS_PER_CYCLE: i64 = 400;
const DAYS_PER_CYCLE: i64 = 146_097;
const MILLIS_PER_CYCLE: i64 = DAYS_PER_CYCLE * MILLIS_PER_DAY;
const EPOCH: Date = date(1970, 1, 1);

/// A day in any year.
#[derive(Clone, Copy)]
pub(super) struct Day {
    /// The same day of a near cycle: right in all but its year.
    pub near: Date,
    cycles: i64,
}

impl Day {
    pub fn containing(local_millis: i64) -> Self {
        let days = local_millis.div_euclid(MILLIS_PER_DAY);
        let into_cycle = SignedDuration::from_hours(24 * days.rem_euclid(DAYS_PER_CYCLE));
        Self { near: EPOCH.saturating_add(into_cycle), cycles: days.div_euclid(DAYS_PER_CYCLE) }
    }

    /// The day that `find` picks when given a near year with the calendar of `year`.
    pub fn in_year(year: i64, find: impl FnOnce(i16) -> Option<Date>) -> Option<Self> {
        let near_year = 2000 + year.rem_euclid(YEARS_PER_CYCLE);
        Some(Self { near: find(near_year as i16)?, cycles: (year - near_year) / YEARS_PER_CYCLE })
    }

    /// The astronomical year: 0 is 1 BC.
    pub fn year(self) -> i64 {
        i64::from(self.near.year()) + self.cycles * YEARS_PER_CYCLE
    }

    /// The year that the day's ISO week belongs to.
    pub fn week_year(self) -> i64 {
        i64::from(self.near.iso_week_date().year()) + self.cycles * YEARS_PER_CYCLE
    }

    /// The day's midnight in local milliseconds, if an `i64` holds it.
    pub fn midnight(self) -> Option<i64> {
        let days = self.near.duration_since(EPOCH).as_hours() / 24 + self.cycles * DAYS_PER_CYCLE;
        days.checked_mul(MILLIS_PER_DAY)
    }
}

/// A timestamp at which every zone has the offset that it has at `millis`.
#[inline]
pub(super) fn near_timestamp(millis: i64) -> Timestamp {
    let cycles = millis / MILLIS_PER_CYCLE;
    // One cycle stays, which keeps a far time clear of the years in which zones changed their rules.
    let near = millis - (cycles - cycles.signum()) * MILLIS_PER_CYCLE;
    // Clocks change on whole seconds, and `jiff` would round a time before 1970 up.
    Timestamp::from_second(near.div_euclid(1000)).expect("it is within 800 years of 1970")
}
