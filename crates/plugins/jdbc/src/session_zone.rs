//! The zone in which a MySQL or MariaDB session shows the instants of a `TIMESTAMP` column.
//!
//! The server often has no name for it but `SYSTEM`, so its rules are found by asking for its offset at many instants.
//! Setting the session's zone instead would change `NOW()` in users' queries, defaults and triggers, and the meaning of
//! the offsets that a source has stored.

use std::collections::BTreeMap;

use crate::calendar::{SECOND, shift};
use crate::error::Result;

/// No zone has changed its offset and changed it back in less than this.
const SAMPLE_STEP_SECONDS: usize = 6 * 86_400;
/// The last instant that any server's `TIMESTAMP` holds.
const LAST_SECOND: i64 = u32::MAX as i64;

/// Times are microseconds since the epoch, as in a [`Calendar`](crate::calendar::Calendar). The default is UTC.
#[derive(Debug, Default)]
pub struct SessionZone {
    first_offset: i64,
    transitions: Vec<Transition>,
}

#[derive(Clone, Copy, Debug)]
struct Transition {
    instant: i64,
    /// How far east the zone lies from then on.
    offset: i64,
}

impl SessionZone {
    /// A zone of which only the present offset is known.
    pub fn fixed(offset: i64) -> Self {
        Self { first_offset: offset, transitions: Vec::new() }
    }

    /// `offsets_at` gives the zone's offset at each instant, both in seconds. It leaves out those at the end that the
    /// server cannot show.
    pub fn survey(mut offsets_at: impl FnMut(&[i64]) -> Result<Vec<i64>>) -> Result<Self> {
        let mut samples = BTreeMap::new();
        let mut wanted: Vec<_> = (1..=LAST_SECOND).step_by(SAMPLE_STEP_SECONDS).collect();
        while !wanted.is_empty() {
            let offsets = offsets_at(&wanted)?;
            if offsets.is_empty() {
                break;
            }
            samples.extend(wanted.into_iter().zip(offsets));
            wanted = changes(&samples)
                .filter(|(from, to)| to - from > 1)
                .map(|(from, to)| from.midpoint(to))
                .collect();
        }
        let transition =
            |(_, second)| Transition { instant: second * SECOND, offset: samples[&second] * SECOND };
        Ok(Self {
            first_offset: samples.values().next().map_or(0, |offset| offset * SECOND),
            transitions: changes(&samples).map(transition).collect(),
        })
    }

    pub fn wall(&self, instant: i64) -> i64 {
        let passed = self.transitions.partition_point(|transition| transition.instant <= instant);
        shift(instant, self.offset_after(passed))
    }

    /// A wall time that came twice is the later one.
    pub fn instant(&self, wall: i64) -> i64 {
        shift(wall, -self.offset_after(self.passed_by(wall)))
    }

    /// The least that the clocks show from `instant` on: it stands still through both passes of a repeated hour.
    pub fn least_wall_from(&self, instant: i64) -> i64 {
        let wall = self.wall(instant);
        let Some(last) = self.passed_by(wall).checked_sub(1) else { return wall };
        let Transition { instant: changed_at, offset } = self.transitions[last];
        let is_repeated = wall < changed_at + self.offset_after(last);
        if is_repeated { changed_at + offset } else { wall }
    }

    /// How many transitions have set the clocks to `wall` or an earlier time.
    fn passed_by(&self, wall: i64) -> usize {
        self.transitions.partition_point(|transition| transition.instant + transition.offset <= wall)
    }

    /// The offset after that many transitions.
    fn offset_after(&self, count: usize) -> i64 {
        self.transitions[..count].last().map_or(self.first_offset, |transition| transition.offset)
    }
}

/// The instants of the neighbouring samples whose offsets differ.
fn changes(samples: &BTreeMap<i64, i64>) -> impl Iterator<Item = (i64, i64)> {
    let neighbours = samples.iter().zip(samples.iter().skip(1));
    neighbours.filter(|((_, before), (_, after))| before != after).map(|((&from, _), (&to, _))| (from, to))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::TimeZone;

    use super::*;
    use crate::calendar::Calendar;

    #[test]
    fn a_surveyed_zone_agrees_with_its_rules_around_every_transition() {
        for name in
            ["America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu", "Asia/Gaza"]
        {
            let zone = TimeZone::get(name).unwrap();
            let offset_at = |&second: &i64| zone.to_offset(Timestamp::constant(second, 0)).seconds().into();
            let surveyed =
                SessionZone::survey(|seconds| Ok(seconds.iter().map(offset_at).collect())).unwrap();
            let rules = Calendar::new(zone.clone(), false);

            let transitions = zone
                .following(Timestamp::UNIX_EPOCH)
                .map(|transition| transition.timestamp().as_microsecond());
            for transition in transitions.take_while(|&instant| instant < LAST_SECOND * SECOND) {
                for instant in
                    [-3601, -3600, -1, 0, 1, 3599, 3600].map(|seconds| transition + seconds * SECOND)
                {
                    let wall = rules.wall(instant);
                    assert_eq!(
                        (surveyed.wall(instant), surveyed.instant(wall), surveyed.least_wall_from(instant)),
                        (wall, rules.instant(wall), rules.least_wall_from(instant)),
                        "{name} at {instant}"
                    );
                }
            }
        }
    }
}
