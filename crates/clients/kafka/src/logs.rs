//! Asks the brokers which topic a partition belongs to, and which offsets its log holds.

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_error::Error;
use rdkafka::Offset;
use rdkafka::error::RDKafkaErrorCode as Code;

use crate::client::Handle;
use crate::error::{from_client, from_code};
use crate::native::{self, ByPartition, Client, Isolation, TopicDescription};
use crate::partition::offset_list;
use crate::{BROKER, Log, LogState, Partition, TopicState};

/// By name; `None` for a topic that does not exist.
type Descriptions = BTreeMap<String, Option<TopicDescription>>;

/// Whether any of `topics` exists, as is assumed while they are unknown. It needs a broker's answer in every case.
pub(crate) fn any_exists(
    client: &Client,
    topics: Option<Vec<String>>,
    timeout: Duration,
) -> impl Future<Output = Result<bool, Error>> + use<> {
    let client = client.clone();
    async move {
        match topics {
            Some(topics) if !topics.is_empty() => {
                Ok(describe(&client, topics, timeout).await?.values().any(Option::is_some))
            }
            _ => {
                answered(&client, native::ping(&client, broker_to_ask(&client), timeout).await)?;
                Ok(topics.is_none())
            }
        }
    }
}

/// The partitions of those `topics` that exist, sorted.
pub(crate) fn partitions_of(
    client: &Client,
    mut topics: Vec<String>,
    timeout: Duration,
) -> impl Future<Output = Result<Vec<Partition>, Error>> + use<> {
    let client = client.clone();
    topics.sort_unstable();
    topics.dedup();
    async move {
        let mut partitions = Vec::new();
        if topics.is_empty() {
            return Ok(partitions);
        }
        for (topic, description) in describe(&client, topics, timeout).await? {
            let count = description.map_or(0, |description| description.partition_count as i32);
            partitions.extend((0..count).map(|number| Partition { topic: topic.clone(), number }));
        }
        Ok(partitions)
    }
}

/// The state of the topic of each of `partitions`, which are sorted.
pub(crate) fn topic_states(
    client: &Client,
    partitions: Vec<Partition>,
    timeout: Duration,
) -> impl Future<Output = Result<Vec<TopicState>, Error>> + use<> {
    let client = client.clone();
    async move {
        let topics = describe(&client, topics_of(&partitions), timeout).await?;
        Ok(partitions.iter().map(|partition| topic_state(&topics, partition)).collect())
    }
}

/// The state of the log of each of `partitions`, which are sorted. Each leader is asked by itself, so that one that
/// is away hides only its own partitions.
pub(crate) fn log_states(
    client: &Client,
    partitions: Vec<Partition>,
    isolation: Isolation,
    timeout: Duration,
) -> impl Future<Output = Result<Vec<LogState>, Error>> + use<> {
    let client = client.clone();
    async move {
        let topics = describe(&client, topics_of(&partitions), timeout).await?;
        let mut by_leader = BTreeMap::<i32, Vec<Partition>>::new();
        for partition in &partitions {
            if let Some(leader) = leader_of(&topics, partition) {
                by_leader.entry(leader).or_default().push(partition.clone());
            }
        }
        let mut requests = Vec::new();
        for led in by_leader.into_values() {
            requests.push(logs_of_leader(&client, led, isolation, timeout)?);
        }
        let mut logs = BTreeMap::new();
        for request in requests {
            logs.extend(request.await);
        }
        let mut states = Vec::new();
        for partition in &partitions {
            let log = match logs.remove(partition) {
                Some(Ok(log)) => Ok(log),
                Some(Err(code)) => match from_code(code, format_args!("{partition}: its leader: {code}")) {
                    Error::Outage(cause) => Err(cause.to_string()),
                    fatal => return Err(fatal),
                },
                None => Err(format!("{partition} has no leader")),
            };
            states.push(LogState { topic: topic_state(&topics, partition), log });
        }
        Ok(states)
    }
}

/// Sends the requests at once.
fn logs_of_leader(
    client: &Client,
    partitions: Vec<Partition>,
    isolation: Isolation,
    timeout: Duration,
) -> Result<impl Future<Output = ByPartition<Log>> + use<>, Error> {
    let ask = |offset, isolation| {
        let wanted =
            offset_list(partitions.iter().map(|partition| (partition, offset))).map_err(from_client)?;
        Ok::<_, Error>(native::list_offsets(client, &wanted, isolation, timeout))
    };
    let starts = ask(Offset::Beginning, isolation)?;
    let stable_ends = ask(Offset::End, isolation)?;
    let ends = ask(Offset::End, Isolation::ReadUncommitted)?;
    Ok(async move {
        let answers = [starts.await, stable_ends.await, ends.await];
        let log_of = |partition: &Partition| {
            let [start, stable_end, end] = answers.each_ref().map(|answer| {
                let offset = answer.as_ref().map_err(|code| *code)?.get(partition);
                match offset {
                    Some(Ok(..0)) | None => Err(Code::OffsetNotAvailable),
                    Some(offset) => *offset,
                }
            });
            // The answers are from three moments, between which the log may have grown.
            let start = start?;
            let stable_end = stable_end?;
            Ok(Log { start, stable_end: stable_end.max(start), end: end?.max(stable_end).max(start) })
        };
        partitions.iter().map(|partition| (partition.clone(), log_of(partition))).collect()
    })
}

async fn describe(client: &Client, topics: Vec<String>, timeout: Duration) -> Result<Descriptions, Error> {
    let request = native::describe_topics(client, &topics, broker_to_ask(client), timeout);
    let answers = answered(client, request.await)?;
    let mut descriptions = Descriptions::new();
    for (topic, answer) in topics.into_iter().zip(answers) {
        let description = match answer {
            Ok(description) => Some(description),
            Err(Code::UnknownTopicOrPartition) => None,
            Err(code) => return Err(from_code(code, format_args!("topic {topic}: {code}"))),
        };
        descriptions.insert(topic, description);
    }
    Ok(descriptions)
}

/// Any broker can describe topics, so that a sink depends on no controller. `None` until the first has answered.
fn broker_to_ask(client: &Client) -> Option<i32> {
    let brokers = native::broker_ids(client);
    let turn = Handle::context(&**client).notes().unanswered;
    turn.checked_rem(brokers.len()).map(|index| brokers[index])
}

/// Explains a request that has failed as a whole by what the connections have met.
fn answered<T>(client: &Client, outcome: Result<T, Code>) -> Result<T, Error> {
    let mut notes = Handle::context(&**client).notes();
    match outcome {
        Ok(answer) => {
            notes.note_answer();
            Ok(answer)
        }
        Err(code) => {
            notes.unanswered += 1;
            Err(match from_code(code, code) {
                Error::Outage(cause) => Error::outage(BROKER, notes.silence(cause.message())),
                fatal => fatal,
            })
        }
    }
}

fn topics_of(partitions: &[Partition]) -> Vec<String> {
    let mut topics: Vec<_> = partitions.iter().map(|partition| partition.topic.clone()).collect();
    topics.dedup();
    topics
}

fn topic_state(topics: &Descriptions, partition: &Partition) -> TopicState {
    topics[&partition.topic].as_ref().map_or(TopicState::Deleted, |topic| TopicState::Exists(topic.id))
}

fn leader_of(topics: &Descriptions, partition: &Partition) -> Option<i32> {
    let leaders = &topics[&partition.topic].as_ref()?.leaders;
    leaders.iter().find(|(number, _)| *number == partition.number).map(|(_, leader)| *leader)
}
