//! Avro to Connect and back, without a registry.

mod bad_input;
mod debezium;
mod fuzz;
mod mapping;
mod resolution;

use culvert_avro::{AvroSchema, Decoder, Options, write_long};
use culvert_error::Error;
use culvert_record::Arena;
use serde_json::{Value as Json, json};

fn parse(schema: &Json) -> AvroSchema {
    AvroSchema::parse(&schema.to_string(), []).unwrap()
}

fn decoder(schema: &Json) -> Decoder {
    Decoder::new(parse(schema), None, None, Options::default()).unwrap()
}

fn record(name: &str, fields: &[(&str, Json)]) -> Json {
    let fields: Vec<_> = fields.iter().map(|(name, ty)| json!({ "name": name, "type": ty })).collect();
    json!({ "type": "record", "name": name, "fields": fields })
}

fn array(items: impl Into<Json>) -> Json {
    json!({ "type": "array", "items": items.into() })
}

fn longs(numbers: &[i64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    numbers.iter().for_each(|&number| write_long(&mut bytes, number));
    bytes
}

/// The value as a sink writes it.
fn to_json(decoder: &Decoder, bytes: &[u8]) -> Result<String, Error> {
    let mut out = Vec::new();
    culvert_json::write(&mut out, decoder.decode(bytes, &Arena::default())?)?;
    Ok(String::from_utf8(out).unwrap())
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let error = result.err();
    assert!(
        matches!(&error, Some(Error::Record(text)) if text.message().contains(words)),
        "{error:?} lacks `{words}`"
    );
}
