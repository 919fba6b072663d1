//! The keys that hold a `SimpleDateFormat` pattern, and what is said about their patterns.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_error::Error;
use culvert_java::date_pattern::{ParseError, SimpleDateFormat};

/// The message for a pattern of which [`SimpleDateFormat::can_parse`] does not hold.
pub(crate) const UNCLEAR_DAY: &str = "this mix of weeks and days can be written, but not read; give the day by `d` or \
                                      `D` alone, or by `Y`, `w` and `u`";

/// Reads the pattern under `key`, and reports likely mistakes and where it is read otherwise than in Java.
pub(crate) fn read(section: &Section<'_>, key: &Key<Text>) -> Option<SimpleDateFormat> {
    let pattern = section.parse(key, SimpleDateFormat::new)?;
    if pattern.has_replaced_week_year() {
        section.note(
            key,
            "without `w`, `Y` is the year of the day, as `y` is; in Java it is the year of the week",
        );
    }
    if pattern.has_replaced_millis() {
        section.note(key, "`S` is the fraction of the second, where Java counts milliseconds");
    }
    if pattern.has(b"D") && pattern.has(b"M") && !pattern.has(b"d") {
        section.warn(key, "`D` is the day of the year; the day of the month is `d`");
    }
    if pattern.has(b"m") && pattern.has(b"dD") && !pattern.has(b"MLHhKk") {
        section.warn(key, "`m` is the minute; the month is `M`");
    }
    Some(pattern)
}

/// The error of a record whose text does not fit the pattern under `key`.
#[cold]
pub(crate) fn unreadable(error: ParseError, key: &str) -> Error {
    match error {
        ParseError::Mismatch(at) => Error::record(format!(
            "the text departs from `{key}` at byte {at}; change the pattern, or fix the producer"
        )),
        ParseError::UnclearDay => Error::record(UNCLEAR_DAY),
        ParseError::UnreadZoneOrHalf => Error::record(format!(
            "the text ends in a zone or a `PM` that `{key}` does not read; add `XXX`, `z` or `a`"
        )),
        ParseError::NoSuchMoment => {
            Error::record("the text names no real moment; change the pattern, or fix the producer")
        }
    }
}
