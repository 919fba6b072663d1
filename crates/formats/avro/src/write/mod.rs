//! From Connect to Avro.

mod attributes;
mod debezium;
mod decimal;
mod encoder;
mod names;
mod plan;
mod translator;

pub use encoder::Encoder;
pub use names::is_name;
pub use translator::Translator;
