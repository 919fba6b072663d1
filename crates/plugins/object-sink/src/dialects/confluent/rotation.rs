//! The keys that say which records share a cut, and what becomes of nulls.

use culvert_config::Section;

use super::keys::{self, NullBehavior};
use super::names::read_zone;
use crate::cut::{Compatibility, Nulls, Policy, Schedule};

/// `goes_by_time` says whether the partitioner does, if it could be read.
pub(super) fn read_policy(file: &Section<'_>, goes_by_time: Option<bool>) -> Option<Policy> {
    let mut interval_millis = positive(file.get(&keys::ROTATE_INTERVAL));
    if goes_by_time == Some(false) && interval_millis.take().is_some() {
        let quirk = "ignored, as in Java, since the partitioner does not go by time; `rotate.schedule.interval.ms` works";
        file.warn(&keys::ROTATE_INTERVAL, quirk);
    }
    let max_records = file.get(&keys::FLUSH_SIZE).max(1);
    let schedule = match positive(file.get(&keys::ROTATE_SCHEDULE)) {
        Some(interval_millis) => {
            Some(Schedule { zone: read_zone(file, "`rotate.schedule.interval.ms`")?, interval_millis })
        }
        None => None,
    };
    if schedule.is_none() && max_records > 1 {
        let wait = "off, so a quiet partition's last records wait for more, until half of the topic's retention has passed";
        file.warn(&keys::ROTATE_SCHEDULE, wait);
    }
    Some(Policy {
        max_records,
        interval_millis,
        has_one_directory: interval_millis.is_some() && file.get(&keys::ROTATE_ON_DIRECTORY),
        max_files: positive(file.get(&keys::MAX_OPEN_FILES).into()).map(|count| count as usize),
        schedule,
    })
}

fn positive(number: i64) -> Option<i64> {
    (number > 0).then_some(number)
}

pub(super) fn read_compatibility(file: &Section<'_>) -> Compatibility {
    match file.given(&keys::COMPATIBILITY).unwrap_or("NONE") {
        "NONE" => Compatibility::None,
        "BACKWARD" | "FULL" => Compatibility::Backward,
        "FORWARD" => {
            let quirk = "as in Java, a record loses its new fields while a file of an older version is open";
            file.warn(&keys::COMPATIBILITY, quirk);
            Compatibility::Forward
        }
        other => {
            let choices = "the modes are BACKWARD, FORWARD and FULL, in upper case";
            file.warn(&keys::COMPATIBILITY, format_args!("as in Java, `{other}` means NONE; {choices}"));
            Compatibility::None
        }
    }
}

pub(super) fn read_nulls(file: &Section<'_>) -> Nulls {
    match file.get(&keys::NULLS) {
        NullBehavior::Fail => Nulls::Fail(
            "its value is null, and `behavior.on.null.values` is `fail`; set it to `ignore` or `write`",
        ),
        NullBehavior::Ignore => Nulls::Ignore { is_dead_letter: file.get(&keys::REPORTS_NULLS) },
        NullBehavior::Write => {
            if !file.get(&keys::STORES_KEYS) {
                file.error(
                    &keys::NULLS,
                    "only a null value's key can be written; set `store.kafka.keys=true`",
                );
            }
            Nulls::Write
        }
    }
}
