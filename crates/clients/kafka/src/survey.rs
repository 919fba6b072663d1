//! Looking up and committing offsets, without joining a group.

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_error::Error;
use culvert_record::TopicId;
use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::error::KafkaResult;

use crate::admin::{METADATA_TIMEOUT, partition_count};
use crate::client::Handle;
use crate::native::Client;
use crate::partition::offset_list;
use crate::scan::positions;
use crate::{Checkpoint, Partition, Properties, Reply, Span, TopicState, logs};

/// A new group's coordinator can take a while to come up.
const GROUP_TIMEOUT: Duration = Duration::from_secs(30);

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
        let states = Reply::new(logs::topic_states(&self.0, vec![partition], GROUP_TIMEOUT)).wait()?;
        Ok(match states[..] {
            [TopicState::Exists(id)] => id,
            _ => None,
        })
    }

    /// Each partition's offset at `mark`, if it has one.
    pub fn offsets(&self, partitions: &[Partition], mark: Mark) -> Result<Vec<Option<i64>>, Error> {
        let timeout = if matches!(mark, Mark::Committed) { GROUP_TIMEOUT } else { METADATA_TIMEOUT };
        self.0.ask(timeout, |timeout| offsets_at(&self.0, partitions, mark, timeout))
    }

    /// What the group has committed for each partition, with its metadata.
    pub fn checkpoints(&self, partitions: &[Partition]) -> Result<Vec<Option<Checkpoint>>, Error> {
        self.0.ask(GROUP_TIMEOUT, |timeout| checkpoints(&self.0, partitions, timeout))
    }

    /// Commits the `next` of each span.
    pub fn commit(&self, spans: &[Span]) -> Result<(), Error> {
        self.0.ask(GROUP_TIMEOUT, |_| self.0.commit(&positions(spans.iter())?, CommitMode::Sync))
    }
}

fn offsets_at(
    client: &Client,
    partitions: &[Partition],
    mark: Mark,
    timeout: Duration,
) -> KafkaResult<Vec<Option<i64>>> {
    let asked = |wanted| offset_list(partitions.iter().map(|partition| (partition, wanted)));
    let answer = match mark {
        Mark::First => client.offsets_for_times(asked(Offset::Beginning)?, timeout)?,
        Mark::End => client.offsets_for_times(asked(Offset::End)?, timeout)?,
        Mark::Time(millis) => client.offsets_for_times(asked(Offset::Offset(millis))?, timeout)?,
        Mark::Committed => client.committed_offsets(asked(Offset::Invalid)?, timeout)?,
    };
    for entry in answer.elements() {
        entry.error()?;
    }
    let offsets = answer.to_topic_map();
    let offset_of = |partition: &Partition| {
        let offset = offsets.get(&(partition.topic.clone(), partition.number))?;
        offset.to_raw().filter(|&raw| raw >= 0)
    };
    Ok(partitions.iter().map(offset_of).collect())
}

pub(crate) fn checkpoints(
    client: &Client,
    partitions: &[Partition],
    timeout: Duration,
) -> KafkaResult<Vec<Option<Checkpoint>>> {
    if partitions.is_empty() {
        return Ok(Vec::new());
    }
    let asked = offset_list(partitions.iter().map(|partition| (partition, Offset::Invalid)))?;
    let answer = client.committed_offsets(asked, timeout)?;
    let mut found = BTreeMap::new();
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
