//! What becomes of a record that fails: the `errors.` keys.

mod dead_letters;
mod original;

use std::task::{Poll, ready};
use std::time::Duration;

use culvert_config::Section;
use culvert_error::{Error, Service};
use culvert_kafka::{Partition, Properties, Topics};
use culvert_plugin::{Backoff, Outages};
use jiff::Timestamp;

use self::dead_letters::{DeadLetterPlan, DeadLetters};
pub(crate) use self::original::Original;
use crate::context::TaskContext;
use crate::keys::{self, Tolerance};
use crate::metrics::SharedMetrics;
use crate::pipeline::Fault;

/// The service that is taken to be away if a record's error names none.
const REGISTRY: Service = "the registry";

/// What a connector's `errors.` keys say.
#[derive(Clone)]
pub struct ErrorPolicy {
    skips: bool,
    logs: bool,
    logs_contents: bool,
    max_delay: Duration,
    dead_letters: Option<DeadLetterPlan>,
}

impl ErrorPolicy {
    /// Reads the keys that sinks and sources share.
    pub fn read(file: &Section<'_>) -> Self {
        if file.get(&keys::RETRY_TIMEOUT) > 0 {
            file.warn(&keys::RETRY_TIMEOUT, "has no effect; an outage is retried for as long as it lasts");
        }
        if file.get(&keys::LOG_CONTENTS) && !file.get(&keys::LOG) {
            file.warn(&keys::LOG_CONTENTS, format_args!("has no effect without `{}=true`", keys::LOG.name));
        }
        Self {
            skips: match file.get(&keys::TOLERANCE) {
                Tolerance::None => false,
                Tolerance::All => true,
            },
            logs: file.get(&keys::LOG),
            logs_contents: file.get(&keys::LOG_CONTENTS) && file.get(&keys::LOG),
            max_delay: file.get(&keys::RETRY_DELAY),
            dead_letters: None,
        }
    }

    /// Reads the keys of a sink that reads `topics`. `producer` and `admin` are what its files set for those clients.
    pub fn read_dead_letters(
        &mut self,
        file: &Section<'_>,
        topics: Option<&Topics>,
        producer: &Properties,
        admin: &Properties,
    ) {
        self.dead_letters = DeadLetterPlan::read(file, topics, producer, admin);
        if self.dead_letters.is_some() && !self.skips {
            let fix = "the first bad record still fails the task; `errors.tolerance=all` goes on after its dead letter";
            file.warn(&keys::DEAD_LETTER_TOPIC, fix);
        }
    }

    /// Fails if there is no dead letter topic among the `existing` ones, and it could not be created.
    pub fn probe(&self, existing: &[String]) -> Result<(), Error> {
        self.dead_letters.as_ref().map_or(Ok(()), |plan| plan.probe(existing))
    }

    /// Reports the keys of dead letters in a source's file.
    pub fn dismiss_dead_letters(file: &Section<'_>) {
        file.declare(keys::DEAD_LETTERS);
        for key in keys::DEAD_LETTERS.iter().filter(|key| file.is_set(key)) {
            file.warn(key, "has no effect, as in Java, since only a sink has dead letters");
        }
    }

    /// Makes one task's handler.
    pub fn build(&self, connector: &str, context: &TaskContext) -> Result<ErrorHandler, Error> {
        let dead_letters = self.dead_letters.as_ref().map(|plan| plan.build(connector, context));
        Ok(ErrorHandler {
            policy: self.clone(),
            dead_letters: dead_letters.transpose()?,
            outages: context.resources.outages.clone(),
            metrics: context.metrics.clone(),
            pause: Backoff::new(self.max_delay),
            awaited: REGISTRY,
            skipped: None,
        })
    }
}

/// One task's way with its [`Fault`]s.
pub struct ErrorHandler {
    policy: ErrorPolicy,
    dead_letters: Option<DeadLetters>,
    outages: Outages,
    metrics: SharedMetrics,
    /// Before a record that met an outage is tried again.
    pause: Backoff,
    /// The service that the last such record waited for.
    awaited: Service,
    skipped: Option<Skipped>,
}

/// The records that were skipped since the last commit.
struct Skipped {
    count: u64,
    first: String,
}

impl ErrorHandler {
    /// Makes sure that dead letters have somewhere to go. It must succeed before a record is read.
    pub(crate) fn prepare(&mut self) -> Poll<Result<(), Error>> {
        self.dead_letters.as_mut().map_or(Poll::Ready(Ok(())), DeadLetters::prepare)
    }

