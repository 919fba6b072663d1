//! The topic that is filled.
//!
//! Each transaction holds records of one partition, and a commit in a consumer group that is named after the
//! request. The commit's metadata is the [`Progress`], and its offset is where those records end.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use culvert_error::Error;
use culvert_kafka::{
    Checkpoint, Mark, NO_COORDINATOR, Outgoing, Partition, Producer, Properties, Scan, Span, Survey,
    TopicLayout, ensure_topic_as_one_of, topic_setting,
};
use culvert_object_sink::archive::Field;
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::progress::Progress;
use super::{Backup, Request, message};
use crate::CONSUMER_BYTES;

const COMMIT_INTERVAL: Duration = Duration::from_secs(1);
/// A transaction must outlast the reading of one object. After a kill, consumers wait this long unless the restore is resumed.
const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(300);
const BROKER_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_TIMEOUT: Duration = Duration::from_millis(250);
const QUEUE_TIMEOUT: Duration = Duration::from_millis(2);
/// The clock is read once for so many records.
const RECORDS_PER_CLOCK_READING: u32 = 256;
/// The largest request that a broker reads by default.
const MAX_RECORD_BYTES: usize = 100 << 20;
/// What managed services allow a topic at most.
const MANAGED_MAX_RECORD_BYTES: usize = 8 << 20;
/// The producer's queue has room for the largest record, so it is kept to two such windows here.
const WINDOW_BYTES: usize = 2 << 20;
/// A transaction whose records are kept for another attempt ends at this size.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// Enough to go from the largest batch to a record in each.
const MAX_ATTEMPTS: usize = 12;

pub struct Destination {
    /// Whether the broker gives each record a timestamp of its own.
    pub replaces_timestamps: bool,
    topic: String,
    partitions: Vec<Partition>,
    /// Parallel to `partitions`, as this run found it.
    progress: Vec<Option<Progress>>,
    producer: Producer,
    /// The restore's own group. Its view of the topic includes open transactions.
    group: Survey,
    has_timestamps: bool,
    /// The time before which the topic's retention deletes records, until that has been said.
    horizon: Option<i64>,
    began: Option<Instant>,
    until_clock: u32,
    window: Window,
    /// The open transaction's records, if the broker does not tell how large a batch the topic takes. The producer
    /// then finds that out by a refusal, which aborts the transaction.
    kept: Option<KeptRecords>,
}

/// The records that were queued last.
#[derive(Default)]
struct Window {
    records: u64,
    bytes: usize,
}

#[derive(Default)]
struct KeptRecords {
    /// Each with its partition.
    messages: Vec<(Option<i32>, Box<[u8]>)>,
    bytes: usize,
}

impl Destination {
    /// The topic must have the partition `last`. A missing one is given at least `partitions`.
    pub fn open(
        Backup { connector, archive, .. }: Backup<'_>,
        request: &Request,
        sources: &[Arc<str>],
        last: i32,
        partitions: i32,
    ) -> anyhow::Result<Self> {
        let (topic, admin) = (&request.target, connector.admin(0));
        let identity = [&*connector.name, &archive.address(), &request.selection.identity()].join("\n");
        let id = format!("culvert-restore-{topic}-{:016x}", xxh3_64(identity.as_bytes()));
        let consumer = connector.consumer(0, CONSUMER_BYTES).with("group.id", &id).with("client.id", &id);
        let consumer = consumer.with("allow.auto.create.topics", false);
        let group = Survey::new(&consumer.clone().with("isolation.level", "read_uncommitted"))?;

        // A key picks its partition by their number, so the empty ones count too.
        let counts =
            sources.iter().filter_map(|source| group.partitions(source).ok()).map(|it| it.len() as i32);
        ensure_topic_as_one_of(&admin, topic, &layouts(counts.fold(partitions, i32::max)))?;

        // Only the topic limits a record's size: `max.request.size` is meant for the worker's sources.
        let properties =
            connector.producer(0).with("client.id", &id).with("message.max.bytes", MAX_RECORD_BYTES);
        let properties = properties.transactional(&id, TRANSACTION_TIMEOUT);
        let producer = Producer::new(&properties)?;
        let count = producer.partition_count(topic)?;
        ensure!(
            last < count,
            "topic {topic} has {count} partition(s), and the bucket has a partition {last}"
        );
        await_broker(|| producer.claim_id(POLL_TIMEOUT)).map_err(|error| {
            match error.downcast_ref::<Error>() {
                Some(_) => error,
                None => anyhow!("a restore needs transactions, and {NO_COORDINATOR}"),
            }
        })?;
        let partitions: Vec<_> =
            (0..count).map(|number| Partition { topic: topic.clone(), number }).collect();
        let committed = consumer.with("isolation.level", "read_committed");
        let checkpoints = Survey::new(&committed)?.checkpoints(&partitions)?;
        let read = |Checkpoint { metadata, .. }: &Checkpoint| {
            Progress::from_metadata(metadata).ok_or_else(|| {
                anyhow!("group {id} holds {metadata:?}; resume with the release that wrote it")
            })
        };
        let progress =
            checkpoints.iter().map(|it| it.as_ref().map(read).transpose()).collect::<Result<_, _>>()?;

        let (has_timestamps, setting) =
            (archive.holds(Field::Timestamp), |key| topic_setting(&admin, topic, key));
        let replaces_timestamps =
            has_timestamps && setting("message.timestamp.type").is_some_and(|it| it == "LogAppendTime");
        if replaces_timestamps {
            tracing::warn!("topic {topic} replaces the records' timestamps, since it has LogAppendTime");
        }
        let retention =
            setting("retention.ms").and_then(|it| it.parse::<i64>().ok()).filter(|&millis| millis >= 0);
        let deletes = setting("cleanup.policy").is_none_or(|policy| policy.contains("delete"));
        let horizon = retention.filter(|_| deletes).map(|millis| Timestamp::now().as_millisecond() - millis);
        let (topic, began, until_clock) = (topic.clone(), None, RECORDS_PER_CLOCK_READING);
        let target = Self {
            replaces_timestamps,
            window: Window::default(),
            kept: producer.batch_limit(&topic).is_none().then(KeptRecords::default),
            topic,
            partitions,
            progress,
            producer,
            group,
            has_timestamps,
            horizon,
            began,
            until_clock,
        };
        if !request.appends {
            target.refuse_other_records(&committed, &checkpoints, archive.names_partitions())?;
        }
        Ok(target)
    }

