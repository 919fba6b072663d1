//! Reads the zone in a text.
//!
//! [`general`] and [`iso`] read as `SimpleDateFormat` does. They return minutes east of UTC, and the text after the zone.

use jiff::tz::TimeZone;

use super::scan::{skip_blanks, strip_word};

/// The names that mean one offset in every Java, since 1946. Java knows hundreds more, such as `IST`,
/// whose meaning depends on the machine.
const HOURS_EAST: [(&str, i64); 17] = [
    ("GMT", 0),
    ("UTC", 0),
    ("Coordinated Universal Time", 0),
    ("Greenwich Mean Time", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
];

/// The zone that `name` stands for. An abbreviation gives none, since `CST` or `IST` can mean several.
pub fn unambiguous_zone(name: &str) -> Option<TimeZone> {
    let is_unambiguous = name.contains(['/', '+', '-']) || matches!(name, "Z" | "UT" | "UTC" | "GMT");
    crate::zone(name).ok().filter(|_| is_unambiguous)
}

/// For `z` and `Z`: `+0130`, `GMT`, `GMT+1:30` or a name.
pub(super) fn general(text: &str) -> Option<(i64, &str)> {
    if let Some((sign, rest)) = sign(skip_blanks(text)) {
        let (hours, rest) = digits(rest, 2, 23)?;
        return with_minutes(sign, hours, rest);
    }
    let Some(after_gmt) = strip_word(text, "GMT") else {
        let text = skip_blanks(text);
        return HOURS_EAST.iter().find_map(|(name, hours)| Some((60 * hours, strip_word(text, name)?)));
    };
    let Some((sign, rest)) = sign(after_gmt) else { return Some((0, after_gmt)) };
    let (hours, rest) = digits(rest, 2, 23).or_else(|| digits(rest, 1, 9))?;
    with_minutes(sign, hours, rest.strip_prefix(':')?)
}

/// For `X`, `XX` and `XXX`: `Z`, or else `+01`, `+0130` and `+01:30`.
pub(super) fn iso(text: &str, width: usize) -> Option<(i64, &str)> {
    let text = skip_blanks(text);
    let Some((sign, rest)) = sign(text) else { return text.strip_prefix('Z').map(|rest| (0, rest)) };
    let (hours, rest) = digits(rest, 2, 23)?;
    match width {
        1 => Some((sign * 60 * hours, rest)),
        2 => with_minutes(sign, hours, rest),
        _ => with_minutes(sign, hours, rest.strip_prefix(':')?),
    }
}

fn with_minutes(sign: i64, hours: i64, text: &str) -> Option<(i64, &str)> {
    digits(text, 2, 59).map(|(minutes, rest)| (sign * (60 * hours + minutes), rest))
}

fn sign(text: &str) -> Option<(i64, &str)> {
    text.strip_prefix('+').map(|rest| (1, rest)).or_else(|| text.strip_prefix('-').map(|rest| (-1, rest)))
}

fn digits(text: &str, count: usize, max: i64) -> Option<(i64, &str)> {
    let (digits, rest) = text.split_at_checked(count)?;
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok().filter(|&value| value <= max).map(|value| (value, rest))
}
