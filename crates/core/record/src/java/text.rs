use std::fmt::{self, Display, Formatter, Write};

use culvert_java::{DateTime, MILLIS_PER_DAY, float};

use crate::Value;

/// Java's `toString`, with times in UTC. Bytes, for which Java prints an address, are lower-case hex.
/// An unpaired surrogate is `?`, as it becomes when Java encodes the text.
pub fn text(value: Value<'_>) -> impl Display {
    fmt::from_fn(move |f| write(f, value))
}

fn write(f: &mut Formatter<'_>, value: Value<'_>) -> fmt::Result {
    match value {
        Value::Null => f.write_str("null"),
        Value::Boolean(truth) => write!(f, "{truth}"),
        Value::Int8(number) => write!(f, "{number}"),
        Value::Int16(number) => write!(f, "{number}"),
        Value::Int32(number) => write!(f, "{number}"),
        Value::Int64(number) => write!(f, "{number}"),
        Value::Float32(number) => float(number).fmt(f),
        Value::Float64(number) => float(number).fmt(f),
        Value::String(text) => f.write_str(text),
        Value::Utf16(units) => {
            char::decode_utf16(units.iter().copied()).try_for_each(|unit| f.write_char(unit.unwrap_or('?')))
        }
        Value::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
        Value::Decimal(decimal) => decimal.fmt(f),
        Value::Date(days) => date(f, i64::from(days) * MILLIS_PER_DAY),
        Value::Time(millis) => date(f, millis.into()),
        Value::Timestamp(millis) => date(f, millis),
        Value::Array(items) => list(f, ["[", ", ", "]"], items, |f, &item| write(f, item)),
        Value::Map(entries) => {
            list(f, ["{", ", ", "}"], entries, |f, &(key, value)| write!(f, "{}={}", text(key), text(value)))
        }
        Value::Struct(record) => {
            let present = record.fields().filter(|(_, value)| !matches!(value, Value::Null));
            list(f, ["Struct{", ",", "}"], present, |f, (field, value)| {
                write!(f, "{}={}", field.name, text(value))
            })
        }
    }
}

fn list<T>(
    f: &mut Formatter<'_>,
    [open, separator, close]: [&str; 3],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            f.write_str(separator)?;
        }
        write_item(f, item)?;
    }
    f.write_str(close)
}

fn date(f: &mut Formatter<'_>, millis: i64) -> fmt::Result {
    const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let moment @ DateTime { month, day, hour, minute, second, .. } = DateTime::from_millis(millis);
    let weekday = WEEKDAYS[millis.div_euclid(MILLIS_PER_DAY).rem_euclid(7) as usize];
    let month = MONTHS[month as usize - 1];
    write!(f, "{weekday} {month} {day:02} {hour:02}:{minute:02}:{second:02} UTC {}", moment.year_of_era())
}
