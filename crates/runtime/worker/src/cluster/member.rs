//! A worker's place in its group, and so its tasks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::Membership;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::reader::StateTopicReader;
use crate::settings::ClusterSettings;
use crate::state::ConnectorTaskId;

pub(crate) struct GroupMember {
    membership: Membership,
    cluster: Arc<ClusterSettings>,
    worker: String,
    absence: Arc<Mutex<Absence>>,
    slots: Slots,
    kept: BTreeSet<i32>,
    reader: Arc<StateTopicReader>,
}

impl GroupMember {
    pub(super) fn join(
        cluster: &Arc<ClusterSettings>,
        worker: &str,
        slots: usize,
        reader: Arc<StateTopicReader>,
    ) -> Result<Self, Error> {
        Ok(Self {
            membership: Membership::join(&cluster.consumer(worker), &cluster.slots.name)?,
            cluster: cluster.clone(),
            worker: worker.to_owned(),
            absence: Arc::default(),
            slots: Slots::new(slots as u64),
            kept: BTreeSet::new(),
            reader,
        })
    }

    /// Where to note whether the coordinator lists this worker.
    pub(super) fn absence(&self) -> Arc<Mutex<Absence>> {
        self.absence.clone()
    }

    /// Follows the group, and says whether this worker's slots have changed. After a failure it must leave.
    pub fn poll_group(&mut self) -> Result<bool, Error> {
        if self.absence.lock().length() > self.cluster.rejoin_timeout() {
            self.rejoin()?;
        }
        let polled = self.membership.poll_group();
        if self.membership.is_among_strangers() {
            return Err(Error::config(format!(
                "group.id: the group {} has members that are not Culvert's, such as Java workers; \
                 the two kinds cannot share a cluster, so stop them all first",
                self.cluster.group
            )));
        }
        polled?;
        self.reader.check()?;
        let kept = self.membership.kept();
        let has_changed = kept != self.kept;
        self.kept = kept;
        Ok(has_changed)
    }

    /// Replaces a client that has missed its eviction. Its slots have gone to others, who now run the same tasks.
    fn rejoin(&mut self) -> Result<(), Error> {
        tracing::warn!(
            "the group {} no longer lists this worker, which stops its tasks and joins again",
            self.cluster.group
        );
        let fresh = Membership::join(&self.cluster.consumer(&self.worker), &self.cluster.slots.name)?;
        let stuck = std::mem::replace(&mut self.membership, fresh);
        *self.absence.lock() = Absence::default();
        super::spawn("leaving", move || drop(stuck))
    }

    pub fn has_joined(&self) -> bool {
        self.membership.has_joined()
    }

    pub fn holds(&self, id: &ConnectorTaskId) -> bool {
        self.kept.contains(&self.slots.of(id))
    }

    /// Hands back the slots for which the group waits, unless one of the `busy` tasks is still in them.
    /// Says whether the group is kept waiting.
    pub fn release<'a>(
        &mut self,
        mut busy: impl Iterator<Item = &'a ConnectorTaskId>,
    ) -> Result<bool, Error> {
        let Some(wanted) = self.membership.wanted_back() else { return Ok(false) };
        // The group may have asked since `poll_group`, and then tasks may just have been started in them.
        if !wanted.is_disjoint(&self.kept) || busy.any(|id| wanted.contains(&self.slots.of(id))) {
            return Ok(true);
        }
        self.membership.release().map(|()| false)
    }
}

/// The first and the last of the coordinator's latest lists of members that all lack this worker.
#[derive(Default)]
pub(super) struct Absence(Option<(Instant, Instant)>);

impl Absence {
    pub fn note_listing(&mut self, is_listed: bool, now: Instant) {
        let first = self.0.map_or(now, |(first, _)| first);
        self.0 = if is_listed { None } else { Some((first, now)) };
    }

    /// It does not grow while the coordinator is silent.
    fn length(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |(first, last)| last - first)
    }
}

/// Maps tasks to slots. Workers of different releases must agree on it.
///
/// The group tends to deal runs of neighbouring slots, so a connector's tasks step by about the golden section,
/// which spreads any number of them evenly.
struct Slots {
    count: u64,
    stride: u64,
}

impl Slots {
    fn new(count: u64) -> Self {
        let visits_all = |stride: &u64| {
            (2..=*stride).all(|factor| !(stride.is_multiple_of(factor) && count.is_multiple_of(factor)))
        };
        Self { count, stride: ((count * 618 / 1000).max(1)..).find(visits_all).unwrap_or(1) }
    }

    /// A connector goes with its first task.
    fn of(&self, id: &ConnectorTaskId) -> i32 {
        let first = xxh3_64(id.connector.as_bytes()) % self.count;
        ((first + id.task.unwrap_or(0) as u64 % self.count * self.stride) % self.count) as i32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots_of_tasks(count: usize, tasks: usize) -> Vec<i32> {
        (0..tasks)
            .map(|task| Slots::new(count as u64).of(&ConnectorTaskId::new("orders", Some(task))))
            .collect()
    }

    #[test]
    fn the_tasks_of_a_connector_share_no_slot_until_they_must() {
        for count in 1..130 {
            assert_eq!(BTreeSet::from_iter(slots_of_tasks(count, count)).len(), count);
        }
    }

    #[test]
    fn the_places_are_those_of_earlier_releases() {
        assert_eq!(slots_of_tasks(64, 4), [59, 34, 9, 48]);
    }
}
