//! A source's records on their way to the broker.

use std::collections::HashMap;
use std::task::Poll;
use std::time::Duration;

use culvert_error::Error;
use culvert_kafka::{BROKER, Outgoing, ProduceBatch, Producer, Undelivered, ensure_topic};
use culvert_plugin::Halt;

use super::allowance::Allowance;
use super::check_topic_name;
use super::refusals::Refusals;
use super::{Offset, SourceRunner};
use crate::TICK;
use crate::broker::outgoing;

const QUEUE_TIMEOUT: Duration = Duration::from_millis(2);
const MAX_BATCH_RECORDS: usize = 512;
const MAX_BATCH_BYTES: usize = 64 << 10;

pub(super) struct Sender<'a> {
    runner: SourceRunner<'a>,
    producer: Producer,
    /// By topic, for those that records have been offered to.
    allowances: HashMap<String, Allowance>,
    last_topic: Option<String>,
    last_allowance: Allowance,
    /// Records for `last_topic`.
    batch: ProduceBatch,
    refusals: &'a mut Refusals,
    /// The records since the stored offsets.
    offered: u64,
    is_in_transaction: bool,
    /// Why a record that was taken may not have arrived. Every later flush fails with it.
    lost: Option<Error>,
}

impl<'a> Sender<'a> {
    pub fn new(runner: SourceRunner<'a>, producer: Producer, refusals: &'a mut Refusals) -> Self {
        Self {
            runner,
            producer,
            allowances: HashMap::new(),
            last_topic: None,
            last_allowance: Allowance::default(),
            batch: ProduceBatch::default(),
            refusals,
            offered: 0,
            is_in_transaction: false,
            lost: None,
        }
    }

    /// An [`Error::Record`] says that this record is refused, and that no other is affected.
    #[inline]
    pub fn send(&mut self, outgoing: Outgoing<'_>) -> Result<(), Halt> {
        if self.last_topic.as_deref() != Some(outgoing.topic) {
            self.turn_to(outgoing.topic)?;
        }
        self.offered += 1;
        if !self.last_allowance.covers(&outgoing) || self.offered <= self.refusals.records_to_send_alone {
            return self.send_doubtful(outgoing);
        }
        if let Some(record) = outgoing.as_batch_record() {
            self.batch.push(record);
            let is_full = self.batch.records() >= MAX_BATCH_RECORDS || self.batch.size() >= MAX_BATCH_BYTES;
            if is_full {
                self.dispatch()?;
            }
            return Ok(());
        }
        self.dispatch()?;
        Ok(self.runner.await_broker(|| self.producer.send(outgoing, QUEUE_TIMEOUT))?)
    }

    /// Sends a record that the broker may refuse, between two flushes.
    #[inline(never)]
    fn send_doubtful(&mut self, outgoing: Outgoing<'_>) -> Result<(), Halt> {
        if let Some(cause) = self.refusals.recall(&outgoing) {
            return Err(Error::record(cause).into());
        }
        let topic = outgoing.topic;
        let mut allowance = self.last_allowance;
        let ask_limit =
            |producer: &Producer| if allowance.hides_limit { None } else { producer.batch_limit(topic) };
        let limit = ask_limit(&self.producer);
        if let Some(limit) = limit.filter(|&limit| outgoing.size() > limit && !self.producer.is_compressed())
        {
            let size = outgoing.size();
            let fix = "raise the topic's `max.message.bytes`";
            return Err(Error::record(format!(
                "it has {size} bytes, and topic {topic} takes {limit}; {fix}"
            ))
            .into());
        }
        self.flush()?;
        match self.send_alone(outgoing) {
            Ok(()) => {}
            Err(Halt::Failed(
                error @ (Error::Outage(_) | Error::Config(_) | Error::Login(_) | Error::Internal(_)),
            )) => {
                return Err(self.lost.insert(error).clone().into());
            }
            Err(halt) => return Err(halt),
        }
        // The record may have created the topic.
        let limit = limit.or_else(|| ask_limit(&self.producer));
        allowance.widen(&outgoing, limit, &self.producer);
        self.allowances.insert(topic.to_owned(), allowance);
        Ok(())
    }

    /// Sends one record and waits for it. No other may be under way.
    fn send_alone(&mut self, outgoing: Outgoing<'_>) -> Result<(), Halt> {
        let source = self.runner.source;
        // Such a source cannot read its records again, so a refusal must find none in its transaction.
        if !source.connector.has_offsets() {
            self.commit_transaction()?;
            self.begin()?;
        }
        match self.runner.await_broker(|| self.producer.send_alone(outgoing, QUEUE_TIMEOUT)) {
            Err(Error::Config(cause)) if self.producer.is_too_large(&outgoing) => {
                return Err(Error::Record(cause).into());
            }
            outcome => outcome?,
        }
        let undelivered = self.await_delivery(|| self.producer.await_alone(TICK))?;
        // Each attempt starts with such a record, which ends any outage that the last has left.
        self.runner.context.resources.outages.clear(BROKER);
        let Some(Undelivered { error, refusal, .. }) = undelivered else { return Ok(()) };
        let Some(refusal) = refusal else { return Err(error.into()) };
        let cause = error.to_string();
        if let Some(transactions) = &source.transactions {
            self.refusals.remember(&outgoing, refusal, self.producer.is_compressed(), &cause);
            if source.connector.has_offsets() {
                return Err(self.go_back(&cause).into());
            }
            // The producer is spent, since the refused record has left a gap in its sequence numbers.
            self.abort();
            self.producer = transactions.take_over(&self.runner)?;
        }
        Err(Error::record(cause).into())
    }

