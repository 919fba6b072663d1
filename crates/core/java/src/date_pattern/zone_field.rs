//! The zone letters of Java's patterns.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Dialect;

/// How a pattern writes a zone.
#[derive(Clone, Copy)]
pub enum ZoneField {
    /// As in `+09:00`.
    Offset(OffsetStyle),
    /// As in `Asia/Tokyo`. A zone without an id is written as its offset.
    Id,
    /// As in `JST`. A zone without an abbreviation is written as its offset.
    Abbreviation(OffsetStyle),
}

/// How an offset from UTC is spelt.
#[derive(Clone, Copy)]
pub struct OffsetStyle {
    prefix: &'static str,
    /// Takes the place of an offset of zero.
    zero: Option<&'static str>,
    hour_digits: usize,
    separator: &'static str,
    /// How many of hours, minutes and seconds are always written.
    min_parts: usize,
    /// How many of hours, minutes and seconds are written unless they are zero.
    max_parts: usize,
}

const BASIC: OffsetStyle =
    OffsetStyle { prefix: "", zero: None, hour_digits: 2, separator: "", min_parts: 2, max_parts: 2 };
const EXTENDED: OffsetStyle = OffsetStyle { separator: ":", ..BASIC };
const ISO: OffsetStyle = OffsetStyle { zero: Some("Z"), max_parts: 3, ..EXTENDED };
const GMT: OffsetStyle = OffsetStyle { prefix: "GMT", zero: Some("GMT"), ..ISO };

impl ZoneField {
    /// The field that `width` repeats of `letter` stand for, if that is a zone.
    pub fn new(letter: char, width: usize, dialect: Dialect) -> Option<Self> {
        let is_simple = dialect == Dialect::SimpleDateFormat;
        let style = match (letter, width) {
            ('V', 2) => return Some(Self::Id),
            ('z', _) if is_simple => return Some(Self::Abbreviation(GMT)),
            ('z', _) => return Some(Self::Abbreviation(ISO)),
            ('X' | 'x', 1) if is_simple => OffsetStyle { min_parts: 1, max_parts: 1, ..BASIC },
            ('X' | 'x', 1) => OffsetStyle { min_parts: 1, ..BASIC },
            ('X' | 'x', 2) | ('Z', ..=3) => BASIC,
            ('X' | 'x', 3) => EXTENDED,
            ('X' | 'x', 4) => OffsetStyle { max_parts: 3, ..BASIC },
            ('X' | 'x', 5) => OffsetStyle { max_parts: 3, ..EXTENDED },
            ('Z', _) if is_simple => BASIC,
            ('Z' | 'O', 4) => GMT,
            ('Z', 5) => ISO,
            ('O', 1) => OffsetStyle { hour_digits: 1, min_parts: 1, ..GMT },
            _ => return None,
        };
        Some(Self::Offset(if letter == 'X' { OffsetStyle { zero: Some("Z"), ..style } } else { style }))
    }

    /// The text for `zone` at `time`.
    pub fn format(self, zone: &TimeZone, time: Timestamp) -> String {
        let seconds = zone.to_offset(time).seconds();
        match self {
            Self::Offset(style) => style.format(seconds),
            Self::Id => zone.iana_name().map_or_else(|| ISO.format(seconds), str::to_owned),
            Self::Abbreviation(style) => abbreviation(zone, time).unwrap_or_else(|| style.format(seconds)),
        }
    }

    /// The zone's name at the start of `text`.
    pub fn find_name(self, text: &str) -> &str {
        let is_part = |character: char| match self {
            Self::Offset(_) => character.is_ascii_digit() || "+-:ZGMTUC".contains(character),
            _ => character.is_ascii_alphanumeric() || "+-:/_".contains(character),
        };
        let end = text.find(|character| !is_part(character)).unwrap_or(text.len());
        text[..end].trim_end_matches(['+', '-', ':', '/', '_'])
    }
}

impl OffsetStyle {
    fn format(self, offset_seconds: i32) -> String {
        if let (0, Some(zero)) = (offset_seconds, self.zero) {
            return zero.to_owned();
        }
        let seconds = offset_seconds.unsigned_abs();
        let parts = [seconds / 3600, seconds / 60 % 60, seconds % 60];
        let mut count = self.max_parts;
        while count > self.min_parts && parts[count - 1] == 0 {
            count -= 1;
        }
        let sign = if offset_seconds < 0 { '-' } else { '+' };
        let mut text = format!("{}{sign}{:0digits$}", self.prefix, parts[0], digits = self.hour_digits);
        for part in &parts[1..count] {
            text += &format!("{}{part:02}", self.separator);
        }
        text
    }
}

/// The zone's abbreviation at `time`, unless that is only a number.
pub fn abbreviation(zone: &TimeZone, time: Timestamp) -> Option<String> {
    let info = zone.to_offset_info(time);
    let name = info.abbreviation();
    name.starts_with(char::is_alphabetic).then(|| name.to_owned())
}
