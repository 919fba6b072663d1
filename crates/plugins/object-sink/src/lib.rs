//! The object sink: records as objects in a bucket.
//!
//! One of the `dialects` reads a vendor's keys into the typed `config`, from which the rest works. A record takes this
//! way: `format` makes a row of it, `naming` picks its object, and `cut` holds the rows within a memory budget.
//! [`culvert_compression`] packs them, and [`culvert_storage`] uploads the result with its `origin`. An [`archive`] reads
//! the objects back.

pub mod archive;
mod config;
mod connector;
mod cut;
mod dialects;
mod format;
#[cfg(test)]
mod fuzz;
mod naming;
mod origin;
mod setting_names;
#[cfg(test)]
mod testing;

pub use dialects::aiven::{AIVEN_AZURE_SINK, AIVEN_GCS_SINK, AIVEN_S3_SINK};
pub use dialects::confluent::{CONFLUENT_AZURE_SINK, CONFLUENT_GCS_SINK, CONFLUENT_S3_SINK};
