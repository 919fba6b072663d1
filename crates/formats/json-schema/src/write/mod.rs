//! Writing: a Connect schema as a JSON Schema, and a value as its payload.

mod declare;
mod encode;

pub use declare::declare;
pub use encode::encode;
