//! From a time to text.

use std::iter::repeat_n;

use super::{DateTimeFormat, Field, Token};
use crate::MILLIS_PER_DAY;
use crate::joda::civil::Day;
use crate::joda::offset;

/// Joda writes no more digits than this of a fraction, unless the fraction is zero.
const MAX_FRACTION_DIGITS: usize = 15;

impl DateTimeFormat {
    /// Appends the time that lies `millis` after the epoch.
    pub fn write(&self, millis: i64, out: &mut String) {
        let offset = self.zone.offset(millis);
        // Like Joda, this falls back on UTC for a local time beyond the ends of `i64`.
        let offset = if millis.checked_add(offset).is_some() { offset } else { 0 };
        let day = Day::containing(millis + offset);
        let time = (millis + offset).rem_euclid(MILLIS_PER_DAY);
        for token in &self.tokens {
            match token {
                Token::Literal(character) => out.push(*character),
                Token::Number { field, min_digits } => write_number(field.value(day, time), *min_digits, out),
                Token::TwoDigits(field) => write_number(field.value(day, time).abs() % 100, 2, out),
                Token::Name { field, first, names } => {
                    out.push_str(names[(field.value(day, time) - first) as usize]);
                }
                Token::Fraction { digits } => write_fraction(time % 1000, *digits, out),
                Token::Offset { separator } => offset::write(offset, separator, out),
                Token::ZoneId(id) => out.push_str(id),
                Token::ZoneName(Some([winter, summer])) => {
                    out.push_str(if self.zone.is_summer_time(millis) { summer } else { winter });
                }
                Token::ZoneName(None) => offset::write_exact(offset, out),
            }
        }
    }
}

impl Field {
    /// The field's value at `time` milliseconds into `day`.
    fn value(self, day: Day, time: i64) -> i64 {
        let hour = time / 3_600_000;
        match self {
            Self::Era => (day.year() > 0).into(),
            Self::Century => day.year().abs() / 100,
            Self::Year => day.year(),
            Self::YearOfEra if day.year() > 0 => day.year(),
            Self::YearOfEra => 1 - day.year(),
            Self::WeekYear => day.week_year(),
            Self::Week => day.near.iso_week_date().week().into(),
            Self::Weekday => day.near.weekday().to_monday_one_offset().into(),
            Self::Month => day.near.month().into(),
            Self::DayOfMonth => day.near.day().into(),
            Self::DayOfYear => day.near.day_of_year().into(),
            Self::HalfOfDay => hour / 12,
            Self::Hour0To23 => hour,
            Self::Hour1To24 => (hour + 23) % 24 + 1,
            Self::Hour0To11 => hour % 12,
            Self::Hour1To12 => (hour + 11) % 12 + 1,
            Self::Minute => time / 60_000 % 60,
            Self::Second => time / 1000 % 60,
        }
    }
}

fn write_number(number: i64, min_digits: usize, out: &mut String) {
    if number < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    out.extend(repeat_n('0', min_digits.saturating_sub(digits.len())));
    out.push_str(digits);
}

fn write_fraction(millis: i64, digits: usize, out: &mut String) {
    let digits = if millis == 0 { digits } else { digits.min(MAX_FRACTION_DIGITS) };
    let significant = digits.min(3);
    write_number(millis / 10_i64.pow(3 - significant as u32), significant, out);
    out.extend(repeat_n('0', digits - significant));
}
