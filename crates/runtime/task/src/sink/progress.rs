//! How far each partition has been read, and what to commit for it. No I/O and no clock.
//!
//! A *cut* is all that a task has read since its last commit. Before any of it becomes visible, each partition's part
//! is *pinned*: its end and the cut's time are committed beside its start. Whoever finds a pin replays exactly that
//! range at exactly that time, and so writes the same objects with the same contents. Committing the end *releases*
//! the cut.
//!
//! A rotating sink's partition may have an *unfinished* cut after those that have ended. Pins and releases then stop
//! short of it.

use std::ops::Range;

use culvert_kafka::{Checkpoint, LogState, Partition, TopicState};
use culvert_plugin::{ClockReading, InputPartition, Link, Placement, StoredOffset};
use culvert_record::TopicId;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::commit::{Commit, Pin};

/// What to do with a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admission {
    /// Give it to the sink, and then to [`Progress::took`].
    Take,
    /// Drop it, since it has been read before.
    Skip,
    /// Drop it, and stop fetching its partition. That is read again once it has been acquired again.
    Pause,
}

/// One task's progress since it acquired its partitions. To discard a cut, at any step, start from the default.
#[derive(Default)]
pub(super) struct Progress {
    /// Parallel to the assignment; `None` for a partition whose log could not be found.
    partitions: Vec<Option<PartitionProgress>>,
    /// The time that the pins ask for, if this cut is a replay.
    replay: Option<Timestamp>,
    /// Whether there is anything to release.
    has_changes: bool,
}

struct PartitionProgress {
    /// What the group held when the cut began.
    committed: Commit,
    source: InputPartition,
    role: Role,
    /// The offset after the cut's last record, if it has one.
    records_end: Option<i64>,
    /// The next offset to read.
    position: i64,
    /// Of the records since a rotating sink's latest cut began, or else of all.
    digest: u64,
    /// The sum of the digests of a rotating sink's earlier cuts in this round.
    earlier_digests: u64,
    unfinished: Option<UnfinishedCut>,
    /// Whether fetching has stopped, because the log no longer has `position`.
    is_out_of_range: bool,
    /// Where a truncated log goes on.
    diverged_at: Option<i64>,
    /// Whether its topic has been deleted, and perhaps created again. Nothing can be committed for it.
    is_deleted: bool,
}

/// How far a partition had come before the first record of its unfinished cut.
struct UnfinishedCut {
    first_offset: i64,
    records_end: Option<i64>,
    link: Link,
    /// Whether the log has lost that record since.
    is_trimmed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Reading,
    /// The end is the pin's, unless the log has been truncated below that.
    Replaying {
        end: i64,
    },
    Replayed,
    /// Other partitions are being replayed.
    Waiting,
}

impl Progress {
    /// Starts from what the group holds. Pins of one time are replayed together, oldest first, and nothing new is
    /// read until none is left.
    pub fn new(partitions: &[Partition], commits: Vec<Option<Commit>>) -> Self {
        let replay =
            commits.iter().flatten().filter_map(|commit| commit.pin.as_ref()).map(|pin| pin.time).min();
        let start = |(index, (partition, commit)): (usize, (&Partition, Option<Commit>))| {
            let committed = commit?;
            let role = match &committed.pin {
                Some(pin) if Some(pin.time) == replay => Role::Replaying { end: pin.end },
                _ if replay.is_some() => Role::Waiting,
                _ => Role::Reading,
            };
            let source = InputPartition {
                index,
                topic: partition.topic.clone(),
                topic_id: committed.topic_id,
                number: partition.number,
                link: committed.link.clone(),
                readings: committed.pin.as_ref().map_or(Vec::new(), |pin| pin.readings.clone()),
            };
            Some(PartitionProgress {
                source,
                role,
                records_end: None,
                position: committed.position,
                digest: 0,
                earlier_digests: 0,
                unfinished: None,
                is_out_of_range: false,
                diverged_at: None,
                is_deleted: false,
                committed,
            })
        };
        let partitions = partitions.iter().zip(commits).enumerate().map(start).collect();
        Self { partitions, replay, has_changes: replay.is_some() }
    }

