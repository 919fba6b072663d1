//! A worker's place in its group, and so its tasks.

use std::collections::BTreeSet;
use std::sync::Arc;

use culvert_error::Error;
use culvert_kafka::Membership;
use xxhash_rust::xxh3::xxh3_64;

use super::reader::StateTopicReader;
use crate::settings::ClusterSettings;
use crate::state::ConnectorTaskId;

pub(crate) struct GroupMember {
    membership: Membership,
    group: String,
    slots: Slots,
    kept: BTreeSet<i32>,
    reader: Arc<StateTopicReader>,
}

impl GroupMember {
    pub(super) fn join(
        cluster: &ClusterSettings,
        worker: &str,
        slots: usize,
        reader: Arc<StateTopicReader>,
    ) -> Result<Self, Error> {
        let membership = Membership::join(&cluster.consumer(worker), &cluster.slots.name)?;
        let group = cluster.group.clone();
        let slots = Slots::new(slots as u64);
        Ok(Self { membership, group, slots, kept: BTreeSet::new(), reader })
    }

    /// Follows the group, and says whether this worker's slots have changed. After a failure it must leave.
    pub fn poll_group(&mut self) -> Result<bool, Error> {
        let polled = self.membership.poll_group();
        if self.membership.is_among_strangers() {
            return Err(Error::config(format!(
                "group.id: the group {} has members that are not Culvert's, such as Java workers; \
                 the two kinds cannot share a cluster, so stop them all first",
                self.group
            )));
        }
        polled?;
        self.reader.check()?;
        let kept = self.membership.kept();
        let has_changed = kept != self.kept;
        self.kept = kept;
        Ok(has_changed)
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
