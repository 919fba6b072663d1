//! From Avro to Connect.

mod decoder;
mod decoding;
mod input;
mod mapping;
mod packer;
mod plan;

pub use decoder::Decoder;
pub use packer::Packer;

/// How deep arrays, maps and structs may nest.
const MAX_DEPTH: usize = 1000;
/// How many of the outermost fields an error names.
const MAX_NAMED_DEPTH: usize = 12;
