//! Reading. A message type is mapped once, to a Connect schema and a plan; the plan decodes each record.

mod decode;
mod mapping;
mod plan;

pub use plan::Decoder;
