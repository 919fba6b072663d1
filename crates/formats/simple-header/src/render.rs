//! Writes a value as a header's text. It resembles JSON, but keys and times have no quotes.

use bumpalo::Bump;
use culvert_record::Value;
use culvert_record::java::{self, MILLIS_PER_DAY};

use crate::{append, time};

/// Appends a value that stands alone, so that strings and bytes need no quotes.
pub(crate) fn bare(out: &mut Vec<u8>, value: Value<'_>) {
    match value {
        Value::Bytes(bytes) => base64_simd::STANDARD.encode_append(bytes, out),
        Value::Date(days) => time::write(out, i64::from(days) * MILLIS_PER_DAY),
        Value::Time(millis) => time::write_time_of_day(out, millis.into()),
        Value::Timestamp(millis) => time::write(out, millis),
        Value::Array(items) => list(out, *b"[]", items, |out, &item| embedded(out, item)),
        Value::Map(entries) => list(out, *b"{}", entries, |out, &(key, value)| entry(out, key, value)),
        Value::Struct(record) => list(out, *b"{}", record.fields(), |out, (field, value)| {
            let name = Value::String(&field.name);
            match (value, field.schema.default_for_null(false)) {
                (Value::Null, Some(default)) => entry(out, name, default.value(&Bump::new())),
                _ => entry(out, name, value),
            }
        }),
        _ => append(out, java::text(value)),
    }
}

fn embedded(out: &mut Vec<u8>, value: Value<'_>) {
    match value {
        Value::String(_) | Value::Utf16(_) => {
            let escaped = java::text(value).to_string().replace('\\', "\\\\").replace('"', "\\\"");
            append(out, format_args!("\"{escaped}\""));
        }
        Value::Bytes(_) => list(out, *b"\"\"", [value], bare),
        _ => bare(out, value),
    }
}

fn entry(out: &mut Vec<u8>, key: Value<'_>, value: Value<'_>) {
    embedded(out, key);
    out.push(b':');
    embedded(out, value);
}

fn list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_item(out, item);
    }
    out.push(close);
}
