//! Connect's converters: from Kafka's bytes to values, and back.

pub mod boolean;
pub mod bytes;
pub mod json;
pub mod number;
pub mod simple_header;
pub mod string;

mod scalar;
