//! From text to a moment.
//!
//! Java carries a field's excess into the next larger, and ignores the text after the last field. Here a field must be
//! within its range, and the rest of the text must not say that the moment is another.

use std::ops::RangeInclusive;

use super::{MONTHS, SimpleDateFormat, Token, WEEKDAYS, new_year, weekday};
use crate::date_pattern::scan::{skip_blanks, strip_word};
use crate::date_pattern::zone_text;
use crate::{DateTime, MILLIS_PER_DAY};

const ERAS: [&str; 4] = ["BC", "AD", "Before Christ", "Anno Domini"];

/// Why a text gives no moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    /// The text departs from the pattern at this byte.
    Mismatch(usize),
    /// [`SimpleDateFormat::can_parse`] does not hold.
    UnclearDay,
    /// The text ends in a zone or a `PM` for which the pattern has no field.
    UnreadZoneOrHalf,
    /// A field is out of its range, or the calendar has no such day.
    NoSuchMoment,
}

impl SimpleDateFormat {
    /// False for the patterns that leave Java to guess the day from loose weeks and weekdays.
    pub fn can_parse(&self) -> bool {
        if self.has(b"Y") {
            !self.has(b"yG")
        } else {
            !self.has(b"wWF") && (self.has(b"dD") || !self.has(b"Eu"))
        }
    }

    /// The moment in `text`, in milliseconds since the epoch.
    pub fn parse(&self, text: &str) -> Result<i64, ParseError> {
        let mut fields = Fields::new(self.century_start);
        fields.has_halves = self.has(b"a");
        let mut rest = text;
        for (index, &token) in self.tokens.iter().enumerate() {
            let abuts = || self.tokens.get(index + 1).is_some_and(|&next| is_number(next));
            let after = match token {
                Token::Literal(character) => rest.strip_prefix(character),
                // Behind the seconds, more than three digits are no milliseconds.
                Token::Field(b'S', _) if !abuts() && leading_digits(rest) > 3 && self.has(b"s") => {
                    fields.read_fraction(None, rest)
                }
                Token::Field(letter, width) => fields.read(letter, width, abuts(), rest),
                Token::Fraction(width) => fields.read_fraction(abuts().then_some(width), rest),
            };
            rest = after.ok_or(ParseError::Mismatch(text.len() - rest.len()))?;
        }
        if fields.has_weeks && !self.can_parse() {
            return Err(ParseError::UnclearDay);
        }
        if !rest.is_empty() && self.is_moved_by(rest) {
            return Err(ParseError::UnreadZoneOrHalf);
        }
        fields.resolve().filter(|_| !fields.is_out_of_range).ok_or(ParseError::NoSuchMoment)
    }

    /// Whether the text after the last field changes the meaning of the hour, and does not just add smaller units.
    fn is_moved_by(&self, rest: &str) -> bool {
        if self.tokens.last() == Some(&Token::Field(b'X', 1)) {
            let minutes = rest.strip_prefix(':').unwrap_or(rest);
            return minutes.starts_with(|first: char| first.is_ascii_digit()) && !minutes.starts_with("00");
        }
        let rest =
            skip_blanks(rest.trim_start_matches(|next: char| next.is_ascii_digit() || ":.,".contains(next)));
        let offset =
            zone_text::iso(rest, 3).or_else(|| zone_text::general(rest)).or_else(|| zone_text::iso(rest, 1));
        let has_unread_zone = !self.has(b"zZX") && offset.is_some_and(|(minutes, _)| minutes != 0);
        let has_unread_half = !self.has(b"aHk") && strip_word(rest, "PM").is_some();
        self.has(b"HkhK") && (has_unread_zone || has_unread_half)
    }
}

fn is_number(token: Token) -> bool {
    match token {
        Token::Field(b'M' | b'L', width) => width < 3,
        Token::Field(b'G' | b'E' | b'a' | b'z' | b'Z' | b'X', _) | Token::Literal(_) => false,
        Token::Field(..) | Token::Fraction(_) => true,
    }
}

