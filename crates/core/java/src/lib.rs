//! The habits of Java that show in Connect's configs and in its output.
//!
//! Nothing here knows Connect's values. The module `java` of `culvert-record` applies these habits to them.

mod calendar;
pub mod date_pattern;
mod float;
pub mod hash;
pub mod joda;
mod regexp;
mod zone;

pub use calendar::{DateTime, MILLIS_PER_DAY};
pub use float::float;
pub use regexp::{JavaRegex, Replacement, WholeMatch, whole_match};
pub use zone::zone;
