//! Times as Joda-Time 2.13 reads, rounds and prints them on Java 17. Confluent's storage sinks name their
//! directories with it.
//!
//! A time is a count of milliseconds since the epoch. Every `i64` is one, and the calendar is Gregorian in all years.

mod civil;
mod format;
mod instant;
mod names;
mod offset;
mod rounding;
#[cfg(test)]
mod tests;
mod zone;

pub use format::DateTimeFormat;
pub use instant::parse_instant;
pub use zone::Zone;
