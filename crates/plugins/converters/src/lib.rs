//! Connect's converters: from Kafka's bytes to values, and back.

pub mod boolean;
pub mod bytes;
pub mod json;
pub mod number;
pub mod simple_header;
pub mod string;

mod scalar;

use std::fmt::Display;
use std::io::Write;

/// How deep arrays, maps and structs may nest.
const MAX_DEPTH: usize = 1000;

/// Appends the text of `item`.
#[inline]
fn append(out: &mut Vec<u8>, item: impl Display) {
    write!(out, "{item}").expect("a Vec takes every write");
}