    /// Gives the records that the broker has refused. Any that the producer has given up on are an error, and so no
    /// sign that the broker is back.
    fn await_delivery(
        &self,
        call: impl Fn() -> Poll<Result<Option<Undelivered>, Error>>,
    ) -> Result<Option<Undelivered>, Error> {
        self.runner.await_broker(|| match call() {
            Poll::Ready(Ok(Some(Undelivered { error, refusal: None, .. }))) => Poll::Ready(Err(error)),
            other => other,
        })
    }

    /// The failure after which the task starts again from its stored offsets.
    fn go_back(&mut self, cause: &str) -> Error {
        self.refusals.is_going_back = true;
        Error::retry(format!("the broker has refused a record, and others with it: {cause}"))
    }

    /// Queues the records that wait in the batch.
    pub fn dispatch(&mut self) -> Result<(), Error> {
        let Some(topic) = self.last_topic.as_deref().filter(|_| self.batch.records() > 0) else {
            return Ok(());
        };
        self.runner.await_broker(|| self.producer.send_batch(topic, &mut self.batch, QUEUE_TIMEOUT))
    }

    /// Waits until the broker has every record.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.lost.is_none() {
            self.lost = self.drain().err();
        }
        self.lost.clone().map_or(Ok(()), Err)
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.dispatch()?;
        self.last_topic = None;
        match self.await_delivery(|| self.producer.drain(TICK))? {
            None => Ok(()),
            // An allowance was wrong, as it is once its topic's settings have changed.
            Some(Undelivered { error, refusal: Some(_), .. })
                if self.runner.source.connector.has_offsets() =>
            {
                self.refusals.search_among(self.offered);
                Err(self.go_back(&error.to_string()))
            }
            Some(Undelivered { error, .. }) => Err(error),
        }
    }

    /// Commits the records that have been flushed, together with their offsets.
    pub fn commit(&mut self, topic: &str, offsets: &[Offset]) -> Result<(), Error> {
        for entry in offsets.iter().map(|offset| offset.entry(self.runner.name)) {
            self.begin()?;
            self.runner.await_broker(|| self.producer.send(outgoing(topic, &entry), QUEUE_TIMEOUT))?;
        }
        self.commit_transaction()
    }

    fn commit_transaction(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_in_transaction) {
            self.runner.await_broker(|| self.producer.flush(TICK))?;
            self.runner.await_broker(|| self.producer.commit(TICK))?;
        }
        Ok(())
    }

    /// Notes that the offsets of all records so far are stored.
    pub fn note_stored(&mut self) {
        self.refusals.advance(std::mem::take(&mut self.offered));
    }

    /// Spares the topics' readers the wait for a timeout. If it fails, the id's next holder aborts.
    pub fn abort(&mut self) {
        if std::mem::take(&mut self.is_in_transaction) {
            _ = self.runner.await_broker(|| self.producer.abort(TICK));
        }
    }

    fn begin(&mut self) -> Result<(), Error> {
        if self.runner.source.transactions.is_some() && !self.is_in_transaction {
            self.producer.begin()?;
            self.is_in_transaction = true;
        }
        Ok(())
    }

    /// Makes `topic` the one that records go to. The first record after a flush needs this too.
    fn turn_to(&mut self, topic: &str) -> Result<(), Halt> {
        self.dispatch()?;
        if !self.allowances.contains_key(topic) {
            check_topic_name(topic)?;
            self.create(topic)?;
            self.allowances.insert(topic.to_owned(), Allowance::default());
        }
        self.last_allowance = self.allowances[topic];
        self.begin()?;
        self.runner.context.metrics.lock().topics.insert(topic.to_owned());
        topic.clone_into(self.last_topic.get_or_insert_default());
        Ok(())
    }

    fn create(&self, topic: &str) -> Result<(), Halt> {
        let Some(layout) = self.runner.source.topics.layout_of(topic) else { return Ok(()) };
        let admin = self.runner.clients.admin(self.runner.context.number);
        let create = || ensure_topic(&admin, topic, layout).map_err(|error| error.at("topic.creation"));
        self.runner.retry(BROKER, create, || self.runner.sleep(TICK))
    }
}
