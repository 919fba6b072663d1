//! The topic for records that fail.

use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use culvert_config::Section;
use culvert_config::redact;
use culvert_error::Error;
use culvert_kafka::{
    Outgoing, Partition, Producer, Properties, Role, TopicLayout, Topics, check_topic_creation, ensure_topic,
    is_topic_name,
};
use culvert_plugin::Outages;

use super::Original;
use crate::context::TaskContext;
use crate::keys;
use crate::metrics::SharedMetrics;
use crate::pipeline::Fault;

const SERVICE: &str = "the dead letter topic";
/// What Connect's converters and transforms throw at a bad record.
const EXCEPTION: &str = "org.apache.kafka.connect.errors.DataException";
/// Reading waits while this much is unacknowledged. The producer's own limit leaves out keys and headers.
const MAX_QUEUED_BYTES: usize = 2 << 20;
const BYTES_AROUND_A_LETTER: usize = 512;
/// The producer retries silently, so a wait this long is the only sign of an outage.
const OVERDUE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct DeadLetterPlan {
    topic: String,
    replication_factor: i32,
    adds_context: bool,
    /// What the files set, without the defaults.
    producer: Properties,
    admin: Properties,
}

impl DeadLetterPlan {
    /// `None` if the connector has no such topic.
    pub fn read(
        file: &Section<'_>,
        sources: Option<&Topics>,
        producer: &Properties,
        admin: &Properties,
    ) -> Option<Self> {
        let replication_factor = file.get(&keys::DEAD_LETTER_REPLICAS);
        let adds_context = file.get(&keys::DEAD_LETTER_CONTEXT);
        let topic = file.given(&keys::DEAD_LETTER_TOPIC)?;
        if !is_topic_name(topic) {
            file.error(&keys::DEAD_LETTER_TOPIC, format_args!("`{topic}` is not a topic's name"));
        } else if sources.is_some_and(|sources| sources.includes(topic)) {
            let circle =
                format_args!("the connector reads `{topic}`, so dead letters would go round for ever");
            file.error(&keys::DEAD_LETTER_TOPIC, circle);
        }
        Properties::producer().merged(producer).check(Role::Producer, &file.within("producer"));
        admin.check(Role::Admin, &file.within("admin"));
        let (producer, admin) = (producer.clone(), admin.clone());
        Some(Self { topic: topic.to_owned(), replication_factor, adds_context, producer, admin })
    }

    /// Asks whether the topic could be created, unless it is among the `existing` ones.
    pub fn probe(&self, existing: &[String]) -> Result<(), Error> {
        if existing.contains(&self.topic) {
            return Ok(());
        }
        check_topic_creation(&self.admin, &self.topic, &[self.layout()])
            .map_err(|error| error.at(keys::DEAD_LETTER_REPLICAS.name))
    }

    fn layout(&self) -> TopicLayout {
        TopicLayout { partitions: 1, replicas: self.replication_factor, ..TopicLayout::default() }
    }

    pub fn build(&self, connector: &str, context: &TaskContext) -> Result<DeadLetters, Error> {
        let task = context.number;
        let client_id = |role| format!("connector-dlq-{role}-{connector}-{task}");
        let producer = Properties::producer().with("client.id", client_id("producer"));
        Ok(DeadLetters {
            plan: self.clone(),
            connector: connector.to_owned(),
            task: task.to_string(),
            producer: Producer::new(&producer.merged(&self.producer))?,
            admin: Properties::default().with("client.id", client_id("adminclient")).merged(&self.admin),
            topic_exists: false,
            queued_bytes: 0,
            waiting_since: None,
            outages: context.resources.outages.clone(),
            metrics: context.metrics.clone(),
        })
    }
}

pub(super) struct DeadLetters {
    plan: DeadLetterPlan,
    connector: String,
    task: String,
    producer: Producer,
    admin: Properties,
    topic_exists: bool,
    queued_bytes: usize,
    waiting_since: Option<Instant>,
    outages: Outages,
    metrics: SharedMetrics,
}

