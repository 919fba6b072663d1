//! Protobuf schemas and messages, as Connect values, with the mapping of Confluent's converter.
//!
//! Schemas compile in process. Each is turned once into a plan, which then reads or writes the wire
//! format directly, with no dynamic message in between.
//!
//! To read, make a [`Decoder`] for a message type of a [`Compiled`] file. To write, either declare a file for a Connect
//! schema, with [`Declared`], or [fit](Encoder::fit) an [`Encoder`] to a file that exists.

mod bundled;
mod compile;
mod descriptor;
pub mod indexes;
mod logical;
mod names;
mod options;
mod read;
mod scalar;
#[cfg(test)]
mod tests;
mod wire;
mod write;

pub use compile::Compiled;
pub use options::{Options, Uint64};
pub use read::Decoder;
pub use write::{Declared, Encoder};

/// How deep messages, lists and oneofs may nest.
const MAX_DEPTH: usize = 1000;
