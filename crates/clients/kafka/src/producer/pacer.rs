//! Keeps batches within each topic's `max.message.bytes`.
//!
//! Java splits a batch that a topic refuses. librdkafka drops it and sends the next, and a client's `batch.size` is
//! the same for all topics. So after a topic's first record, the pacer asks for its limit:
//!
//! - Most topics take any batch, and their records go straight to librdkafka.
//! - The records of the others are held, and handed over in *rounds*: one batch's worth for each partition, once the
//!   last round has been acknowledged.
//! - If the broker does not tell the limit, larger batches are tried as *probes*: one at a time, with the records kept
//!   until the outcome is known, so that none is lost or overtaken.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::Outgoing;
use super::backlog::{Backlog, HeldBatch};
use super::client::{self, Client};
use super::limit::{Batching, Limit};
use crate::client::Handle;
use crate::undelivered::{Undelivered, unwritten};
use crate::{BROKER, Properties};

/// Held records are sent once they reach one of these limits. The count keeps the wait short if batches are small.
const MAX_HELD_BYTES: usize = 4 << 20;
const MAX_HELD_BATCHES: usize = 64;
const MAX_HOLD_TIME: Duration = Duration::from_secs(1);
/// About what a held record takes beside its contents.
const HELD_RECORD_BYTES: usize = 96;
const METADATA_INTERVAL: Duration = Duration::from_secs(30);
/// librdkafka's default.
const DEFAULT_BATCH_BYTES: usize = 1_000_000;

/// Where a topic's next records go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// One record goes to librdkafka, which finds or creates the topic. [`Pacer::note_first_record`] must follow.
    FirstRecord,
    Direct,
    /// To [`Pacer::hold`].
    Held,
}

pub(super) struct Pacer {
    client: Arc<Client>,
    properties: Properties,
    batching: Batching,
    topics: BTreeMap<String, TopicPacing>,
    held_bytes: usize,
    is_full: bool,
    held_since: Option<Instant>,
    /// Sends nothing before a flush, so that a probe is exactly one batch.
    probe_client: Option<Arc<Client>>,
    /// The probe that is under way, and its topic.
    probe: Option<(String, HeldBatch)>,
    /// Whether a single record has been found too large since the last flush.
    pub has_oversized_record: bool,
}

enum TopicPacing {
    /// Its first record is on its way.
    Unknown,
    Direct(Limit),
    Paced(PacedTopic),
}

struct PacedTopic {
    limit: Limit,
    backlog: Backlog,
    partitions_fetched: Instant,
    is_known_to_probe_client: bool,
}

impl Pacer {
    pub fn new(client: Arc<Client>, properties: Properties) -> Self {
        let size = |key| properties.number(key).unwrap_or(DEFAULT_BATCH_BYTES);
        let batching = Batching {
            brokers: properties.get("bootstrap.servers").unwrap_or_default().to_owned(),
            max_bytes: size("batch.size").min(size("message.max.bytes")),
            is_compressed: properties.compresses(),
            is_transactional: properties.get("transactional.id").is_some(),
        };
        Self {
            client,
            properties,
            batching,
            topics: BTreeMap::new(),
            held_bytes: 0,
            is_full: false,
            held_since: None,
            probe_client: None,
            probe: None,
            has_oversized_record: false,
        }
    }

    /// Pending while earlier records must be acknowledged first.
    #[inline]
    pub fn route(&mut self, topic: &str, timeout: Duration) -> Poll<Result<Route, Error>> {
        let is_due = |since: Instant| self.is_full || since.elapsed() >= MAX_HOLD_TIME;
        if self.held_since.is_some_and(is_due) {
            ready!(self.send_held(timeout))?;
        }
        Poll::Ready(Ok(match self.topics.get_mut(topic) {
            None => Route::FirstRecord,
            Some(TopicPacing::Direct(_)) => Route::Direct,
            Some(TopicPacing::Unknown) => {
                ready!(client::flush(
                    &self.client,
                    self.batching.is_transactional,
                    Instant::now() + timeout
                ))?;
                self.look_up(topic)
            }
            Some(TopicPacing::Paced(paced))
                if paced.backlog.is_empty() && paced.limit.allows_all(&self.batching) =>
            {
                let state = TopicPacing::Direct(paced.limit);
                self.topics.insert(topic.to_owned(), state);
                Route::Direct
            }
            Some(TopicPacing::Paced(paced)) => {
                paced.refresh_partitions(&self.client, topic);
                Route::Held
            }
        }))
    }

    pub fn note_first_record(&mut self, topic: &str) {
        self.topics.insert(topic.to_owned(), TopicPacing::Unknown);
    }

