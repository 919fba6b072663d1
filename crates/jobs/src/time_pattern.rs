//! Ruby's and Java's patterns for times, as `strftime` patterns.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

#[derive(Clone)]
pub struct TimePattern {
    strftime: String,
    zone: TimeZone,
}

impl TimePattern {
    /// Embulk's: Ruby's unless it starts with `java:`.
    pub fn embulk(pattern: &str, zone: TimeZone) -> Result<Self, String> {
        if let Some(pattern) = pattern.strip_prefix("java:") {
            return Self::java(pattern, zone);
        }
        let pattern = pattern.strip_prefix("ruby:").unwrap_or(pattern);
        let parts = pattern.split("%%").map(|part| part.replace("%L", "%3f").replace("%Q", "%s%3f"));
        Self::checked(parts.collect::<Vec<_>>().join("%%"), zone)
    }

    pub fn java(pattern: &str, zone: TimeZone) -> Result<Self, String> {
        let (mut strftime, mut quoted, mut rest) = (String::new(), false, pattern.chars().peekable());
        while let Some(character) = rest.next() {
            match character {
                '\'' if rest.next_if_eq(&'\'').is_none() => quoted = !quoted,
                '%' => strftime.push_str("%%"),
                letter if letter.is_ascii_alphabetic() && !quoted => {
                    let width = 1 + std::iter::from_fn(|| rest.next_if_eq(&letter)).count();
                    strftime += &field(letter, width)
                        .ok_or(format!("the pattern letter `{letter}` is not supported"))?;
                }
                literal => strftime.push(literal),
            }
        }
        Self::checked(strftime, zone)
    }

    fn checked(strftime: String, zone: TimeZone) -> Result<Self, String> {
        strtime::format(&strftime, &Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone()))
            .map_err(|error| error.to_string())?;
        Ok(Self { strftime, zone })
    }

    pub fn format(&self, time: Timestamp) -> String {
        time.to_zoned_datetime(self.zone.clone()).strftime(&self.strftime).to_string()
    }

    /// A time without a date falls on `day`. RFC 3339's form is read whatever the pattern.
    pub fn parse(&self, text: &str, day: Date) -> Result<Timestamp, String> {
        let parsed = match self.strftime.as_str() {
            "%s%3f" => text.parse().ok().and_then(|millis| Timestamp::from_millisecond(millis).ok()),
            pattern => {
                BrokenDownTime::parse(pattern, text).ok().and_then(|fields| self.instant(&fields, day))
            }
        };
        parsed
            .or_else(|| text.parse().ok())
            .ok_or_else(|| format!("`{text}` is not a time of the form {}", self.strftime))
    }

    fn instant(&self, fields: &BrokenDownTime, day: Date) -> Option<Timestamp> {
        if let Some(timestamp) = fields.timestamp() {
            return timestamp
                .checked_add(jiff::SignedDuration::from_nanos(fields.subsec_nanosecond().unwrap_or(0).into()))
                .ok();
        }
        let day = if fields.year().is_some() { fields.to_date().ok()? } else { day };
        let time =
            if fields.hour().is_some() { fields.to_time().ok()? } else { jiff::civil::Time::midnight() };
        fields
            .offset()
            .map_or_else(|| self.zone.clone(), TimeZone::fixed)
            .to_timestamp(day.to_datetime(time))
            .ok()
    }
}

fn field(letter: char, width: usize) -> Option<String> {
    let number = |code| if width == 1 { format!("%-{code}") } else { format!("%{code}") };
    let word = match (letter, width) {
        ('y' | 'u', 2) => "%y",
        ('y' | 'u', _) => "%Y",
        ('M', 3) => "%b",
        ('M', 4..) => "%B",
        ('M', _) => return Some(number('m')),
        ('d' | 'H', _) => return Some(number(letter)),
        ('h', _) => return Some(number('I')),
        ('m', _) => return Some(number('M')),
        ('s', _) => return Some(number('S')),
        ('D', _) => return Some(number('j')),
        // Java's `n` counts nanoseconds, so `.5` would be five of them. Whoever writes it means a fraction.
        ('S' | 'n', ..=9) => return Some(format!("%{width}f")),
        ('E', ..=3) => "%a",
        ('E', _) => "%A",
        ('a', _) => "%p",
        ('z', _) => "%Z",
        ('X' | 'x', 3) | ('Z', 5) => "%:z",
        ('X' | 'x' | 'Z', _) => "%z",
        _ => return None,
    };
    Some(word.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_pattern_write_and_read() {
        let (time, zone) = ("2024-01-02T03:04:05.5Z".parse().unwrap(), TimeZone::get("Asia/Tokyo").unwrap());
        for (pattern, text) in [
            ("%Y-%m-%d %H:%M:%S.%6N %z", "2024-01-02 12:04:05.500000 +0900"),
            ("%T.%L%%L", "12:04:05.500%L"),
            ("%Q", "1704164645500"),
            ("java:uuuu-MM-dd HH:mm:ss.nnnnnn Z", "2024-01-02 12:04:05.500000 +0900"),
            ("java:d MMM yy 'o''clock' H:mm:ss.SSS", "2 Jan 24 o'clock 12:04:05.500"),
        ] {
            let pattern = TimePattern::embulk(pattern, zone.clone()).unwrap();
            assert_eq!(pattern.format(time), text);
            assert_eq!(pattern.parse(text, jiff::civil::date(2024, 1, 2)), Ok(time));
        }
    }
}
