//! The object sink: Aiven's S3 sink, with its keys, names and bytes.
//!
//! A record takes this way: `format` makes a row of it, `naming` picks its object, `cut` holds the
//! rows within a memory budget, `compression` packs them, and `store` uploads the result with its `origin`. An [`archive`] reads
//! the objects back.

pub mod archive;
mod compression;
mod connector;
mod cut;
mod format;
#[cfg(test)]
mod fuzz;
mod keys;
mod naming;
mod origin;
mod store;
mod tabular_keys;

pub use compression::{Compression, Compressor, LevelChooser};
pub use connector::S3_SINK;
pub use store::{Access, Bucket};

#[cfg(test)]
mod testing;
