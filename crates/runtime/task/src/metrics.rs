//! What a task counts, for `/metrics` and the status page. It reports once for a batch, not for each record, and never
//! reads the metrics back to decide anything.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_plugin::Footprint;
use jiff::Timestamp;
use parking_lot::Mutex;

/// How often the metrics are sampled.
pub const SAMPLE_INTERVAL: Duration = Duration::from_secs(5);
/// Rates, means and maxima cover 30 seconds, as Java's do.
const WINDOWS_KEPT: usize = 6;
/// A lag that has not been measured again for this long is unknown.
const MAX_LAG_AGE: Duration = Duration::from_secs(30);

/// A task's metrics, as it and its worker hold them.
pub type SharedMetrics = Arc<Mutex<TaskMetrics>>;

/// One task's metrics, since it was started on this worker.
#[derive(Clone, Default)]
pub struct TaskMetrics {
    /// The size of each batch that came from Kafka or the source.
    pub read: Series,
    /// How much of each batch was neither filtered out nor skipped.
    pub sent: Series,
    /// How long each batch took.
    pub batch_millis: Series,
    /// How long each commit took, from the end of its cut.
    pub commit_millis: Series,
    /// The attempts at a commit that failed.
    pub failed_commits: u64,
    /// Cuts that were dropped, to be read again.
    pub discarded_cuts: u64,
    /// The records that are read, but not yet committed.
    pub active: u64,
    /// When the first active record was read.
    pub active_since: Option<Instant>,
    /// How many partitions a sink holds.
    pub partitions: usize,
    /// The offsets that a sink has yet to read, while it is in its group and every leader answers.
    pub lag: Option<MeasuredLag>,
    /// What a sink's open cut holds.
    pub footprint: Footprint,
    /// The partitions whose cut was replayed.
    pub replays: u64,
    /// The replayed partitions that came out differently.
    pub mismatches: u64,
    /// The offsets that were removed from their logs before a sink had stored them.
    pub gap_records: u64,
    /// The latest such loss, in words.
    pub latest_gap: Option<String>,
    /// Why the sink may repeat records after a crash, although it is meant not to.
    pub caveat: Option<String>,
    /// The records that failed.
    pub errors: ErrorCounts,
    /// The first record that was skipped since the supervisor last took this: when, and why.
    pub first_skipped: Option<(Timestamp, String)>,
    /// The topics used since the supervisor last emptied this.
    pub topics: BTreeSet<String>,
    /// Whether a pause has taken effect.
    pub is_resting: bool,
    /// How often the metrics have been sampled.
    pub samples: u64,
    /// How many of those samples found the task paused.
    pub resting_samples: u64,
}

/// What has become of the records that failed.
#[derive(Clone, Copy, Default)]
pub struct ErrorCounts {
    /// Failed attempts at a record, which include the `retries`.
    pub failures: u64,
    /// The attempts that met an outage.
    pub retries: u64,
    /// The records that were skipped.
    pub skipped: u64,
    /// The skipped records that were logged.
    pub logged: u64,
    /// The dead letters that were queued.
    pub letters: u64,
    /// The dead letters that the broker did not take.
    pub lost_letters: u64,
    /// When the last attempt failed.
    pub last: Option<Timestamp>,
}

/// A lag that knows its age.
#[derive(Clone, Copy)]
pub struct MeasuredLag {
    records: u64,
    time: Instant,
}

impl MeasuredLag {
    /// A lag that has just been measured.
    pub fn new(records: u64) -> Self {
        Self { records, time: Instant::now() }
    }

    /// The lag, unless it is too old to tell anything.
    pub fn if_recent(self) -> Option<u64> {
        (self.time.elapsed() < MAX_LAG_AGE).then_some(self.records)
    }
}

/// A task's metrics over one [`SAMPLE_INTERVAL`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// How fast it has read.
    pub records_per_second: f64,
    /// The offsets that a sink has yet to read, if that is known.
    pub lag: Option<u64>,
    /// The age of the oldest record that is not yet committed.
    pub unwritten_seconds: u64,
}

