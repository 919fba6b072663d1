//! Joda's patterns. `compile` says what the letters mean, and `write` prints a time by them.

mod compile;
mod write;

use super::Zone;

/// A Joda pattern, bound to a locale and a zone.
pub struct DateTimeFormat {
    tokens: Vec<Token>,
    zone: Zone,
    has_short_names_for_long: bool,
}

impl DateTimeFormat {
    /// Whether the pattern asks for the full name of a month or weekday, and the locale gives the short one.
    /// A locale that is not a bare language code, such as `en-US`, does that.
    pub fn has_short_names_for_long(&self) -> bool {
        self.has_short_names_for_long
    }
}

enum Token {
    Literal(char),
    Number {
        field: Field,
        min_digits: usize,
    },
    /// The last two digits of a year, without its sign.
    TwoDigits(Field),
    /// The name that the field's value picks.
    Name {
        field: Field,
        /// The value that `names` starts at.
        first: i64,
        names: Vec<&'static str>,
    },
    Fraction {
        digits: usize,
    },
    Offset {
        separator: &'static str,
    },
    ZoneId(String),
    /// The names in winter and in summer. A zone without names is written as its offset.
    ZoneName(Option<[&'static str; 2]>),
}

/// A number in a local time.
#[derive(Clone, Copy)]
enum Field {
    /// 0 before Christ, and 1 after.
    Era,
    Century,
    /// Astronomical: 0 is 1 BC.
    Year,
    /// Counts up from 1 on both sides of the start of the era.
    YearOfEra,
    WeekYear,
    Week,
    /// Monday is 1.
    Weekday,
    Month,
    DayOfMonth,
    DayOfYear,
    /// 0 before noon, and 1 after.
    HalfOfDay,
    Hour0To23,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
}
