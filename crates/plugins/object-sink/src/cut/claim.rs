//! Deciding between an object of the cut and one that the bucket already has under its name.

use std::path::PathBuf;
use std::sync::{Arc, MutexGuard, Once, OnceLock, PoisonError};

use async_trait::async_trait;
use culvert_error::Error;
use culvert_plugin::TopicSetting;
use foldhash::{HashMap, HashSet};
use tokio::sync::Mutex;

use crate::archive::{Glance, glance};
use crate::config::ObjectSinkConfig;
use crate::origin::Origin;
use culvert_storage::{Downloads, Existing, Guard, Verdict};

/// What the claims of one task share.
pub(super) struct Claimant {
    pub sink: Arc<ObjectSinkConfig>,
    pub downloads: Downloads,
    pub spill_dir: PathBuf,
    /// Reading an object takes megabytes, so one is read at a time.
    pub reading: Mutex<()>,
    pub topic_setting: TopicSetting,
    /// Whether each topic is compacted, as far as that has been asked.
    pub policies: Mutex<HashMap<String, bool>>,
    /// Guards the one warning about offsets that are read again.
    pub warning: Once,
    /// The topics and partitions whose replay differs from its first attempt.
    pub mismatched: std::sync::Mutex<HashSet<(String, i32)>>,
}

impl Claimant {
    pub fn mismatched(&self) -> MutexGuard<'_, HashSet<(String, i32)>> {
        self.mismatched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What identifies an object of the cut.
#[derive(Clone)]
pub(super) struct Identity {
    pub origin: Origin,
    /// The offset that its name shows. It has every record of that name from there on.
    pub start_offset: i64,
    /// An index among the config's kinds of object.
    pub kind: usize,
    /// The digest of its first row, for an object whose origin does not settle it.
    pub first_row: Option<u64>,
}

/// How much an object holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub rows: u64,
    pub last_offset: i64,
}

/// One object's claim to its name.
pub(super) struct Claim {
    pub claimant: Arc<Claimant>,
    pub name: String,
    pub identity: Identity,
    /// See [`CutStart::owns_names`](culvert_plugin::CutStart::owns_names).
    pub owns_name: bool,
    /// How much the object holds, which is set before the object is published.
    pub extent: Arc<OnceLock<Extent>>,
}

/// What two origins say about their objects.
#[derive(Debug, PartialEq, Eq)]
enum Relation {
    /// The new object has the same records, or supersedes them.
    Supersedes,
    /// The existing one holds a later value of its key.
    IsOutdated,
    /// They hold the same records if they start with the same row.
    Unsettled,
    /// They hold different records, for this reason.
    Differs(&'static str),
}

#[async_trait]
impl Guard for Claim {
    fn origin(&self) -> Option<String> {
        Some(self.identity.origin.to_metadata())
    }

    fn replaces_routinely(&self) -> bool {
        self.claimant.sink.is_named_by_key()
    }

    async fn judge(&self, existing: &Existing, may_have_landed: bool) -> Result<Verdict, Error> {
        let theirs = match existing.origin.as_deref().map(Origin::from_metadata) {
            Some(None) => return Ok(self.refusal("an object whose origin this release cannot read", "")),
            theirs => theirs.flatten(),
        };
        let relation = match &theirs {
            Some(theirs) if self.replaces_routinely() => {
                compare_values(&self.identity.origin, theirs, existing.listed.modified.as_millisecond())
            }
            Some(theirs) => compare_ranges(&self.identity, theirs),
            None if self.replaces_routinely() || existing.listed.bytes == 0 => Relation::Supersedes,
            None => Relation::Unsettled,
        };
        let reason = match relation {
            Relation::Supersedes
                if self.replaces_routinely() || self.is_exact_replay() || may_have_landed =>
            {
                return Ok(Verdict::Replace);
            }
            Relation::IsOutdated => return Ok(Verdict::Keep),
            Relation::Supersedes if theirs.is_none() => return Ok(Verdict::Replace),
            Relation::Supersedes | Relation::Unsettled => {
                match self.reason_to_keep(existing, theirs.as_ref(), may_have_landed).await? {
                    Some(reason) => reason,
                    None => return Ok(Verdict::Replace),
                }
            }
            Relation::Differs(reason) => reason,
        };
        let occupant = match theirs {
            Some(theirs) => format!("an object from {theirs}"),
            None => "an object without an origin, as Java and earlier releases write them".to_owned(),
        };
        let names = self.claimant.sink.names();
        let advice = match relation {
            Relation::Supersedes => {
                format!(
                    "Set the group's offset past that object's records, or set another `{}`",
                    names.prefix_setting()
                )
            }
            _ => names.advice_on_collision(),
        };
        Ok(self.refusal_with(&occupant, &format!(": {reason}"), &advice))
    }