    pub fn is_acquired(&self) -> bool {
        !self.partitions.is_empty()
    }

    /// Whether nothing waits to be released or replayed. An unfinished cut does not count.
    pub fn is_empty(&self) -> bool {
        !self.has_changes
    }

    pub fn has_records(&self) -> bool {
        self.known().any(|(_, partition)| partition.records_end.is_some())
    }

    /// The time of the cut that is being replayed.
    pub fn replay_time(&self) -> Option<Timestamp> {
        self.replay
    }

    /// Whether the cut is a replay that has records left to read. It cannot end before it has them.
    pub fn is_replaying(&self) -> bool {
        self.replay.is_some()
            && self.known().any(|(_, partition)| matches!(partition.role, Role::Replaying { .. }))
    }

    /// Whether the cut is a replay, none of whose earlier attempts has met other data.
    pub fn owns_names(&self) -> bool {
        self.replay.is_some() && self.pinned().all(|(_, _, pin)| !pin.is_refused)
    }

    /// The next offset of a partition, if its log was found.
    pub fn position(&self, index: usize) -> Option<i64> {
        Some(self.partitions.get(index)?.as_ref()?.position)
    }

    /// The next offset of each partition from which records are wanted.
    pub fn wanted(&self) -> Vec<Option<i64>> {
        let wanted = |partition: &Option<PartitionProgress>| {
            partition
                .as_ref()
                .filter(|partition| partition.wants_records())
                .map(|partition| partition.position)
        };
        self.partitions.iter().map(wanted).collect()
    }

    /// Decides on the next record of a partition.
    #[inline]
    pub fn offer(&mut self, index: usize, offset: i64) -> Admission {
        let Some(partition) = &mut self.partitions[index] else { return Admission::Pause };
        match partition.role {
            _ if !partition.wants_records() => Admission::Pause,
            _ if offset < partition.position => Admission::Skip,
            Role::Replaying { end } if offset >= end => {
                partition.move_to(end);
                Admission::Pause
            }
            _ => Admission::Take,
        }
    }

    /// Where the records of a partition whose log was found come from.
    #[inline]
    pub fn source(&self, index: usize) -> &InputPartition {
        &self.partitions[index].as_ref().expect("its log was found").source
    }

    /// Counts a record into the cut. One that is filtered out or skipped has the default placement.
    #[inline]
    pub fn took(&mut self, index: usize, offset: i64, placement: Placement) {
        let partition = self.partitions[index].as_mut().expect("a record was admitted from it");
        if placement.starts_cut {
            partition.start_cut(offset);
            self.has_changes |= offset != partition.committed.position;
        }
        partition.records_end = Some(offset + 1);
        partition.digest =
            xxh3_64_with_seed(&(partition.digest ^ placement.name_hash).to_le_bytes(), offset as u64);
        if placement.starts_object {
            partition.source.link = Link { previous: Some(offset), gap: None };
        }
        if placement.ends_cut {
            partition.unfinished = None;
        }
        partition.move_to(offset + 1);
        self.has_changes |= partition.unfinished.is_none();
    }

    /// The partitions that have an unfinished cut.
    pub fn unfinished_cuts(&self) -> impl Iterator<Item = usize> {
        self.known().filter(|(_, partition)| partition.unfinished.is_some()).map(|(index, _)| index)
    }

    /// The partitions whose unfinished cut could not be read again if it were dropped.
    pub fn irreplaceable_cuts(&self) -> Vec<usize> {
        let is_irreplaceable = |partition: &PartitionProgress| {
            let has_lost_log = partition.is_deleted || partition.is_out_of_range;
            partition.unfinished.as_ref().is_some_and(|cut| cut.is_trimmed || has_lost_log)
        };
        self.known().filter(|(_, partition)| is_irreplaceable(partition)).map(|(index, _)| index).collect()
    }

    /// Notes that a partition's unfinished cut has ended.
    pub fn end_cut(&mut self, index: usize) {
        if let Some(partition) = &mut self.partitions[index] {
            self.has_changes |= partition.unfinished.take().is_some();
        }
    }

