//! A model of librdkafka, with the quirks that the loop has to live with.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::{
    Checkpoint, ConsumerRecord, Delivery, GroupConsumer, LogState, OffsetReset, Partition, Reply, TopicState,
};

use super::cluster::{Cluster, RecordId, SESSION_TIMEOUT, Stage};

/// Its value is the text of its [`RecordId`].
pub struct ModelRecord {
    offset: i64,
    value: String,
}

enum Fetched {
    Record(usize, ModelRecord),
    End(usize, i64),
    OutOfRange(usize),
}

/// What a client does with one partition.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetcher {
    Paused,
    /// It goes by the topic's name, so it reads on into a recreated topic.
    At(i64),
    /// It has met an offset that is out of range, and only a new client can be started again.
    Stopped,
}

/// The part of a client that the simulation can reach while the task owns the rest.
#[derive(Default)]
pub struct ClientState {
    pub member: u32,
    pub fetchers: BTreeMap<Partition, Fetcher>,
    /// The partitions for which this client fetches nothing, and says nothing.
    pub stalled: Vec<Partition>,
    /// How many deliveries the task has got past, by partition.
    pub delivered: BTreeMap<Partition, u64>,
}

pub struct ModelConsumer {
    cluster: Rc<RefCell<Cluster>>,
    pub state: Rc<RefCell<ClientState>>,
    offset_reset: OffsetReset,
    generation: u32,
    partitions: Vec<Partition>,
    has_joined: bool,
    in_hand: VecDeque<Fetched>,
    /// How many commits are under way.
    commits: Rc<()>,
}

impl ModelConsumer {
    pub fn new(cluster: &Rc<RefCell<Cluster>>, offset_reset: OffsetReset) -> Self {
        let state = ClientState { member: cluster.borrow_mut().join(), ..ClientState::default() };
        Self {
            cluster: cluster.clone(),
            state: Rc::new(state.into()),
            offset_reset,
            generation: 0,
            partitions: Vec::new(),
            has_joined: false,
            in_hand: VecDeque::new(),
            commits: Rc::default(),
        }
    }

    /// `None` once the member is evicted.
    fn stage(&self) -> Option<Stage> {
        self.cluster.borrow().members.get(&self.state.borrow().member).map(|member| member.stage.clone())
    }

    /// Has the broker run `answer` after one delay, and the reply arrive after another.
    fn request<T: 'static>(&self, answer: impl FnOnce(&mut Cluster) -> Option<T> + 'static) -> Reply<T> {
        let cluster = self.cluster.clone();
        Reply::new(async move {
            delay(&cluster).await;
            let answer = answer(&mut cluster.borrow_mut());
            delay(&cluster).await;
            answer.ok_or_else(|| Error::outage(BROKER, "the request has failed"))
        })
    }

    fn join_anew(&mut self) {
        let mut cluster = self.cluster.borrow_mut();
        let mut state = self.state.borrow_mut();
        cluster.leave(state.member);
        (state.member, self.has_joined) = (cluster.join(), false);
    }

    fn hold(&mut self, partitions: Vec<Partition>) {
        assert_eq!(Rc::strong_count(&self.commits), 1, "the assignment changed while a commit was under way");
        self.state.borrow_mut().fetchers =
            partitions.iter().map(|partition| (partition.clone(), Fetcher::Paused)).collect();
        self.partitions = partitions;
        self.in_hand.clear();
    }
}

async fn delay(cluster: &Rc<RefCell<Cluster>>) {
    let is_slow = cluster.borrow_mut().rng.u8(..10) == 0;
    let due = if is_slow { cluster.borrow_mut().within(2) } else { Duration::ZERO };
    poll_fn(|_| if cluster.borrow().now >= due { Poll::Ready(()) } else { Poll::Pending }).await;
}

