//! Java's patterns for dates and times.
//!
//! Every [`Dialect`] spells a pattern alike, and [`Pattern`] reads that spelling. [`ZoneField`] says what the zone
//! letters stand for. [`SimpleDateFormat`] writes and reads moments by the calendar of `java.util.Date`, in UTC.

mod pattern;
mod scan;
mod simple;
mod zone_field;
mod zone_text;

pub use pattern::{Item, Pattern};
pub use simple::{ParseError, SimpleDateFormat};
pub use zone_field::{OffsetStyle, ZoneField, abbreviation};
pub use zone_text::unambiguous_zone;

/// The Java class that a pattern is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `java.time.format.DateTimeFormatter`.
    DateTimeFormatter,
    /// `java.text.SimpleDateFormat`.
    SimpleDateFormat,
}