    fn judge_hidden(&self, may_have_landed: bool) -> Verdict {
        if self.replaces_routinely() || self.owns_name || may_have_landed {
            return Verdict::Replace;
        }
        let advice = ". If it may be this sink's own, as after a reset of the offsets or a crash of Java's, \
                      allow these credentials s3:GetObject";
        self.refusal("an object that cannot be read", advice)
    }
}

impl Claim {
    /// Whether the object is part of a replay that has all the records of its first attempt.
    fn is_exact_replay(&self) -> bool {
        let source = &self.identity.origin.source;
        self.owns_name && !self.claimant.mismatched().contains(&(source.topic.clone(), source.partition))
    }

    /// Why an existing object that starts at the same offset must stay, if it must. It may hold records that reading
    /// again does not give, if compaction has removed them since, or if another connector leaves them out.
    async fn reason_to_keep(
        &self,
        existing: &Existing,
        theirs: Option<&Origin>,
        may_have_landed: bool,
    ) -> Result<Option<&'static str>, Error> {
        let (ours, extent) = (&self.identity.origin, self.extent.get().copied().unwrap_or_default());
        let has_every_offset = extent.last_offset.abs_diff(ours.offset) + 1 == extent.rows;
        let is_own = theirs.is_some_and(|theirs| theirs.source.connector == ours.source.connector);
        let is_compacted = !self.is_exact_replay() && !may_have_landed && self.is_compacted().await;
        let needs_count = theirs.is_some() && (is_compacted || (!is_own && !has_every_offset));
        let other = if is_own && !needs_count {
            Glance::default()
        } else {
            self.glance(existing, needs_count).await?
        };
        if !is_own && (other.first_row.is_none() || other.first_row != self.identity.first_row) {
            return Ok(Some("it starts with another row, or is in another format"));
        }
        if is_compacted
            && !(has_every_offset && (!needs_count || other.rows.is_some_and(|rows| rows <= extent.rows)))
        {
            return Ok(Some("the topic is compacted, so the object may hold records that it no longer has"));
        }
        if needs_count && !has_every_offset && other.rows != Some(extent.rows) {
            return Ok(Some(
                "it starts with the same row, but may hold records that this connector leaves out",
            ));
        }
        if theirs.is_some() && !self.owns_name {
            self.claimant.warning.call_once(|| {
                tracing::warn!(
                    "replacing {}, whose offsets are being read again; later objects may now repeat records, \
                     which `culvert verify` lists",
                    self.name,
                );
            });
        }
        Ok(None)
    }

    async fn is_compacted(&self) -> bool {
        let (topic, mut policies) = (&self.identity.origin.source.topic, self.claimant.policies.lock().await);
        if !policies.contains_key(topic) {
            let (ask, name) = (self.claimant.topic_setting.clone(), topic.clone());
            let is_compacted =
                move || ask(&name, "cleanup.policy").is_some_and(|policy| policy.contains("compact"));
            policies.insert(topic.clone(), tokio::task::spawn_blocking(is_compacted).await.unwrap_or(true));
        }
        policies[topic]
    }

    /// Looks into the existing object. One that is damaged shows nothing.
    async fn glance(&self, existing: &Existing, counts_rows: bool) -> Result<Glance, Error> {
        let _turn = self.claimant.reading.lock().await;
        let (claimant, listed, kind) = (self.claimant.clone(), existing.listed.clone(), self.identity.kind);
        let read = move || {
            glance(&claimant.sink, kind, claimant.downloads.start(&listed), &claimant.spill_dir, counts_rows)
        };
        match tokio::task::spawn_blocking(read).await {
            Ok(Ok(glance)) => Ok(glance),
            Ok(Err(Error::Record(_))) => Ok(Glance::default()),
            Ok(Err(error)) => Err(error.at(format_args!("{} exists already", self.name))),
            Err(cause) => {
                Err(Error::internal(format!("reading {} ended early: {cause}", self.name)).with_source(cause))
            }
        }
    }

    fn refusal(&self, occupant: &str, detail: &str) -> Verdict {
        self.refusal_with(occupant, detail, &self.claimant.sink.names().advice_on_collision())
    }

    fn refusal_with(&self, occupant: &str, detail: &str, advice: &str) -> Verdict {
        Verdict::Refuse(format!(
            "will not overwrite {}/{}, which is {occupant}, with the records from {}{detail}. {advice}, or move that \
             object out of the way; then restart the task",
            self.claimant.sink.destination, self.name, self.identity.origin,
        ))
    }
}

