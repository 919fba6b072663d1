//! Each connector's last errors, for the status page. They outlast the restart of a task.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;

use super::ConnectorTaskId;

/// How many traces, and how many skipped records, are kept for a connector.
const KEPT_OF_EACH_KIND: usize = 5;

/// A failure, an outage, a warning or a skipped record.
#[derive(Clone)]
pub struct LoggedError {
    /// The task that met it, or `None` for the connector itself.
    pub task: Option<usize>,
    /// When it began.
    pub time: Timestamp,
    /// What it was.
    pub text: String,
}

/// The errors, by connector.
#[derive(Default)]
pub struct ErrorLog(BTreeMap<String, ConnectorErrors>);

/// The two kinds are kept apart, so that a run of bad records does not push out a failure.
#[derive(Default)]
struct ConnectorErrors {
    traces: VecDeque<LoggedError>,
    skipped: VecDeque<LoggedError>,
}

impl ErrorLog {
    /// A connector's errors, the latest first.
    pub fn of(&self, connector: &str) -> Vec<LoggedError> {
        let Some(ConnectorErrors { traces, skipped }) = self.0.get(connector) else { return Vec::new() };
        let mut errors: Vec<_> = traces.iter().chain(skipped).cloned().collect();
        errors.sort_by_key(|error| std::cmp::Reverse(error.time));
        errors
    }

    pub(crate) fn add_trace(&mut self, id: &ConnectorTaskId, time: Timestamp, text: &str) {
        let errors = self.0.entry(id.connector.clone()).or_default();
        add(&mut errors.traces, LoggedError { task: id.task, time, text: text.to_owned() });
    }

    pub(super) fn add_skipped(&mut self, id: ConnectorTaskId, time: Timestamp, text: String) {
        add(&mut self.0.entry(id.connector).or_default().skipped, LoggedError { task: id.task, time, text });
    }

    pub(super) fn forget(&mut self, connector: &str) {
        self.0.remove(connector);
    }
}

/// An outage is one error, however often its cause is renewed.
fn add(errors: &mut VecDeque<LoggedError>, new: LoggedError) {
    errors.retain(|old| (old.task, old.time) != (new.task, new.time));
    errors.push_front(new);
    errors.truncate(KEPT_OF_EACH_KIND);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_one_error_and_skipped_records_do_not_push_it_out() {
        let (mut log, id) = (ErrorLog::default(), ConnectorTaskId::new("a", Some(0)));
        let second = |count| Timestamp::from_second(count).unwrap();
        log.add_trace(&id, second(1), "first cause");
        log.add_trace(&id, second(1), "later cause");
        for count in 2..10 {
            log.add_skipped(id.clone(), second(count), count.to_string());
        }
        let texts: Vec<_> = log.of("a").into_iter().map(|error| error.text).collect();
        assert_eq!(texts, ["9", "8", "7", "6", "5", "later cause"]);
    }
}
