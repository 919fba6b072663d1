//! A model of the brokers: topics that are trimmed and recreated, and one consumer group.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use culvert_kafka::{Checkpoint, Log, Partition};
use culvert_record::TopicId;
use fastrand::Rng;

use crate::Commit;

pub const SESSION_TIMEOUT: Duration = Duration::from_secs(10);
const TOPICS: [&str; 2] = ["a", "b"];
const PARTITIONS: i32 = 2;

/// A partition in one life of its topic.
pub type LogId = (TopicId, i32);
/// Tells a record from every other.
pub type RecordId = (LogId, i64);

#[derive(Default)]
pub struct PartitionLog {
    /// The offset of every record that it has ever had. Those in between are markers and aborted records.
    pub records: BTreeSet<i64>,
    pub start: i64,
    pub end: i64,
    /// Where an open transaction starts.
    pub open_transaction: Option<i64>,
    /// The lowest offset that the group has ever committed for it.
    pub first_commit: Option<i64>,
    /// The pinned cuts that retention has cut into. Their replays cannot be exact.
    pub spoilt_cuts: Vec<Range<i64>>,
    pub has_leader_at: Duration,
}

impl PartitionLog {
    pub fn offsets(&self) -> Log {
        Log { start: self.start, stable_end: self.open_transaction.unwrap_or(self.end), end: self.end }
    }
}

/// A client in the group.
pub struct Member {
    pub generation: u32,
    pub last_heartbeat: Duration,
    pub stage: Stage,
}

#[derive(Clone, PartialEq)]
pub enum Stage {
    /// It waits for the others to give up their partitions.
    Joining,
    /// It has yet to take these on.
    Offered(Vec<Partition>),
    Stable,
    /// It has yet to give its partitions up.
    Revoking,
}

pub struct Cluster {
    pub rng: Rng,
    pub now: Duration,
    /// How often a request fails while faults last.
    pub failure_rate: f32,
    /// The present life of each topic that exists.
    pub topics: BTreeMap<&'static str, TopicId>,
    /// Of every life, since the checks need the past too.
    pub logs: BTreeMap<LogId, PartitionLog>,
    pub checkpoints: BTreeMap<Partition, Checkpoint>,
    pub members: BTreeMap<u32, Member>,
    generation: u32,
    next_id: u32,
    pub coordinator_back_at: Duration,
    pub brokers_back_at: Duration,
}

impl Cluster {
    pub fn new(rng: Rng) -> Self {
        let mut cluster = Self {
            rng,
            now: Duration::ZERO,
            failure_rate: 0.0,
            topics: BTreeMap::new(),
            logs: BTreeMap::new(),
            checkpoints: BTreeMap::new(),
            members: BTreeMap::new(),
            generation: 0,
            next_id: 0,
            coordinator_back_at: Duration::ZERO,
            brokers_back_at: Duration::ZERO,
        };
        cluster.create_missing_topics();
        cluster
    }