    /// Whether [`Self::handle`] looks at a record's [`Original`].
    pub(crate) fn needs_originals(&self) -> bool {
        self.dead_letters.is_some() || self.policy.logs_contents
    }

    /// Sends a sink's record to the dead letter topic if it is at fault, and then [judges](Self::judge) it.
    pub(crate) fn handle(
        &mut self,
        fault: &Fault,
        partition: &Partition,
        offset: i64,
        original: &Original,
        timeout: Duration,
    ) -> Poll<Result<(), Error>> {
        let mut place = format!("{partition}, offset {offset}");
        if matches!(fault.error, Error::Record(_)) {
            ready!(self.send_dead_letter(fault, partition, offset, original, timeout))?;
            if self.policy.logs_contents {
                place = format!("{place} ({})", original.excerpt());
            }
        }
        self.judge(&fault.error, place)?.map(Ok)
    }

    /// Sends a sink's record to the dead letter topic, if there is one.
    pub(crate) fn send_dead_letter(
        &mut self,
        fault: &Fault,
        partition: &Partition,
        offset: i64,
        original: &Original,
        timeout: Duration,
    ) -> Poll<Result<(), Error>> {
        let Some(dead_letters) = &mut self.dead_letters else { return Poll::Ready(Ok(())) };
        let sent = dead_letters.send(fault, partition, offset, original, timeout);
        sent.map_err(|error| error.at(format_args!("{partition}, offset {offset}")))
    }

    /// Ready if the record is skipped, and pending if it must be offered again. A failure ends the task.
    pub fn judge(&mut self, error: &Error, place: String) -> Result<Poll<()>, Error> {
        self.count(error, &place);
        match error {
            Error::Config(_) | Error::Login(_) | Error::Internal(_) => return Err(error.clone().at(place)),
            Error::Outage(cause) => {
                let service = cause.service().unwrap_or(REGISTRY);
                if service != self.awaited {
                    self.outages.forget(self.awaited);
                    self.awaited = service;
                }
                self.outages.report(service, format_args!("{place}: {cause}"));
                self.pause.fail();
                return Ok(Poll::Pending);
            }
            // To skip such a record would be to skip all that are like it.
            Error::Record(_) if !self.policy.skips && error.mismatch().is_some() => {
                return Err(error.clone().at(place));
            }
            Error::Record(cause) if !self.policy.skips => {
                return Err(Error::record(format!(
                    "{place}: {cause}; `errors.tolerance=all` skips such records"
                )));
            }
            Error::Record(cause) if self.policy.logs => tracing::error!("skipping {place}: {cause}"),
            Error::Record(_) => self.skipped.get_or_insert(Skipped { count: 0, first: place }).count += 1,
        }
        Ok(Poll::Ready(()))
    }

    fn count(&self, error: &Error, place: &str) {
        let mut metrics = self.metrics.lock();
        let is_skipped = matches!(error, Error::Record(_)) && self.policy.skips;
        let now = Timestamp::now();
        if is_skipped {
            metrics.first_skipped.get_or_insert_with(|| (now, format!("skipped {place}: {error}")));
        }
        let errors = &mut metrics.errors;
        errors.last = Some(now);
        errors.failures += 1;
        errors.retries += u64::from(matches!(error, Error::Outage(_)));
        errors.skipped += u64::from(is_skipped);
        errors.logged += u64::from(is_skipped && self.policy.logs);
    }

    /// How long it is until the record that met an outage is due again.
    pub fn pause_left(&self) -> Option<Duration> {
        self.pause.left()
    }

    /// Notes that reading has got past the record that met an outage, if there was one.
    #[inline]
    pub fn resume(&mut self) {
        if self.pause.reset() {
            self.outages.clear(self.awaited);
        }
    }

    /// Notes that the record that met an outage is no longer needed.
    pub fn cancel_pause(&mut self) {
        if self.pause.reset() {
            self.outages.forget(self.awaited);
        }
    }

    /// Waits until the broker has every dead letter. After an outage, they must be sent again.
    pub fn flush(&mut self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.dead_letters.as_mut().map_or(Poll::Ready(Ok(())), |dead_letters| dead_letters.flush(timeout))
    }

    /// Says what was skipped since the last call, unless each record has been logged.
    pub fn summarise(&mut self) {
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