/// What has been read so far. Where two fields compete, the later wins.
struct Fields {
    century_start: DateTime,
    moment: DateTime,
    /// Whether the year had two digits, and so needs a century.
    is_short_year: bool,
    is_before_christ: bool,
    is_day_of_year: bool,
    is_week_year: bool,
    has_weeks: bool,
    week: i64,
    weekday: i64,
    /// An hour of the twelve-hour clock.
    clock_hour: Option<i64>,
    /// The hour at which the half of the day starts: 0 for AM, and 12 for PM.
    half_start: Option<i64>,
    has_hour_of_day: bool,
    /// Whether the pattern reads AM and PM. Without them, 12 o'clock is noon.
    has_halves: bool,
    is_out_of_range: bool,
    zone_minutes: i64,
}

impl Fields {
    fn new(century_start: DateTime) -> Self {
        Self {
            century_start,
            moment: DateTime::EPOCH,
            is_short_year: false,
            is_before_christ: false,
            is_day_of_year: false,
            is_week_year: false,
            has_weeks: false,
            week: 1,
            weekday: 0,
            clock_hour: None,
            half_start: None,
            has_hour_of_day: false,
            has_halves: false,
            is_out_of_range: false,
            zone_minutes: 0,
        }
    }

    /// Reads one field, and returns the text after it. Only a number that `abuts` another has a fixed width.
    fn read<'t>(&mut self, letter: u8, width: usize, abuts: bool, text: &'t str) -> Option<&'t str> {
        let (value, rest) = match letter {
            b'G' => name(text, &ERAS, usize::MAX).map(|(index, rest)| (index % 2, rest))?,
            b'M' | b'L' if width > 2 => name(text, &MONTHS, 3).map(|(index, rest)| (index + 1, rest))?,
            b'E' => name(text, &WEEKDAYS, 3)?,
            b'a' => name(text, &["AM", "PM"], usize::MAX)?,
            b'z' | b'Z' => zone_text::general(text)?,
            b'X' => zone_text::iso(text, width)?,
            _ => number(text, abuts.then_some(width))?,
        };
        if let b'y' | b'Y' = letter {
            let digits = skip_blanks(text);
            self.is_short_year = width < 3 && digits.len() - rest.len() == 2 && !digits.starts_with('-');
        }
        self.is_out_of_range |= !range(letter).contains(&value);
        self.set(letter, value);
        Some(rest)
    }

    /// Reads up to `width` digits, of which those beyond the milliseconds are cut.
    fn read_fraction<'t>(&mut self, width: Option<usize>, text: &'t str) -> Option<&'t str> {
        let count = leading_digits(text).min(width.unwrap_or(usize::MAX));
        let (digits, rest) = text.split_at(count);
        let millis = digits.bytes().chain([b'0'; 2]).take(3);
        self.moment.milli = millis.fold(0, |number, digit| 10 * number + i64::from(digit - b'0'));
        (count > 0).then_some(rest)
    }

    fn set(&mut self, letter: u8, value: i64) {
        let moment = &mut self.moment;
        match letter {
            b'G' => self.is_before_christ = value == 0,
            b'y' | b'Y' => {
                moment.year = value;
                self.is_week_year = letter == b'Y';
            }
            b'M' | b'L' => moment.month = value,
            b'd' | b'D' => {
                moment.day = value;
                self.is_day_of_year = letter == b'D';
            }
            b'w' => self.week = value,
            b'E' => self.weekday = value,
            // Day 7 is the Sunday that starts the week, and day 8 the next week's Monday.
            b'u' => self.weekday = 7 * (value - 1).div_euclid(7) + value.rem_euclid(7),
            b'a' => self.half_start = Some(12 * value),
            b'H' | b'k' => {
                moment.hour = zero_at(letter, value);
                self.has_hour_of_day = true;
            }
            b'h' if !self.has_halves => self.clock_hour = Some(value),
            b'h' | b'K' => self.clock_hour = Some(zero_at(letter, value)),
            b'm' => moment.minute = value,
            b's' => moment.second = value,
            b'S' => moment.milli = value,
            b'z' | b'Z' | b'X' => self.zone_minutes = value,
            _ => {}
        }
        self.has_weeks |= matches!(letter, b'Y' | b'w' | b'W' | b'F' | b'E' | b'u');
        // Half of a twelve-hour time does not override an hour of the day.
        let hour = self.clock_hour;
        let half = self.half_start;
        if matches!(letter, b'a' | b'h' | b'K') && (!self.has_hour_of_day || hour.and(half).is_some()) {
            moment.hour = hour.unwrap_or(0) + half.unwrap_or(0);
        }
    }

    fn resolve(&self) -> Option<i64> {
        if !self.is_short_year {
            return self.in_year(self.moment.year);
        }
        let first = self.century_start.year;
        let year = first + (self.moment.year - first).rem_euclid(100);
        match self.in_year(year)? {
            millis if year == first && millis < self.century_start.to_millis()? => self.in_year(year + 100),
            millis => Some(millis),
        }
    }

    fn in_year(&self, year: i64) -> Option<i64> {
        let mut moment =
            DateTime { year: if self.is_before_christ { 1 - year } else { year }, ..self.moment };
        if self.is_week_year {
            let first = new_year(year)?;
            moment = on_day(first - weekday(first) + 7 * (self.week - 1) + self.weekday, moment)?;
        } else if self.is_day_of_year {
            moment = on_day(new_year(moment.year)? + moment.day - 1, moment)
                .filter(|day| day.year == moment.year)?;
        } else if moment.day > 28 && !is_real_day(moment) {
            return None;
        }
        moment.to_millis()?.checked_sub(self.zone_minutes * 60_000)
    }
}

