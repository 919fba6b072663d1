//! How a sink task keeps its [`Meters`].

use std::collections::BTreeMap;
use std::time::Instant;

use culvert_kafka::{self as kafka, Mark};

use super::Task;
use crate::meters::Meters;

pub(super) struct Gauge {
    pub meters: Meters,
    /// When it last read a record, or dropped its cut.
    pub busy: Instant,
    /// The partitions' ends, if it had read up to them when it last asked.
    pub caught_up_at: Option<Vec<Option<i64>>>,
    /// The records of the present batch.
    read: u64,
    sent: u64,
    /// The next offset to read, for the slots where it is known.
    positions: BTreeMap<usize, i64>,
    commit_started: Option<Instant>,
    /// When it last asked.
    pub looked: Option<Instant>,
}

impl Gauge {
    pub fn new(meters: Meters) -> Self {
        Self {
            meters,
            busy: Instant::now(),
            caught_up_at: None,
            read: 0,
            sent: 0,
            positions: BTreeMap::new(),
            commit_started: None,
            looked: None,
        }
    }

    #[inline]
    pub fn took(&mut self, is_sent: bool) {
        self.read += 1;
        self.sent += u64::from(is_sent);
    }

    pub fn reached(&mut self, slot: usize, offset: i64) {
        let position = self.positions.entry(slot).or_default();
        *position = offset.max(*position);
    }

    pub fn finish_batch(&mut self, started: Instant) {
        if self.read > 0 {
            self.busy = started;
            self.meters.lock().add_batch(
                std::mem::take(&mut self.read),
                std::mem::take(&mut self.sent),
                started,
            );
        }
    }

    pub fn start_commit(&mut self) {
        self.commit_started.get_or_insert_with(Instant::now);
    }

    pub fn finish_commit(&mut self) {
        self.meters.lock().add_commit(self.commit_started.take().unwrap_or_else(Instant::now));
    }

    /// Its records are still unwritten, and go on ageing.
    pub fn discard_cut(&mut self) {
        let mut figures = self.meters.lock();
        figures.discarded_cuts += u64::from(std::mem::take(&mut figures.active) > 0);
        self.positions.clear();
        (self.commit_started, self.caught_up_at, self.busy) = (None, None, Instant::now());
    }

    /// Its records may be another task's now.
    pub fn forget_cut(&mut self) {
        self.meters.lock().active_since = None;
        self.looked = None;
    }
}

impl Task {
    pub(super) fn measure(&mut self, is_resting: bool) {
        let lag = self.until_next_look().is_zero().then(|| self.lag().ok()).flatten();
        let partitions = self.consumer.partitions().len();
        let mut figures = self.gauge.meters.lock();
        (figures.is_resting, figures.partitions, figures.footprint) =
            (is_resting, partitions, self.sink.footprint());
        figures.lag = lag.or(figures.lag);
    }

    /// Notes how far the cut has come, and from which topics.
    pub(super) fn note_progress(&mut self) {
        for (slot, end) in self.protocol.ends() {
            self.gauge.reached(slot, end);
            self.gauge.meters.lock().topics.insert(self.consumer.partitions()[slot].topic.clone());
        }
    }

    /// It asks the broker, since a task that is paused or stuck fetches nothing from which to learn the ends.
    fn lag(&mut self) -> Result<u64, kafka::Error> {
        (self.gauge.looked, self.gauge.caught_up_at) = (Some(Instant::now()), None);
        self.note_progress();
        let positions = &mut self.gauge.positions;
        for mark in [Mark::Committed, Mark::First] {
            if positions.len() < self.consumer.partitions().len() {
                for (slot, offset) in self.consumer.offsets(mark)?.into_iter().enumerate() {
                    offset.inspect(|&offset| _ = positions.entry(slot).or_insert(offset));
                }
            }
        }
        let ends = self.consumer.offsets(Mark::End)?;
        let behind = |(&slot, position): (&usize, &i64)| u64::try_from(ends[slot]? - position).ok();
        let lag = positions.iter().filter_map(behind).sum();
        self.gauge.caught_up_at = (lag == 0).then_some(ends);
        Ok(lag)
    }
}
