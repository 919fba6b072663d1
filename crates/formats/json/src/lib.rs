//! JSON text, as Connect values, with the mapping of Kafka's `JsonConverter`.
//!
//! - [`MessageReader`] and [`MessageWriter`] handle a topic's messages, bare or in an envelope with their schema.
//! - [`write()`] appends one value, and [`Parser`], [`members`] and [`elements`] take such text apart again.
//! - [`Document`] keeps a text's order of members and the digits of its numbers.
//!
//! One pull parser, the `Scanner`, serves all the readers. None builds a tree of JSON first.

mod check;
mod document;
mod envelope;
mod message;
mod number;
mod parts;
mod rewriter;
mod scanner;
mod schema;
mod schemaless;
mod shapes;
mod string;
mod type_names;
mod typed;
mod writer;

use std::fmt::Display;
use std::io::Write;

pub use check::{checked, starts_with_value};
pub use document::{Document, DocumentError};
pub use message::{MessageReader, MessageWriter, SchemaSource};
pub use parts::{Parser, elements, is_one_value, members, parse_as, string};
pub use schema::{parse_leading_schema, parse_schema};
pub use shapes::Shapes;
pub use string::write_string;
pub use typed::Fit;
pub use writer::{Style, write, write_styled};

/// How deep arrays, maps and structs may nest.
const MAX_DEPTH: usize = 1000;

/// Appends the text of `item`.
#[inline]
fn append(out: &mut Vec<u8>, item: impl Display) {
    write!(out, "{item}").expect("a Vec takes every write");
}
