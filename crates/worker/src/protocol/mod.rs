//! Exactly once, with the group's offset commits as a write-ahead log. No I/O and no clock.
//!
//! A *cut* is all that a task has gathered since its last commit. Before any of it becomes visible,
//! each partition's share is *pinned*: its end and the cut's time are committed beside its start.
//! Whoever finds a pin replays exactly that range at exactly that time, and so overwrites the same
//! objects with the same contents.

pub(crate) mod pin;
#[cfg(test)]
mod simulation;

use culvert_connector::CutStart;
use culvert_kafka::Checkpoint;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::pin::Pin;

/// What the task must do next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Step {
    /// Rewind to the group's checkpoints, and pass them to [`Protocol::acquired`].
    #[default]
    Acquire,
    /// Offer records.
    Fill,
    /// Commit [`Protocol::checkpoints`]. It also proves that the partitions are still ours. A sink
    /// with transactions needs no pin, and prepares its own instead.
    Pin,
    /// Make the cut visible.
    Publish,
    /// Commit [`Protocol::checkpoints`].
    Release,
}

/// What to do with a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    /// Give it to the sink, and then to [`Protocol::took`].
    Take,
    /// Drop it. Its partition is read again after the next [`Step::Acquire`].
    Park,
    /// Offer it again at the next [`Step::Fill`].
    Defer,
}

/// One task's place in the protocol. To abandon a cut, at any step, start again from the default.
#[derive(Default)]
pub(crate) struct Protocol {
    step: Step,
    /// By slot; `None` for a partition that has no part in the cut.
    shares: Vec<Option<Share>>,
    /// The cut's time, once the sink has been told.
    time: Option<Timestamp>,
    /// The time that the pins ask for, if this cut is a replay.
    replay: Option<Timestamp>,
}

/// One partition's part of a cut.
#[derive(Clone, Copy)]
struct Share {
    start: i64,
    end: i64,
    digest: u64,
    /// What a replay must come to.
    pin: Option<Pin>,
    complete: bool,
}

impl Share {
    fn new(start: i64, pin: Option<Pin>) -> Self {
        Self { start, end: start, digest: 0, pin, complete: false }
    }
}

impl Protocol {
    #[inline]
    pub fn step(&self) -> Step {
        self.step
    }

    pub fn is_replay(&self) -> bool {
        self.replay.is_some()
    }

    /// Whether nothing is gathered, pinned or waiting to be replayed.
    pub fn is_settled(&self) -> bool {
        self.step == Step::Fill && self.shares.iter().all(Option::is_none)
    }

    /// Starts from the group's checkpoints. Pins of one time are replayed together, oldest first,
    /// and nothing new is read until none is left.
    pub fn acquired(&mut self, checkpoints: &[Option<Checkpoint>]) -> Result<(), (usize, String)> {
        let mut pins = vec![None; checkpoints.len()];
        for (slot, checkpoint) in checkpoints.iter().enumerate() {
            if let Some(Checkpoint { offset, metadata }) = checkpoint {
                let pin = Pin::from_metadata(metadata).map_err(|cause| (slot, cause))?;
                pins[slot] = pin.filter(|pin| pin.end > *offset).map(|pin| (*offset, pin));
            }
        }
        let replay = pins.iter().flatten().map(|(_, pin)| pin.time).min();
        let share =
            |(start, pin): (i64, Pin)| (Some(pin.time) == replay).then(|| Share::new(start, Some(pin)));
        let shares = pins.into_iter().map(|pin| pin.and_then(share)).collect();
        *self = Self { step: Step::Fill, shares, time: None, replay };
        Ok(())
    }

    /// Has the group catch up with the offsets that a sink keeps, by slot, before anything is read.
    pub fn adopt(&mut self, offsets: &[Option<i64>]) {
        let shares = offsets.iter().map(|offset| offset.map(|offset| Share::new(offset, None))).collect();
        *self = Self { step: Step::Release, shares, ..Self::default() };
    }

    /// Decides on the next record of a partition.
    #[inline]
    pub fn offer(&mut self, slot: usize, offset: i64) -> Admission {
        match &self.shares[slot] {
            _ if self.step != Step::Fill => Admission::Defer,
            None if self.is_replay() => Admission::Park,
            None => Admission::Take,
            Some(Share { pin: Some(pin), end, complete, .. }) => {
                if !complete && (*end..pin.end).contains(&offset) {
                    return Admission::Take;
                }
                self.reached(slot, offset);
                Admission::Park
            }
            // The log was truncated or made anew. A cut is a range, so this record starts the next one.
            Some(share) if offset < share.end => {
                self.seal();
                Admission::Defer
            }
            Some(_) => Admission::Take,
        }
    }

    /// Fixes the cut's time before its first record. It returns what the sink must be told, once.
    #[inline]
    pub fn open(&mut self, now: Timestamp) -> Option<CutStart> {
        if self.time.is_some() {
            return None;
        }
        let time = self.replay.or(Timestamp::from_millisecond(now.as_millisecond()).ok())?;
        self.time = Some(time);
        Some(CutStart { time, replay: self.is_replay() })
    }