    /// Keeps a copy of a record whose route is [`Route::Held`].
    pub fn hold(&mut self, outgoing: Outgoing<'_>, tag: usize) {
        let Some(TopicPacing::Paced(paced)) = self.topics.get_mut(outgoing.topic) else {
            unreachable!("only a paced topic has this route")
        };
        paced.backlog.push(outgoing, tag, paced.limit.max_bytes());
        self.held_bytes += outgoing.size() + HELD_RECORD_BYTES;
        self.is_full |= self.held_bytes >= MAX_HELD_BYTES.min(MAX_HELD_BATCHES * paced.limit.max_bytes());
        self.held_since.get_or_insert_with(Instant::now);
    }

    pub fn held_records(&self) -> u64 {
        let count = |state: &TopicPacing| match state {
            TopicPacing::Paced(paced) => paced.backlog.record_count() as u64,
            _ => 0,
        };
        self.topics.values().map(count).sum()
    }

    /// Hands every held record to librdkafka. Once a record has failed, the rest count as undelivered too.
    pub fn send_held(&mut self, timeout: Duration) -> Poll<Result<(), Error>> {
        let deadline = Instant::now() + timeout;
        while self.held_since.is_some() {
            ready!(client::flush(&self.client, self.batching.is_transactional, deadline))?;
            ready!(self.finish_probe(deadline))?;
            let client = Arc::clone(&self.client);
            if let Some(undelivered) = &mut client.context().notes().undelivered {
                undelivered.count += self.held_records();
                self.discard_held();
            }
            self.start_round()?;
            if self.held_records() == 0 {
                self.discard_held();
            } else if Instant::now() >= deadline {
                return Poll::Pending;
            }
        }
        Poll::Ready(Ok(()))
    }

    /// No probe may be under way, and none ever is in a transaction.
    pub fn discard_held(&mut self) {
        for state in self.topics.values_mut() {
            if let TopicPacing::Paced(paced) = state {
                paced.backlog.clear();
            }
        }
        self.held_bytes = 0;
        self.is_full = false;
        self.held_since = None;
    }

    /// Turns the refusal of a batch into a transient error, if the same records will pass in smaller batches: the
    /// limit has been lowered, or was a guess. Every topic's limit is then looked up anew. Nothing may be held.
    pub fn learn_from(&mut self, undelivered: &mut Undelivered) {
        let topics = std::mem::take(&mut self.topics);
        if std::mem::take(&mut self.has_oversized_record) {
            return;
        }
        for (topic, state) in topics {
            let (mut limit, batch_bytes) = match state {
                _ if !is_size_refusal(&undelivered.error, &topic) => continue,
                TopicPacing::Unknown => continue,
                TopicPacing::Direct(limit) => (limit, self.batching.max_bytes),
                TopicPacing::Paced(paced) => (paced.limit, paced.limit.max_bytes()),
            };
            let can_help = match client::fetch_batch_limit(&self.client, &topic) {
                Some(told_bytes) => told_bytes < batch_bytes,
                None => limit.note_refused(batch_bytes, &topic, &self.batching),
            };
            if can_help {
                undelivered.refusal = None;
                undelivered.error = Error::outage(
                    BROKER,
                    format!(
                        "topic {topic} has refused a batch as larger than its `max.message.bytes`; another attempt sends \
                         smaller ones"
                    ),
                );
            }
        }
    }

    fn look_up(&mut self, topic: &str) -> Route {
        // Without partitions the topic takes no records at all, and librdkafka will say why.
        let partition_count = client::fetch_partition_count(&self.client, topic);
        let told_bytes = partition_count.and_then(|_| client::fetch_batch_limit(&self.client, topic));
        let limit = Limit::new(told_bytes, topic, &self.batching);
        let (state, route) = match partition_count {
            Some(count) if !limit.allows_all(&self.batching) => {
                let paced = PacedTopic {
                    limit,
                    backlog: Backlog::new(count),
                    partitions_fetched: Instant::now(),
                    is_known_to_probe_client: false,
                };
                (TopicPacing::Paced(paced), Route::Held)
            }
            _ => (TopicPacing::Direct(limit), Route::Direct),
        };
        self.topics.insert(topic.to_owned(), state);
        route
    }

    /// Queues a batch's worth for each partition, and at most one probe. librdkafka's queues must be empty.
    fn start_round(&mut self) -> Result<(), Error> {
        let max_record_bytes = self.properties.number("message.max.bytes").unwrap_or(usize::MAX);
        for (topic, state) in &mut self.topics {
            let TopicPacing::Paced(paced) = state else { continue };
            let limit = paced.limit;
            let safe_batches = paced.backlog.next_batches(limit.safe_bytes());
            for (safe, large) in safe_batches.into_iter().zip(paced.backlog.next_batches(limit.max_bytes())) {
                let is_unproven =
                    matches!(limit, Limit::Probed { .. }) && safe.max_bytes > limit.safe_bytes();
                // librdkafka refuses such a record itself, but not in the probe client.
                let is_oversized = safe.records == 1 && safe.max_bytes > max_record_bytes;
                if is_oversized || !is_unproven && !limit.needs_probe(large, &self.batching) {
                    self.has_oversized_record |= paced.send(&self.client, topic, safe);
                } else if self.probe.is_none() {
                    let probe_client = match &self.probe_client {
                        Some(client) => client,
                        None => self.probe_client.insert(start_probe_client(&self.properties)?),
                    };
                    paced.send_probe(probe_client, topic, large);
                    self.probe = Some((topic.clone(), large));
                }
            }
        }
        Ok(())
    }