    pub fn partitions(&self) -> Vec<Partition> {
        let of_topic = |topic: &'static str| {
            (0..PARTITIONS).map(move |number| Partition { topic: topic.to_owned(), number })
        };
        self.topics.keys().copied().flat_map(of_topic).collect()
    }

    pub fn log_id(&self, partition: &Partition) -> Option<LogId> {
        Some((*self.topics.get(&*partition.topic)?, partition.number))
    }

    pub fn log(&self, partition: &Partition) -> Option<&PartitionLog> {
        self.logs.get(&self.log_id(partition)?)
    }

    pub fn commit_of(&self, partition: &Partition) -> Option<Commit> {
        self.checkpoints.get(partition).map(|checkpoint| Commit::from_checkpoint(checkpoint).unwrap())
    }

    /// A time up to `seconds` from now.
    pub fn within(&mut self, seconds: u64) -> Duration {
        self.now + Duration::from_millis(self.rng.u64(..seconds * 1000))
    }

    pub fn any_log(&mut self) -> Option<(Partition, &mut PartitionLog)> {
        let partition = self.rng.choice(self.partitions())?;
        let id = self.log_id(&partition)?;
        Some((partition, self.logs.get_mut(&id)?))
    }

    /// Appends a record, and sometimes a marker or an aborted record after it.
    pub fn produce(&mut self) {
        let unread = if self.rng.u8(..4) == 0 { self.rng.i64(1..3) } else { 0 };
        if let Some((_, log)) = self.any_log() {
            log.records.insert(log.end);
            log.end += 1 + unread;
        }
    }

    pub fn toggle_transaction(&mut self) {
        if let Some((_, log)) = self.any_log() {
            log.open_transaction = log.open_transaction.xor(Some(log.end));
        }
    }

    pub fn trim(&mut self) {
        let share = self.rng.f32();
        let Some((partition, log)) = self.any_log() else { return };
        log.start += ((log.offsets().stable_end - log.start + 1) as f32 * share) as i64;
        self.note_spoilt_cut(&partition);
    }

    /// Deleting a topic also deletes its commits.
    pub fn delete_topic(&mut self) {
        let topic = TOPICS[self.rng.usize(..TOPICS.len())];
        self.topics.remove(topic);
        self.checkpoints.retain(|partition, _| partition.topic != topic);
    }

    /// Says whether there were any.
    pub fn create_missing_topics(&mut self) -> bool {
        let missing: Vec<_> = TOPICS.into_iter().filter(|topic| !self.topics.contains_key(topic)).collect();
        for topic in &missing {
            let id = TopicId::new(self.new_id().into()).unwrap();
            self.topics.insert(topic, id);
            self.logs.extend((0..PARTITIONS).map(|number| ((id, number), PartitionLog::default())));
        }
        !missing.is_empty()
    }

    /// Whether a request fails, to a server that is away until `back_at`.
    pub fn fails(&mut self, back_at: Duration) -> bool {
        self.now < back_at.max(self.brokers_back_at) || self.rng.f32() < self.failure_rate
    }

    /// Says whether the commit is acknowledged. One that is not may have landed, in whole or in part.
    pub fn commit(
        &mut self,
        member: u32,
        generation: u32,
        checkpoints: Vec<(Partition, Checkpoint)>,
    ) -> bool {
        let Some(member) = self.members.get_mut(&member).filter(|_| generation == self.generation) else {
            return false;
        };
        member.last_heartbeat = self.now;
        let fails = self.fails(self.coordinator_back_at);
        let mut is_whole = true;
        for (partition, checkpoint) in checkpoints {
            let Some(id) = self.log_id(&partition).filter(|_| !fails || self.rng.bool()) else {
                is_whole = false;
                continue;
            };
            if Commit::from_checkpoint(&checkpoint).unwrap().topic_id == Some(id.0) {
                let first = &mut self.logs.get_mut(&id).unwrap().first_commit;
                *first = Some(first.map_or(checkpoint.offset, |first| first.min(checkpoint.offset)));
            }
            self.checkpoints.insert(partition.clone(), checkpoint);
            self.note_spoilt_cut(&partition);
        }
        is_whole && !fails
    }

    pub fn join(&mut self) -> u32 {
        let id = self.new_id();
        self.members.insert(id, Member { generation: 0, last_heartbeat: self.now, stage: Stage::Joining });
        self.rebalance();
        id
    }

    pub fn leave(&mut self, member: u32) {
        if self.members.remove(&member).is_some() {
            self.rebalance();
        }
    }

    pub fn rebalance(&mut self) {
        for member in self.members.values_mut() {
            if member.stage == Stage::Stable {
                member.stage = Stage::Revoking;
            } else if matches!(member.stage, Stage::Offered(_)) {
                member.stage = Stage::Joining;
            }
        }
    }

    /// Evicts the silent members, and deals the partitions out once nobody holds any.
    pub fn coordinate(&mut self) {
        let is_silent = |(_, member): &(&u32, &Member)| self.now > member.last_heartbeat + SESSION_TIMEOUT;
        for id in Vec::from_iter(self.members.iter().filter(is_silent).map(|(id, _)| *id)) {
            self.leave(id);
        }
        let is_ready =
            !self.members.is_empty() && self.members.values().all(|member| member.stage == Stage::Joining);
        if !is_ready
            || self.topics.is_empty()
            || self.now < self.coordinator_back_at.max(self.brokers_back_at)
        {
            return;
        }
        self.generation += 1;
        let mut shares = vec![Vec::new(); self.members.len()];
        for partition in self.partitions() {
            shares[self.rng.usize(..self.members.len())].push(partition);
        }
        for (member, share) in self.members.values_mut().zip(shares) {
            (member.generation, member.stage) = (self.generation, Stage::Offered(share));
        }
        // The coordinator likes to move just now.
        if self.rng.f32() < 4.0 * self.failure_rate {
            self.coordinator_back_at = self.within(2);
        }
    }

    fn note_spoilt_cut(&mut self, partition: &Partition) {
        let (Some(commit), Some(id)) = (self.commit_of(partition), self.log_id(partition)) else { return };
        let log = self.logs.get_mut(&id).unwrap();
        if let Some(pin) = commit.pin.filter(|_| commit.position < log.start && commit.topic_id == Some(id.0))
        {
            log.spoilt_cuts.push(commit.offset..pin.end);
        }
    }

    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }
}
