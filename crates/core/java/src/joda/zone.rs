//! Zones: how they are spelt, and their offsets.

use jiff::tz::TimeZone;

use super::civil::near_timestamp;
use super::{names, offset};
use crate::MILLIS_PER_DAY;
use crate::date_pattern::unambiguous_zone;

/// The zones whose winter time IANA counts as daylight saving. To Joda, any offset above these is summer time.
const WINTER_OFFSETS: [(&str, i64); 4] =
    [("Africa/Casablanca", 0), ("Africa/El_Aaiun", 0), ("Africa/Windhoek", 3_600_000), ("Europe/Dublin", 0)];

/// A Joda `DateTimeZone`.
#[derive(Clone)]
pub struct Zone(Rules);

#[derive(Clone)]
enum Rules {
    /// Milliseconds east of UTC. `jiff`'s offsets have whole seconds only.
    Fixed(i64),
    Named(TimeZone),
}

impl Zone {
    /// Reads an IANA name, `Z`, or an offset such as `+02:00`, `-05` or `UTC+0200`.
    ///
    /// It also takes what Joda refuses but has one meaning, such as `utc` and `GMT+2`. `PST` is refused.
    pub fn parse(text: &str) -> Result<Self, String> {
        if let Ok(zone) = TimeZone::get(text)
            && !zone.is_unknown()
        {
            // Joda's links decide, since databases differ in what a link such as `Iceland` leads to.
            let id = names::canonical_zone_id(zone.iana_name().unwrap_or(text));
            return Ok(Self(Rules::Named(TimeZone::get(id).unwrap_or(zone))));
        }
        let unprefixed = ["UTC", "GMT", "UT"].iter().find_map(|prefix| text.strip_prefix(prefix));
        if let Some(offset) = offset::parse(unprefixed.unwrap_or(text).as_bytes()) {
            return Ok(Self(Rules::Fixed(offset)));
        }
        match unambiguous_zone(text) {
            Some(zone) if !zone.is_unknown() => Ok(Self(Rules::Fixed(offset_in(&zone, 0)))),
            _ => Err(format!("`{text}` is not a time zone; write one such as Europe/Paris, UTC or +02:00")),
        }
    }

    /// Milliseconds east of UTC at `millis`.
    #[inline]
    pub(super) fn offset(&self, millis: i64) -> i64 {
        match &self.0 {
            Rules::Fixed(offset) => *offset,
            Rules::Named(zone) => offset_in(zone, millis),
        }
    }

    pub(super) fn is_summer_time(&self, millis: i64) -> bool {
        let Rules::Named(zone) = &self.0 else { return false };
        match WINTER_OFFSETS.iter().find(|(id, _)| zone.iana_name() == Some(id)) {
            Some((_, winter_offset)) => offset_in(zone, millis) > *winter_offset,
            None => zone.to_offset_info(near_timestamp(millis)).dst().is_dst(),
        }
    }

    /// The id that Joda prints, which for `US/Pacific` is `America/Los_Angeles`.
    pub(super) fn id(&self) -> String {
        match &self.0 {
            Rules::Fixed(0) => "UTC".to_owned(),
            Rules::Fixed(offset) => {
                let mut id = String::new();
                offset::write_exact(*offset, &mut id);
                id
            }
            Rules::Named(zone) => zone.iana_name().unwrap_or("UTC").to_owned(),
        }
    }
}

/// Milliseconds east of UTC in `zone` at `millis`.
#[inline]
pub(super) fn offset_in(zone: &TimeZone, millis: i64) -> i64 {
    i64::from(zone.to_offset(near_timestamp(millis)).seconds()) * 1000
}

/// When the clock shows a local time.
pub(super) enum Occurrence {
    /// The first time that it does.
    At(i64),
    /// Never, since the clock skips it.
    Skipped {
        /// When the clock shows the local time plus the length of the gap.
        shifted: i64,
    },
}

impl Occurrence {
    /// Looks for `local_millis` in the zone whose offset at each time is given by `offset_at`.
    pub fn find(local_millis: i64, offset_at: impl Fn(i64) -> i64) -> Self {
        // No offset reaches a day, so these two lie on either side of a clock change that matters.
        let before = offset_at(local_millis.saturating_sub(MILLIS_PER_DAY));
        let after = offset_at(local_millis.saturating_add(MILLIS_PER_DAY));
        for offset in [before, after] {
            let millis = local_millis.saturating_sub(offset);
            if offset_at(millis) == offset {
                return Self::At(millis);
            }
        }
        Self::Skipped { shifted: local_millis.saturating_sub(before) }
    }
}
