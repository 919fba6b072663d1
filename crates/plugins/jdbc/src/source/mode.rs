//! The keys that say how new rows are told from old ones.

use std::time::Duration;

use culvert_config::key_type::{KeyType, List};
use culvert_config::{Key, KeyInfo, Section};
use culvert_java::{WholeMatch, whole_match};

use super::keys::{self, PollMode};
use super::selection::Subject;
use crate::error::{DatabaseError, Result};

pub struct Mode {
    /// `None` unless the mode has ids.
    pub ids: Option<Columns>,
    /// `None` unless the mode has times.
    pub times: Option<Columns>,
    pub validates: bool,
    pub first_id: Option<i64>,
    pub first_time: Option<FirstTime>,
    pub delay_micros: i64,
    pub fences: bool,
    pub gap_timeout: Duration,
    pub suffix: String,
}

#[derive(Clone, Copy)]
pub enum FirstTime {
    Now,
    Millis(i64),
}

/// The names of columns: the same for every subject, or by a pattern for its qualified name.
pub struct Columns {
    pub key: &'static str,
    shared: Vec<String>,
    mapped: Vec<(WholeMatch, Vec<String>)>,
}

impl Mode {
    pub fn read(file: &Section<'_>) -> Self {
        let mode = file.get(&keys::MODE);
        let (has_ids, has_times) = match mode {
            PollMode::Bulk => (false, false),
            PollMode::Incrementing => (true, false),
            PollMode::Timestamp => (false, true),
            PollMode::TimestampAndIncrementing => (true, true),
        };
        let ids = has_ids.then(|| Columns::read(file, &keys::ID_COLUMN, &keys::ID_MAPPING));
        let times = has_times.then(|| Columns::read(file, &keys::TIME_COLUMNS, &keys::TIME_MAPPING));
        if times.as_ref().is_some_and(|times| times.shared.is_empty() && times.mapped.is_empty()) {
            file.error(&keys::TIME_COLUMNS, format_args!("this key is required in the mode `{mode}`"));
        }
        let id_keys = [keys::ID_COLUMN.info(), keys::ID_MAPPING.info(), keys::FIRST_ID.info()];
        let time_keys = [keys::TIME_COLUMNS.info(), keys::TIME_MAPPING.info(), keys::FIRST_TIME.info()];
        for (is_used, group) in [(has_ids, id_keys), (has_times, time_keys)] {
            for key in group.into_iter().filter(|key| !is_used && file.is_given(key)) {
                file.warn(key, format_args!("has no effect in the mode `{mode}`"));
            }
        }
        let mut suffix = file.get(&keys::SUFFIX).unwrap_or_default();
        let is_limit = |word: &str| ["limit", "fetch"].contains(&&*word.to_lowercase());
        if mode == PollMode::Timestamp && suffix.split_whitespace().any(is_limit) {
            file.warn(
                &keys::SUFFIX,
                "ignored, since a limit would lose rows of equal times; results stream anyway",
            );
            suffix = "";
        }
        Self {
            ids,
            times,
            validates: file.get(&keys::VALIDATE),
            first_id: file.get(&keys::FIRST_ID),
            first_time: file
                .get(&keys::FIRST_TIME)
                .map(|millis| if millis < 0 { FirstTime::Now } else { FirstTime::Millis(millis) }),
            delay_micros: file.get(&keys::DELAY).saturating_mul(1000),
            fences: file.get(&keys::FENCE),
            gap_timeout: file.get(&keys::GAP_TIMEOUT),
            suffix: suffix.to_owned(),
        }
    }
}

impl Columns {
    fn read(file: &Section<'_>, shared_key: &KeyInfo, mapping_key: &Key<List>) -> Self {
        let item = |item: &str| {
            let (pattern, names) =
                item.rsplit_once(':').ok_or(format!("`{item}` is not `pattern:column`"))?;
            let names = names.trim().trim_matches(['[', ']']).split('|').map(|name| name.trim().to_owned());
            Ok::<_, String>((whole_match(pattern.trim())?, names.collect()))
        };
        let mapped: Vec<_> = file
            .parse(mapping_key, |_| file.get(mapping_key).into_iter().map(item).collect())
            .unwrap_or_default();
        let shared: Vec<_> = List::read(file, shared_key).into_iter().map(str::to_owned).collect();
        if !shared.is_empty() && !mapped.is_empty() {
            file.error(mapping_key, format_args!("excludes `{}`; remove one", shared_key.name));
        }
        Self { key: if mapped.is_empty() { shared_key.name } else { mapping_key.name }, shared, mapped }
    }

    pub fn of(&self, subject: &Subject) -> Result<&[String]> {
        let matching = self.mapped.iter().filter(|(pattern, _)| pattern.matches(&subject.qualified_name));
        match &matching.collect::<Vec<_>>()[..] {
            [] if self.mapped.is_empty() => Ok(&self.shared),
            [(_, names)] => Ok(names),
            found => Err(DatabaseError::Config(format!(
                "{} patterns of `{}` match it, and one must",
                found.len(),
                self.key
            ))),
        }
    }
}
