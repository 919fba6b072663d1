//! What a connection has done, for `check --connect` to show.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::error::DatabaseError;

/// A longer statement is cut short.
const MAX_STEP_CHARS: usize = 2000;

/// Clones share their lines.
#[derive(Clone, Default)]
pub struct Steps(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    /// Each step with its outcome, and the time that it took first.
    steps: Vec<(String, &'static str, Option<Duration>)>,
    secret_query: Option<String>,
}

impl Steps {
    /// Steps in which the text of a user's `query` does not show.
    pub fn hiding(secret_query: Option<String>) -> Self {
        Self(Arc::new(Mutex::new(Log { steps: Vec::new(), secret_query })))
    }

    pub fn add(&self, step: &str, error: Option<&DatabaseError>, took: Duration) {
        match error {
            None => self.push(step, "ok", Some(took)),
            Some(error) => self.push(&format!("{step}: {error}"), "failed", Some(took)),
        }
    }

    /// Notes a statement that cannot be tried without writing.
    pub fn add_untried(&self, step: &str) {
        self.push(step, "untried", None);
    }

    pub fn lines(&self) -> Vec<String> {
        let log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let line = |(step, outcome, took): &(String, &str, Option<Duration>)| {
            let took = took.map(|took| format!("{} ms", took.as_millis())).unwrap_or_default();
            format!("  {outcome:<7} {took:>8}  {step}")
        };
        log.steps.iter().map(line).collect()
    }

    /// A step that is repeated with the same outcome is shown once.
    fn push(&self, step: &str, outcome: &'static str, took: Option<Duration>) {
        let mut log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let step = match &log.secret_query {
            Some(query) => step.replace(query, "<query>"),
            None => step.to_owned(),
        };
        let step: String =
            step.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_STEP_CHARS).collect();
        if !log.steps.iter().any(|(known, known_outcome, _)| (known, *known_outcome) == (&step, outcome)) {
            log.steps.push((step, outcome, took));
        }
    }
}
