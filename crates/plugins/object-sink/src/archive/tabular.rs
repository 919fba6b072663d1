//! A record of a Parquet or Avro file.

use culvert_record::{Arena, Datum, Definition, Schema, Struct, Type, Value};
use culvert_simple_header as simple_header;
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use super::{Cell, Field, Stored};
use crate::format::Contents;

/// The end of the name of a record that the sink itself has made up.
const WRAPPER: &str = ".output.schema.connector_records";

pub(super) fn parse<'a>(row: Value<'a>, contents: &Contents, arena: &'a Arena) -> Option<Stored<'a>> {
    let Value::Struct(record) = row else { return None };
    let mut stored = Stored::default();
    let mut set = |field, datum: Datum<'a>| {
        match (field, datum.value) {
            (_, Value::Null) => {}
            (Field::Key, _) => stored.key = Cell::Datum(datum),
            (Field::Value, _) => stored.value = Cell::Datum(datum),
            (Field::Offset, Value::Int64(offset)) => stored.offset = Some(offset),
            (Field::Timestamp, Value::Int64(millis)) => stored.timestamp = Some(millis),
            (Field::Headers, Value::Map(entries)) => stored.headers = headers(datum.schema?, entries, arena)?,
            _ => return None,
        }
        Some(())
    };
    let is_wrapper = record.schema.name.as_ref().is_some_and(|name| name.ends_with(WRAPPER));
    let is_listed = |name| Field::named(name).is_some_and(|field| contents.fields.contains(&field));
    let has_the_fields = record.schema.fields().iter().all(|field| is_listed(&field.name));
    match (is_wrapper, has_the_fields, contents.envelope) {
        (true, true, _) => {
            for (field, value) in record.fields() {
                set(Field::named(&field.name)?, Datum::new(&field.schema, value))?;
            }
        }
        (true, false, false) => set(contents.fields[0], as_map(record, arena)?)?,
        (false, _, false) => set(contents.fields[0], Datum::new(record.schema, row))?,
        (.., true) => return None,
    }
    Some(stored)
}

/// Text and bytes may be what Kafka held, in place of a converter's guesses.
fn headers<'a>(
    schema: &'a Schema,
    entries: &[(Value<'a>, Value<'a>)],
    arena: &'a Arena,
) -> Option<&'a [(&'a str, Cell<'a>)]> {
    let Type::Map { values, .. } = &schema.ty else { return None };
    let header = |&(name, value): &(Value<'a>, Value<'a>)| {
        let Value::String(name) = name else { return Err(()) };
        Ok(match value {
            Value::Null => (name, Cell::Null),
            Value::Bytes(bytes) => (name, Cell::Raw(bytes)),
            Value::String(text) => (name, Cell::Raw(text.as_bytes())),
            _ => (name, Cell::Datum(Datum::new(values, value))),
        })
    };
    arena.alloc_slice_try_fill_iter(entries.iter().map(header)).ok().map(|all| &*all)
}

/// A bare map has become a field for each key.
fn as_map<'a>(record: &'a Struct<'a>, arena: &'a Arena) -> Option<Datum<'a>> {
    let values = record.schema.fields().first()?.schema.clone();
    let schema = Definition::new(Type::Map { keys: Definition::new(Type::String).into(), values });
    let entries: Vec<_> = record.fields().map(|(field, value)| (Value::String(&field.name), value)).collect();
    Some(Datum::new(arena.keep(schema.into()), Value::Map(arena.alloc_slice_copy(&entries))))
}

/// A row's digest. It leaves out whatever depends on the other records of a file: the order of names, the room
/// for nulls, and the type of the headers.
pub(super) fn digest(stored: &Stored<'_>, arena: &Arena) -> u64 {
    let number = |number: Option<i64>| number.map_or(Value::Null, Value::Int64);
    let side = |cell| if let Cell::Datum(datum) = cell { datum.value } else { Value::Null };
    let parts = [number(stored.offset), number(stored.timestamp), side(stored.key), side(stored.value)];
    let header = |&(name, cell): &(&str, Cell<'_>)| hash(&header_text(cell, arena), hash(name.as_bytes(), 0));
    stored.headers.iter().map(header).fold(digest_of(Value::Array(&parts), 0), u64::wrapping_add)
}

pub(super) fn digest_of(value: Value<'_>, seed: u64) -> u64 {
    let number = |number: i64| hash(&number.to_le_bytes(), seed);
    let entry = |sum: u64, (name, value)| match value {
        Value::Null => sum,
        _ => sum.wrapping_add(digest_of(value, digest_of(name, seed))),
    };
    match value {
        Value::Null => hash(&[], !seed),
        Value::Boolean(truth) => number(truth.into()),
        Value::Int8(value) => number(value.into()),
        Value::Int16(value) => number(value.into()),
        Value::Int32(value) | Value::Date(value) | Value::Time(value) => number(value.into()),
        Value::Int64(value) | Value::Timestamp(value) => number(value),
        Value::Float32(value) => number(value.to_bits().into()),
        Value::Float64(value) => number(value.to_bits().cast_signed()),
        Value::String(text) => hash(text.as_bytes(), seed),
        Value::Utf16(units) => hash(String::from_utf16_lossy(units).as_bytes(), seed),
        Value::Bytes(bytes) => hash(bytes, seed),
        Value::Decimal(decimal) => hash(decimal.unscaled, number(decimal.scale.into())),
        Value::Array(items) => {
            items.iter().fold(number(items.len() as i64), |digest, &item| digest_of(item, digest))
        }
        Value::Map(entries) => entries.iter().copied().fold(seed, entry),
        Value::Struct(record) => {
            record.fields().map(|(field, value)| (Value::String(&field.name), value)).fold(seed, entry)
        }
    }
}

/// A header is stored as the default converter's guess, or as its text. Guessing again makes the two alike,
/// and a second time does so for a text in quotes.
fn header_text(cell: Cell<'_>, arena: &Arena) -> Vec<u8> {
    let written = |value| {
        let mut text = Vec::new();
        if value != Value::Null {
            simple_header::write(&mut text, value);
        }
        text
    };
    let guessed = |text: Vec<u8>| {
        let guess = str::from_utf8(&text)
            .ok()
            .and_then(|text| simple_header::parse(arena.alloc_str(text), arena).ok());
        guess.map_or(text, |guess| written(guess.value))
    };
    guessed(guessed(match cell {
        Cell::Raw(bytes) => bytes.to_vec(),
        Cell::Datum(datum) => written(datum.value),
        _ => Vec::new(),
    }))
}
