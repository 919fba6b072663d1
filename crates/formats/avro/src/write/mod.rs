//! From Connect to Avro.

mod attributes;
mod decimal;
mod encoder;
mod names;
mod plan;
mod translator;

pub use encoder::Encoder;
pub use translator::Translator;