    fn finish_probe(&mut self, deadline: Instant) -> Poll<Result<(), Error>> {
        let Some(probe_client) = &self.probe_client else { return Poll::Ready(Ok(())) };
        ready!(client::flush(probe_client, false, deadline))?;
        let Some((topic, batch)) = self.probe.take() else { return Poll::Ready(Ok(())) };
        let Some(TopicPacing::Paced(paced)) = self.topics.get_mut(&topic) else {
            unreachable!("a topic stays paced while it has held records")
        };
        let Some(refused) = probe_client.context().notes().undelivered.take() else {
            paced.limit.note_accepted(batch, &self.batching);
            paced.backlog.remove(batch.partition, batch.records);
            return Poll::Ready(Ok(()));
        };
        if is_size_refusal(&refused.error, &topic) {
            if batch.records > 1 && refused.count == batch.records as u64 {
                paced.limit.note_refused(batch.max_bytes, &topic, &self.batching);
                return Poll::Ready(Ok(()));
            }
            self.has_oversized_record |= batch.records == 1;
        }
        paced.backlog.remove(batch.partition, batch.records);
        let earlier = &mut self.client.context().notes().undelivered;
        match earlier {
            Some(earlier) => earlier.count += refused.count,
            None => *earlier = Some(refused),
        }
        Poll::Ready(Ok(()))
    }
}

impl PacedTopic {
    fn refresh_partitions(&mut self, client: &Client, topic: &str) {
        if self.partitions_fetched.elapsed() < METADATA_INTERVAL {
            return;
        }
        if let Some(count) = client::fetch_partition_count(client, topic) {
            self.is_known_to_probe_client &= count == self.backlog.partition_count;
            self.backlog.partition_count = count;
        }
        self.partitions_fetched = Instant::now();
    }

    /// Moves a batch's records to the client, as far as there is room. Says whether it found one too large.
    fn send(&mut self, client: &Client, topic: &str, batch: HeldBatch) -> bool {
        let mut sent = 0;
        let mut has_oversized_record = false;
        for record in self.backlog.records_of(batch) {
            match record.enqueue(client, topic, batch.partition) {
                Ok(()) => {}
                Err(Code::QueueFull) => break,
                Err(code) => {
                    has_oversized_record |= code == Code::MessageSizeTooLarge;
                    client.context().notes().note_undelivered(code, topic, record.tag);
                }
            }
            sent += 1;
        }
        self.backlog.remove(batch.partition, sent);
        has_oversized_record
    }

    /// Copies a batch's records to the probe client, whose queue has no limit.
    fn send_probe(&mut self, client: &Client, topic: &str, batch: HeldBatch) {
        // Records that wait for metadata reach their partition one by one, and could leave in two batches.
        if !self.is_known_to_probe_client {
            self.is_known_to_probe_client = client::fetch_partition_count(client, topic).is_some();
        }
        for record in self.backlog.records_of(batch) {
            if let Err(code) = record.enqueue(client, topic, batch.partition) {
                client.context().notes().note_undelivered(code, topic, record.tag);
            }
        }
    }
}

fn start_probe_client(properties: &Properties) -> Result<Arc<Client>, Error> {
    const UNLIMITED: usize = 1_000_000_000;
    const LINGER_MILLIS: usize = 60_000;
    // librdkafka wants it below the delivery timeout, for which 0 means none.
    let delivery_millis = properties.number("delivery.timeout.ms").filter(|&millis| millis > 0);
    let properties = properties
        .clone()
        .with("linger.ms", delivery_millis.map_or(LINGER_MILLIS, |millis| LINGER_MILLIS.min(millis / 2)))
        .with("batch.num.messages", 1_000_000)
        .with("queue.buffering.max.messages", UNLIMITED)
        .with("queue.buffering.max.kbytes", UNLIMITED)
        .with("batch.size", UNLIMITED)
        .with("message.max.bytes", UNLIMITED);
    Client::start(&properties)
}

fn is_size_refusal(error: &Error, topic: &str) -> bool {
    [Code::MessageSizeTooLarge, Code::MessageBatchTooLarge]
        .into_iter()
        .any(|code| *error == unwritten(code, topic))
}
