//! Offsets from UTC as text. An offset is a count of milliseconds east.

use std::fmt::Write;

const HOUR: i64 = 3_600_000;
const MINUTE: i64 = 60_000;
const SECOND: i64 = 1000;

/// Reads all of `text` as a sign and hours, then optionally minutes, seconds and a fraction: `+05`, `+0530`,
/// `-05:30:15.5`.
pub(super) fn parse(text: &[u8]) -> Option<i64> {
    let (sign, text) = match text {
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let (hours, mut rest) = two_digits(text, 23)?;
    let has_separators = rest.starts_with(b":");
    let mut millis = hours * HOUR;
    for unit in [MINUTE, SECOND] {
        if rest.is_empty() {
            break;
        }
        if has_separators {
            rest = rest.strip_prefix(b":")?;
        }
        let (count, after) = two_digits(rest, 59)?;
        millis += count * unit;
        rest = after;
    }
    let fraction = match rest {
        [] => return Some(sign * millis),
        [b'.' | b',', digits @ ..] if has_separators => digits,
        digits if !has_separators => digits,
        _ => return None,
    };
    if !(1..=3).contains(&fraction.len()) || !fraction.iter().all(u8::is_ascii_digit) {
        return None;
    }
    for (digit, unit) in fraction.iter().zip([100, 10, 1]) {
        millis += i64::from(digit - b'0') * unit;
    }
    Some(sign * millis)
}

fn two_digits(text: &[u8], max: i64) -> Option<(i64, &[u8])> {
    let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] = text else { return None };
    let number = i64::from((tens - b'0') * 10 + (ones - b'0'));
    (number <= max).then_some((number, rest))
}

/// Appends the sign, hours and minutes, as in `+05:30`.
pub(super) fn write(offset: i64, separator: &str, out: &mut String) {
    let sign = if offset < 0 { '-' } else { '+' };
    let (hours, minutes) = (offset.abs() / HOUR, offset.abs() % HOUR / MINUTE);
    _ = write!(out, "{sign}{hours:02}{separator}{minutes:02}");
}

/// Appends `+05:30`, and the seconds and milliseconds unless they are zero.
pub(super) fn write_exact(offset: i64, out: &mut String) {
    write(offset, ":", out);
    if offset % MINUTE != 0 {
        _ = write!(out, ":{:02}", offset.abs() % MINUTE / SECOND);
    }
    if offset % SECOND != 0 {
        _ = write!(out, ".{:03}", offset.abs() % SECOND);
    }
}
