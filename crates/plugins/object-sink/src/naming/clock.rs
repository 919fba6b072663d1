//! Times and zones, as `java.time` reads and prints them.

use std::fmt::{self, Write};

use culvert_error::Error;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// The calendar repeats itself every 400 years, and so do the zones' rules after today's.
const CYCLE_MILLIS: i64 = 146_097 * 86_400_000;

/// Where a template's `{{timestamp}}` comes from.
#[derive(Clone)]
pub(crate) struct Clock {
    pub source: TimeSource,
    pub zone: TimeZone,
    /// How the config spells [`TimeSource::WallClock`].
    pub wall_clock_word: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeSource {
    WallClock,
    Event,
}

/// As much of a time as a name can show.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LocalTime {
    year: Year,
    month: i8,
    day: i8,
    hour: i8,
    pub minute: i8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
}

impl Unit {
    pub const NAMES: [(&str, Self); 6] = [
        ("yyyy", Self::Year),
        ("YYYY", Self::Year),
        ("MM", Self::Month),
        ("dd", Self::Day),
        ("HH", Self::Hour),
        ("mm", Self::Minute),
    ];
}

impl LocalTime {
    #[inline]
    pub fn at(millis: i64, zone: &TimeZone) -> Self {
        let Moment { year, rest } = Moment::new(millis, zone);
        Self { year, ..rest.into() }
    }

    pub fn write(self, unit: Unit, out: &mut String) -> fmt::Result {
        match unit {
            Unit::Year => write!(out, "{}", self.year),
            Unit::Month => write!(out, "{:02}", self.month),
            Unit::Day => write!(out, "{:02}", self.day),
            Unit::Hour => write!(out, "{:02}", self.hour),
            Unit::Minute => write!(out, "{:02}", self.minute),
        }
    }
}

impl From<civil::DateTime> for LocalTime {
    #[inline]
    fn from(time: civil::DateTime) -> Self {
        let (month, day, hour, minute) = (time.month(), time.day(), time.hour(), time.minute());
        Self { year: Year(time.year().into()), month, day, hour, minute }
    }
}

impl Clock {
    pub fn time(&self, event: Option<i64>, wall_clock: Timestamp) -> Result<LocalTime, Error> {
        let millis = match self.source {
            TimeSource::WallClock => wall_clock.as_millisecond(),
            TimeSource::Event => event.ok_or_else(|| {
                Error::record(format!(
                    "it has no timestamp to name its object by; use {} time",
                    self.wall_clock_word
                ))
            })?,
        };
        Ok(LocalTime::at(millis, &self.zone))
    }
}

/// A local time in any year. Producers that stamp microseconds lead far beyond `jiff`'s 9999.
pub(crate) struct Moment {
    pub year: Year,
    /// Right in all but its year.
    pub rest: civil::DateTime,
}

impl Moment {
    #[inline]
    pub fn new(millis: i64, zone: &TimeZone) -> Self {
        let cycles = millis / CYCLE_MILLIS;
        let cycles = cycles - cycles.signum();
        let near = Timestamp::from_millisecond(millis - cycles * CYCLE_MILLIS);
        let rest = zone.to_datetime(near.expect("it is within 800 years of 1970"));
        Self { year: Year(i64::from(rest.year()) + 400 * cycles), rest }
    }

    /// The inverse of [`Self::new`] in UTC, for `rest` in the year that [`Self::stand_in`] gives.
    pub fn utc_millis(&self) -> Option<i64> {
        let near = TimeZone::UTC.to_timestamp(self.rest).ok()?.as_millisecond();
        let cycles = (self.year.0 - i64::from(self.rest.year())) / 400;
        (i128::from(cycles) * i128::from(CYCLE_MILLIS) + i128::from(near)).try_into().ok()
    }

    /// A year that `jiff` knows, with the same calendar.
    pub fn stand_in(year: Year) -> i16 {
        2000 + year.0.rem_euclid(400) as i16
    }
}

/// Prints as ISO 8601 does: four digits, or a sign and more.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Year(pub i64);

impl fmt::Display for Year {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            year @ 0..=9999 => write!(f, "{year:04}"),
            year => write!(f, "{year:+05}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_millisecond_has_a_date() {
        let date = |millis| {
            let Moment { year, rest } = Moment::new(millis, &TimeZone::UTC);
            format!("{year}-{}", rest.strftime("%m-%dT%H"))
        };
        assert_eq!(date(1_700_000_000_000), "2023-11-14T22");
        assert_eq!(date(-1), "1969-12-31T23");
        assert_eq!(date(i64::MAX), "+292278994-08-17T07");
        assert_eq!(date(i64::MIN), "-292275055-05-16T16");
    }
}
