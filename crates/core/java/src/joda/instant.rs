//! Reads a time from a record's text field.

use std::ops::RangeInclusive;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::tz::TimeZone;

use super::civil::Day;
use super::offset;
use super::zone::{Occurrence, offset_in};

/// The years that Joda reads.
const YEARS: RangeInclusive<i64> = -292_275_054..=292_278_993;

/// The length and the highest count of hours, minutes and seconds.
const TIME_UNITS: [(i64, i64); 3] = [(3_600_000, 23), (60_000, 59), (1000, 59)];

/// Reads epoch milliseconds, or ISO 8601 as Joda's `dateTimeParser` does. It does not allocate.
///
/// - Up to 19 digits with an optional minus are milliseconds, even `2020`.
/// - A date is `2020-03`, `2020-03-01`, `2020-061` or `2020-W09-7`. Its numbers need no leading zeros.
/// - `T` starts the time, whose last number may have a fraction. Without a date, the day is 1 January 1970.
/// - Without an offset the time is local to `default_zone`. A skipped one is refused, and a repeated one is the first.
pub fn parse_instant(text: &str, default_zone: &TimeZone) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.len() <= 19 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.parse().ok();
    }

    let mut text = Scanner { rest: text.as_bytes() };
    let mut local = 0;
    if text.skip(b'T') {
        local += text.time()?;
    } else {
        local += text.date()?.midnight()?;
        if !text.rest.is_empty() && !text.skip(b'T') {
            return None;
        }
        if text.rest.first().is_some_and(u8::is_ascii_digit) {
            local = local.checked_add(text.time()?)?;
        }
    }

    match text.rest {
        b"Z" | b"z" => Some(local),
        b"" => match Occurrence::find(local, |millis| offset_in(default_zone, millis)) {
            Occurrence::At(millis) => Some(millis),
            Occurrence::Skipped { .. } => None,
        },
        offset => local.checked_sub(offset::parse(offset)?),
    }
}

struct Scanner<'t> {
    rest: &'t [u8],
}

impl Scanner<'_> {
    fn date(&mut self) -> Option<Day> {
        let year = self.year()?;
        if !self.skip(b'-') {
            return Day::in_year(year, |year| Date::new(year, 1, 1).ok());
        }
        if self.skip(b'W') {
            let week = self.number(2)? as i8;
            let weekday = if self.skip(b'-') { self.number(1)? as i8 } else { 1 };
            let weekday = Weekday::from_monday_one_offset(weekday).ok()?;
            return Day::in_year(year, |year| Some(ISOWeekDate::new(year, week, weekday).ok()?.date()));
        }
        if self.count_digits(3) == 3 {
            let day = self.number(3)? as i16;
            return Day::in_year(year, |year| {
                Date::new(year, 1, 1).ok()?.with().day_of_year(day).build().ok()
            });
        }
        let month = self.number(2)? as i8;
        let day = if self.skip(b'-') { self.number(2)? as i8 } else { 1 };
        Day::in_year(year, |year| Date::new(year, month, day).ok())
    }

    fn year(&mut self) -> Option<i64> {
        let year = if self.skip(b'-') {
            -self.number(9)?
        } else {
            self.skip(b'+');
            self.number(9)?
        };
        YEARS.contains(&year).then_some(year)
    }

    /// Milliseconds since midnight.
    fn time(&mut self) -> Option<i64> {
        let mut millis = 0;
        for (index, (unit, max)) in TIME_UNITS.into_iter().enumerate() {
            if index > 0 && !self.skip(b':') {
                break;
            }
            millis += self.number(2).filter(|&count| count <= max)? * unit;
            if self.skip(b'.') || self.skip(b',') {
                return Some(millis + self.fraction_of(unit)?);
            }
        }
        Some(millis)
    }

    /// Reads up to nine decimals of `unit` milliseconds. Like Joda, it cuts each to tenths of a millisecond.
    fn fraction_of(&mut self, unit: i64) -> Option<i64> {
        let (mut tenths, mut weight) = (0, unit);
        for digit in self.digits(9)? {
            tenths += i64::from(digit - b'0') * weight;
            weight /= 10;
        }
        Some(tenths / 10)
    }

    fn number(&mut self, max_digits: usize) -> Option<i64> {
        let mut number = 0;
        for digit in self.digits(max_digits)? {
            number = number * 10 + i64::from(digit - b'0');
        }
        Some(number)
    }

    /// Takes at least one digit, and at most `max`.
    fn digits(&mut self, max: usize) -> Option<&[u8]> {
        let (digits, rest) = self.rest.split_at(self.count_digits(max));
        self.rest = rest;
        if digits.is_empty() { None } else { Some(digits) }
    }

    fn count_digits(&self, max: usize) -> usize {
        self.rest.iter().take(max).take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Takes `wanted`, in either case, if it comes next.
    fn skip(&mut self, wanted: u8) -> bool {
        match self.rest {
            [first, rest @ ..] if first.eq_ignore_ascii_case(&wanted) => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }
}
