//! Reading given ranges of offsets to their end, without joining a group.

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_record::TopicId;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use crate::admin::{METADATA_PATIENCE, partition_count};
use crate::batch::Batch;
use crate::client::Handle;
use crate::context::Context;
use crate::error::from_client;
use crate::logs::{self, TopicState};
use crate::native::{Client, Queue};
use crate::{Checkpoint, Delivery, Message, Partition, Properties, Reply};
use culvert_error::Error;

/// A new group's coordinator can take a while to come up.
const GROUP_PATIENCE: Duration = Duration::from_secs(30);

/// A place in a partition.
#[derive(Clone, Copy)]
pub enum Mark {
    /// The oldest record.
    First,
    /// After the newest record. Under `read_committed`, before the oldest open transaction.
    End,
    /// The first record from this time on, in milliseconds since the epoch.
    Time(i64),
    /// What the group has committed.
    Committed,
}

/// The offsets of one partition, from `next` to before `end`.
#[derive(Clone, Debug)]
pub struct Span {
    /// The partition.
    pub partition: Partition,
    /// The first offset that has not been read.
    pub next: i64,
    /// `None` follows the partition for ever.
    pub end: Option<i64>,
}

impl Span {
    /// How many offsets are left. Some may hold no record.
    pub fn length(&self) -> u64 {
        self.end.map_or(0, |end| (end - self.next).max(0).cast_unsigned())
    }

    /// Whether nothing is left.
    pub fn is_read(&self) -> bool {
        self.end.is_some_and(|end| self.next >= end)
    }
}

/// Finds and commits offsets, on behalf of a group that has no members.
pub struct Survey(pub(crate) Client);

impl Survey {
    /// Starts to connect.
    pub fn new(properties: &Properties) -> Result<Self, Error> {
        BaseConsumer::start(properties).map(Self)
    }

    /// A topic's partitions. A missing topic is an error.
    pub fn partitions(&self, topic: &str) -> Result<Vec<Partition>, Error> {
        let count = partition_count(&*self.0, topic, Duration::ZERO)?;
        Ok((0..count).map(|number| Partition { topic: topic.to_owned(), number }).collect())
    }

    /// A topic's id. There is none if the topic is missing, or the broker has no ids.
    pub fn topic_id(&self, topic: &str) -> Result<Option<TopicId>, Error> {
        let partition = Partition { topic: topic.to_owned(), number: 0 };
        let states = Reply::new(logs::topic_states(&self.0, vec![partition], GROUP_PATIENCE)).wait()?;
        Ok(match states[..] {
            [TopicState::Exists(id)] => id,
            _ => None,
        })
    }

    /// Each partition's offset at `mark`, if it has one.
    pub fn offsets(&self, partitions: &[Partition], mark: Mark) -> Result<Vec<Option<i64>>, Error> {
        let patience = if matches!(mark, Mark::Committed) { GROUP_PATIENCE } else { METADATA_PATIENCE };
        self.0.ask(patience, |patience| offsets_at(&self.0, partitions, mark, patience))
    }

    /// What the group has committed for each partition, with its metadata.
    pub fn checkpoints(&self, partitions: &[Partition]) -> Result<Vec<Option<Checkpoint>>, Error> {
        self.0.ask(GROUP_PATIENCE, |patience| checkpoints(&self.0, partitions, patience))
    }

    /// Commits the `next` of each span.
    pub fn commit(&self, spans: &[Span]) -> Result<(), Error> {
        self.0.ask(GROUP_PATIENCE, |_| self.0.commit(&positions(spans.iter())?, CommitMode::Sync))
    }
}

/// Reads spans. It never waits for a last record, which compaction may have removed or a transaction's marker be.
pub struct Scan {
    batch: Batch,
    /// Sorted.
    partitions: Vec<Partition>,
    /// Parallel to `partitions`.
    spans: Vec<Span>,
    unread: usize,
    client: Client,
}

impl Scan {
    /// Starts to fetch. If retention overtakes the reader, that is an error.
    pub fn new(properties: &Properties, spans: Vec<Span>) -> Result<Self, Error> {
        Self::start(properties, spans, "error")
    }

    /// The same, but it goes on from the oldest record that retention has left.
    pub fn of_what_is_left(properties: &Properties, spans: Vec<Span>) -> Result<Self, Error> {
        Self::start(properties, spans, "earliest")
    }

    fn start(properties: &Properties, mut spans: Vec<Span>, reset: &str) -> Result<Self, Error> {
        spans.sort_by(|a, b| a.partition.cmp(&b.partition));
        let client = BaseConsumer::<Context>::start(&properties.clone().with("auto.offset.reset", reset))?;
        let batch = Batch::new(Queue::new(&client), &client, properties);
        let unread = spans.iter().filter(|span| !span.is_read());
        unread.clone().for_each(|span| batch.divert(&span.partition));
        client.assign(&positions(unread.clone()).map_err(from_client)?).map_err(from_client)?;
        let partitions = spans.iter().map(|span| span.partition.clone()).collect();
        Ok(Self { batch, partitions, unread: unread.count(), spans, client })
    }

