//! Ruby's and Java's patterns for times, as `strftime` patterns with Java's zone fields between them.

use culvert_java::date_pattern::{Item, Pattern, ZoneField, abbreviation, unambiguous_zone};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

pub use culvert_java::date_pattern::Dialect;

/// Stands in for a zone that has been taken out of a text, both there and in the pattern.
const ZONE_MARK: &str = "|";

/// How a job writes and reads times.
#[derive(Clone)]
pub struct TimePattern {
    /// The pattern as the config has it.
    written: String,
    pieces: Vec<Piece>,
    zone: TimeZone,
}

#[derive(Clone)]
enum Piece {
    Strftime(String),
    Zone(ZoneField),
}

impl TimePattern {
    /// Compiles one of Embulk's patterns, which is Ruby's unless it starts with `java:`.
    pub fn embulk(pattern: &str, zone: TimeZone) -> Result<Self, String> {
        if let Some(pattern) = pattern.strip_prefix("java:") {
            return Self::java(pattern, Dialect::DateTimeFormatter, zone);
        }
        let pattern = pattern.strip_prefix("ruby:").unwrap_or(pattern);
        let parts = pattern.split("%%").map(|part| part.replace("%L", "%3f").replace("%Q", "%s%3f"));
        Self::checked(pattern, vec![Piece::Strftime(parts.collect::<Vec<_>>().join("%%"))], zone)
    }

    /// Compiles one of Java's patterns, for times in `zone`.
    pub fn java(pattern: &str, dialect: Dialect, zone: TimeZone) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut strftime = String::new();
        for item in Pattern::read(pattern).items {
            match item {
                Item::Literal('%') => strftime.push_str("%%"),
                Item::Literal(literal) => strftime.push(literal),
                Item::Field { letter, width } => {
                    if let Some(field) = ZoneField::new(letter, width, dialect) {
                        pieces.push(Piece::Strftime(std::mem::take(&mut strftime)));
                        pieces.push(Piece::Zone(field));
                    } else if let Some(field) = strftime_field(letter, width) {
                        strftime += &field;
                    } else {
                        return Err(format!(
                            "`{}` is not supported in a pattern",
                            letter.to_string().repeat(width)
                        ));
                    }
                }
            }
        }
        pieces.push(Piece::Strftime(strftime));
        Self::checked(pattern, pieces, zone)
    }

    fn checked(written: &str, pieces: Vec<Piece>, zone: TimeZone) -> Result<Self, String> {
        let epoch = Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone());
        for piece in &pieces {
            if let Piece::Strftime(pattern) = piece {
                strtime::format(pattern, &epoch).map_err(|error| error.to_string())?;
            }
        }
        Ok(Self { written: written.to_owned(), pieces, zone })
    }

    /// The text of `time`.
    pub fn format(&self, time: Timestamp) -> String {
        let local = time.to_zoned_datetime(self.zone.clone());
        let text_of = |piece: &Piece| match piece {
            Piece::Strftime(pattern) => local.strftime(pattern).to_string(),
            Piece::Zone(field) => field.format(&self.zone, time),
        };
        self.pieces.iter().map(text_of).collect()
    }

    /// A time without a date falls on `day`. RFC 3339's form is read whatever the pattern.
    pub fn parse(&self, text: &str, day: Date) -> Result<Timestamp, String> {
        let parsed = match &self.pieces[..] {
            [Piece::Strftime(pattern)] if pattern == "%s%3f" => {
                text.parse().ok().and_then(|millis| Timestamp::from_millisecond(millis).ok())
            }
            _ => self.parse_pieces(text, day),
        };
        parsed
            .or_else(|| text.parse().ok())
            .ok_or_else(|| format!("`{text}` is not a time of the form {}", self.written))
    }

    /// If the text names its zone twice, the first counts.
    fn parse_pieces(&self, text: &str, day: Date) -> Option<Timestamp> {
        let mut pattern = String::new();
        let mut text = text.to_owned();
        let mut zone_name = None;
        for piece in &self.pieces {
            match piece {
                Piece::Strftime(part) => pattern.push_str(part),
                Piece::Zone(field) => {
                    let (_, start) = BrokenDownTime::parse_prefix(&pattern, &text).ok()?;
                    let name = field.find_name(text.get(start..)?).to_owned();
                    text.replace_range(start..start + name.len(), ZONE_MARK);
                    pattern.push_str(ZONE_MARK);
                    zone_name.get_or_insert(name);
                }
            }
        }
        let fields = BrokenDownTime::parse(&pattern, &text).ok()?;
        let Some(name) = zone_name else { return instant(&fields, day, &self.zone) };
        if let Some(named) = unambiguous_zone(&name) {
            return instant(&fields, day, &named);
        }
        let time = instant(&fields, day, &self.zone)?;
        (abbreviation(&self.zone, time) == Some(name)).then_some(time)
    }
}

