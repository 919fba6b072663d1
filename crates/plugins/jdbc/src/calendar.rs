//! Between a database's times and Connect's: `db.timezone`, and Java's calendar.

use culvert_record::java::{self, MILLIS_PER_DAY};
use jiff::civil::{self, DateTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const DAY: i64 = 86_400 * SECOND;
/// The start of the year 1. Only `-infinity` and MySQL's zero dates come before it.
pub const YEAR_ONE: i64 = -719_162 * DAY;

const EPOCH: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
/// The start of 1900. Java's `TimeZone` gives all earlier times the zone's present standard offset.
const FIRST_ZONED: i64 = -25_567 * DAY;
/// 15 October 1582. Java's dates are Julian before it.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// 5 to 14 October 1582.
const SKIPPED_DAYS: i64 = 10;

/// Times are microseconds since the epoch: of UTC for an *instant*, and of the zone's clocks for a *wall* time.
#[derive(Clone)]
pub struct Calendar {
    zone: TimeZone,
    fixed: Option<i64>,
    standard: i64,
    is_julian: bool,
}

impl Calendar {
    pub fn new(zone: TimeZone, is_julian: bool) -> Self {
        let january_and_july = [1_735_689_600, 1_751_328_000].map(|second| Timestamp::constant(second, 0));
        let [january, july] = january_and_july.map(|time| micros(zone.to_offset(time)));
        Self { fixed: zone.to_fixed_offset().ok().map(micros), standard: january.min(july), zone, is_julian }
    }

    #[inline]
    pub fn wall(&self, instant: i64) -> i64 {
        shift(instant, self.offset_at(instant))
    }

    /// As Java reads it: a time that came twice is the later one, and one that was skipped lies after the gap.
    #[inline]
    pub fn instant(&self, wall: i64) -> i64 {
        let (before, after) = self.offsets_for(wall);
        shift(wall, -before.min(after))
    }

    /// An instant whose wall time is `wall`, or is earlier if the clocks skipped that.
    pub fn instant_not_after(&self, wall: i64) -> i64 {
        shift(wall, -self.offsets_for(wall).1)
    }

    /// The least that the clocks show from `instant` on: it stands still through both passes of a repeated hour.
    pub fn least_wall_from(&self, instant: i64) -> i64 {
        let wall = self.wall(instant);
        let (before, after) = self.offsets_for(wall);
        // The search starts in the first pass, to find the same transition from both.
        let transition = self.zone.following(timestamp(wall - before)).next().filter(|_| before > after);
        transition.map_or(wall, |transition| transition.timestamp().as_microsecond() + after)
    }

    /// How far east the zone lies on the day that Java puts all times of day on.
    pub fn time_offset(&self) -> i64 {
        self.offset_at(0)
    }

    /// Connect's number for the day that has the same year, month and day. Java's calendar lacks ten days of 1582.
    #[inline]
    pub fn java_day(&self, day: i64) -> Option<i64> {
        let relabel = |date: DateTime| {
            let year = date.year().into();
            let month = date.month().into();
            let day = date.day().into();
            java::DateTime { year, month, day, ..java::DateTime::EPOCH }.to_millis()
        };
        if !self.is_julian || day >= FIRST_GREGORIAN_DAY {
            return Some(day);
        }
        if day >= FIRST_GREGORIAN_DAY - SKIPPED_DAYS {
            return None;
        }
        Some(civil(day.saturating_mul(DAY)).and_then(relabel).map_or(day, |millis| millis / MILLIS_PER_DAY))
    }

    /// The reverse of [`Self::java_day`]. A database lacks some Julian leap days, such as that of 1500.
    #[inline]
    pub fn database_day(&self, day: i64) -> Option<i64> {
        if !self.is_julian || day >= FIRST_GREGORIAN_DAY {
            return Some(day);
        }
        let date = java::DateTime::from_millis(day.saturating_mul(MILLIS_PER_DAY));
        let Ok(year @ -9999..) = i16::try_from(date.year) else { return Some(day) };
        let midnight = DateTime::new(year, date.month as i8, date.day as i8, 0, 0, 0, 0).ok()?;
        Some(since_epoch(midnight) / DAY)
    }

    #[inline]
    fn offset_at(&self, instant: i64) -> i64 {
        match self.fixed {
            Some(offset) => offset,
            None if instant < FIRST_ZONED => self.standard,
            None => micros(self.zone.to_offset(timestamp(instant))),
        }
    }

    /// The zone's offsets before and after the transition that `wall` falls into. They are equal if there is none.
    #[inline]
    fn offsets_for(&self, wall: i64) -> (i64, i64) {
        if let Some(offset) = self.fixed.or((wall < FIRST_ZONED).then_some(self.standard)) {
            return (offset, offset);
        }
        match self.zone.to_ambiguous_timestamp(civil(wall).unwrap_or(DateTime::MAX)).offset() {
            AmbiguousOffset::Unambiguous { offset } => (micros(offset), micros(offset)),
            AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
                (micros(before), micros(after))
            }
        }
    }
}

