//! The lag of sinks whose tasks cannot tell it, since they have failed or do not run. It is measured from their groups'
//! offsets, on a thread that exists only once there has been such a sink.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{LagReader, Properties};
use culvert_task::metrics::{MeasuredLag, SAMPLE_INTERVAL};
use parking_lot::Mutex;

use crate::state::ConnectorDefinition;
use crate::{Connector, Work};

const ROUND_INTERVAL: Duration = Duration::from_millis(500);
/// A task that is about to start needs no stand-in.
const FIRST_DELAY: Duration = Duration::from_secs(1);
/// Many sinks are measured less often, so that a fleet which is stopped costs next to nothing.
const INTERVAL_PER_SINK: Duration = Duration::from_millis(200);
/// It is short enough for a lag to stay recent.
const MAX_INTERVAL: Duration = Duration::from_secs(20);
/// A login that is refused must not be tried so often that its account gets locked.
const DELAY_AFTER_REFUSAL: Duration = Duration::from_secs(600);

type Watches = Mutex<BTreeMap<String, Watch>>;

#[derive(Default)]
pub(super) struct GroupLags {
    watches: Arc<Watches>,
    has_thread: bool,
}

struct Watch {
    definition: Arc<ConnectorDefinition>,
    lag: Option<MeasuredLag>,
    due: Instant,
}

impl GroupLags {
    /// Has these sinks measured from now on, and no others. Their definitions must have been read.
    pub fn watch(&mut self, sinks: BTreeMap<&String, &Arc<ConnectorDefinition>>) {
        let mut watches = self.watches.lock();
        watches.retain(|name, watch| sinks.get(name).is_some_and(|new| Arc::ptr_eq(new, &watch.definition)));
        for (name, definition) in sinks {
            let watch =
                Watch { definition: definition.clone(), lag: None, due: Instant::now() + FIRST_DELAY };
            watches.entry(name.clone()).or_insert(watch);
        }
        if !self.has_thread && !watches.is_empty() {
            let watches = Arc::downgrade(&self.watches);
            let thread = std::thread::Builder::new().name("group-lag".to_owned());
            self.has_thread = thread.spawn(move || keep_measuring(&watches)).is_ok();
        }
    }

    /// The sinks whose lag is known.
    pub fn known(&self) -> Vec<(String, u64)> {
        let watches = self.watches.lock();
        watches.iter().filter_map(|(name, watch)| Some((name.clone(), watch.lag?.if_recent()?))).collect()
    }
}

fn keep_measuring(watches: &Weak<Watches>) {
    let mut readers = Readers::default();
    while let Some(watches) = watches.upgrade() {
        let mut due = Vec::new();
        for watch in watches.lock().values().filter(|watch| watch.due <= Instant::now()) {
            due.push(watch.definition.clone());
        }
        let interval = (INTERVAL_PER_SINK * watches.lock().len() as u32).clamp(SAMPLE_INTERVAL, MAX_INTERVAL);
        for definition in due {
            let Some(connector) = definition.connector() else { continue };
            let outcome = readers.measure(connector);
            if let Err(error) = &outcome {
                tracing::debug!("cannot measure the lag of {}: {error}", connector.name);
            }
            if let Some(watch) = watches.lock().get_mut(&connector.name)
                && Arc::ptr_eq(&watch.definition, &definition)
            {
                let is_refused = matches!(outcome, Err(Error::Config(_) | Error::Login(_)));
                watch.due = Instant::now() + if is_refused { DELAY_AFTER_REFUSAL } else { interval };
                watch.lag = outcome.ok().flatten().map(MeasuredLag::new);
            }
        }
        readers.end_round();
        std::thread::sleep(ROUND_INTERVAL);
    }
}

/// One client for each way of reaching the brokers, so that a hundred stopped sinks cost one.
#[derive(Default)]
struct Readers {
    open: Vec<OpenReader>,
    /// Those that have met an outage in this round. Their other sinks do not wait for the same timeout.
    away: Vec<(Properties, Error)>,
}

struct OpenReader {
    properties: Properties,
    reader: LagReader,
    used_at: Instant,
}

impl Readers {
    /// `None` if a partition has no leader.
    fn measure(&mut self, connector: &Connector) -> Result<Option<u64>, Error> {
        let Work::Sink(sink) = &connector.work else { return Ok(None) };
        let consumer = connector.client();
        let properties = LagReader::properties(&consumer);
        if let Some((_, outage)) = self.away.iter().find(|(away, _)| *away == properties) {
            return Err(outage.clone());
        }
        let mut reader = match self.open.iter().position(|open| open.properties == properties) {
            Some(index) => self.open.swap_remove(index).reader,
            None => LagReader::new(&consumer)?,
        };
        match reader.read(&consumer, &sink.topics) {
            Ok(partitions) => {
                self.open.push(OpenReader { properties, reader, used_at: Instant::now() });
                Ok(partitions.iter().map(|partition| partition.lag).sum())
            }
            Err(error) => {
                if matches!(error, Error::Outage(_)) {
                    self.away.push((properties, error.clone()));
                }
                Err(error)
            }
        }
    }

    fn end_round(&mut self) {
        self.away.clear();
        self.open.retain(|open| open.used_at.elapsed() < 2 * MAX_INTERVAL);
    }
}
