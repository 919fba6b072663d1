//! Between JSON and values, with the escapes and numbers that both jobs' originals write.

use std::io::Write;

use culvert_record::{Arena, Definition, Field, Schema, Struct, Type, Value, java};
use serde_json::Value as Json;

/// A struct schema of which only the names count, since the jobs write each value by its own type.
pub fn record_of(names: impl IntoIterator<Item = impl Into<String>>) -> Schema {
    let any = Schema::from(Definition::new(Type::String).optional());
    let fields = names.into_iter().map(|name| Field { name: name.into(), schema: any.clone() });
    Definition::new(Type::Struct(fields.collect())).into()
}

/// Objects keep their order, and numbers their digits.
pub fn to_value<'a>(json: &'a Json, arena: &'a Arena) -> Value<'a> {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Boolean(*truth),
        Json::Number(number) => number.as_i64().map(Value::Int64).unwrap_or_else(|| {
            let exact = culvert_record::Decimal::parse(number.as_str(), arena)
                .filter(|it| (0..1000).contains(&it.scale));
            exact.map_or(Value::Float64(number.as_f64().unwrap_or(f64::INFINITY)), |it| {
                Value::Decimal(arena.alloc(it))
            })
        }),
        Json::String(text) => Value::String(text),
        Json::Array(items) => {
            Value::Array(arena.alloc_slice_fill_iter(items.iter().map(|it| to_value(it, arena))))
        }
        Json::Object(members) => {
            let values = arena.alloc_slice_fill_iter(members.values().map(|it| to_value(it, arena)));
            Value::Struct(arena.alloc(Struct { schema: arena.keep(record_of(members.keys())), values }))
        }
    }
}

/// The value that an Avro union holds, or else the value itself.
#[inline]
pub fn untagged(value: Value<'_>) -> Value<'_> {
    match value {
        Value::Struct(union) if culvert_avro::is_union(union.schema) => {
            union.values.iter().copied().find(|branch| *branch != Value::Null).unwrap_or(Value::Null)
        }
        value => value,
    }
}

/// Compact JSON. Times are their counts since the epoch, and bytes an array of signed numbers.
pub fn write(out: &mut Vec<u8>, value: Value<'_>) -> Result<(), String> {
    match untagged(value) {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Boolean(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
        Value::Int8(number) => write_integer(out, number),
        Value::Int16(number) => write_integer(out, number),
        Value::Int32(number) | Value::Date(number) | Value::Time(number) => write_integer(out, number),
        Value::Int64(number) | Value::Timestamp(number) => write_integer(out, number),
        Value::Float32(number) => write(out, Value::Float64(number.into()))?,
        Value::Float64(number) if number.is_finite() => append(out, java::float(number)),
        Value::Float64(number) => return Err(format!("JSON cannot hold {}", java::float(number))),
        Value::Decimal(number) => append(out, number.plain_text()?),
        Value::String(text) => write_string(out, text),
        text @ Value::Utf16(_) => write_string(out, &java::text(text).to_string()),
        Value::Bytes(bytes) => {
            list(out, *b"[]", bytes, |out, byte| write(out, Value::Int8(byte.cast_signed())))?
        }
        Value::Array(items) => list(out, *b"[]", items, |out, item| write(out, *item))?,
        Value::Map(entries) => {
            list(out, *b"{}", entries, |out, &(key, it)| member(out, &java::text(key).to_string(), it))?
        }
        Value::Struct(record) => list(out, *b"{}", record.fields(), |out, (field, it)| {
            member(out, &field.name, it).map_err(|cause| format!("field `{}`: {cause}", field.name))
        })?,
    }
    Ok(())
}

pub fn write_string(out: &mut Vec<u8>, mut text: &str) {
    // The last is the first byte of U+2028 and U+2029, among others.
    let may_need_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == 0xE2);
    out.push(b'"');
    while let Some(at) = text.bytes().position(may_need_escape) {
        out.extend_from_slice(&text.as_bytes()[..at]);
        let mut rest = text[at..].chars();
        match rest.next().expect("a byte was found") {
            '"' => out.extend_from_slice(b"\\\""),
            '\\' => out.extend_from_slice(b"\\\\"),
            '\u{8}' => out.extend_from_slice(b"\\b"),
            '\u{c}' => out.extend_from_slice(b"\\f"),
            '\n' => out.extend_from_slice(b"\\n"),
            '\r' => out.extend_from_slice(b"\\r"),
            '\t' => out.extend_from_slice(b"\\t"),
            other @ (..' ' | '\u{2028}' | '\u{2029}') => {
                append(out, format_args!("\\u{:04x}", u32::from(other)))
            }
            other => append(out, other),
        }
        text = rest.as_str();
    }
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

#[inline]
pub fn write_integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

pub fn append(out: &mut Vec<u8>, item: impl std::fmt::Display) {
    write!(out, "{item}").expect("a Vec takes every write");
}

fn member(out: &mut Vec<u8>, name: &str, value: Value<'_>) -> Result<(), String> {
    write_string(out, name);
    out.push(b':');
    write(out, value)
}

fn list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Vec<u8>, T) -> Result<(), String>,
) -> Result<(), String> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write_item(out, item)?;
    }
    out.push(close);
    Ok(())
}
