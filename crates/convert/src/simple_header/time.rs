//! The three ISO 8601 layouts of a header.

use culvert_record::Value;
use culvert_record::java::{DateTime, MILLIS_PER_DAY};

use crate::append;

const DATE: usize = "2020-01-02".len();
const TIME: usize = "10:11:12.123Z".len();
const TIMESTAMP: usize = "2020-01-02T10:11:12.123Z".len();

/// Picks a layout by length alone, and reads it as leniently as Java: fields have any width and may
/// overflow, and text after the last is ignored.
pub(super) fn parse(text: &str) -> Option<Value<'static>> {
    if text.len() <= TIMESTAMP + 2 && text.contains("\\:") {
        return parse(&text.replace("\\:", ":"));
    }
    match text.len() {
        DATE => {
            let [year, month, day] = fields(text, ["-", "-", ""])?;
            let millis = DateTime { year, month, day, ..DateTime::EPOCH }.to_millis()?;
            Some(Value::Date((millis / MILLIS_PER_DAY).try_into().ok()?))
        }
        TIME => {
            let [hour, minute, second, milli] = fields(text, [":", ":", ".", "Z"])?;
            let millis = DateTime { hour, minute, second, milli, ..DateTime::EPOCH }.to_millis()?;
            Some(Value::Time(millis.try_into().ok()?))
        }
        TIMESTAMP => {
            let [year, month, day, hour, minute, second, milli] =
                fields(text, ["-", "-", "T", ":", ":", ".", "Z"])?;
            DateTime { year, month, day, hour, minute, second, milli }.to_millis().map(Value::Timestamp)
        }
        _ => None,
    }
}

/// An integer before each of the `separators`.
fn fields<const N: usize>(mut text: &str, separators: [&str; N]) -> Option<[i64; N]> {
    let mut fields = [0; N];
    for (field, separator) in fields.iter_mut().zip(separators) {
        text = text.trim_start_matches([' ', '\t']);
        let rest = text.strip_prefix('-').unwrap_or(text).trim_start_matches(|it: char| it.is_ascii_digit());
        *field = text[..text.len() - rest.len()].parse::<i32>().ok()?.into();
        text = rest.strip_prefix(separator)?;
    }
    Some(fields)
}

/// The layout follows the moment and not its type: a time within the epoch's first day, a date at
/// any other midnight. Java prints only the time for all that lies before 1970, and loses the day.
pub(super) fn write(out: &mut Vec<u8>, millis: i64) {
    let moment @ DateTime { month, day, hour, minute, second, milli, .. } = DateTime::from_millis(millis);
    let date = format_args!("{:04}-{month:02}-{day:02}", moment.year_of_era());
    let time = format_args!("{hour:02}:{minute:02}:{second:02}.{milli:03}Z");
    match millis {
        0..MILLIS_PER_DAY => append(out, time),
        _ if millis % MILLIS_PER_DAY == 0 => append(out, date),
        _ => append(out, format_args!("{date}T{time}")),
    }
}