fn topic_state(cluster: &Cluster, partition: &Partition) -> TopicState {
    cluster.log_id(partition).map_or(TopicState::Deleted, |(id, _)| TopicState::Exists(Some(id)))
}

impl GroupConsumer for ModelConsumer {
    type Record = ModelRecord;

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn offset_reset(&self) -> OffsetReset {
        self.offset_reset
    }

    fn session_timeout(&self) -> Duration {
        SESSION_TIMEOUT
    }

    fn poll_group(&mut self) -> Result<(), Error> {
        if self.stage().is_none() && self.partitions.is_empty() {
            self.join_anew();
        }
        Ok(())
    }

    fn has_joined(&self) -> bool {
        self.has_joined
    }

    fn is_evicted(&self) -> bool {
        self.stage().is_none()
    }

    fn must_rebalance(&self) -> bool {
        !matches!(self.stage(), Some(Stage::Stable | Stage::Joining))
    }

    fn rebalance(&mut self) -> Result<(), Error> {
        let (partitions, stage) = match self.stage() {
            Some(Stage::Offered(partitions)) => (partitions, Stage::Stable),
            Some(_) => (Vec::new(), Stage::Joining),
            None => {
                self.join_anew();
                (Vec::new(), Stage::Joining)
            }
        };
        self.hold(partitions);
        let mut cluster = self.cluster.borrow_mut();
        let member = cluster.members.get_mut(&self.state.borrow().member).unwrap();
        (self.generation, self.has_joined) = (member.generation, stage == Stage::Stable);
        member.stage = stage;
        Ok(())
    }

    fn reconnect(&mut self) -> Result<(), Error> {
        self.hold(Vec::new());
        self.join_anew();
        self.state.borrow_mut().stalled.clear();
        Ok(())
    }

    fn has_topics(&mut self) -> Reply<bool> {
        self.request(|cluster| (!cluster.fails(Duration::ZERO)).then_some(!cluster.topics.is_empty()))
    }

    fn topic_states(&mut self) -> Reply<Vec<TopicState>> {
        let partitions = self.partitions.clone();
        self.request(move |cluster| {
            let fails = cluster.fails(Duration::ZERO);
            (!fails).then(|| partitions.iter().map(|partition| topic_state(cluster, partition)).collect())
        })
    }

    fn log_states(&mut self) -> Reply<Vec<LogState>> {
        let (mut topics, cluster, partitions) =
            (self.topic_states(), self.cluster.clone(), self.partitions.clone());
        Reply::new(async move {
            let topics = poll_fn(|_| topics.poll()).await?;
            let states = partitions.iter().zip(topics).map(|(partition, topic)| {
                let cluster = cluster.borrow();
                let log = cluster.log(partition).filter(|log| cluster.now >= log.has_leader_at);
                let log = log.filter(|_| topic != TopicState::Deleted).map(|log| log.offsets());
                LogState { topic, log: log.ok_or_else(|| "it has no leader".to_owned()) }
            });
            let states = states.collect();
            delay(&cluster).await;
            Ok(states)
        })
    }

    fn committed(&mut self) -> Result<Vec<Option<Checkpoint>>, Error> {
        let mut cluster = self.cluster.borrow_mut();
        let back_at = cluster.coordinator_back_at;
        if cluster.fails(back_at) {
            return Err(Error::outage(BROKER, "the coordinator has moved"));
        }
        Ok(self.partitions.iter().map(|partition| cluster.checkpoints.get(partition).cloned()).collect())
    }

    fn commit(&mut self, checkpoints: &[(usize, Checkpoint)]) -> Reply<()> {
        let by_name = checkpoints
            .iter()
            .map(|(index, checkpoint)| (self.partitions[*index].clone(), checkpoint.clone()));
        let (checkpoints, member, generation) =
            (by_name.collect(), self.state.borrow().member, self.generation);
        let under_way = self.commits.clone();
        self.request(move |cluster| {
            drop(under_way);
            cluster.commit(member, generation, checkpoints).then_some(())
        })
    }