    /// Notes that a partition's log starts at `log_start`.
    pub fn note_log_start(&mut self, index: usize, log_start: i64) {
        if let Some(Some(partition)) = self.partitions.get_mut(index)
            && let Some(cut) = &mut partition.unfinished
        {
            cut.is_trimmed |= cut.first_offset < log_start;
        }
    }

    /// Notes that a partition has no record before `position`. Compaction may have removed a replay's last one.
    pub fn reached(&mut self, index: usize, position: i64) {
        if let Some(partition) = &mut self.partitions[index]
            && partition.wants_records()
            && position > partition.position
        {
            partition.move_to(position);
            self.has_changes |= partition.unfinished.is_none();
        }
    }

    /// Notes that fetching a partition has stopped.
    pub fn out_of_range(&mut self, index: usize, diverged_at: Option<i64>) {
        if let Some(partition) = &mut self.partitions[index] {
            partition.is_out_of_range = true;
            partition.diverged_at = diverged_at.filter(|&offset| offset < partition.position);
            self.has_changes |= partition.diverged_at.is_some();
        }
    }

    /// Notes that a partition's log ends at `log_end`, so that no replay waits for what truncation has removed.
    pub fn limit_replay(&mut self, index: usize, log_end: i64) {
        if let Some(Some(partition)) = self.partitions.get_mut(index)
            && let Role::Replaying { end } = partition.role
            && !partition.is_deleted
        {
            partition.role = Role::Replaying { end: end.min(log_end).max(partition.position) };
            partition.move_to(partition.position);
        }
    }

    /// Notes which topic a partition's name stands for now, and says whether that is no longer the one being read.
    pub fn note_topic(&mut self, index: usize, state: TopicState) -> bool {
        let Some(Some(partition)) = self.partitions.get_mut(index) else { return false };
        partition.is_deleted |= match state {
            TopicState::Exists(id) => TopicId::differ(partition.source.topic_id, id),
            TopicState::Deleted => true,
        };
        partition.is_deleted
    }

    /// Whether the cut's records of a partition may be from two topics of one name. `state` must have been asked for
    /// after the last of them was read.
    ///
    /// librdkafka goes on into a recreated topic at the same offset, without a word, unless the new log is shorter.
    pub fn may_mix_topics(&self, index: usize, state: &LogState) -> Result<bool, String> {
        let Some(partition) = &self.partitions[index] else { return Ok(false) };
        let Some(records_end) = partition.records_end else { return Ok(false) };
        if !partition.is_deleted || state.topic == TopicState::Deleted {
            return Ok(false);
        }
        let log = state.log.clone()?;
        let was_shorter = partition.is_out_of_range && log.start <= partition.position;
        Ok(log.end >= records_end && !was_shorter)
    }

    /// What to commit, by index, before the cut becomes visible. `time` is the cut's, and `readings` gives a
    /// partition's.
    pub fn pins(
        &self,
        time: Timestamp,
        is_refused: bool,
        mut readings: impl FnMut(usize) -> Vec<ClockReading>,
    ) -> Vec<(usize, Checkpoint)> {
        let mut pins = Vec::new();
        for (index, partition) in self.known().filter(|(_, partition)| !partition.is_deleted) {
            let (digest, earlier) = (partition.ended_digest(), partition.committed.pin.clone());
            let pin = match (partition.role, earlier, partition.ended_records_end()) {
                // The names have changed since the refusal, so that says nothing about these.
                (Role::Replayed, Some(pin), _) if pin.is_refused && pin.digest != digest => {
                    Pin { digest, is_refused, ..pin }
                }
                (Role::Replayed, Some(pin), _) => Pin { is_refused: is_refused || pin.is_refused, ..pin },
                (Role::Reading, _, Some(end)) => {
                    Pin { end, time, digest, is_refused, readings: readings(index) }
                }
                _ => continue,
            };
            pins.push((index, Commit { pin: Some(pin), ..partition.committed.clone() }.to_checkpoint()));
        }
        pins
    }

    /// What to commit, by index, once the cut is stored.
    pub fn releases(&self) -> Vec<(usize, Checkpoint)> {
        let changed = self.changed().filter(|(index, _)| {
            self.partitions[*index].as_ref().is_some_and(|partition| !partition.is_deleted)
        });
        changed.map(|(index, commit)| (index, commit.to_checkpoint())).collect()
    }