impl TaskMetrics {
    /// Ends a window. It must be called once in each [`SAMPLE_INTERVAL`].
    pub fn end_window(&mut self) {
        for series in [&mut self.read, &mut self.sent, &mut self.batch_millis, &mut self.commit_millis] {
            series.end_window();
        }
        self.samples += 1;
        self.resting_samples += u64::from(self.is_resting);
    }

    /// The present figures, with the rate of the last window that has ended.
    pub fn sample(&self) -> Sample {
        let records = self.read.past.front().map_or(0.0, |window| window.sum);
        Sample {
            records_per_second: records / SAMPLE_INTERVAL.as_secs_f64(),
            lag: self.lag.and_then(MeasuredLag::if_recent),
            unwritten_seconds: self.unwritten_for().as_secs(),
        }
    }

    /// The age of the oldest record that is not yet committed.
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

    /// Counts a commit, which leaves no record active.
    pub fn add_commit(&mut self, started: Instant) {
        self.commit_millis.add_time(started);
        self.active = 0;
        self.active_since = None;
    }

    pub(crate) fn add_gap(&mut self, records: u64, description: String) {
        self.gap_records += records;
        self.latest_gap = Some(description);
    }

    /// The cut's records are still unwritten, and go on ageing.
    pub fn discard_cut(&mut self) {
        self.discarded_cuts += u64::from(self.active > 0);
        self.active = 0;
    }
}

/// A series of amounts: in all, and in the last few windows.
#[derive(Clone, Default)]
pub struct Series {
    /// How many amounts there have been.
    pub count: u64,
    /// The sum of all of them.
    pub sum: f64,
    current: Window,
    past: VecDeque<Window>,
}

#[derive(Clone, Copy, Default)]
struct Window {
    count: u64,
    sum: f64,
    max: f64,
}

impl Series {
    fn add(&mut self, amount: f64) {
        let Window { count, sum, max } = self.current;
        self.current = Window { count: count + 1, sum: sum + amount, max: max.max(amount) };
        self.count += 1;
        self.sum += amount;
    }

    /// Adds the milliseconds since `started`.
    pub fn add_time(&mut self, started: Instant) {
        self.add(started.elapsed().as_secs_f64() * 1000.0);
    }

    /// The sum for each second, over the windows that are complete.
    pub fn rate(&self) -> f64 {
        let seconds = SAMPLE_INTERVAL.as_secs_f64() * self.past.len() as f64;
        ratio(self.past.iter().map(|window| window.sum).sum(), seconds)
    }

    /// The mean of the recent amounts.
    pub fn mean(&self) -> f64 {
        let count = self.windows().map(|window| window.count as f64).sum();
        ratio(self.windows().map(|window| window.sum).sum(), count)
    }

    /// The largest of the recent amounts.
    pub fn max(&self) -> f64 {
        self.windows().map(|window| window.max).fold(0.0, f64::max)
    }

    fn windows(&self) -> impl Iterator<Item = &Window> {
        self.past.iter().chain([&self.current])
    }

    fn end_window(&mut self) {
        self.past.push_front(std::mem::take(&mut self.current));
        self.past.truncate(WINDOWS_KEPT);
    }
}

/// Zero, if there is no whole.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_forgets_all_but_its_totals() {
        let mut series = Series::default();
        assert_eq!((series.rate(), series.mean()), (0.0, 0.0));
        series.add(40.0);
        series.add(10.0);
        series.end_window();
        assert_eq!((series.rate(), series.mean(), series.max()), (10.0, 25.0, 40.0));
        (0..WINDOWS_KEPT).for_each(|_| series.end_window());
        assert_eq!((series.rate(), series.max(), series.count, series.sum), (0.0, 0.0, 2, 50.0));
    }
}