/// A time's fields, up to the year 9999.
pub fn civil(micros: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_micros(micros)).ok()
}

/// In microseconds.
pub fn since_midnight(time: civil::Time) -> i64 {
    time.duration_since(civil::Time::midnight()).as_micros() as i64
}

/// The reverse of [`civil`].
pub fn since_epoch(time: DateTime) -> i64 {
    time.duration_since(EPOCH).as_nanos().div_euclid(1000) as i64
}

/// A time as SQL writes it.
pub fn sql_text(micros: i64) -> Result<String, String> {
    let time = civil(micros).ok_or("a time lies beyond the year 9999")?;
    Ok(time.strftime("%Y-%m-%d %H:%M:%S%.f").to_string())
}

/// Infinity stays as it is.
#[inline]
pub fn shift(time: i64, by: i64) -> i64 {
    if matches!(time, i64::MIN | i64::MAX) { time } else { time.saturating_add(by) }
}

fn timestamp(instant: i64) -> Timestamp {
    Timestamp::from_second(instant.div_euclid(SECOND)).unwrap_or(Timestamp::MAX)
}

fn micros(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_york() -> Calendar {
        Calendar::new(TimeZone::get("America/New_York").unwrap(), true)
    }

    fn time(text: &str) -> i64 {
        since_epoch(text.parse().unwrap())
    }

    #[test]
    fn the_least_wall_time_waits_at_the_start_of_a_repeated_hour() {
        let least = |instant| sql_text(new_york().least_wall_from(time(instant))).unwrap();
        assert_eq!(least("2024-11-03 04:59:59"), "2024-11-03 00:59:59");
        for instant in
            ["2024-11-03 05:00", "2024-11-03 05:59:59.9", "2024-11-03 06:00", "2024-11-03 06:59:59"]
        {
            assert_eq!(least(instant), "2024-11-03 01:00:00", "{instant}");
        }
        assert_eq!(least("2024-11-03 07:00"), "2024-11-03 02:00:00");
        assert_eq!(least("2024-03-10 07:00"), "2024-03-10 03:00:00");
    }

    #[test]
    fn odd_wall_times_are_read_as_in_java_and_never_resumed_from_too_late() {
        let calendar = new_york();
        let repeated = time("2024-11-03 01:30");
        let skipped = time("2024-03-10 02:30");
        assert_eq!(calendar.instant(repeated), time("2024-11-03 06:30"));
        assert_eq!(calendar.instant(skipped), time("2024-03-10 07:30"));
        assert_eq!(calendar.instant(time("1800-01-01")), time("1800-01-01 05:00"));
        assert_eq!(calendar.wall(calendar.instant_not_after(repeated)), repeated);
        assert_eq!(calendar.wall(calendar.instant_not_after(skipped)), time("2024-03-10 01:30"));
        assert_eq!(calendar.wall(calendar.instant(time("9999-12-31 23:59"))), time("9999-12-31 23:59"));
    }

    #[test]
    fn early_dates_keep_their_labels() {
        let first = time("0001-01-01") / DAY;
        assert_eq!(new_york().java_day(first), Some(-719_164));
        assert_eq!(new_york().database_day(-719_164), Some(first));
        assert_eq!(Calendar::new(TimeZone::UTC, false).java_day(first), Some(-719_162));
    }

    #[test]
    fn a_day_that_the_other_calendar_lacks_is_not_moved() {
        let calendar = new_york();
        let java_day = |date| calendar.java_day(time(date) / DAY);
        assert_eq!(java_day("1582-10-04"), Some(FIRST_GREGORIAN_DAY - 1));
        assert_eq!(java_day("1582-10-05"), None);
        assert_eq!(java_day("1582-10-14"), None);
        assert_eq!(java_day("1582-10-15"), Some(FIRST_GREGORIAN_DAY));
        assert_eq!(calendar.database_day(java_day("1500-02-28").unwrap() + 1), None);
    }
}