    /// The partitions whose offset the cut moves, with the offset after it.
    pub fn ends(&self) -> Vec<(usize, StoredOffset)> {
        let mut ends = Vec::new();
        for (index, partition) in self.known() {
            let Commit { offset, topic_id, epoch, .. } = partition.release();
            if offset != partition.committed.offset {
                ends.push((index, StoredOffset { epoch, topic_id, offset }));
            }
        }
        ends
    }

    /// Starts the next cut, now that [`Self::releases`] are committed. After a replay, acquire the partitions instead.
    pub fn released(&mut self) {
        for partition in self.partitions.iter_mut().flatten() {
            partition.committed = partition.release();
            partition.earlier_digests = 0;
            if let Some(cut) = &mut partition.unfinished {
                cut.records_end = None;
            } else {
                partition.records_end = None;
                partition.digest = 0;
            }
        }
        self.has_changes = false;
    }

    /// The partitions of a replay, with the offsets that their pins cover.
    pub fn replayed(&self) -> impl Iterator<Item = (usize, Range<i64>)> {
        self.pinned().map(|(index, partition, pin)| (index, partition.committed.offset..pin.end))
    }

    /// The replayed partitions whose digest differs from their pin's.
    pub fn mismatched(&self) -> impl Iterator<Item = (usize, Range<i64>)> {
        let differing = self.pinned().filter(|(_, partition, pin)| pin.digest != partition.ended_digest());
        differing.map(|(index, partition, pin)| (index, partition.committed.offset..pin.end))
    }

    fn known(&self) -> impl Iterator<Item = (usize, &PartitionProgress)> {
        self.partitions.iter().enumerate().filter_map(|(index, partition)| Some((index, partition.as_ref()?)))
    }

    fn pinned(&self) -> impl Iterator<Item = (usize, &PartitionProgress, &Pin)> {
        let replayed = self.known().filter(|(_, partition)| partition.role != Role::Waiting);
        replayed.filter_map(|(index, partition)| Some((index, partition, partition.committed.pin.as_ref()?)))
    }

    fn changed(&self) -> impl Iterator<Item = (usize, Commit)> {
        self.known().filter_map(|(index, partition)| {
            let release = partition.release();
            (partition.role != Role::Waiting && release != partition.committed).then_some((index, release))
        })
    }
}

impl PartitionProgress {
    #[inline]
    fn wants_records(&self) -> bool {
        matches!(self.role, Role::Reading | Role::Replaying { .. })
            && !self.is_deleted
            && !self.is_out_of_range
    }

    /// A replay stops at its end.
    #[inline]
    fn move_to(&mut self, position: i64) {
        self.position = position;
        if let Role::Replaying { end } = self.role
            && position >= end
        {
            self.position = end;
            self.role = Role::Replayed;
        }
    }

    fn start_cut(&mut self, first_offset: i64) {
        self.earlier_digests = self.earlier_digests.wrapping_add(std::mem::take(&mut self.digest));
        let (records_end, link) = (self.records_end, self.source.link.clone());
        self.unfinished = Some(UnfinishedCut { first_offset, records_end, link, is_trimmed: false });
    }

    /// The offset after the last record that is in no unfinished cut.
    fn ended_records_end(&self) -> Option<i64> {
        self.unfinished.as_ref().map_or(self.records_end, |cut| cut.records_end)
    }

    /// The digest of the records that are in no unfinished cut.
    fn ended_digest(&self) -> u64 {
        self.earlier_digests.wrapping_add(if self.unfinished.is_some() { 0 } else { self.digest })
    }

