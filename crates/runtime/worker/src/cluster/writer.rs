//! Writing to the config topic. A worker first takes the one transactional id, which fences any other writer, so
//! a transaction that commits was decided on the whole topic.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{self as kafka, Producer};
use culvert_plugin::{Backoff, Jitter};
use culvert_task::TICK;
use culvert_task::broker::{RawEntry, outgoing, poll_until, timed_out};

use super::{Cluster, records};
use crate::settings::ClusterSettings;
use crate::state::{Decide, RequestError};

/// How long a writer that has died can hold up the topic's readers.
const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(10);
/// The jitter keeps two writers from fencing each other for ever.
const WRITE_BACKOFF: Backoff =
    Backoff::new(Duration::from_secs(2)).starting_at(Duration::from_millis(200)).with_jitter(Jitter::Full);

impl Cluster {
    pub(super) fn write(&self, deadline: Instant, decide: Decide<'_>) -> Result<(), RequestError> {
        let _turn = self.writing.try_lock_until(deadline).ok_or_else(timed_out)?;
        let mut backoff = WRITE_BACKOFF;
        loop {
            match self.attempt(deadline, decide) {
                Err(RequestError::Failed(Error::Outage(cause))) if Instant::now() < deadline => {
                    tracing::debug!("writing to the config topic again: {cause}");
                    std::thread::sleep(backoff.next_delay());
                }
                outcome => return outcome,
            }
        }
    }

    fn attempt(&self, deadline: Instant, decide: Decide<'_>) -> Result<(), RequestError> {
        let (settings, topic) = (&self.settings, &self.settings.configs);
        let properties =
            settings.producer(&self.worker).transactional(&settings.writer_id(), TRANSACTION_TIMEOUT);
        let producer = Producer::unpaced(&properties)?;
        let claimed = poll_until(deadline, || producer.claim_id(TICK)).map_err(|error| {
            if error == timed_out() {
                Error::outage(kafka::BROKER, format!("{error}; if it is up, {}", kafka::NO_COORDINATOR))
            } else {
                error
            }
        });
        claimed.map_err(|error| error.at(settings.writer_id()))?;
        self.reader.catch_up(topic, TRANSACTION_TIMEOUT)?;
        let entries = decide(&self.state.configs())?
            .iter()
            .flat_map(records::write_change)
            .map(encode)
            .collect::<Vec<_>>();
        let outgoing: Vec<_> = entries.iter().map(|entry| outgoing(&topic.name, entry)).collect();
        if outgoing.is_empty() {
            return Ok(());
        }
        if outgoing.iter().any(|record| producer.is_too_large(record)) {
            return Err(RequestError::Invalid(
                "in a cluster, a connector's config may take at most 1 MiB".to_owned(),
            ));
        }
        producer.begin()?;
        for record in outgoing {
            poll_until(deadline, || producer.send(record, TICK))?;
        }
        poll_until(deadline, || producer.flush(TICK))?;
        poll_until(deadline, || producer.commit(TICK))?;
        // The change is made, whether or not this worker gets to see it in time.
        _ = self.reader.catch_up(topic, TRANSACTION_TIMEOUT);
        Ok(())
    }
}

/// Why a worker cannot write to the config topic, if that is so for want of transactions.
pub(super) fn transaction_problem(settings: &ClusterSettings, worker: &str) -> Option<String> {
    let id = settings.writer_id();
    let error = kafka::check_transactions(&settings.producer(worker), &id).err()?;
    Some(format!(
        "cannot use the transactional id {id}: {error}. Without it, a cluster cannot create, change or delete \
         connectors; a standalone worker needs no transactions"
    ))
}

pub(super) fn encode((key, value): records::Entry) -> RawEntry {
    (key.into_bytes(), (!value.is_null()).then(|| value.to_string().into_bytes()))
}