    /// Undoes [`Self::open`] if no record has been taken since, and says whether it has.
    pub fn close_if_empty(&mut self) -> bool {
        self.is_settled() && self.time.take().is_some()
    }

    /// Counts a record into the cut, also one that is filtered out or skipped, with a hash of where it went.
    #[inline]
    pub fn took(&mut self, slot: usize, offset: i64, destination: u64) {
        let share = self.shares[slot].get_or_insert_with(|| Share::new(offset, None));
        share.end = offset + 1;
        share.digest = xxh3_64_with_seed(&(share.digest ^ destination).to_le_bytes(), offset as u64);
        if share.pin.is_some_and(|pin| pin.end == offset + 1) {
            self.reached(slot, offset + 1);
        }
    }

    /// Notes that a partition has no more to replay, and goes on at `position`. Compaction may have
    /// removed a cut's last record, so a replay cannot wait for that.
    pub fn reached(&mut self, slot: usize, position: i64) {
        if let Some(Share { pin: Some(pin), end, complete: complete @ false, .. }) = &mut self.shares[slot] {
            *end = position.clamp(*end, pin.end);
            *complete = true;
            if self.shares.iter().flatten().all(|share| share.complete) {
                self.step = Step::Pin;
            }
        }
    }

    /// Ends the cut, unless it is empty or a replay, whose end is fixed.
    pub fn seal(&mut self) {
        if self.step == Step::Fill && !self.is_replay() && !self.is_settled() {
            self.step = Step::Pin;
        }
    }

    /// What to commit, by slot, at [`Step::Pin`] or [`Step::Release`].
    pub fn checkpoints(&self) -> Vec<(usize, Checkpoint)> {
        let checkpoint = |share: &Share| match self.step {
            Step::Release => Checkpoint { offset: share.end, metadata: String::new() },
            _ => {
                let new = Pin { end: share.end, time: self.time.unwrap_or_default(), digest: share.digest };
                Checkpoint { offset: share.start, metadata: share.pin.unwrap_or(new).to_metadata() }
            }
        };
        self.shares().map(|(slot, share)| (slot, checkpoint(share))).collect()
    }

    /// The slots of the cut, with the offset after each.
    pub fn ends(&self) -> Vec<(usize, i64)> {
        self.shares().map(|(slot, share)| (slot, share.end)).collect()
    }

    /// The slots of a replay, with the first and the last offset of each.
    pub fn replayed(&self) -> impl Iterator<Item = (usize, i64, i64)> {
        self.shares().filter_map(|(slot, share)| Some((slot, share.start, share.pin?.end - 1)))
    }

    /// Those of them that did not come out as they did the first time.
    pub fn mismatched(&self) -> impl Iterator<Item = (usize, i64, i64)> {
        let differs = |share: Share| share.pin.is_some_and(|pin| pin.digest != share.digest);
        self.replayed().filter(move |&(slot, ..)| self.shares[slot].is_some_and(differs))
    }

    /// Notes that a commit, or publishing, has succeeded.
    pub fn done(&mut self) {
        match self.step {
            Step::Acquire | Step::Fill => unreachable!("these steps end by themselves"),
            Step::Pin => self.step = Step::Publish,
            Step::Publish => self.step = Step::Release,
            Step::Release if self.is_replay() => *self = Self::default(),
            Step::Release => {
                *self = Self { step: Step::Fill, shares: vec![None; self.shares.len()], ..Self::default() }
            }
        }
    }

    fn shares(&self) -> impl Iterator<Item = (usize, &Share)> {
        self.shares.iter().enumerate().filter_map(|(slot, share)| Some((slot, share.as_ref()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaying(start: i64, end: i64) -> Protocol {
        let metadata = Pin { end, time: Timestamp::UNIX_EPOCH, digest: 1 }.to_metadata();
        let mut protocol = Protocol::default();
        protocol.acquired(&[Some(Checkpoint { offset: start, metadata })]).unwrap();
        protocol
    }

    fn released(mut protocol: Protocol) -> i64 {
        assert_eq!(protocol.step(), Step::Pin);
        protocol.done();
        protocol.done();
        protocol.checkpoints()[0].1.offset
    }

    #[test]
    fn a_replay_ends_without_its_last_record_and_says_that_it_differs() {
        let mut protocol = replaying(5, 10);
        protocol.took(0, 5, 0);
        assert_eq!(protocol.offer(0, 12), Admission::Park);
        assert_eq!(protocol.mismatched().collect::<Vec<_>>(), [(0, 5, 9)]);
        assert_eq!(released(protocol), 10);
    }

    #[test]
    fn a_replay_releases_no_more_than_the_log_holds() {
        let mut protocol = replaying(5, 10);
        protocol.reached(0, 7);
        assert_eq!(released(protocol), 7);
    }

    #[test]
    fn an_offset_that_goes_back_starts_a_new_cut() {
        let mut protocol = Protocol::default();
        protocol.acquired(&[None]).unwrap();
        protocol.took(0, 8, 0);
        assert_eq!(protocol.offer(0, 3), Admission::Defer);
        (0..3).for_each(|_| protocol.done());
        assert_eq!(protocol.offer(0, 3), Admission::Take);
    }
}
