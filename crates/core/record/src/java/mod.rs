//! The habits of Java that reach Connect's output: its text forms, its calendar, its zones and its map order.

mod calendar;
mod float;
mod hash;
mod map;
mod text;
mod zone;

pub use calendar::{DateTime, MILLIS_PER_DAY};
pub use float::float;
pub use hash::{hash_code, string_hash};
pub use map::{DEFAULT_CAPACITY, Entry, distinct, hash_map, iteration_order};
pub use text::text;
pub use zone::zone;
