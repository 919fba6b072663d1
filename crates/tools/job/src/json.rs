//! Between JSON and values, with the escapes and numbers that both jobs' originals write.

use std::io::Write;

use culvert_json::Document;
use culvert_record::{Arena, Definition, Field, Schema, Struct, Type, Value, java};

/// A struct schema of which only the names count, since the jobs write each value by its own type.
pub fn record_of(names: impl IntoIterator<Item = impl Into<String>>) -> Schema {
    let any = Schema::from(Definition::new(Type::String).optional());
    let fields = names.into_iter().map(|name| Field { name: name.into(), schema: any.clone() });
    Definition::new(Type::Struct(fields.collect())).into()
}

/// The one value in `text`. Objects are maps that keep their order, and numbers keep their digits.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Value<'a>, String> {
    let document = Document::parse(text, arena).map_err(|error| error.to_string())?;
    if document.has_trailing_text {
        return Err("more text follows the JSON value".to_owned());
    }
    Ok(document.value)
}

/// The same value, with a struct in place of each map.
pub fn with_structs<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Array(items) => {
            Value::Array(arena.alloc_slice_fill_iter(items.iter().map(|&item| with_structs(item, arena))))
        }
        Value::Map(members) => {
            let schema = record_of(members.iter().map(|&(name, _)| java::text(name).to_string()));
            let values = members.iter().map(|&(_, member)| with_structs(member, arena));
            let values = arena.alloc_slice_fill_iter(values);
            Value::Struct(arena.alloc(Struct { schema: arena.keep(schema), values }))
        }
        scalar => scalar,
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
        Value::Decimal(number) => match number.plain_text() {
            Ok(digits) => append(out, digits),
            Err(_) => append(out, number),
        },
        Value::String(text) => write_string(out, text),
        Value::Utf16(units) => write_utf16(out, units),
        Value::Bytes(bytes) => {
            list(out, *b"[]", bytes, |out, byte| write(out, Value::Int8(byte.cast_signed())))?
        }
        Value::Array(items) => list(out, *b"[]", items, |out, item| write(out, *item))?,
        Value::Map(entries) => list(out, *b"{}", entries, |out, &(key, it)| member(out, key, it))?,
        Value::Struct(record) => list(out, *b"{}", record.fields(), |out, (field, it)| {
            member(out, Value::String(&field.name), it)
                .map_err(|cause| format!("field `{}`: {cause}", field.name))
        })?,
    }
    Ok(())
}

/// Appends `text` as a JSON string.
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    write_escaped(out, text);
    out.push(b'"');
}

/// An unpaired surrogate keeps its escape, where the originals write `?`.
fn write_utf16(out: &mut Vec<u8>, units: &[u16]) {
    out.push(b'"');
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(character) => write_escaped(out, character.encode_utf8(&mut [0; 4])),
            Err(error) => append(out, format_args!("\\u{:04x}", error.unpaired_surrogate())),
        }
    }
    out.push(b'"');
}

fn write_escaped(out: &mut Vec<u8>, mut text: &str) {
    // The last is the first byte of U+2028 and U+2029, among others.
    let may_need_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == 0xE2);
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
}

/// Appends the digits of `number`.
#[inline]
pub fn write_integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends the text of `item`.
pub fn append(out: &mut Vec<u8>, item: impl std::fmt::Display) {
    write!(out, "{item}").expect("a Vec takes every write");
}

fn member(out: &mut Vec<u8>, name: Value<'_>, value: Value<'_>) -> Result<(), String> {
    match name {
        Value::String(text) => write_string(out, text),
        Value::Utf16(units) => write_utf16(out, units),
        other => write_string(out, &java::text(other).to_string()),
    }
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
