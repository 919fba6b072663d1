use std::collections::BTreeMap;
use std::fmt;
use std::sync::MutexGuard;
use std::task::Poll;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};

use crate::batch::{Batch, Delivery};
use crate::client::Handle;
use crate::context::{Notes, Rebalance};
use crate::native::{Client, Queue};
use crate::scan::{Mark, checkpoints, offsets_at};
use crate::subscription::Subscription;
use crate::{Error, Properties, Topics};

const REQUEST_PATIENCE: Duration = Duration::from_secs(5);
const PROBE_PATIENCE: Duration = Duration::from_secs(1);

/// A partition of a topic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    /// The topic's name.
    pub topic: String,
    /// The partition's number.
    pub number: i32,
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic {}, partition {}", self.topic, self.number)
    }
}

/// What a group has committed for one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// Where reading goes on.
    pub offset: i64,
    /// Text that the broker keeps with the offset.
    pub metadata: String,
}

/// A member of a consumer group. Its assignment changes only in [`Consumer::rebalance`], so its
/// owner can finish with a partition first, and never commits for one that has moved on.
pub struct Consumer {
    batch: Batch,
    commit_outcomes: Queue,
    committing: bool,
    subscription: Subscription,
    longest_nap: Duration,
    /// Sorted.
    partitions: Vec<Partition>,
    /// Parallel to `partitions`.
    readings: Vec<Reading>,
    client: Client,
}

/// How far reading has moved a partition from where it was put.
#[derive(Clone, Copy, Default)]
struct Reading {
    first_offset: Option<i64>,
    moved: bool,
    parked: bool,
}

impl Consumer {
    /// Starts to join the group.
    pub fn new(properties: &Properties, topics: Topics) -> Result<Self, Error> {
        let client = BaseConsumer::start(properties)?;
        let poll_interval = properties.get("max.poll.interval.ms").and_then(|millis| millis.parse().ok());
        Ok(Self {
            batch: Batch::new(&client),
            commit_outcomes: Queue::new(&client),
            committing: false,
            subscription: Subscription::new(topics, properties.metadata_interval()),
            longest_nap: properties
                .metadata_interval()
                .min(poll_interval.map_or(Duration::MAX, Duration::from_millis) / 2),
            partitions: Vec::new(),
            readings: Vec::new(),
            client,
        })
    }

    /// The assignment. A partition's index in it is its *slot*.
    #[inline]
    pub fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    /// Parks the thread that has made this consumer, for at most `length`, and until it must [attend](Self::attend).
    pub fn nap(&self, length: Duration) {
        std::thread::park_timeout(length.min(self.longest_nap));
    }

    /// Attends to the group, which evicts a member that does not. A transient error says that no
    /// broker can be reached.
    pub fn attend(&mut self, patience: Duration) -> Result<(), Error> {
        let subscribed = self.subscription.refresh(&self.client);
        if let Some(Ok(_)) = self.client.poll(patience) {
            self.notes().note_stray_record();
        }
        self.client.catch_up()?;
        let Some(cause) = self.notes().unreachable.clone() else { return subscribed };
        // librdkafka says when the brokers go, but not when they return.
        if Handle::client(&*self.client).fetch_metadata(None, PROBE_PATIENCE).is_err() {
            return Err(Error::Transient(cause));
        }
        self.notes().unreachable = None;
        subscribed
    }

    /// Whether the group waits for [`Self::rebalance`]. Nothing more is fetched until then.
    pub fn must_rebalance(&self) -> bool {
        !self.notes().rebalances.is_empty()
    }

    /// Whether the group has evicted this member, so that others may own its partitions already.
    pub fn is_evicted(&self) -> bool {
        self.client.assignment_lost()
    }

    /// Whether [`Self::commit`] is waiting for an outcome.
    pub fn is_committing(&self) -> bool {
        self.committing
    }

    /// Takes on the assignment that the group has made. Call [`Self::rewind`] before reading on.
    pub fn rebalance(&mut self) -> Result<(), Error> {
        assert!(!self.committing, "the commit could be sent under the next generation");
        self.batch.clear();
        let mut held: BTreeMap<_, _> = self.partitions.drain(..).zip(self.readings.drain(..)).collect();
        let rebalances = std::mem::take(&mut self.notes().rebalances);
        let outcome = rebalances.iter().try_for_each(|rebalance| {
            match rebalance {
                Rebalance::Assign(list) => {
                    partitions_in(list).for_each(|partition| self.batch.divert(&partition));
                    held.extend(partitions_in(list).map(|partition| (partition, Reading::default())));
                }
                Rebalance::Revoke(list) => {
                    // A pause would outlast the assignment.
                    self.client.resume(list)?;
                    partitions_in(list).for_each(|partition| _ = held.remove(&partition));
                }
            }
            rebalance.carry_out(&self.client)
        });
        (self.partitions, self.readings) = held.into_iter().unzip();
        outcome.map_err(|error| Error::Fatal(format!("cannot take on the group's assignment: {error}")))
    }

