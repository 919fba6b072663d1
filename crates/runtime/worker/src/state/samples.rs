//! The last few minutes of every task's figures. Where there is no recent sample, nothing is known.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use culvert_task::metrics::{SAMPLE_INTERVAL, Sample};

use super::ConnectorTaskId;

/// How far back the status page's charts go.
pub const HISTORY: Duration = Duration::from_secs(300);
/// How long a sample stands for its task. One that is late or lost leaves no hole.
pub(crate) const MAX_SAMPLE_AGE: Duration = SAMPLE_INTERVAL.saturating_mul(3);

/// The samples with their times of arrival, oldest first. A connector's own have the lag of its group's offsets.
#[derive(Default)]
pub struct Samples(BTreeMap<ConnectorTaskId, VecDeque<(Instant, Sample)>>);

impl Samples {
    pub(super) fn add(&mut self, samples: Vec<(ConnectorTaskId, Sample)>, now: Instant) {
        for (id, sample) in samples {
            self.0.entry(id).or_default().push_back((now, sample));
        }
        self.0.retain(|_, history| {
            while history.pop_front_if(|(time, _)| now - *time > HISTORY).is_some() {}
            !history.is_empty()
        });
    }

    /// The sample that stood for a task at `time`.
    pub fn at(&self, id: &ConnectorTaskId, time: Instant) -> Option<Sample> {
        let history = self.0.get(id)?;
        let count = history.partition_point(|(arrival, _)| *arrival <= time);
        let (arrival, sample) = history[count.checked_sub(1)?];
        (time - arrival <= MAX_SAMPLE_AGE).then_some(sample)
    }

    /// The lag of a sink that has this many `tasks`: their sum, or else that of its group's offsets.
    pub fn lag(&self, connector: &str, tasks: usize, time: Instant) -> Option<u64> {
        self.lag_of_tasks(connector, tasks, time)
            .or_else(|| self.at(&ConnectorTaskId::new(connector, None), time)?.lag)
    }

    /// The sum of the tasks' lags, if there are tasks and each knows its own.
    pub(crate) fn lag_of_tasks(&self, connector: &str, tasks: usize, time: Instant) -> Option<u64> {
        let lag_of = |task| self.at(&ConnectorTaskId::new(connector, Some(task)), time)?.lag;
        if tasks == 0 { None } else { (0..tasks).map(lag_of).sum() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_lag(task: Option<usize>, lag: Option<u64>) -> (ConnectorTaskId, Sample) {
        (ConnectorTaskId::new("a", task), Sample { lag, ..Sample::default() })
    }

    #[test]
    fn a_lag_is_never_the_sum_of_only_some_tasks() {
        let (mut samples, now) = (Samples::default(), Instant::now());
        samples
            .add(vec![with_lag(Some(0), Some(0)), with_lag(Some(1), Some(4)), with_lag(Some(2), None)], now);
        assert_eq!([0, 2, 3, 4].map(|tasks| samples.lag("a", tasks, now)), [None, Some(4), None, None]);

        samples.add(vec![with_lag(None, Some(9))], now);
        assert_eq!([0, 2, 3].map(|tasks| samples.lag("a", tasks, now)), [Some(9), Some(4), Some(9)]);
    }

    #[test]
    fn a_sample_stands_from_its_arrival_until_it_is_too_old() {
        let (mut samples, start) = (Samples::default(), Instant::now());
        let second = |count| start + Duration::from_secs(count);
        samples.add(vec![with_lag(Some(0), Some(1))], second(1));
        samples.add(vec![with_lag(Some(0), Some(2))], second(6));
        let lags = [0, 5, 6, 21, 22].map(|count| samples.lag("a", 1, second(count)));
        assert_eq!(lags, [None, Some(1), Some(2), Some(2), None]);
    }
}
