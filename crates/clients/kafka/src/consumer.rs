//! A [`GroupConsumer`] on librdkafka.

use std::collections::BTreeSet;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::{Offset, TopicPartitionList};

use crate::client::Handle;
use crate::context::{Notes, Rebalance};
use crate::error::{from_client, from_code};
use crate::fetch_buffer::FetchBuffer;
use crate::native::{Client, FetchLimit, Isolation, Message, Queue, member_epoch, set_fetch_limit};
use crate::partition::{offset_list, partitions_in};
use crate::subscription::Subscription;
use crate::survey::checkpoints;
use crate::{
    BROKER, Checkpoint, Delivery, GroupConsumer, LogState, OffsetReset, Partition, Properties, Reply,
    TopicState, Topics, logs,
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// The default of the clients, and of the broker under the newer group protocol.
const SESSION_TIMEOUT: Duration = Duration::from_secs(45);
const FETCH_WAIT_KEY: &str = "fetch.wait.max.ms";
/// How long a broker holds a fetch that finds nothing. It answers as soon as a record comes.
const IDLE_FETCH_WAIT: Duration = Duration::from_millis(500);
/// The shorter wait while records flow, since every other request to that broker waits behind the fetch.
const BUSY_FETCH_WAIT: Duration = Duration::from_millis(100);

/// A member of a consumer group. It belongs to the thread that made it.
pub struct Consumer {
    buffer: FetchBuffer,
    subscription: Subscription,
    /// Sorted.
    partitions: Vec<Partition>,
    /// Parallel to `partitions`.
    paused: Vec<bool>,
    has_joined: bool,
    /// When something was last fetched, while fetches have the shorter wait.
    busy_at: Option<Instant>,
    topics: Topics,
    properties: Properties,
    client: Client,
}

impl Consumer {
    /// Starts to join the group.
    pub fn new(properties: &Properties, topics: Topics) -> Result<Self, Error> {
        // Where to go on is the owner's decision.
        let mut native = properties.clone().with("auto.offset.reset", "error");
        if matches!(topics, Topics::Matching(_)) {
            // librdkafka asks for the matching topics by name, which would bring a deleted one back.
            native = native.with("allow.auto.create.topics", false);
        }
        let client = BaseConsumer::start(&native)?;
        Ok(Self {
            buffer: FetchBuffer::new(Queue::waking(&client), &client, properties),
            subscription: Subscription::new(topics.clone(), properties.metadata_interval()),
            partitions: Vec::new(),
            paused: Vec::new(),
            has_joined: false,
            busy_at: None,
            topics,
            properties: properties.clone(),
            client,
        })
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        Handle::context(&*self.client).notes()
    }

    /// A request to a partition's leader waits behind any fetch there.
    fn request_timeout(&self) -> Duration {
        REQUEST_TIMEOUT + self.properties.duration(FETCH_WAIT_KEY).unwrap_or_default()
    }

    /// Shortens the fetches' wait while records flow, unless the config sets it.
    fn adjust_fetch_wait(&mut self, has_fetched: bool) {
        let was_busy = self.busy_at.is_some();
        if has_fetched {
            self.busy_at = Some(Instant::now());
        }
        if self.busy_at.is_some_and(|time| time.elapsed() > IDLE_FETCH_WAIT) {
            self.busy_at = None;
        }
        if was_busy != self.busy_at.is_some() && self.properties.get(FETCH_WAIT_KEY).is_none() {
            let wait = if was_busy { IDLE_FETCH_WAIT } else { BUSY_FETCH_WAIT };
            set_fetch_limit(&self.client, FetchLimit::MaxWaitMillis, wait.as_millis() as usize);
        }
    }

    /// Takes on or gives up partitions, and keeps `held` equal to the assignment.
    fn carry_out(&mut self, rebalance: Rebalance, held: &mut BTreeSet<Partition>) -> Result<(), Error> {
        self.has_joined = matches!(rebalance, Rebalance::Assign(_));
        let rebalance = match rebalance {
            Rebalance::Assign(mut assigned) => {
                for partition in partitions_in(&assigned) {
                    self.buffer.divert(&partition);
                    held.insert(partition);
                }
                // Without an offset, librdkafka would fetch the group's by itself, and never again if that failed.
                assigned.set_all_offsets(Offset::Offset(0)).map_err(from_client)?;
                self.client.pause(&assigned).map_err(from_client)?;
                Rebalance::Assign(assigned)
            }
            Rebalance::Revoke(revoked) => {
                for partition in partitions_in(&revoked) {
                    held.remove(&partition);
                }
                Rebalance::Revoke(revoked)
            }
        };
        rebalance.carry_out(&self.client).map_err(from_client)
    }

    fn pause_all(&mut self) -> Result<(), Error> {
        self.buffer.clear();
        self.paused = vec![true; self.partitions.len()];
        let all = offset_list(self.partitions.iter().map(|partition| (partition, Offset::Invalid)));
        self.client.pause(&all.map_err(from_client)?).map_err(from_client)
    }
}

impl GroupConsumer for Consumer {
    type Record = Message;

    #[inline]
    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn offset_reset(&self) -> OffsetReset {
        match self.properties.get("auto.offset.reset") {
            Some("earliest") => OffsetReset::Earliest,
            Some("latest") => OffsetReset::Latest,
            _ => OffsetReset::None,
        }
    }

    fn session_timeout(&self) -> Duration {
        self.properties.duration("session.timeout.ms").unwrap_or(SESSION_TIMEOUT)
    }

    fn poll_group(&mut self) -> Result<(), Error> {
        let subscribed = self.subscription.refresh(&self.client);
        self.client.catch_up()?;
        let unreachable = self.notes().unreachable.take();
        unreachable.map_or(subscribed, |cause| Err(Error::outage(BROKER, cause)))
    }

    fn has_joined(&self) -> bool {
        // The newer protocol tells a member nothing if it has no partition for it.
        self.has_joined
            || (self.properties.get("group.protocol") == Some("consumer") && member_epoch(&self.client) > 0)
    }

    fn is_evicted(&self) -> bool {
        self.client.assignment_lost()
    }

    fn must_rebalance(&self) -> bool {
        !self.notes().rebalances.is_empty()
    }

    fn rebalance(&mut self) -> Result<(), Error> {
        let rebalances = std::mem::take(&mut self.notes().rebalances);
        let mut held = BTreeSet::from_iter(self.partitions.drain(..));
        let outcome = rebalances.into_iter().try_for_each(|rebalance| self.carry_out(rebalance, &mut held));
        self.partitions = held.into_iter().collect();
        self.pause_all().and(outcome)
    }

    fn reconnect(&mut self) -> Result<(), Error> {
        let old = std::mem::replace(self, Self::new(&self.properties, self.topics.clone())?);
        // Leaving the group takes until the session ends if no broker answers, so another thread waits for that.
        let client = old.client.clone();
        drop(old);
        let closing = std::thread::Builder::new().name("closing".to_owned()).spawn(move || drop(client));
        closing
            .map(drop)
            .map_err(|cause| Error::config(format!("cannot start a thread: {cause}")).with_source(cause))
    }

    fn has_topics(&mut self) -> Reply<bool> {
        Reply::new(logs::any_exists(&self.client, self.subscription.topics(), self.request_timeout()))
    }

    fn topic_states(&mut self) -> Reply<Vec<TopicState>> {
        Reply::new(logs::topic_states(&self.client, self.partitions.clone(), self.request_timeout()))
    }

    fn log_states(&mut self) -> Reply<Vec<LogState>> {
        let isolation = match self.properties.get("isolation.level") {
            Some(level) if level.eq_ignore_ascii_case("read_uncommitted") => Isolation::ReadUncommitted,
            _ => Isolation::ReadCommitted,
        };
        Reply::new(logs::log_states(&self.client, self.partitions.clone(), isolation, self.request_timeout()))
    }

    fn committed(&mut self) -> Result<Vec<Option<Checkpoint>>, Error> {
        checkpoints(&self.client, &self.partitions, REQUEST_TIMEOUT).map_err(from_client)
    }

    fn commit(&mut self, checkpoints: &[(usize, Checkpoint)]) -> Reply<()> {
        let mut offsets = TopicPartitionList::new();
        for (index, Checkpoint { offset, metadata }) in checkpoints {
            let partition = &self.partitions[*index];
            let mut entry = offsets.add_partition(&partition.topic, partition.number);
            entry.set_offset(Offset::Offset(*offset)).expect("an offset is not negative");
            entry.set_metadata(metadata);
        }
        let outcome = Queue::waking(&self.client).commit(&offsets);
        Reply::new(async {
            outcome.await.map_err(|code| from_code(code, format_args!("cannot commit offsets: {code}")))
        })
    }

    fn start(&mut self, offsets: &[Option<i64>]) -> Result<(), Error> {
        self.pause_all()?;
        let starts = self.partitions.iter().zip(offsets);
        let starts = offset_list(
            starts.filter_map(|(partition, offset)| Some((partition, Offset::Offset((*offset)?)))),
        )
        .map_err(from_client)?;
        if starts.count() == 0 {
            return Ok(());
        }
        let starts = self.client.seek_partitions(starts, REQUEST_TIMEOUT).map_err(from_client)?;
        for entry in starts.elements() {
            entry.error().map_err(from_client)?;
        }
        self.client.resume(&starts).map_err(from_client)?;
        self.paused = offsets.iter().map(Option::is_none).collect();
        Ok(())
    }

    fn pause(&mut self, index: usize) {
        if !self.paused[index] {
            let partition = offset_list([(&self.partitions[index], Offset::Invalid)].into_iter());
            self.paused[index] = partition.and_then(|partition| self.client.pause(&partition)).is_ok();
        }
    }

    fn fetch(&mut self) {
        self.buffer.refill(&self.partitions, Duration::ZERO);
        self.adjust_fetch_wait(self.peek().is_some());
    }

    #[inline]
    fn peek(&self) -> Option<Delivery<'_, Message>> {
        self.buffer.peek(&self.partitions)
    }

    #[inline]
    fn advance(&mut self) {
        self.buffer.advance();
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        Handle::context(&*self.client).prepare_to_leave(&self.client);
    }
}
