//! A source's records on their way to the broker, and its offsets on theirs to the file.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_connector::{Failure, Halt, Outages, Outlet};
use culvert_kafka::{self as kafka, Outgoing, Producer, Properties, ensure_topic, is_topic_name};
use culvert_record::{Arena, Record};
use serde_json::Value as Json;

use super::{TopicCreation, rest};
use crate::Connector;
use crate::assignment::{Assignment, BROKER, TICK};
use crate::connector::Source;
use crate::errors::ErrorHandler;
use crate::offsets::ConnectorOffsets;
use crate::pipeline::Outbound;

const DISK: &str = "the offsets file";
/// The producer retries silently, so a wait this long is the only sign of an outage.
const OVERDUE: Duration = Duration::from_secs(3);
const ROOM_PATIENCE: Duration = Duration::from_millis(2);

pub(super) struct KafkaOutlet<'a> {
    pipeline: Outbound,
    errors: ErrorHandler,
    sender: Sender<'a>,
    assignment: &'a Assignment,
    offsets: &'a ConnectorOffsets,
    /// The offset of each partition that has advanced since `stored`.
    pending: Vec<(Json, Json)>,
    stored: Instant,
    must_store: bool,
    /// Once a record is lost, no later offset is true.
    lost: Option<Failure>,
}

struct Sender<'a> {
    producer: Producer,
    admin: Properties,
    creation: &'a TopicCreation,
    known_topics: HashSet<String>,
    last_topic: Option<String>,
    assignment: &'a Assignment,
}

impl<'a> KafkaOutlet<'a> {
    pub fn new(
        connector: &Connector,
        source: &'a Source,
        assignment: &'a Assignment,
        offsets: &'a ConnectorOffsets,
    ) -> Result<Self, Failure> {
        let outages = assignment.resources.outages.clone();
        Ok(Self {
            pipeline: connector.pipeline.outbound(),
            errors: connector.errors.build(&connector.name, assignment.number, outages).map_err(failure)?,
            sender: Sender {
                producer: Producer::new(&connector.producer(assignment.number)).map_err(failure)?,
                admin: connector.admin(assignment.number),
                creation: &source.topics,
                known_topics: HashSet::new(),
                last_topic: None,
                assignment,
            },
            assignment,
            offsets,
            pending: Vec::new(),
            stored: Instant::now(),
            must_store: false,
            lost: None,
        })
    }

    pub fn is_due(&self) -> bool {
        self.stored.elapsed() >= self.assignment.flush_interval
    }

    /// Waits until the broker has every record, and then until the file has their offsets.
    pub fn store(&mut self) -> Result<(), Failure> {
        let outages = &self.assignment.resources.outages;
        if self.lost.is_none() {
            let flushed = await_broker(outages, || self.sender.producer.flush(TICK));
            self.lost = flushed.err().map(failure);
        }
        self.lost.clone().map_or(Ok(()), Err)?;
        if !self.pending.is_empty() {
            while let Err(cause) = self.offsets.store(&self.pending) {
                outages.report(DISK, cause);
                std::thread::sleep(TICK);
            }
            outages.clear(DISK);
            self.pending.clear();
        }
        self.errors.summarise();
        (self.stored, self.must_store) = (Instant::now(), false);
        Ok(())
    }
}

impl Outlet for KafkaOutlet<'_> {
    fn send<'a>(
        &mut self,
        record: Record<'a>,
        arena: &'a Arena,
        place: &dyn Fn() -> String,
    ) -> Result<(), Halt> {
        if self.assignment.stop.load(Ordering::Relaxed) {
            return Err(Halt::Stopped);
        }
        if self.must_store {
            self.store()?;
        }
        loop {
            let failure = match self.pipeline.convert(record, arena) {
                Ok(None) => break,
                Ok(Some(outgoing)) => match self.sender.send(outgoing) {
                    Ok(()) => break,
                    Err(Halt::Failed(failure @ Failure::Record(_))) => failure,
                    Err(halt) => return Err(halt),
                },
                Err(fault) => fault.failure,
            };
            if self.errors.judge(&failure, place())?.is_ready() {
                break;
            }
            rest(self.errors.pause_left().unwrap_or_default(), self.assignment)?;
        }
        self.errors.resume();
        Ok(())
    }

    fn skip(&mut self, cause: String, place: &str) -> Result<(), Halt> {
        Ok(self.errors.judge(&Failure::Record(cause), place.to_owned()).map(drop)?)
    }

    fn advance(&mut self, partition: &Json, offset: Json) {
        self.pending.retain(|(other, _)| other != partition);
        self.pending.push((partition.clone(), offset));
        self.must_store = self.is_due();
    }
}

impl Sender<'_> {
    #[inline]
    fn send(&mut self, outgoing: Outgoing<'_>) -> Result<(), Halt> {
        if self.last_topic.as_deref() != Some(outgoing.topic) {
            self.turn_to(outgoing.topic)?;
        }
        let outages = &self.assignment.resources.outages;
        await_broker(outages, || self.producer.send(outgoing, ROOM_PATIENCE)).map_err(|error| {
            match self.producer.is_too_large(&outgoing) {
                true => Failure::Record(error.to_string()).into(),
                false => failure(error).into(),
            }
        })
    }

    fn turn_to(&mut self, topic: &str) -> Result<(), Halt> {
        if !self.known_topics.contains(topic) {
            if !is_topic_name(topic) {
                let fix =
                    format!("`{topic}` is not a topic's name; give it one with a RegexRouter transform");
                return Err(Failure::Config(fix).into());
            }
            self.create(topic)?;
            self.known_topics.insert(topic.to_owned());
        }
        topic.clone_into(self.last_topic.get_or_insert_default());
        Ok(())
    }

    fn create(&self, topic: &str) -> Result<(), Halt> {
        let Some(layout) = self.creation.layout_of(topic) else { return Ok(()) };
        let outages = &self.assignment.resources.outages;
        loop {
            match ensure_topic(&self.admin, topic, layout) {
                Err(kafka::Error::Transient(cause)) => outages.report(BROKER, cause),
                outcome => {
                    outages.clear(BROKER);
                    return Ok(outcome.map_err(|error| failure(error).at("topic.creation"))?);
                }
            }
            rest(TICK, self.assignment)?;
        }
    }
}

/// Repeats a call while it is pending. It goes on through a stop, which the worker bounds.
#[inline]
fn await_broker<T>(outages: &Outages, mut call: impl FnMut() -> Poll<T>) -> T {
    let mut since = None;
    loop {
        if let Poll::Ready(outcome) = call() {
            since.inspect(|_| outages.clear(BROKER));
            return outcome;
        }
        if since.get_or_insert_with(Instant::now).elapsed() > OVERDUE {
            outages.report(BROKER, "it takes no records; it is down, or a topic does not exist");
        }
    }
}

fn failure(error: kafka::Error) -> Failure {
    match error {
        kafka::Error::Transient(cause) => Failure::Outage(cause),
        kafka::Error::Fatal(cause) => Failure::Config(cause),
    }
}