/// `zone` applies unless the fields have an offset.
fn instant(fields: &BrokenDownTime, day: Date, zone: &TimeZone) -> Option<Timestamp> {
    if let Some(timestamp) = fields.timestamp() {
        return timestamp
            .checked_add(jiff::SignedDuration::from_nanos(fields.subsec_nanosecond().unwrap_or(0).into()))
            .ok();
    }
    let day = if fields.year().is_some() { fields.to_date().ok()? } else { day };
    let time = if fields.hour().is_some() { fields.to_time().ok()? } else { jiff::civil::Time::midnight() };
    fields.offset().map_or_else(|| zone.clone(), TimeZone::fixed).to_timestamp(day.to_datetime(time)).ok()
}

/// The `strftime` equivalent of one of Java's fields.
fn strftime_field(letter: char, width: usize) -> Option<String> {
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

    const TIME: &str = "2024-01-02T03:04:05Z";
    const ZONES: [&str; 3] = ["UTC", "Asia/Tokyo", "-03:30"];

    fn in_zone(pattern: &str, dialect: Dialect, zone: &str) -> TimePattern {
        TimePattern::java(pattern, dialect, culvert_java::zone(zone).unwrap()).unwrap()
    }

    /// The texts were recorded from Java 17.
    #[test]
    fn zone_letters_write_what_java_does_and_read_it_back() {
        use Dialect::{DateTimeFormatter, SimpleDateFormat};
        let time = TIME.parse().unwrap();
        for (letters, dialect, texts) in [
            ("X", DateTimeFormatter, ["Z", "+09", "-0330"]),
            ("XX", DateTimeFormatter, ["Z", "+0900", "-0330"]),
            ("XXX", DateTimeFormatter, ["Z", "+09:00", "-03:30"]),
            ("XXXX", DateTimeFormatter, ["Z", "+0900", "-0330"]),
            ("XXXXX", DateTimeFormatter, ["Z", "+09:00", "-03:30"]),
            ("x", DateTimeFormatter, ["+00", "+09", "-0330"]),
            ("xx", DateTimeFormatter, ["+0000", "+0900", "-0330"]),
            ("xxx", DateTimeFormatter, ["+00:00", "+09:00", "-03:30"]),
            ("xxxxx", DateTimeFormatter, ["+00:00", "+09:00", "-03:30"]),
            ("Z", DateTimeFormatter, ["+0000", "+0900", "-0330"]),
            ("ZZZZ", DateTimeFormatter, ["GMT", "GMT+09:00", "GMT-03:30"]),
            ("ZZZZZ", DateTimeFormatter, ["Z", "+09:00", "-03:30"]),
            ("O", DateTimeFormatter, ["GMT", "GMT+9", "GMT-3:30"]),
            ("VV", DateTimeFormatter, ["UTC", "Asia/Tokyo", "-03:30"]),
            ("z", DateTimeFormatter, ["UTC", "JST", "-03:30"]),
            ("XXX", SimpleDateFormat, ["Z", "+09:00", "-03:30"]),
            ("ZZZZZ", SimpleDateFormat, ["+0000", "+0900", "-0330"]),
            ("z", SimpleDateFormat, ["UTC", "JST", "GMT-03:30"]),
        ] {
            for (zone, text) in ZONES.into_iter().zip(texts) {
                assert_eq!(in_zone(letters, dialect, zone).format(time), text, "{letters}");
                let whole = in_zone(&format!("dd.MM HH:mm:ss{letters} yyyy"), dialect, zone);
                assert_eq!(whole.parse(&whole.format(time), Date::ZERO), Ok(time), "{letters} in {zone}");
            }
        }
        assert_eq!(in_zone("X", SimpleDateFormat, "-03:30").format(time), "-03");
    }

    #[test]
    fn the_zone_in_a_text_beats_the_configured_one() {
        let pattern = in_zone("dd/MM/yyyy HH:mm:ss z", Dialect::DateTimeFormatter, "Asia/Tokyo");
        for text in ["03:04:05 Z", "05:04:05 Europe/Helsinki", "04:04:05 GMT+1"] {
            assert_eq!(pattern.parse(&format!("02/01/2024 {text}"), Date::ZERO), Ok(TIME.parse().unwrap()));
        }
        for text in ["03:04:05 CST", "03:04:05 "] {
            assert!(pattern.parse(&format!("02/01/2024 {text}"), Date::ZERO).is_err());
        }
    }
}
