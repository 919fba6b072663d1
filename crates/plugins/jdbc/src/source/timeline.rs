//! The scale on which one subject's times are compared: instants, or wall times.

use super::mode::FirstTime;
use crate::calendar::{Calendar, MINUTE, YEAR_ONE};
use crate::databases::Clock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeline {
    pub zoned: bool,
    /// Whether its wall times stand for instants in the session's zone. Offsets take them for `db.timezone`'s even so,
    /// as Java's do.
    pub is_in_session_zone: bool,
    /// The coarsest unit of any of the columns, in microseconds.
    pub step: i64,
}

impl Timeline {
    /// No row that is stamped from `delay` ago onwards can have an earlier time than this.
    pub fn horizon(self, clock: &Clock, delay: i64, calendar: &Calendar) -> i64 {
        let instant = clock.instant.saturating_sub(delay).max(YEAR_ONE);
        let time = match &clock.session_zone {
            _ if self.zoned => instant,
            // Java compares with the server's own wall time here, whatever `db.timezone` says. Either zone may
            // be the one that repeats an hour.
            Some(zone) => {
                let by_config = calendar.least_wall_from(instant) + clock.skew_minutes(calendar) * MINUTE;
                by_config.min(zone.least_wall_from(instant))
            }
            None => calendar.least_wall_from(instant),
        };
        time - time.rem_euclid(self.step)
    }

    /// Where a feed without an offset starts.
    pub fn start(self, first: FirstTime, clock: &Clock, calendar: &Calendar) -> i64 {
        let instant = match first {
            FirstTime::Now => clock.instant,
            FirstTime::Millis(millis) => millis * 1000,
        };
        match (&clock.session_zone, first) {
            (Some(zone), _) if self.is_in_session_zone => zone.wall(instant),
            // The next row may be stamped by the server's clock, or by an application's.
            (Some(zone), FirstTime::Now) => zone.wall(instant).min(calendar.wall(instant)),
            _ => self.time_at(instant, calendar),
        }
    }

    pub fn time_at(self, instant: i64, calendar: &Calendar) -> i64 {
        if self.zoned { instant } else { calendar.wall(instant) }
    }

    /// An instant from which [`Self::time_at`] gives no later time.
    pub fn instant_of(self, time: i64, calendar: &Calendar) -> i64 {
        if self.zoned { time } else { calendar.instant_not_after(time) }
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::calendar::SECOND;

    #[test]
    fn the_horizon_is_cut_to_the_columns_precision_after_the_delay() {
        let clock = Clock { instant: 9_876_543, wall: None, session_zone: None };
        let horizon = |step| {
            Timeline { zoned: false, is_in_session_zone: false, step }.horizon(
                &clock,
                SECOND,
                &Calendar::new(TimeZone::UTC, true),
            )
        };
        assert_eq!([SECOND, 1000, 1].map(horizon), [8_000_000, 8_876_000, 8_876_543]);
    }
}
