//! What Java makes of a [`Value`](crate::Value): its text, its hash code and its place in a map.
//!
//! The rules themselves are [`culvert_java`]'s. Those that go with values are exported here too.

mod hash;
mod map;
mod text;

pub use culvert_java::hash::DEFAULT_CAPACITY;
pub use culvert_java::{DateTime, MILLIS_PER_DAY, float, zone};
pub use hash::hash_code;
pub use map::{Entry, distinct, hash_map, iteration_order};
pub use text::text;
