//! The text of Connect's headers, whose type is guessed as Kafka's `SimpleHeaderConverter` does.
//!
//! Java's guesses are kept where the value says what the text does, since what its sinks have written depends on
//! them. Other text, such as `007` or `12:30`, stays text.

mod guess;
mod render;
mod schema;
mod time;

use std::fmt::Display;
use std::io::Write;

use culvert_error::Error;
use culvert_record::{Arena, Datum, Value};

/// The value of a header. Bytes that are not UTF-8 stay bytes.
pub fn read<'a>(bytes: &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, Error> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => parse(text, arena),
        Err(_) => Ok(with_schema(Value::Bytes(bytes), arena)),
    }
}

/// The value that `text` spells out, or else `text` as a string.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Datum<'a>, Error> {
    Ok(with_schema(guess::value(text, arena)?, arena))
}

/// Appends the text of `value`, which is not null.
pub fn write(out: &mut Vec<u8>, value: Value<'_>) {
    render::bare(out, value);
}

fn with_schema<'a>(value: Value<'a>, arena: &'a Arena) -> Datum<'a> {
    Datum { schema: schema::infer(value, arena), value }
}

/// How deep arrays, maps and structs may nest.
const MAX_DEPTH: usize = 1000;

/// Appends the text of `item`.
#[inline]
fn append(out: &mut Vec<u8>, item: impl Display) {
    write!(out, "{item}").expect("a Vec takes every write");
}