    /// Records that go where their keys lead have their progress under partition 0.
    pub fn progress(&self, partition: Option<i32>) -> Option<&Progress> {
        self.progress[partition.unwrap_or(0) as usize].as_ref()
    }

    /// Whether an earlier run has gone on past missing records.
    pub fn was_incomplete(&self) -> bool {
        self.progress.iter().flatten().any(|progress| progress.is_incomplete)
    }

    pub fn is_resumed(&self) -> bool {
        self.progress.iter().any(Option::is_some)
    }

    #[inline]
    pub fn send(&mut self, partition: Option<i32>, message: &[u8]) -> anyhow::Result<()> {
        if self.began.is_none() {
            self.producer.begin()?;
            self.began = Some(Instant::now());
        }
        let timestamp = message::timestamp(message);
        if self.horizon.take_if(|horizon| timestamp.is_some_and(|millis| millis < *horizon)).is_some() {
            tracing::warn!(
                "topic {} will soon delete records this old; raise its `retention.ms`",
                self.topic
            );
        }
        if let Some(kept) = &mut self.kept {
            kept.messages.push((partition, message.into()));
            kept.bytes += message.len() + size_of::<(Option<i32>, Box<[u8]>)>();
        }
        self.enqueue(partition, message).or_else(|error| self.send_again(error))
    }

    #[inline]
    fn enqueue(&mut self, partition: Option<i32>, message: &[u8]) -> anyhow::Result<()> {
        if self.window.bytes >= WINDOW_BYTES {
            self.await_earlier_windows()?;
        }
        self.window.records += 1;
        self.window.bytes += message.len();
        let (timestamp, mut parts) = (message::timestamp(message), message::parts(message));
        let (key, value, mut headers) = (parts.next().flatten(), parts.next().flatten(), Vec::new());
        while let Some((Some(name), value)) = parts.next().zip(parts.next()) {
            headers.push((str::from_utf8(name)?, value));
        }
        // To librdkafka, 0 stands for the present.
        let timestamp = self.has_timestamps.then(|| timestamp.map_or(-1, |millis| millis.max(1)));
        let record = Outgoing { topic: &self.topic, partition, key, value, timestamp, headers: &headers };
        let outcome = match self.producer.send(record, QUEUE_TIMEOUT) {
            Poll::Ready(outcome) => outcome.map_err(anyhow::Error::from),
            Poll::Pending => await_broker(|| self.producer.send(record, QUEUE_TIMEOUT)),
        };
        if let Some(Error::Outage(_)) = outcome.as_ref().err().and_then(anyhow::Error::downcast_ref) {
            // An earlier record may have spoilt the transaction, and only a flush tells why.
            await_broker(|| self.producer.flush(POLL_TIMEOUT))?;
        }
        outcome
    }

    fn await_earlier_windows(&mut self) -> anyhow::Result<()> {
        let newest = std::mem::take(&mut self.window);
        await_broker(|| match self.producer.unconfirmed() {
            waiting if waiting <= newest.records => Poll::Ready(Ok(())),
            _ => self.producer.flush(QUEUE_TIMEOUT),
        })
    }