    fn start(&mut self, offsets: &[Option<i64>]) -> Result<(), Error> {
        self.in_hand.clear();
        for (fetcher, offset) in self.state.borrow_mut().fetchers.values_mut().zip(offsets) {
            *fetcher = match (*fetcher, offset) {
                (Fetcher::Stopped, Some(_)) => {
                    return Err(Error::outage(BROKER, "its fetcher has stopped"));
                }
                (Fetcher::Stopped, None) => Fetcher::Stopped,
                (_, offset) => offset.map_or(Fetcher::Paused, Fetcher::At),
            };
        }
        Ok(())
    }

    fn pause(&mut self, index: usize) {
        if let Some(fetcher @ Fetcher::At(_)) =
            self.state.borrow_mut().fetchers.get_mut(&self.partitions[index])
        {
            *fetcher = Fetcher::Paused;
        }
    }

    fn fetch(&mut self) {
        if !self.in_hand.is_empty() || self.must_rebalance() {
            return;
        }
        let (mut cluster, mut state) = (self.cluster.borrow_mut(), self.state.borrow_mut());
        let ClientState { fetchers, stalled, .. } = &mut *state;
        for (index, (partition, fetcher)) in fetchers.iter_mut().enumerate() {
            let (count, fails) = (cluster.rng.usize(..6), cluster.fails(Duration::ZERO));
            let (Fetcher::At(position), Some(log)) = (*fetcher, cluster.log(partition)) else { continue };
            if fails || cluster.now < log.has_leader_at || stalled.contains(partition) {
                continue;
            }
            if !(log.start..=log.end).contains(&position) {
                *fetcher = Fetcher::Stopped;
                self.in_hand.push_back(Fetched::OutOfRange(index));
                continue;
            }
            let stable_end = log.offsets().stable_end.max(position);
            let mut readable = log.records.range(position..stable_end).copied().peekable();
            if readable.peek().is_none() && position < stable_end {
                *fetcher = Fetcher::At(stable_end);
                self.in_hand.push_back(Fetched::End(index, stable_end));
            }
            for offset in readable.take(count) {
                *fetcher = Fetcher::At(offset + 1);
                let value = text_of((cluster.log_id(partition).unwrap(), offset));
                self.in_hand.push_back(Fetched::Record(index, ModelRecord { offset, value }));
            }
        }
    }

    fn peek(&self) -> Option<Delivery<'_, ModelRecord>> {
        Some(match *self.in_hand.front()? {
            Fetched::Record(index, ref record) => Delivery::Record { index, record },
            Fetched::End(index, offset) => Delivery::End { index, offset },
            Fetched::OutOfRange(index) => Delivery::OutOfRange { index, diverged_at: None },
        })
    }

    fn advance(&mut self) {
        let (Fetched::Record(index, _) | Fetched::End(index, _) | Fetched::OutOfRange(index)) =
            self.in_hand.pop_front().unwrap();
        *self.state.borrow_mut().delivered.entry(self.partitions[index].clone()).or_default() += 1;
    }
}

fn text_of(((topic_id, partition), offset): RecordId) -> String {
    format!("{topic_id} {partition} {offset}")
}

/// The inverse of [`text_of`].
pub fn record_id(value: &[u8]) -> RecordId {
    let words: Vec<_> = str::from_utf8(value).unwrap().split(' ').collect();
    ((words[0].parse().unwrap(), words[1].parse().unwrap()), words[2].parse().unwrap())
}

impl ConsumerRecord for ModelRecord {
    fn offset(&self) -> i64 {
        self.offset
    }

    fn timestamp(&self) -> Option<i64> {
        None
    }

    fn key(&self) -> Option<&[u8]> {
        None
    }

    fn value(&self) -> Option<&[u8]> {
        Some(self.value.as_bytes())
    }

    fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        std::iter::empty()
    }
}