/// Compares objects that hold a range of a partition's offsets.
fn compare_ranges(ours: &Identity, theirs: &Origin) -> Relation {
    let (our_source, their_source) = (&ours.origin.source, &theirs.source);
    if our_source.topic != their_source.topic {
        Relation::Differs("two topics get one name")
    } else if !our_source.is_same_topic(their_source) {
        Relation::Differs("the topic was deleted and created again, or is on another cluster")
    } else if our_source.partition != their_source.partition || theirs.offset < ours.start_offset {
        Relation::Differs("nothing separates two of the template's variables")
    } else if theirs.offset == ours.origin.offset && theirs.timestamp != ours.origin.timestamp {
        Relation::Differs("that offset held another record then, so the log was truncated or created again")
    } else if our_source.connector != their_source.connector {
        Relation::Unsettled
    } else {
        Relation::Supersedes
    }
}

/// Compares objects that hold a key's latest value. The existing one was `written` at that many milliseconds.
fn compare_values(ours: &Origin, theirs: &Origin, written: i64) -> Relation {
    if ours.source.topic != theirs.source.topic && ours.source.connector != theirs.source.connector {
        return Relation::Differs("two connectors get one name for two topics");
    }
    if is_older_value(ours, theirs, written) { Relation::IsOutdated } else { Relation::Supersedes }
}

/// Whether a key's record is known to precede another, which has been stored since `written` milliseconds.
pub(super) fn is_older_value(record: &Origin, stored: &Origin, written: i64) -> bool {
    let timestamps = record.timestamp.zip(stored.timestamp);
    if !record.source.is_same_topic(&stored.source) {
        false
    } else if record.source.partition != stored.source.partition {
        // More partitions have moved the key. A timestamp in the future must not hold the name for ever.
        timestamps.is_some_and(|(ours, theirs)| ours < theirs.min(written))
    } else {
        // After a truncation, a lower offset can hold a record that was made later than the object.
        record.offset < stored.offset && timestamps.is_none_or(|(ours, theirs)| ours <= theirs.max(written))
    }
}

#[cfg(test)]
mod tests {
    use culvert_plugin::Link;
    use culvert_record::TopicId;

    use super::*;
    use crate::origin::OriginSource;

    fn origin(connector: &str, topic: &str, id: u128, partition: i32, offset: i64, timestamp: i64) -> Origin {
        let (connector, topic) = (connector.to_owned(), topic.to_owned());
        let source = Arc::new(OriginSource { connector, topic, topic_id: TopicId::new(id), partition });
        Origin { source, offset, timestamp: Some(timestamp), link: Link::default(), is_ambiguous: false }
    }

    #[test]
    fn a_range_replaces_only_its_own_records() {
        let ours =
            Identity { origin: origin("c", "t", 1, 0, 12, 500), start_offset: 10, kind: 0, first_row: None };
        for own in
            [origin("c", "t", 1, 0, 12, 500), origin("c", "t", 0, 0, 12, 500), origin("c", "t", 1, 0, 11, 4)]
        {
            assert_eq!(compare_ranges(&ours, &own), Relation::Supersedes, "{own}");
        }
        assert_eq!(compare_ranges(&ours, &origin("renamed", "t", 1, 0, 12, 500)), Relation::Unsettled);
        for other in [
            origin("c", "u", 0, 0, 12, 500),
            origin("c", "t", 2, 0, 12, 500),
            origin("c", "t", 1, 1, 12, 500),
            origin("c", "t", 1, 0, 2, 500),
            origin("c", "t", 0, 0, 12, 499),
        ] {
            assert!(matches!(compare_ranges(&ours, &other), Relation::Differs(_)), "{other}");
        }
    }

    #[test]
    fn a_keys_value_never_goes_back_and_is_never_held_back() {
        let compare = |ours| compare_values(&ours, &origin("c", "t", 1, 0, 50, 500), 600);
        for older in [
            origin("c", "t", 1, 0, 49, 550),
            origin("renamed", "t", 1, 0, 0, 0),
            origin("c", "t", 1, 1, 90, 499),
        ] {
            assert_eq!(compare(older.clone()), Relation::IsOutdated, "{older}");
        }
        for newer in [
            origin("c", "t", 1, 0, 50, 500),
            origin("c", "t", 1, 0, 51, 0),
            origin("c", "t", 1, 0, 3, 601),
            origin("c", "t", 1, 1, 0, 500),
            origin("c", "t", 2, 0, 0, 0),
            origin("c", "u", 3, 0, 0, 0),
        ] {
            assert_eq!(compare(newer.clone()), Relation::Supersedes, "{newer}");
        }
        assert!(matches!(compare(origin("d", "u", 3, 0, 99, 999)), Relation::Differs(_)));
    }
}