    /// After a transient `error`, aborts the transaction and sends its records in a new one, if they have been kept.
    /// They have then been flushed.
    fn send_again(&mut self, mut error: anyhow::Error) -> anyhow::Result<()> {
        let Some(kept) = self.kept.take() else { return Err(error) };
        for _ in 0..MAX_ATTEMPTS {
            let is_transient = matches!(error.downcast_ref(), Some(Error::Outage(_)));
            if !is_transient || await_broker(|| self.producer.abort(POLL_TIMEOUT)).is_err() {
                break;
            }
            self.producer.begin()?;
            let sent =
                kept.messages.iter().try_for_each(|(partition, message)| self.enqueue(*partition, message));
            match sent.and_then(|()| await_broker(|| self.producer.flush(POLL_TIMEOUT))) {
                Ok(()) => {
                    self.kept = Some(kept);
                    return Ok(());
                }
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    /// Whether it is time to commit. After a pause in the records, the clock is read at once.
    #[inline]
    pub fn is_due(&mut self, has_paused: bool) -> bool {
        if self.kept.as_ref().is_some_and(|kept| kept.bytes >= MAX_KEPT_BYTES) {
            return true;
        }
        self.until_clock = if has_paused || self.until_clock == 0 {
            RECORDS_PER_CLOCK_READING
        } else {
            self.until_clock - 1
        };
        self.until_clock == RECORDS_PER_CLOCK_READING
            && self.began.is_some_and(|time| time.elapsed() >= COMMIT_INTERVAL)
    }

    pub fn commit(&mut self, partition: Option<i32>, progress: &Progress) -> anyhow::Result<()> {
        if let Err(error) = await_broker(|| self.producer.flush(POLL_TIMEOUT)) {
            self.send_again(error)?;
        }
        let partition = &self.partitions[partition.unwrap_or(0) as usize];
        let end = self.group.offsets(std::slice::from_ref(partition), Mark::End)?[0];
        let checkpoint = Checkpoint { offset: end.unwrap_or(0), metadata: progress.to_metadata() };
        await_broker(|| self.producer.include(&self.group, (partition, &checkpoint), POLL_TIMEOUT))?;
        await_broker(|| self.producer.commit(POLL_TIMEOUT))?;
        self.began = None;
        if let Some(kept) = &mut self.kept {
            *kept = KeptRecords::default();
        }
        Ok(())
    }

    /// Spares consumers the wait for an open transaction's timeout, if the broker answers.
    pub fn abort(self) {
        if self.began.is_some() {
            _ = self.producer.flush(POLL_TIMEOUT);
            _ = self.producer.abort(20 * POLL_TIMEOUT);
        }
    }

    /// Whatever is committed after a checkpoint is not this restore's. Nor is a transaction that is still open.
    fn refuse_other_records(
        &self,
        committed: &Properties,
        checkpoints: &[Option<Checkpoint>],
        keeps_partitions: bool,
    ) -> anyhow::Result<()> {
        if self.is_resumed() && !keeps_partitions {
            return Ok(());
        }
        let ends = self.group.offsets(&self.partitions, Mark::End)?;
        let span = |((partition, checkpoint), end): ((&Partition, &Option<Checkpoint>), Option<i64>)| Span {
            partition: partition.clone(),
            next: checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.offset),
            end: end.or(Some(0)),
        };
        let spans = self.partitions.iter().zip(checkpoints).zip(ends).map(span).collect();
        let refusal = |place: &dyn std::fmt::Display| {
            anyhow!(
                "{place} holds records that are not from a restore with these options; --append adds to them"
            )
        };
        let (mut scan, mut moved) = (Scan::of_what_is_left(committed, spans)?, Instant::now());
        while !scan.is_done() {
            if scan.read(POLL_TIMEOUT, |partition, _| Err(refusal(partition)))? > 0 {
                moved = Instant::now();
            } else if moved.elapsed() > 40 * POLL_TIMEOUT {
                bail!(
                    "another producer has a transaction open on topic {}; --append does not wait for it",
                    self.topic
                );
            }
        }
        Ok(())
    }
}

/// A record can be larger than its old topic's limit, since that applied after compression. So the new topic takes as
/// much as the cluster allows.
fn layouts(partitions: i32) -> [TopicLayout; 3] {
    [Some(MAX_RECORD_BYTES), Some(MANAGED_MAX_RECORD_BYTES), None].map(|max_record_bytes| {
        let settings = [("retention.ms", "-1"), ("message.timestamp.type", "CreateTime")];
        let mut settings = BTreeMap::from(settings.map(|(key, value)| (key.to_owned(), value.to_owned())));
        if let Some(bytes) = max_record_bytes {
            settings.insert("max.message.bytes".to_owned(), bytes.to_string());
        }
        TopicLayout { partitions, replicas: -1, settings }
    })
}

/// Repeats a call that is pending.
fn await_broker(mut call: impl FnMut() -> Poll<Result<(), Error>>) -> anyhow::Result<()> {
    const RESUME: &str = "the restore has stopped, and the same command resumes it";
    let started = Instant::now();
    while started.elapsed() < BROKER_TIMEOUT {
        if let Poll::Ready(outcome) = call() {
            return outcome.context(RESUME);
        }
    }
    Err(anyhow!("the broker has not answered for a minute").context(RESUME))
}
