//! Proposes the file for `JsonConverter`'s `culvert.schema.file`, from a sample of a sink's topics.
//!
//! The converter reads that file, so it describes messages as the topic holds them, before any transform. A [`Sample`] is
//! therefore read twice: for a [`Proposal`], and then for a [`Trial`] of the whole sink under that schema.

mod doubts;
mod notation;
mod observed;
mod proposal;
mod sample;
#[cfg(test)]
mod tests;
mod trial;

pub use proposal::Proposal;
pub use sample::Sample;
pub use trial::Trial;