    /// The commit that follows the cut.
    fn release(&self) -> Commit {
        if let Some(cut) = &self.unfinished {
            let (offset, position) = (cut.records_end.unwrap_or(self.committed.offset), cut.first_offset);
            return Commit { offset, position, link: cut.link.clone(), pin: None, ..self.committed };
        }
        let (offset, position) = match (self.diverged_at, self.role) {
            (Some(offset), _) => (offset, offset),
            (None, Role::Replayed) => (self.position, self.position),
            (None, _) => (self.records_end.unwrap_or(self.committed.offset), self.position),
        };
        Commit { offset, position, link: self.source.link.clone(), pin: None, ..self.committed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acquired(commit: Commit) -> Progress {
        Progress::new(&[Partition { topic: "t".to_owned(), number: 0 }], vec![Some(commit)])
    }

    fn replaying(offsets: Range<i64>, is_refused: bool) -> Progress {
        let pin = Pin {
            end: offsets.end,
            time: Timestamp::UNIX_EPOCH,
            digest: 1,
            is_refused,
            readings: Vec::new(),
        };
        acquired(Commit { pin: Some(pin), ..Commit::at(offsets.start) })
    }

    fn pins(progress: &Progress, is_refused: bool) -> Vec<(usize, Checkpoint)> {
        progress.pins(Timestamp::UNIX_EPOCH, is_refused, |_| Vec::new())
    }

    fn only(checkpoints: &[(usize, Checkpoint)]) -> Commit {
        let [(0, checkpoint)] = checkpoints else { panic!("{checkpoints:?}") };
        Commit::from_checkpoint(checkpoint).unwrap()
    }

    #[test]
    fn a_replay_ends_without_its_last_record_and_says_that_it_differs() {
        let mut progress = replaying(5..10, false);
        progress.took(0, 5, Placement::default());
        assert_eq!(progress.offer(0, 12), Admission::Pause);
        assert!(!progress.is_replaying());
        assert_eq!(progress.mismatched().collect::<Vec<_>>(), [(0, 5..10)]);
        assert_eq!(only(&progress.releases()).offset, 10);
    }

    #[test]
    fn a_replay_waits_for_a_leader_that_lags_but_not_for_what_is_truncated() {
        let mut progress = replaying(5..10, false);
        progress.reached(0, 7);
        assert!(progress.is_replaying());
        progress.limit_replay(0, 7);
        assert!(!progress.is_replaying());
        assert_eq!(only(&progress.releases()).offset, 7);
    }

    #[test]
    fn a_marker_moves_the_position_and_leaves_the_offset_as_javas() {
        let mut progress = acquired(Commit::at(5));
        progress.took(0, 5, Placement::default());
        progress.reached(0, 9);
        let released = only(&progress.releases());
        assert_eq!((released.offset, released.position), (6, 9));
    }

    #[test]
    fn a_truncated_log_is_read_on_from_where_it_diverged() {
        let mut progress = acquired(Commit::at(5));
        progress.took(0, 8, Placement::default());
        progress.out_of_range(0, Some(3));
        assert_eq!(only(&pins(&progress, false)).pin.unwrap().end, 9);
        assert_eq!(only(&progress.releases()).position, 3);
    }

    #[test]
    fn an_unfinished_cut_is_neither_pinned_nor_released_and_keeps_its_digest() {
        let first = Placement { starts_cut: true, starts_object: true, ..Placement::default() };
        let mut progress = acquired(Commit::at(5));
        progress.took(0, 5, first);
        progress.reached(0, 7);
        assert!(progress.is_empty());
        progress.took(0, 7, first);
        assert_eq!(only(&pins(&progress, false)).pin.unwrap().end, 6);
        let released = only(&progress.releases());
        assert_eq!((released.offset, released.position, released.link.previous), (6, 7, Some(5)));

        progress.released();
        progress.end_cut(0);
        let mut replay = acquired(only(&pins(&progress, false)));
        replay.took(0, 7, first);
        replay.end_cut(0);
        assert_eq!((replay.is_replaying(), replay.mismatched().count()), (false, 0));
    }

    #[test]
    fn a_refusal_stays_with_the_pin_until_the_names_change() {
        let mut progress = replaying(5..6, true);
        assert!(!progress.owns_names());
        progress.took(0, 5, Placement::default());
        let renamed = only(&pins(&progress, false));
        assert!(!renamed.pin.unwrap().is_refused);

        let mut progress = acquired(only(&pins(&progress, true)));
        progress.took(0, 5, Placement::default());
        assert!(only(&pins(&progress, false)).pin.unwrap().is_refused);
    }
}
