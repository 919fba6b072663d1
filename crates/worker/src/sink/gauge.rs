//! How a sink task keeps its [`Meters`].

use std::collections::BTreeMap;
use std::time::Instant;

use culvert_kafka::{self as kafka, Mark};

use super::Task;
use crate::meters::{BEAT, Meters};

pub(super) struct Gauge {
    pub meters: Meters,
    /// The records of the present batch.
    read: u64,
    sent: u64,
    /// The next offset to read, for the slots where it is known.
    positions: BTreeMap<usize, i64>,
    commit_started: Option<Instant>,
    lag_measured: Option<Instant>,
}

impl Gauge {
    pub fn new(meters: Meters) -> Self {
        Self {
            meters,
            read: 0,
            sent: 0,
            positions: BTreeMap::new(),
            commit_started: None,
            lag_measured: None,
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
        self.commit_started = None;
    }

    /// Its records may be another task's now.
    pub fn forget_cut(&mut self) {
        self.meters.lock().active_since = None;
    }
}

impl Task {
    pub(super) fn measure(&mut self, is_resting: bool) {
        let is_due = self.gauge.lag_measured.is_none_or(|time| time.elapsed() >= BEAT);
        let partitions = self.consumer.partitions().len();
        let lag = match partitions {
            0 => Some(0),
            _ if is_due => self.lag().ok(),
            _ => None,
        };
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
        self.gauge.lag_measured = Some(Instant::now());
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
        Ok(positions.iter().filter_map(behind).sum())
    }
}
