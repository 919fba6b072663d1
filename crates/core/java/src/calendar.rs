/// The length of every day in UTC.
pub const MILLIS_PER_DAY: i64 = 86_400_000;

/// 15 October 1582, in days since the epoch.
const FIRST_GREGORIAN_DAY: i64 = -141_427;

/// A moment in UTC by the calendar of `java.util.Date`, which is Julian before 15 October 1582 and
/// has no last year. Date libraries have neither trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    /// Astronomical: 0 is 1 BC.
    pub year: i64,
    /// From 1.
    pub month: i64,
    /// From 1.
    pub day: i64,
    /// From 0.
    pub hour: i64,
    /// From 0.
    pub minute: i64,
    /// From 0.
    pub second: i64,
    /// From 0.
    pub milli: i64,
}

impl DateTime {
    /// The start of 1970.
    pub const EPOCH: Self = Self { year: 1970, month: 1, day: 1, hour: 0, minute: 0, second: 0, milli: 0 };

    /// The moment that lies `millis` after the epoch.
    pub fn from_millis(millis: i64) -> Self {
        let (days, time) = (millis.div_euclid(MILLIS_PER_DAY), millis.rem_euclid(MILLIS_PER_DAY));
        let calendar = if days < FIRST_GREGORIAN_DAY { Calendar::Julian } else { Calendar::Gregorian };
        let months = calendar.month_of(days);
        Self {
            year: months.div_euclid(12),
            month: months.rem_euclid(12) + 1,
            day: days - calendar.first_day(months) + 1,
            hour: time / 3_600_000,
            minute: time / 60_000 % 60,
            second: time / 1000 % 60,
            milli: time % 1000,
        }
    }

    /// Milliseconds since the epoch, for fields that each fit 32 bits. Like Java's lenient parsing,
    /// it carries a field's excess over: month 13 is next January.
    pub fn to_millis(self) -> Option<i64> {
        let time = ((self.hour * 60 + self.minute) * 60 + self.second) * 1000 + self.milli;
        let day = |calendar: Calendar| {
            calendar.first_day(self.year * 12 + self.month - 1) + self.day - 1
                + time.div_euclid(MILLIS_PER_DAY)
        };
        let gregorian = day(Calendar::Gregorian);
        let is_julian = self.year < 1582 || gregorian < FIRST_GREGORIAN_DAY;
        let days = if is_julian { day(Calendar::Julian) } else { gregorian };
        let millis =
            i128::from(days) * i128::from(MILLIS_PER_DAY) + i128::from(time.rem_euclid(MILLIS_PER_DAY));
        millis.try_into().ok()
    }

    /// The year as Java prints it: those before Christ count up from 1, without a sign.
    pub fn year_of_era(self) -> i64 {
        if self.year > 0 { self.year } else { 1 - self.year }
    }
}

/// Converts between days since the epoch and months since January of year 0.
#[derive(Clone, Copy)]
enum Calendar {
    Julian,
    Gregorian,
}

impl Calendar {
    fn first_day(self, month: i64) -> i64 {
        // In years that start in March, the leap day comes last and month lengths follow a line.
        let (year, month) = ((month - 2).div_euclid(12), (month - 2).rem_euclid(12));
        let julian = 365 * year + year.div_euclid(4) + (153 * month + 2) / 5 - 719_470;
        match self {
            Self::Julian => julian,
            Self::Gregorian => julian - year.div_euclid(100) + year.div_euclid(400) + 2,
        }
    }

    fn month_of(self, day: i64) -> i64 {
        const MONTHS_PER_CYCLE: i64 = 400 * 12;
        let days_per_cycle = self.first_day(MONTHS_PER_CYCLE) - self.first_day(0);
        let mut month = ((day - self.first_day(0)) * MONTHS_PER_CYCLE).div_euclid(days_per_cycle) + 1;
        while self.first_day(month) > day {
            month -= 1;
        }
        month
    }
}
