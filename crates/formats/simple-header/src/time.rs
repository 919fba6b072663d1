//! The three ISO 8601 layouts of a header.

use culvert_record::Value;
use culvert_record::java::{DateTime, MILLIS_PER_DAY};

use crate::append;

const DATE: usize = "2020-01-02".len();
const TIME: usize = "10:11:12.123Z".len();
const TIMESTAMP: usize = "2020-01-02T10:11:12.123Z".len();

/// Before this year, Connect's calendar is not that of ISO 8601, and a date would move by some days.
const FIRST_GREGORIAN_YEAR: i64 = 1583;

/// The date, time or timestamp that `text` is, if it has exactly one of the layouts and names a real moment.
pub(crate) fn parse(text: &str) -> Option<Value<'static>> {
    if text.len() <= TIMESTAMP + 2 && text.contains("\\:") {
        return parse(&text.replace("\\:", ":"));
    }
    match text.len() {
        DATE => {
            let [year, month, day] = fields(text, [(4, "-"), (2, "-"), (2, "")])?;
            let millis = exact_millis(DateTime { year, month, day, ..DateTime::EPOCH })?;
            Some(Value::Date((millis / MILLIS_PER_DAY).try_into().ok()?))
        }
        TIME => {
            let [hour, minute, second, milli] = fields(text, [(2, ":"), (2, ":"), (2, "."), (3, "Z")])?;
            let millis = exact_millis(DateTime { hour, minute, second, milli, ..DateTime::EPOCH })?;
            Some(Value::Time(millis.try_into().ok()?))
        }
        TIMESTAMP => {
            let [year, month, day, hour, minute, second, milli] =
                fields(text, [(4, "-"), (2, "-"), (2, "T"), (2, ":"), (2, ":"), (2, "."), (3, "Z")])?;
            exact_millis(DateTime { year, month, day, hour, minute, second, milli }).map(Value::Timestamp)
        }
        _ => None,
    }
}

/// A number for each count of digits, and the separator behind it.
fn fields<const N: usize>(mut text: &str, layout: [(usize, &str); N]) -> Option<[i64; N]> {
    let mut fields = [0; N];
    for (field, (width, separator)) in fields.iter_mut().zip(layout) {
        let (digits, rest) = text.split_at_checked(width)?;
        if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        *field = digits.parse().ok()?;
        text = rest.strip_prefix(separator)?;
    }
    Some(fields)
}

/// `None` if a field is out of its range.
fn exact_millis(moment: DateTime) -> Option<i64> {
    let millis = moment.to_millis()?;
    (moment.year >= FIRST_GREGORIAN_YEAR && DateTime::from_millis(millis) == moment).then_some(millis)
}

/// As in Java, a moment at midnight is only its date. Java leaves the date out for all before 2 January 1970.
pub(crate) fn write(out: &mut Vec<u8>, millis: i64) {
    let moment @ DateTime { month, day, .. } = DateTime::from_millis(millis);
    append(out, format_args!("{:04}-{month:02}-{day:02}", moment.year_of_era()));
    if millis % MILLIS_PER_DAY != 0 {
        out.push(b'T');
        write_time_of_day(out, millis.rem_euclid(MILLIS_PER_DAY));
    }
}

/// The end of the day is 24:00.
pub(crate) fn write_time_of_day(out: &mut Vec<u8>, millis: i64) {
    let DateTime { minute, second, milli, .. } = DateTime::from_millis(millis);
    append(out, format_args!("{:02}:{minute:02}:{second:02}.{milli:03}Z", millis / 3_600_000));
}