impl DeadLetters {
    /// Creates the topic, with one partition, if it is missing.
    pub fn prepare(&mut self) -> Poll<Result<(), Error>> {
        if self.topic_exists {
            return Poll::Ready(Ok(()));
        }
        let outcome = ensure_topic(&self.admin, &self.plan.topic, &self.plan.layout());
        if let Err(Error::Outage(cause)) = &outcome {
            self.outages.report(SERVICE, cause);
            return Poll::Pending;
        }
        self.topic_exists = outcome.is_ok();
        Poll::Ready(outcome.map(|()| self.outages.clear(SERVICE)).map_err(name_key))
    }

    /// Queues the record as Kafka held it. Pending if there was no room within `timeout`.
    pub fn send(
        &mut self,
        fault: &Fault,
        partition: &Partition,
        offset: i64,
        original: &Original,
        timeout: Duration,
    ) -> Poll<Result<(), Error>> {
        if self.queued_bytes > MAX_QUEUED_BYTES {
            ready!(self.flush(timeout))?;
        }
        let context = self.plan.adds_context.then(|| self.context(fault, partition, offset));
        let headers: Vec<_> = (original.headers.iter().map(|(name, value)| (&**name, value.as_deref())))
            .chain(context.iter().flatten().map(|(name, text)| (*name, Some(text.as_bytes()))))
            .collect();
        let letter = Outgoing {
            topic: &self.plan.topic,
            partition: None,
            key: original.key.as_deref(),
            value: original.value.as_deref(),
            timestamp: original.timestamp,
            headers: &headers,
        };
        let Poll::Ready(outcome) = self.producer.send(letter, Duration::ZERO) else {
            // The producer's own queue is the smaller, and the next attempt empties it first.
            self.queued_bytes = usize::MAX;
            return Poll::Pending;
        };
        self.metrics.lock().errors.letters += 1;
        self.queued_bytes += letter.size() + BYTES_AROUND_A_LETTER;
        Poll::Ready(outcome.map_err(|error| self.lost(error)))
    }

    pub fn flush(&mut self, timeout: Duration) -> Poll<Result<(), Error>> {
        let Poll::Ready(outcome) = self.producer.flush(timeout) else {
            if self.waiting_since.get_or_insert_with(Instant::now).elapsed() > OVERDUE {
                self.outages.report(SERVICE, format_args!("topic {} takes no records", self.plan.topic));
            }
            return Poll::Pending;
        };
        self.queued_bytes = 0;
        self.waiting_since = None;
        match outcome {
            Ok(()) => self.outages.clear(SERVICE),
            Err(_) => self.outages.forget(SERVICE),
        }
        Poll::Ready(outcome.map_err(|error| self.lost(error)))
    }

    /// Java logs a letter that it could not send, and commits past it. That would lose the record.
    fn lost(&mut self, error: Error) -> Error {
        self.topic_exists = false;
        self.metrics.lock().errors.lost_letters += 1;
        name_key(error)
    }

    fn context(&self, fault: &Fault, partition: &Partition, offset: i64) -> [(&'static str, String); 10] {
        [
            ("__connect.errors.topic", partition.topic.clone()),
            ("__connect.errors.partition", partition.number.to_string()),
            ("__connect.errors.offset", offset.to_string()),
            ("__connect.errors.connector.name", self.connector.clone()),
            ("__connect.errors.task.id", self.task.clone()),
            ("__connect.errors.stage", fault.stage.to_owned()),
            ("__connect.errors.class.name", fault.class.to_owned()),
            ("__connect.errors.exception.class.name", EXCEPTION.to_owned()),
            ("__connect.errors.exception.message", redact(&fault.error.to_string())),
            ("__connect.errors.exception.stacktrace", redact(&format!("{EXCEPTION}: {}\n", fault.error))),
        ]
    }
}

/// Says which keys an error in the config is about.
fn name_key(error: Error) -> Error {
    match error {
        fatal @ (Error::Config(_) | Error::Login(_)) => fatal.at("errors.deadletterqueue"),
        other => other,
    }
}
