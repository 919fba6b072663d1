//! Writing: a Connect schema as a JSON Schema, and a value as its payload.

mod declare;
mod encode;

pub(crate) use declare::declare;
pub(crate) use encode::encode;
