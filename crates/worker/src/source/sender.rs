//! A source's records on their way to the broker.

use std::collections::HashSet;
use std::time::Duration;

use culvert_connector::{Failure, Halt};
use culvert_kafka::{Outgoing, Parcel, Producer, ensure_topic, is_topic_name};
use culvert_task::{BROKER, TICK, from_kafka};

use super::Task;
use crate::cluster::outgoing;
use crate::offsets::Offset;

const ROOM_PATIENCE: Duration = Duration::from_millis(2);
const PARCEL_RECORDS: usize = 512;
const PARCEL_BYTES: usize = 64 << 10;

pub(super) struct Sender<'a> {
    task: Task<'a>,
    producer: Producer,
    known_topics: HashSet<String>,
    last_topic: Option<String>,
    /// Records for `last_topic`.
    parcel: Parcel,
    is_in_transaction: bool,
}

impl<'a> Sender<'a> {
    pub fn new(task: Task<'a>, producer: Producer) -> Self {
        let (known_topics, parcel) = Default::default();
        Self { task, producer, known_topics, last_topic: None, parcel, is_in_transaction: false }
    }

    #[inline]
    pub fn send(&mut self, outgoing: Outgoing<'_>) -> Result<(), Halt> {
        if self.last_topic.as_deref() != Some(outgoing.topic) {
            self.turn_to(outgoing.topic)?;
        }
        let is_too_large = self.producer.is_too_large(&outgoing);
        if let Some(record) = outgoing.packed().filter(|_| !is_too_large) {
            self.parcel.push(record);
            let is_full = self.parcel.records() >= PARCEL_RECORDS || self.parcel.size() >= PARCEL_BYTES;
            return Ok(if is_full { self.dispatch() } else { Ok(()) }?);
        }
        self.dispatch()?;
        self.task.await_broker(|| self.producer.send(outgoing, ROOM_PATIENCE)).map_err(|failure| {
            if is_too_large { Failure::Record(failure.to_string()).into() } else { failure.into() }
        })
    }

    /// Queues the records that wait in the parcel.
    pub fn dispatch(&mut self) -> Result<(), Failure> {
        let Some(topic) = self.last_topic.as_deref().filter(|_| self.parcel.records() > 0) else {
            return Ok(());
        };
        self.task.await_broker(|| self.producer.send_parcel(topic, &mut self.parcel, ROOM_PATIENCE))
    }

    /// Waits until the broker has every record.
    pub fn flush(&mut self) -> Result<(), Failure> {
        self.dispatch()?;
        self.last_topic = None;
        self.task.await_broker(|| self.producer.flush(TICK))
    }

    /// Commits the records that have been flushed, together with their offsets.
    pub fn commit(&mut self, topic: &str, offsets: &[Offset]) -> Result<(), Failure> {
        for entry in offsets.iter().map(|offset| offset.entry(&self.task.connector.name)) {
            self.begin()?;
            self.task.await_broker(|| self.producer.send(outgoing(topic, &entry), ROOM_PATIENCE))?;
        }
        if std::mem::take(&mut self.is_in_transaction) {
            self.flush()?;
            self.task.await_broker(|| self.producer.commit(TICK))?;
        }
        Ok(())
    }

    /// Spares the topics' readers the wait for a timeout. If it fails, the id's next holder aborts.
    pub fn abort(&mut self) {
        if std::mem::take(&mut self.is_in_transaction) {
            _ = self.task.await_broker(|| self.producer.abort(TICK));
        }
    }

    fn begin(&mut self) -> Result<(), Failure> {
        if self.task.source.transactions.is_some() && !self.is_in_transaction {
            self.producer.begin().map_err(from_kafka)?;
            self.is_in_transaction = true;
        }
        Ok(())
    }

    /// Comes before the first record after a flush, too.
    fn turn_to(&mut self, topic: &str) -> Result<(), Halt> {
        self.dispatch()?;
        if !self.known_topics.contains(topic) {
            if !is_topic_name(topic) {
                let fix =
                    format!("`{topic}` is not a topic's name; give it one with a RegexRouter transform");
                return Err(Failure::Config(fix).into());
            }
            self.create(topic)?;
            self.known_topics.insert(topic.to_owned());
        }
        self.begin()?;
        self.task.context.metrics.lock().topics.insert(topic.to_owned());
        topic.clone_into(self.last_topic.get_or_insert_default());
        Ok(())
    }

    fn create(&self, topic: &str) -> Result<(), Halt> {
        let Some(layout) = self.task.source.topics.layout_of(topic) else { return Ok(()) };
        let admin = self.task.connector.admin(self.task.context.number);
        let create = || ensure_topic(&admin, topic, layout).map_err(|it| from_kafka(it).at("topic.creation"));
        self.task.retry(BROKER, create, || self.task.rest(TICK))
    }
}
