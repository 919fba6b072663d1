//! Distributed mode. There is no leader, and workers do not talk to each other: the group's coordinator deals the
//! work, transactions put writes in order, and compacted topics hold the state.

mod follower;
pub(crate) mod keys;
pub(crate) mod records;
mod seat;
mod settings;
mod topics;
mod writer;

use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{BatchRecord, Group, ProduceBatch, Producer, Properties};
use culvert_task::TICK;
use parking_lot::Mutex;

use self::follower::Follower;
pub(crate) use self::seat::Seat;
pub(crate) use self::settings::ClusterSettings;
pub(crate) use self::topics::{StateTopic, probe};
use self::writer::encode;
pub(crate) use self::writer::{outgoing, until};
use crate::offsets::{Offset, Offsets};
use crate::state::{Decide, Refusal, Report, Store, View};

/// After this long, a wait counts as an outage.
const PATIENCE: Duration = Duration::from_secs(3);
const ROLL_CALL_INTERVAL: Duration = Duration::from_secs(1);

/// The [`Store`] of a cluster's member.
pub(crate) struct Cluster {
    settings: Arc<ClusterSettings>,
    worker: String,
    view: Arc<View>,
    follower: Arc<Follower>,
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
        view: &Arc<View>,
    ) -> Result<(Arc<Self>, Seat), Error> {
        let (follower, slots) = Follower::start(settings, worker, view.clone())?;
        let producer = || Producer::unpaced(&settings.producer(worker));
        let cluster = Arc::new(Self {
            settings: settings.clone(),
            worker: worker.to_owned(),
            view: view.clone(),
            follower: follower.clone(),
            writing: Mutex::default(),
            reports: producer()?,
            offsets: Mutex::new(producer()?),
        });
        let (consumer, weak) = (settings.consumer(worker), Arc::downgrade(&cluster));
        spawn("roll-call", move || call_the_roll(&weak, &consumer))?;
        let seat = Seat::take(settings, worker, slots, follower)?;
        // The connectors that the cluster has can run without transactions, so the start does not wait for this.
        let (settings, worker) = (settings.clone(), worker.to_owned());
        spawn("transactions", move || {
            if let Some(problem) = writer::transaction_problem(&settings, &worker) {
                tracing::error!("{problem}");
            }
        })?;
        Ok((cluster, seat))
    }

    /// Waits until the view has all that the config and status topics held at the call.
    pub fn read_to_end(&self) -> Result<(), Error> {
        self.follower.catch_up(&self.settings.statuses, PATIENCE).and_then(|()| self.catch_up())
    }
}

impl Store for Cluster {
    fn amend(&self, patience: Duration, decide: Decide<'_>) -> Result<(), Refusal> {
        self.write(Instant::now() + patience, decide)
    }

    fn catch_up(&self) -> Result<(), Error> {
        self.follower.catch_up(&self.settings.configs, PATIENCE)
    }

    fn report(&self, report: Report) {
        let entry = encode(records::write_report(&report));
        if matches!(report, Report::Pulses { .. }) {
            let mut parcel = ProduceBatch::default();
            let value = entry.1.as_deref().unwrap_or_default();
            parcel.push(BatchRecord { key: Some(&entry.0), value, partition: Some(0), tag: 0 });
            _ = self.reports.send_batch(&self.settings.slots.name, &mut parcel, Duration::ZERO);
        } else {
            _ = self.reports.send(outgoing(&self.settings.statuses.name, &entry), Duration::ZERO);
        }
    }

    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error> {
        self.follower.catch_up(&self.settings.offsets, PATIENCE).map(|()| self.follower.offsets_of(connector))
    }

    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error> {
        let (producer, deadline) = (self.offsets.lock(), Instant::now() + PATIENCE);
        for entry in offsets.iter().map(|offset| offset.entry(connector)) {
            until(deadline, || producer.send(outgoing(&self.settings.offsets.name, &entry), TICK))?;
        }
        until(deadline, || producer.flush(TICK))
    }
}

/// Keeps the list of workers fresh, and tells of reports that were lost.
fn call_the_roll(cluster: &Weak<Cluster>, consumer: &Properties) {
    let mut working = None;
    while let Some(cluster) = cluster.upgrade() {
        let group = working.take().map_or_else(|| Group::of(consumer), Ok);
        match group.and_then(|group| Ok((group.members()?, group))) {
            Ok((members, group)) => {
                (cluster.view.board.lock().workers, working) = (Some(members), Some(group))
            }
            Err(error) => tracing::debug!("cannot list the workers: {error}"),
        }
        if let Poll::Ready(Err(error)) = cluster.reports.flush(Duration::ZERO) {
            tracing::warn!("cannot report on the tasks: {error}");
        }
        std::thread::sleep(ROLL_CALL_INTERVAL);
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    spawned.map(drop).map_err(|error| Error::retry(format!("cannot start a thread: {error}")))
}