    /// What is left to read.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Whether every span has been read to its end.
    pub fn is_done(&self) -> bool {
        self.unread == 0
    }

    /// Why there may have been nothing to read.
    pub fn silence(&self) -> String {
        Handle::context(&*self.client).notes().silence("it sends no records")
    }

    /// Hands over what arrives within `patience`, and returns by how many offsets that has moved the spans on.
    pub fn read<E: From<Error>>(
        &mut self,
        patience: Duration,
        mut take: impl FnMut(&Partition, &Message) -> Result<(), E>,
    ) -> Result<u64, E> {
        self.client.catch_up()?;
        self.batch.refill(&self.partitions, patience);
        let mut moved = 0;
        while let Some(delivery) = self.batch.peek(&self.partitions) {
            let reached = match delivery {
                Delivery::Record { index, record } => {
                    if self.spans[index].end.is_none_or(|end| record.offset() < end) {
                        take(&self.partitions[index], record)?;
                    }
                    Some((index, record.offset() + 1))
                }
                Delivery::End { index, offset } => Some((index, offset)),
                Delivery::OutOfRange { index, .. } => {
                    let Span { partition, next, .. } = &self.spans[index];
                    let cause = "retention has removed it, or the log was truncated or created again";
                    return Err(Error::config(format!(
                        "{partition}: offset {next} is out of range: {cause}"
                    ))
                    .into());
                }
                Delivery::Failed(Error::Outage(cause)) => {
                    tracing::warn!("{cause}");
                    None
                }
                Delivery::Failed(fatal) => return Err(fatal.into()),
            };
            self.batch.advance();
            if let Some((index, offset)) = reached.filter(|&(index, _)| !self.spans[index].is_read()) {
                moved += self.move_on(index, offset)?;
            }
        }
        Ok(moved)
    }

    #[inline]
    fn move_on(&mut self, index: usize, offset: i64) -> Result<u64, Error> {
        let span = &mut self.spans[index];
        let next = offset.min(span.end.unwrap_or(i64::MAX)).max(span.next);
        let moved = next - std::mem::replace(&mut span.next, next);
        if span.is_read() {
            self.unread -= 1;
            self.client.pause(&positions([&*span].into_iter()).map_err(from_client)?).map_err(from_client)?;
        }
        Ok(moved.cast_unsigned())
    }
}

fn offsets_at(
    client: &Client,
    partitions: &[Partition],
    mark: Mark,
    patience: Duration,
) -> KafkaResult<Vec<Option<i64>>> {
    let asked = |wanted| list(partitions.iter().map(|partition| (partition, wanted)));
    let answer = match mark {
        Mark::First => client.offsets_for_times(asked(Offset::Beginning)?, patience)?,
        Mark::End => client.offsets_for_times(asked(Offset::End)?, patience)?,
        Mark::Time(millis) => client.offsets_for_times(asked(Offset::Offset(millis))?, patience)?,
        Mark::Committed => client.committed_offsets(asked(Offset::Invalid)?, patience)?,
    };
    answer.elements().iter().try_for_each(|entry| entry.error())?;
    let offsets = answer.to_topic_map();
    let of = |it: &Partition| offsets.get(&(it.topic.clone(), it.number))?.to_raw().filter(|&raw| raw >= 0);
    Ok(partitions.iter().map(of).collect())
}

pub(crate) fn checkpoints(
    client: &Client,
    partitions: &[Partition],
    patience: Duration,
) -> KafkaResult<Vec<Option<Checkpoint>>> {
    if partitions.is_empty() {
        return Ok(Vec::new());
    }
    let asked = list(partitions.iter().map(|partition| (partition, Offset::Invalid)))?;
    let (answer, mut found) = (client.committed_offsets(asked, patience)?, BTreeMap::new());
    // librdkafka may reorder the list.
    for entry in answer.elements() {
        entry.error()?;
        if let Offset::Offset(offset) = entry.offset() {
            let partition = Partition { topic: entry.topic().to_owned(), number: entry.partition() };
            found.insert(partition, Checkpoint { offset, metadata: entry.metadata().to_owned() });
        }
    }
    Ok(partitions.iter().map(|partition| found.remove(partition)).collect())
}

fn positions<'a>(spans: impl Iterator<Item = &'a Span>) -> KafkaResult<TopicPartitionList> {
    list(spans.map(|span| (&span.partition, Offset::Offset(span.next))))
}

pub(crate) fn list<'a>(
    entries: impl Iterator<Item = (&'a Partition, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in entries {
        list.add_partition_offset(&partition.topic, partition.number, offset)?;
    }
    Ok(list)
}
