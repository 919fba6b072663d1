//! Topics, as a client outside any group sees them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::BaseProducer;

use crate::client::Handle;
use crate::context::Context;
use crate::error::{from_client, from_code};
use crate::{BROKER, Properties};

pub(crate) const METADATA_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether a broker would take `name` for a topic's.
pub fn is_topic_name(name: &str) -> bool {
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_' | '-');
    (1..250).contains(&name.len()) && name.chars().all(is_legal) && !matches!(name, "." | "..")
}

/// Connects, and lists the cluster's topics. It joins no group and creates nothing.
pub fn list_topics(properties: &Properties) -> Result<Vec<String>, Error> {
    topic_names(&*BaseProducer::start(properties)?, METADATA_TIMEOUT)
}

/// Connects, and asks for each topic's name and number of partitions.
pub fn list_partition_counts(properties: &Properties) -> Result<Vec<(String, usize)>, Error> {
    let client = BaseProducer::start(properties)?;
    let metadata = client.ask(METADATA_TIMEOUT, |timeout| client.client().fetch_metadata(None, timeout))?;
    Ok(metadata.topics().iter().map(|topic| (topic.name().to_owned(), topic.partitions().len())).collect())
}

/// Connects, and asks for the cluster's id.
pub fn cluster_id(properties: &Properties) -> Option<String> {
    BaseProducer::start(properties).ok()?.client().fetch_cluster_id(METADATA_TIMEOUT)
}

/// One of a topic's settings. `None` if the broker does not tell, as it may not without the permission.
pub fn topic_setting(properties: &Properties, topic: &str, key: &str) -> Option<String> {
    let admin = AdminClient::<Context>::start(properties).ok()?;
    let options = AdminOptions::new().request_timeout(Some(METADATA_TIMEOUT));
    let mut answers =
        pollster::block_on(admin.describe_configs([&ResourceSpecifier::Topic(topic)], &options)).ok()?;
    answers.pop()?.ok()?.get(key)?.value.clone()
}

/// What a topic is created with. A count of -1 stands for the broker's default.
#[derive(Clone, Default)]
pub struct TopicLayout {
    /// The number of partitions.
    pub partitions: i32,
    /// The replication factor.
    pub replicas: i32,
    /// Settings such as `cleanup.policy`.
    pub settings: BTreeMap<String, String>,
}

/// Creates a topic unless it exists, in which case no permission to create is needed.
pub fn ensure_topic(properties: &Properties, name: &str, layout: &TopicLayout) -> Result<(), Error> {
    ensure_topic_as_one_of(properties, name, std::slice::from_ref(layout))
}

/// Like [`ensure_topic`], with the first of `layouts` that the cluster allows. Managed services limit partitions and settings.
pub fn ensure_topic_as_one_of(
    properties: &Properties,
    name: &str,
    layouts: &[TopicLayout],
) -> Result<(), Error> {
    if list_topics(properties)?.iter().any(|topic| topic == name) {
        return Ok(());
    }
    create_topic(properties, name, layouts, false)
}

/// Asks whether the cluster would create a topic with one of `layouts`, and creates nothing.
pub fn check_topic_creation(
    properties: &Properties,
    name: &str,
    layouts: &[TopicLayout],
) -> Result<(), Error> {
    create_topic(properties, name, layouts, true)
}

fn create_topic(
    properties: &Properties,
    name: &str,
    layouts: &[TopicLayout],
    validate_only: bool,
) -> Result<(), Error> {
    const LAYOUT_REFUSALS: [Code; 4] =
        [Code::PolicyViolation, Code::InvalidConfig, Code::InvalidPartitions, Code::InvalidRequest];
    let admin = AdminClient::<Context>::start(properties)?;
    let options = AdminOptions::new().validate_only(validate_only).request_timeout(Some(METADATA_TIMEOUT));
    let mut outcome = Ok(());
    for TopicLayout { partitions, replicas, settings } in layouts {
        let topic = NewTopic::new(name, *partitions, TopicReplication::Fixed(*replicas));
        let topic = settings.iter().fold(topic, |topic, (key, value)| topic.set(key, value));
        let code =
            match pollster::block_on(admin.create_topics([&topic], &options)).map_err(from_client)?.pop() {
                Some(Err((_, code))) if code != Code::TopicAlreadyExists => code,
                _ => return Ok(()),
            };
        let refusal = format!(
            "cannot create topic {name} with {partitions} partition(s) and {replicas} replica(s): {code}"
        );
        if validate_only && code == Code::InvalidReplicationFactor {
            return Err(Error::outage(BROKER, format!("{refusal}; too few brokers are up")));
        }
        if !LAYOUT_REFUSALS.contains(&code) {
            return Err(from_code(code, refusal));
        }
        outcome = Err(match code {
            Code::InvalidRequest => Error::config(format!("{refusal}; create the topic yourself")),
            _ => from_code(code, refusal),
        });
    }
    outcome
}

pub(crate) fn topic_names(client: &impl Handle, timeout: Duration) -> Result<Vec<String>, Error> {
    let metadata = client.ask(timeout, |timeout| client.client().fetch_metadata(None, timeout))?;
    let mut names: Vec<_> = metadata.topics().iter().map(|topic| topic.name().to_owned()).collect();
    names.sort_unstable();
    Ok(names)
}

/// A broker that creates topics on demand gets `creation_timeout` to do so.
pub(crate) fn partition_count(
    client: &impl Handle,
    topic: &str,
    creation_timeout: Duration,
) -> Result<i32, Error> {
    let mut first_answer = None;
    loop {
        let metadata =
            client.ask(METADATA_TIMEOUT, |timeout| client.client().fetch_metadata(Some(topic), timeout))?;
        let found = metadata.topics().first();
        let code = match found.map(|found| (found.partitions().len(), found.error())) {
            Some((count @ 1.., _)) => return Ok(count as i32),
            Some((_, Some(code))) => code.into(),
            _ => Code::UnknownTopicOrPartition,
        };
        if first_answer.get_or_insert_with(Instant::now).elapsed() >= creation_timeout {
            return Err(match code {
                Code::UnknownTopicOrPartition => Error::config(format!("the topic {topic} does not exist")),
                _ => from_code(code, format_args!("topic {topic}: {code}")),
            });
        }
        std::thread::sleep(creation_timeout / 20);
    }
}
