//! The thread that reads the state topics for ever, and feeds the [`ClusterState`].

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{Mark, Message, Partition, Scan, Span, Survey};
use culvert_task::source::{OffsetEntries, Offsets};
use parking_lot::{Condvar, Mutex};
use serde_json::Value as Json;

use super::records::{self, Entry};
use crate::settings::{ClusterSettings, StateTopic};
use crate::state::{ClusterState, ConfigChange, Report};

const READ_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct StateTopicReader {
    /// It sees the high watermark, so that an open transaction is awaited and not skipped.
    survey: Survey,
    /// Only committed records are read.
    positions: Mutex<Result<BTreeMap<Partition, i64>, Error>>,
    moved: Condvar,
    offsets: Mutex<OffsetEntries>,
}

struct ReaderThread {
    scan: Scan,
    worker: String,
    state: Arc<ClusterState>,
    config_topic: String,
    offset_topic: String,
    /// A restart or a logger's level before this offset was meant for the workers of its time.
    first_fresh_config: i64,
}

impl StateTopicReader {
    /// Creates the topics that are missing. Also returns the number of slots.
    pub fn start(
        cluster: &ClusterSettings,
        worker: &str,
        state: Arc<ClusterState>,
    ) -> Result<(Arc<Self>, usize), Error> {
        let consumer = cluster.consumer(worker);
        let uncommitted = consumer.clone().with("isolation.level", "read_uncommitted");
        let survey = Survey::new(&uncommitted)?;
        let spans_of = |topic: &StateTopic, mark| {
            let partitions = topic.prepare(cluster, &survey)?;
            let offsets = survey.offsets(&partitions, mark)?;
            let span =
                |(partition, next): (_, Option<i64>)| Span { partition, next: next.unwrap_or(0), end: None };
            Ok::<Vec<_>, Error>(partitions.into_iter().zip(offsets).map(span).collect())
        };
        let mut spans = spans_of(&cluster.configs, Mark::First)?;
        let config_end = survey.offsets(&[spans[0].partition.clone()], Mark::End)?;
        spans.extend(spans_of(&cluster.offsets, Mark::First)?);
        spans.extend(spans_of(&cluster.statuses, Mark::First)?);
        let slots = spans_of(&cluster.slots, Mark::End)?;
        spans.extend(slots.first().cloned());
        let thread = ReaderThread {
            scan: Scan::new(&consumer.with("isolation.level", "read_committed"), spans)?,
            worker: worker.to_owned(),
            state,
            config_topic: cluster.configs.name.clone(),
            offset_topic: cluster.offsets.name.clone(),
            first_fresh_config: config_end[0].unwrap_or(0),
        };
        let positions = Mutex::new(Ok(thread.positions()));
        let reader = Arc::new(Self { survey, positions, moved: Condvar::new(), offsets: Mutex::default() });
        let weak = Arc::downgrade(&reader);
        super::spawn("state-topics", move || thread.run(&weak))?;
        Ok((reader, slots.len()))
    }

    /// Fails once the topics can no longer be read.
    pub fn check(&self) -> Result<(), Error> {
        self.positions.lock().as_ref().map(drop).map_err(Error::clone)
    }

    /// Waits until all that `topic` held at the call has been read.
    pub fn catch_up(&self, topic: &StateTopic, timeout: Duration) -> Result<(), Error> {
        let deadline = Instant::now() + timeout;
        let partitions: Vec<_> = self
            .positions
            .lock()
            .clone()?
            .into_keys()
            .filter(|partition| partition.topic == topic.name)
            .collect();
        let ends = self.survey.offsets(&partitions, Mark::End)?;
        let mut guard = self.positions.lock();
        loop {
            let positions = guard.as_ref().map_err(Error::clone)?;
            let Some((behind, _)) =
                partitions.iter().zip(&ends).find(|&(partition, end)| Some(positions[partition]) < *end)
            else {
                return Ok(());
            };
            if self.moved.wait_until(&mut guard, deadline).timed_out() {
                return Err(Error::retry(format!(
                    "{behind} is not read to its end; a transaction may be open"
                )));
            }
        }
    }

    pub fn offsets_of(&self, connector: &str) -> Offsets {
        Offsets::among(&self.offsets.lock(), connector)
    }
}

impl ReaderThread {
    fn run(mut self, reader: &Weak<StateTopicReader>) {
        while let Some(reader) = reader.upgrade() {
            let positions = match self.read(&reader) {
                Ok(0) => continue,
                Ok(_) => Ok(self.positions()),
                Err(error) => Err(error.into_fatal().at("cannot follow the cluster's topics")),
            };
            let has_failed = positions.is_err();
            *reader.positions.lock() = positions;
            reader.moved.notify_all();
            if has_failed {
                return;
            }
        }
    }

    fn read(&mut self, reader: &StateTopicReader) -> Result<u64, Error> {
        self.scan.read(READ_TIMEOUT, |partition, message| {
            if partition.topic == self.offset_topic {
                let key = message.key().unwrap_or_default().to_vec();
                reader.offsets.lock().insert(key, message.value().map(<[u8]>::to_vec));
            } else if partition.topic == self.config_topic {
                let is_fresh = message.offset() >= self.first_fresh_config;
                match entry(partition, message).as_ref().and_then(records::read_change) {
                    Some(ConfigChange::Restart { .. } | ConfigChange::Logger { .. }) if !is_fresh => {}
                    Some(change) => self.state.apply(change),
                    None => {}
                }
            } else if let Some(report) = entry(partition, message).as_ref().and_then(records::read_report) {
                let mut status_map = self.state.status_map.lock();
                match report {
                    Report::Samples { worker, .. } if worker == self.worker => {
                        status_map.echoed_at = Some(Instant::now());
                    }
                    report => status_map.apply(report),
                }
            }
            Ok(())
        })
    }

    fn positions(&self) -> BTreeMap<Partition, i64> {
        self.scan.spans().iter().map(|span| (span.partition.clone(), span.next)).collect()
    }
}

fn entry(partition: &Partition, message: &Message) -> Option<Entry> {
    let key = message.key().and_then(|key| str::from_utf8(key).ok());
    let entry =
        key.map(str::to_owned).zip(message.value().map_or(Ok(Json::Null), serde_json::from_slice).ok());
    if entry.is_none() {
        tracing::warn!("ignoring {partition}, offset {}, which Connect did not write", message.offset());
    }
    entry
}
