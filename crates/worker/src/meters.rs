//! What a task counts, for the metrics and the status page. It reports once for a batch, not for each record.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_connector::Footprint;
use jiff::Timestamp;
use parking_lot::Mutex;

/// How often figures are sampled.
pub(crate) const BEAT: Duration = Duration::from_secs(5);
/// Rates, means and maxima cover 30 seconds, as Java's do.
const BEATS_KEPT: usize = 6;

pub(crate) type Meters = Arc<Mutex<Figures>>;

/// One task's, since it was started on this worker.
#[derive(Clone, Default)]
pub(crate) struct Figures {
    /// The size of each batch that came from Kafka or the source.
    pub read: Tally,
    /// How much of each was neither filtered out nor skipped.
    pub sent: Tally,
    pub batch_millis: Tally,
    pub commit_millis: Tally,
    pub failed_commits: u64,
    /// Cuts that were dropped, to be read again.
    pub discarded_cuts: u64,
    /// The records that are read, but not yet committed.
    pub active: u64,
    /// When the first of them was read.
    pub active_since: Option<Instant>,
    pub partitions: usize,
    /// The offsets that a sink has yet to read. Only one that runs knows them.
    pub lag: Option<u64>,
    pub footprint: Footprint,
    pub replays: u64,
    pub mismatches: u64,
    pub errors: ErrorCounts,
    /// Those used since the supervisor last emptied this.
    pub topics: BTreeSet<String>,
    /// Whether a pause has taken effect.
    pub is_resting: bool,
    pub beats: u64,
    pub resting_beats: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ErrorCounts {
    /// Failed attempts at a record, which include the `retries`.
    pub failures: u64,
    pub retries: u64,
    pub skipped: u64,
    pub logged: u64,
    pub letters: u64,
    pub lost_letters: u64,
    pub last: Option<Timestamp>,
}

/// A task's figures over one beat.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pulse {
    pub records_per_second: f64,
    pub lag: u64,
    /// The age of the oldest record that is not yet committed.
    pub unwritten_seconds: u64,
}

impl Figures {
    /// Ends a beat. A task that is running with nothing to do has no pulse.
    pub fn beat(&mut self) -> Option<Pulse> {
        let records_per_second = self.read.current.sum / BEAT.as_secs_f64();
        for tally in [&mut self.read, &mut self.sent, &mut self.batch_millis, &mut self.commit_millis] {
            tally.beat();
        }
        self.beats += 1;
        self.resting_beats += u64::from(self.is_resting);
        let (lag, unwritten_seconds) = (self.lag.unwrap_or(0), self.unwritten_for().as_secs());
        Some(Pulse { records_per_second, lag, unwritten_seconds })
            .filter(|it| self.is_resting || *it != Pulse::default())
    }

    pub fn unwritten_for(&self) -> Duration {
        self.active_since.map(|since| since.elapsed()).unwrap_or_default()
    }

    /// Counts a batch. Its `sent` records stay active until the next commit.
    pub fn add_batch(&mut self, read: u64, sent: u64, started: Instant) {
        self.read.add(read as f64);
        self.sent.add(sent as f64);
        self.batch_millis.add_time(started);
        self.active += sent;
        self.active_since.get_or_insert(started);
    }

    pub fn add_commit(&mut self, started: Instant) {
        self.commit_millis.add_time(started);
        (self.active, self.active_since) = (0, None);
    }
}

/// A series of amounts: in all, and in the last few beats.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub count: u64,
    pub sum: f64,
    current: Window,
    past: VecDeque<Window>,
}

#[derive(Clone, Copy, Default)]
struct Window {
    count: u64,
    sum: f64,
    most: f64,
}

impl Tally {
    pub fn add(&mut self, amount: f64) {
        let Window { count, sum, most } = self.current;
        self.current = Window { count: count + 1, sum: sum + amount, most: most.max(amount) };
        self.count += 1;
        self.sum += amount;
    }

    /// Adds the milliseconds since `started`.
    pub fn add_time(&mut self, started: Instant) {
        self.add(started.elapsed().as_secs_f64() * 1000.0);
    }

    /// For each second, over the beats that are complete.
    pub fn rate(&self) -> f64 {
        ratio(self.past.iter().map(|window| window.sum).sum(), BEAT.as_secs_f64() * self.past.len() as f64)
    }

    pub fn mean(&self) -> f64 {
        ratio(self.windows().map(|it| it.sum).sum(), self.windows().map(|it| it.count as f64).sum())
    }

    pub fn most(&self) -> f64 {
        self.windows().map(|window| window.most).fold(0.0, f64::max)
    }

    fn windows(&self) -> impl Iterator<Item = &Window> {
        self.past.iter().chain([&self.current])
    }

    fn beat(&mut self) {
        self.past.push_front(std::mem::take(&mut self.current));
        self.past.truncate(BEATS_KEPT);
    }
}

/// Zero, if there is no whole.
pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_forgets_all_but_its_totals() {
        let mut tally = Tally::default();
        assert_eq!((tally.rate(), tally.mean()), (0.0, 0.0));
        tally.add(40.0);
        tally.add(10.0);
        tally.beat();
        assert_eq!((tally.rate(), tally.mean(), tally.most()), (10.0, 25.0, 40.0));
        (0..BEATS_KEPT).for_each(|_| tally.beat());
        assert_eq!((tally.rate(), tally.most(), tally.count, tally.sum), (0.0, 0.0, 2, 50.0));
    }
}
