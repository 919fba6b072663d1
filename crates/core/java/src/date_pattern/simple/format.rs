//! From a moment to text.

use bumpalo::collections::String as BumpString;

use super::{MONTHS, SimpleDateFormat, Token, WEEKDAYS, new_year, weekday};
use crate::{DateTime, MILLIS_PER_DAY};

impl SimpleDateFormat {
    /// Appends the moment that lies `millis` after the epoch.
    pub fn format(&self, millis: i64, out: &mut BumpString<'_>) {
        let moment = DateTime::from_millis(millis);
        let day = millis.div_euclid(MILLIS_PER_DAY);
        for &token in &self.output {
            match token {
                Token::Literal(character) => out.push(character),
                Token::Fraction(width) => fraction(out, moment.milli, width),
                Token::Field(letter, width) => match word(letter, width, &moment, day) {
                    Some(word) => out.push_str(word),
                    None if matches!((letter, width), (b'y' | b'Y', 2)) => {
                        digits(out, number(letter, &moment, day), width, 2);
                    }
                    None => digits(out, number(letter, &moment, day), width, usize::MAX),
                },
            }
        }
    }
}

fn word(letter: u8, width: usize, moment: &DateTime, day: i64) -> Option<&'static str> {
    let fitted = |name: &'static str| if width < 4 { &name[..3] } else { name };
    Some(match letter {
        b'G' if moment.year > 0 => "AD",
        b'G' => "BC",
        b'M' | b'L' if width > 2 => fitted(MONTHS[moment.month as usize - 1]),
        b'E' => fitted(WEEKDAYS[weekday(day) as usize]),
        b'a' if moment.hour < 12 => "AM",
        b'a' => "PM",
        _ => return None,
    })
}

fn number(letter: u8, moment: &DateTime, day: i64) -> i64 {
    let days_into = |year: i64, day: i64| new_year(year).map_or(0, |first| day - first);
    let saturday = day + 6 - weekday(day);
    let week_year = || DateTime::from_millis(saturday.saturating_mul(MILLIS_PER_DAY)).year;
    match letter {
        b'y' => moment.year_of_era(),
        b'Y' => week_year(),
        b'M' | b'L' => moment.month,
        b'w' => days_into(week_year(), saturday) / 7 + 1,
        b'W' => (moment.day - 1 + weekday(day - moment.day + 1)) / 7 + 1,
        b'D' => days_into(moment.year, day) + 1,
        b'd' => moment.day,
        b'F' => (moment.day - 1) / 7 + 1,
        b'u' => (weekday(day) + 6) % 7 + 1,
        b'H' => moment.hour,
        b'k' => (moment.hour + 23) % 24 + 1,
        b'K' => moment.hour % 12,
        b'h' => (moment.hour + 11) % 12 + 1,
        b'm' => moment.minute,
        b's' => moment.second,
        _ => moment.milli,
    }
}

/// As in Java, a pattern of under three digits still gets all of the milliseconds.
fn fraction(out: &mut BumpString<'_>, millis: i64, width: usize) {
    let written = if millis == 0 { width.min(3) } else { 3 };
    digits(out, millis, written, usize::MAX);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(written)));
}

/// Appends `number` with at least `min_digits`, and only its last `max_digits`.
fn digits(out: &mut BumpString<'_>, number: i64, min_digits: usize, max_digits: usize) {
    if number < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    out.extend(std::iter::repeat_n('0', min_digits.saturating_sub(digits.len())));
    out.push_str(&digits[digits.len().saturating_sub(max_digits)..]);
}
