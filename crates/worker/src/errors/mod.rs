//! What becomes of a record that fails: the `errors.` keys.

mod dead_letters;

use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use culvert_config::Section;
use culvert_connector::{Failure, Outages};
use culvert_kafka::{self as kafka, Message, Partition, Topics};

use self::dead_letters::{DeadLetterPlan, DeadLetters};
use crate::clients::Clients;
use crate::keys;
use crate::pipeline::Fault;

/// The only service that a converter depends on.
const REGISTRY: &str = "the registry";
const FIRST_DELAY: Duration = Duration::from_millis(300);
/// How much of a key or a value is logged.
const LOGGED_BYTES: usize = 1024;

#[derive(Clone)]
pub(crate) struct ErrorPolicy {
    skips: bool,
    logs: bool,
    logs_contents: bool,
    longest_delay: Duration,
    dead_letters: Option<DeadLetterPlan>,
}

impl ErrorPolicy {
    pub fn read(file: &Section<'_>, topics: Option<&Topics>, clients: &Clients) -> Self {
        if file.integer::<i64>(&keys::RETRY_TIMEOUT) > 0 {
            file.warn(&keys::RETRY_TIMEOUT, "has no effect; an outage is retried for as long as it lasts");
        }
        Self {
            skips: file.choice(&keys::TOLERANCE) == "all",
            logs: file.boolean(&keys::LOG),
            logs_contents: file.boolean(&keys::LOG_CONTENTS),
            longest_delay: Duration::from_millis(file.integer(&keys::RETRY_DELAY)),
            dead_letters: DeadLetterPlan::read(file, topics, clients),
        }
    }

    pub fn build(
        &self,
        connector: &str,
        task: usize,
        outages: Outages,
    ) -> Result<ErrorHandler, kafka::Error> {
        let dead_letters =
            self.dead_letters.as_ref().map(|plan| plan.build(connector, task, outages.clone()));
        let dead_letters = dead_letters.transpose()?;
        Ok(ErrorHandler { policy: self.clone(), dead_letters, outages, pause: None, skipped: None })
    }
}

/// One task's way with its [`Fault`]s.
pub(crate) struct ErrorHandler {
    policy: ErrorPolicy,
    dead_letters: Option<DeadLetters>,
    outages: Outages,
    pause: Option<Pause>,
    skipped: Option<Skipped>,
}

/// The wait before a record that met an outage is tried again.
struct Pause {
    since: Instant,
    length: Duration,
}

/// The records that the open cut has skipped.
struct Skipped {
    count: u64,
    first: String,
}

impl ErrorHandler {
    /// Makes sure that dead letters have somewhere to go. It must succeed before a record is read.
    pub fn prepare(&mut self) -> Poll<Result<(), Failure>> {
        self.dead_letters.as_mut().map_or(Poll::Ready(Ok(())), DeadLetters::prepare)
    }

    /// Ready if the record is skipped or ends the task. Pending if it must be offered again.
    pub fn handle(
        &mut self,
        fault: &Fault,
        partition: &Partition,
        message: &Message,
        patience: Duration,
    ) -> Poll<Result<(), Failure>> {
        let place = format!("{partition}, offset {}", message.offset());
        let cause = match &fault.failure {
            Failure::Record(cause) => cause,
            Failure::Config(_) => return Poll::Ready(Err(fault.failure.clone().at(place))),
            Failure::Outage(cause) => {
                self.outages.report(REGISTRY, format_args!("{place}: {cause}"));
                let length = self.pause.as_ref().map_or(FIRST_DELAY, |last| last.length.saturating_mul(2));
                self.pause =
                    Some(Pause { since: Instant::now(), length: length.min(self.policy.longest_delay) });
                return Poll::Pending;
            }
        };
        if let Some(dead_letters) = &mut self.dead_letters {
            ready!(dead_letters.send(fault, partition, message, patience)).map_err(|it| it.at(&place))?;
        }
        let contents = match self.policy.logs && self.policy.logs_contents {
            true => format!(" (key {}, value {})", excerpt(message.key()), excerpt(message.value())),
            false => String::new(),
        };
        if !self.policy.skips {
            let failure = format!("{place}{contents}: {cause}; `errors.tolerance=all` skips such records");
            return Poll::Ready(Err(Failure::Record(failure)));
        }
        if self.policy.logs {
            tracing::error!("skipping {place}{contents}: {cause}");
        } else {
            self.skipped.get_or_insert(Skipped { count: 0, first: place }).count += 1;
        }
        Poll::Ready(Ok(()))
    }

    /// How long it is until the record that met an outage is due again.
    pub fn pause_left(&self) -> Option<Duration> {
        self.pause.as_ref().and_then(|pause| pause.length.checked_sub(pause.since.elapsed()))
    }

    /// Notes that reading has got past the record that met an outage, if there was one.
    pub fn resume(&mut self) {
        if self.pause.take().is_some() {
            self.outages.clear(REGISTRY);
        }
    }

    /// Notes that the record that met an outage is no longer needed.
    pub fn cancel_pause(&mut self) {
        if self.pause.take().is_some() {
            self.outages.forget(REGISTRY);
        }
    }

    /// Waits until the broker has every dead letter. After an outage, they must be sent again.
    pub fn flush(&mut self, patience: Duration) -> Poll<Result<(), Failure>> {
        self.dead_letters.as_mut().map_or(Poll::Ready(Ok(())), |dead_letters| dead_letters.flush(patience))
    }

    /// Says what the cut has skipped, unless each record has been logged.
    pub fn cut_published(&mut self) {
        if let Some(Skipped { count, first }) = self.skipped.take() {
            tracing::warn!(
                "skipped {count} record(s), the first at {first}; `errors.log.enable=true` says why"
            );
        }
    }

    /// Forgets a cut that will be read again.
    pub fn cut_discarded(&mut self) {
        self.skipped = None;
        self.cancel_pause();
    }
}

/// The start of a key or a value, escaped so that it stays on one line of the log.
fn excerpt(bytes: Option<&[u8]>) -> String {
    match bytes {
        None => "null".to_owned(),
        Some(bytes) if bytes.len() <= LOGGED_BYTES => format!("`{}`", bytes.escape_ascii()),
        Some(bytes) => format!("`{}`… of {} bytes", bytes[..LOGGED_BYTES].escape_ascii(), bytes.len()),
    }
}