    /// Returns the group's checkpoints, by slot. Each partition goes to its offset in `starts`, or else
    /// back to its checkpoint, or else to the first record that was read from it.
    pub fn rewind(&mut self, starts: &[Option<i64>]) -> Result<Vec<Option<Checkpoint>>, Error> {
        self.batch.clear();
        let checkpoints = self.checkpoints()?;
        for (slot, checkpoint) in checkpoints.iter().enumerate() {
            let Reading { first_offset, moved, parked } = self.readings[slot];
            let back = checkpoint.as_ref().map(|it| it.offset).or(first_offset).filter(|_| moved);
            if let Some(offset) = starts[slot].or(back) {
                let Partition { topic, number } = &self.partitions[slot];
                self.client.seek(topic, *number, Offset::Offset(offset), REQUEST_PATIENCE)?;
            }
            if parked {
                self.client.resume(&self.list([slot]))?;
            }
            self.readings[slot] = Reading { first_offset, ..Reading::default() };
        }
        Ok(checkpoints)
    }

    /// Stops fetching a partition until the next [`Self::rewind`]. What is in hand is still delivered.
    pub fn park(&mut self, slot: usize) {
        if !self.readings[slot].parked {
            self.readings[slot].parked = self.client.pause(&self.list([slot])).is_ok();
        }
    }

    /// Gets more for [`Self::peek`], unless some is left.
    pub fn fetch(&mut self, patience: Duration) {
        self.batch.refill(&self.partitions, patience, |slot, message| {
            let reading = &mut self.readings[slot];
            reading.moved |= matches!(message.status(), Ok(()) | Err(Code::PartitionEOF));
            if message.status().is_ok() {
                reading.first_offset.get_or_insert(message.offset());
            }
        });
    }

    /// The next delivery, which stays the next until [`Self::advance`].
    #[inline]
    pub fn peek(&self) -> Option<Delivery<'_>> {
        self.batch.peek(&self.partitions)
    }

    /// Moves past one delivery.
    #[inline]
    pub fn advance(&mut self) {
        self.batch.advance();
    }

    /// Commits checkpoints by slot. While it is pending, call it again with the same ones. A commit
    /// that fails may still have landed, in whole or in part.
    pub fn commit(
        &mut self,
        checkpoints: &[(usize, Checkpoint)],
        patience: Duration,
    ) -> Poll<Result<(), Error>> {
        let failed = |code| Error::new(code, format_args!("cannot commit offsets: {code}"));
        if !self.committing {
            let mut list = TopicPartitionList::new();
            for (slot, checkpoint) in checkpoints {
                let partition = &self.partitions[*slot];
                let mut entry = list.add_partition(&partition.topic, partition.number);
                entry.set_offset(Offset::Offset(checkpoint.offset))?;
                if !checkpoint.metadata.is_empty() {
                    entry.set_metadata(&checkpoint.metadata);
                }
            }
            self.commit_outcomes.start_commit(&list).map_err(failed)?;
        }
        let outcome = self.commit_outcomes.await_commit(patience);
        self.committing = outcome.is_none();
        outcome.map_or(Poll::Pending, |outcome| Poll::Ready(outcome.map_err(failed)))
    }

    /// Each slot's offset at `mark`, if it has one. It waits only briefly for the answer.
    pub fn offsets(&self, mark: Mark) -> Result<Vec<Option<i64>>, Error> {
        if self.partitions.is_empty() {
            return Ok(Vec::new());
        }
        Ok(offsets_at(&self.client, &self.partitions, mark, PROBE_PATIENCE)?)
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        Handle::context(&*self.client).notes()
    }

    fn checkpoints(&self) -> Result<Vec<Option<Checkpoint>>, Error> {
        Ok(checkpoints(&self.client, &self.partitions, REQUEST_PATIENCE)?)
    }

    fn list(&self, slots: impl IntoIterator<Item = usize>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for slot in slots {
            list.add_partition(&self.partitions[slot].topic, self.partitions[slot].number);
        }
        list
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        Handle::context(&*self.client).prepare_to_leave(&self.client);
    }
}

fn partitions_in(list: &TopicPartitionList) -> impl Iterator<Item = Partition> {
    list.elements()
        .into_iter()
        .map(|entry| Partition { topic: entry.topic().to_owned(), number: entry.partition() })
}
