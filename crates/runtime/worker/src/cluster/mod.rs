//! Distributed mode. There is no leader, and workers do not talk to each other: the group's coordinator deals the
//! work, transactions put writes in order, and compacted topics hold the state.

mod member;
mod reader;
pub(crate) mod records;
mod topics;
mod writer;

use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{BatchRecord, Group, ProduceBatch, Producer, Properties};
use culvert_task::TICK;
use culvert_task::broker::{outgoing, poll_until};
use culvert_task::source::{Offset, Offsets};
use parking_lot::Mutex;

use self::member::Absence;
pub(crate) use self::member::GroupMember;
use self::reader::StateTopicReader;
pub(crate) use self::topics::probe;
use self::writer::encode;
use crate::settings::ClusterSettings;
use crate::state::{ClusterState, Decide, Report, RequestError, StateBackend};

/// After this long, a wait counts as an outage.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const MEMBER_REFRESH_INTERVAL: Duration = Duration::from_secs(1);

/// The [`StateBackend`] of a cluster's member.
pub(crate) struct Cluster {
    settings: Arc<ClusterSettings>,
    worker: String,
    state: Arc<ClusterState>,
    reader: Arc<StateTopicReader>,
    writing: Mutex<()>,
    reports: Producer,
    /// A flush tells of every failure since the last, so writers take turns.
    offsets: Mutex<Producer>,
}

impl Cluster {
    /// Starts to read the state topics, and to join the group.
    pub fn connect(
        settings: &Arc<ClusterSettings>,
        worker: &str,
        state: &Arc<ClusterState>,
    ) -> Result<(Arc<Self>, GroupMember), Error> {
        let (reader, slots) = StateTopicReader::start(settings, worker, state.clone())?;
        let producer = || Producer::unpaced(&settings.producer(worker));
        let cluster = Arc::new(Self {
            settings: settings.clone(),
            worker: worker.to_owned(),
            state: state.clone(),
            reader: reader.clone(),
            writing: Mutex::default(),
            reports: producer()?,
            offsets: Mutex::new(producer()?),
        });
        let consumer = settings.consumer(worker);
        let weak = Arc::downgrade(&cluster);
        let member = GroupMember::join(settings, worker, slots, reader)?;
        let absence = member.absence();
        spawn("members", move || refresh_members(&weak, &consumer, &absence))?;
        // The connectors that the cluster has can run without transactions, so the start does not wait for this.
        let (settings, worker) = (settings.clone(), worker.to_owned());
        spawn("transactions", move || {
            if let Some(problem) = writer::transaction_problem(&settings, &worker) {
                tracing::error!("{problem}");
            }
        })?;
        Ok((cluster, member))
    }

    /// Waits until the state has all that the config and status topics held at the call.
    pub fn read_to_end(&self) -> Result<(), Error> {
        self.reader.catch_up(&self.settings.statuses, REQUEST_TIMEOUT).and_then(|()| self.catch_up())
    }
}

impl StateBackend for Cluster {
    fn update_configs(&self, timeout: Duration, decide: Decide<'_>) -> Result<(), RequestError> {
        self.write(Instant::now() + timeout, decide)
    }

    fn catch_up(&self) -> Result<(), Error> {
        self.reader.catch_up(&self.settings.configs, REQUEST_TIMEOUT)
    }

    fn report(&self, report: Report) {
        let entry = encode(records::write_report(&report));
        if matches!(report, Report::Samples { .. } | Report::Skipped { .. }) {
            let mut batch = ProduceBatch::default();
            let value = entry.1.as_deref().unwrap_or_default();
            batch.push(BatchRecord { key: Some(&entry.0), value, partition: Some(0), tag: 0 });
            _ = self.reports.send_batch(&self.settings.slots.name, &mut batch, Duration::ZERO);
        } else {
            _ = self.reports.send(outgoing(&self.settings.statuses.name, &entry), Duration::ZERO);
        }
        // A worker's own figures must not depend on the brokers, whose outage they are to show.
        if matches!(report, Report::Samples { .. }) {
            self.state.status_map.lock().apply(report);
        }
    }

    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error> {
        self.reader
            .catch_up(&self.settings.offsets, REQUEST_TIMEOUT)
            .map(|()| self.reader.offsets_of(connector))
    }

    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error> {
        let producer = self.offsets.lock();
        let deadline = Instant::now() + REQUEST_TIMEOUT;
        for entry in offsets.iter().map(|offset| offset.entry(connector)) {
            poll_until(deadline, || producer.send(outgoing(&self.settings.offsets.name, &entry), TICK))?;
        }
        poll_until(deadline, || producer.flush(TICK))
    }
}

/// Keeps the list of workers fresh, and tells of reports that were lost.
fn refresh_members(cluster: &Weak<Cluster>, consumer: &Properties, absence: &Mutex<Absence>) {
    let mut working = None;
    while let Some(cluster) = cluster.upgrade() {
        let group = working.take().map_or_else(|| Group::of(consumer), Ok);
        match group.and_then(|group| Ok((group.members()?, group))) {
            Ok((members, group)) => {
                absence.lock().note_listing(members.contains(&cluster.worker), Instant::now());
                cluster.state.status_map.lock().workers = Some(members);
                working = Some(group);
            }
            Err(error) => tracing::debug!("cannot list the workers: {error}"),
        }
        if let Poll::Ready(Err(error)) = cluster.reports.flush(Duration::ZERO) {
            tracing::warn!("cannot report on the tasks: {error}");
        }
        std::thread::sleep(MEMBER_REFRESH_INTERVAL);
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    spawned
        .map(drop)
        .map_err(|error| Error::retry(format!("cannot start a thread: {error}")).with_source(error))
}
