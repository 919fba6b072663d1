//! JSON Schemas and their payloads, as Connect values, with the mapping of Confluent's converter.
//!
//! A registered schema is mapped once to a Connect schema, which then guides each payload. The keywords
//! that only constrain values count when validation is asked for.
//!
//! To read, make a [`Decoder`] for a schema's [`Documents`]. To write, [`declare`] a schema and [`encode`] each value.

mod documents;
mod names;
mod options;
mod read;
#[cfg(test)]
mod tests;
mod validate;
mod write;

pub use documents::Documents;
pub use options::Options;
pub use read::Decoder;
pub use validate::Validator;
pub use write::{declare, encode};

/// How deep arrays, objects and unions may nest.
const MAX_DEPTH: usize = 1000;