/// The values that a field can have. 24:00 and a leap second belong to the next day and minute.
fn range(letter: u8) -> RangeInclusive<i64> {
    match letter {
        b'M' | b'L' => 1..=12,
        b'd' => 1..=31,
        b'D' => 1..=366,
        b'w' => 1..=53,
        b'u' => 1..=7,
        b'H' | b'k' | b'h' | b'K' => 0..=24,
        b'm' => 0..=59,
        b's' => 0..=60,
        _ => i64::MIN..=i64::MAX,
    }
}

/// Whether the month has the day.
fn is_real_day(DateTime { year, month, day, .. }: DateTime) -> bool {
    let midnight = DateTime { year, month, day, ..DateTime::EPOCH };
    midnight.to_millis().is_some_and(|millis| DateTime::from_millis(millis) == midnight)
}

/// The time of `moment` on a day since the epoch.
fn on_day(day: i64, moment: DateTime) -> Option<DateTime> {
    let DateTime { year, month, day, .. } = DateTime::from_millis(day.checked_mul(MILLIS_PER_DAY)?);
    Some(DateTime { year, month, day, ..moment })
}

/// The clocks that count from 1 call their first hour 12 or 24.
fn zero_at(letter: u8, hour: i64) -> i64 {
    if let (b'h', 12) | (b'k', 24) = (letter, hour) { 0 } else { hour }
}

/// The index of the name that starts `text` in any case, in full or cut to `short` letters.
fn name<'t>(text: &'t str, names: &[&str], short: usize) -> Option<(i64, &'t str)> {
    [usize::MAX, short].into_iter().find_map(|length| {
        let mut names = (0..).zip(names);
        names.find_map(|(index, name)| Some((index, strip_word(text, name.get(..length).unwrap_or(name))?)))
    })
}

/// An integer of 32 bits within the first `width` bytes, blanks included.
fn number(text: &str, width: Option<usize>) -> Option<(i64, &str)> {
    let field = width.map_or(Some(text), |width| text.get(..width))?;
    let signed = skip_blanks(field);
    let after =
        signed.strip_prefix('-').unwrap_or(signed).trim_start_matches(|next: char| next.is_ascii_digit());
    let value: i32 = signed[..signed.len() - after.len()].parse().ok()?;
    Some((value.into(), &text[field.len() - after.len()..]))
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}
