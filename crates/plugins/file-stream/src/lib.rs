//! Connect's quick start: the lines of a file into a topic, and a topic's values into a file.

mod lines;
mod sink;
mod source;

pub use sink::SINK;
pub use source::SOURCE;
