//! The calls of a producer that has a `transactional.id`.
//!
//! After a transient error the producer is spent: another has taken its id, or its transaction has timed out.
//! What it has not committed is aborted by the next one to claim the id.

use std::task::Poll;
use std::time::Duration;

use culvert_error::Error;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::Producer as _;
use rdkafka::{Offset, TopicPartitionList};

use super::Producer;
use crate::client::Handle;
use crate::error::{from_client, from_code};
use crate::{BROKER, Checkpoint, Partition, Properties, Survey};

/// Why a transactional id cannot be claimed, although the brokers answer.
pub const NO_COORDINATOR: &str = "no transaction coordinator answers; the brokers may have no transactions, or be fewer \
                                  than their `transaction.state.log.replication.factor`";
/// A cluster's first transaction has to wait for the coordinators' topic to be created.
const COORDINATOR_TIMEOUT: Duration = Duration::from_secs(15);

impl Properties {
    /// Adds what a producer with transactions needs. They last for at most `timeout`.
    pub fn transactional(self, id: &str, timeout: Duration) -> Self {
        self.with("transactional.id", id)
            .with("transaction.timeout.ms", timeout.as_millis())
            .with("enable.idempotence", true)
            .with("acks", "all")
            .with("delivery.timeout.ms", 0)
    }
}

/// Finds out whether a producer could use the transactional id, without taking it from its holder.
///
/// It asks for a transaction timeout that no broker allows. A coordinator refuses that after it has checked the
/// permission, and before it changes anything.
pub fn check_transactions(properties: &Properties, id: &str) -> Result<(), Error> {
    let too_long = Duration::from_millis(i32::MAX as u64);
    let producer = Producer::unpaced(&properties.clone().transactional(id, too_long))?;
    match producer.client.init_transactions(COORDINATOR_TIMEOUT) {
        Ok(()) => Ok(()),
        Err(KafkaError::Transaction(error)) if error.code() == Code::InvalidTransactionTimeout => Ok(()),
        Err(KafkaError::Transaction(error)) if error.is_retriable() => {
            Err(Error::outage(BROKER, NO_COORDINATOR))
        }
        Err(KafkaError::Transaction(error)) => Err(from_code(error.code(), error.string())),
        Err(error) => Err(from_client(error)),
    }
}

impl Producer {
    /// Takes the id, which fences its earlier holders and settles what they have left open.
    pub fn claim_id(&self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.conclude(self.client.init_transactions(timeout))
    }

    /// Opens a transaction.
    pub fn begin(&self) -> Result<(), Error> {
        self.client.begin_transaction().map_err(from_client)
    }

    /// Makes a commit of `group` part of the transaction.
    pub fn include(
        &self,
        group: &Survey,
        (partition, checkpoint): (&Partition, &Checkpoint),
        timeout: Duration,
    ) -> Poll<Result<(), Error>> {
        let mut list = TopicPartitionList::new();
        let mut entry = list.add_partition(&partition.topic, partition.number);
        entry.set_offset(Offset::Offset(checkpoint.offset)).map_err(from_client)?;
        entry.set_metadata(&checkpoint.metadata);
        let member = group.0.group_metadata().ok_or_else(|| Error::internal("there is no `group.id`"))?;
        self.conclude(self.client.send_offsets_to_transaction(&list, &member, timeout))
    }

    /// Commits the transaction, whose records must have been [flushed](Self::flush).
    pub fn commit(&self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.conclude(self.client.commit_transaction(timeout))
    }

    /// Aborts the transaction, and drops the records that are held.
    pub fn abort(&self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.discard_held();
        self.conclude(self.client.abort_transaction(timeout))
    }

    /// The refusal of a batch that has spoilt the open transaction, and its topic. The records behind that batch are purged, and
    /// are reported before it.
    pub(super) fn refusal_in_transaction(&self) -> Option<(Code, String)> {
        // Within a transaction this call changes nothing, and answers with the error that has spoilt it.
        let Err(KafkaError::Transaction(error)) = self.client.begin_transaction() else { return None };
        let text = error.string();
        let (topic, _) = text.strip_prefix("ProduceRequest for ")?.split_once(" [")?;
        error.txn_requires_abort().then(|| (error.code(), topic.to_owned()))
    }

    fn conclude(&self, outcome: KafkaResult<()>) -> Poll<Result<(), Error>> {
        match outcome {
            Err(KafkaError::Transaction(error)) if !error.is_retriable() => {
                Poll::Ready(Err(from_code(error.code(), error.string())))
            }
            Err(_) => {
                self.client.catch_up()?;
                Poll::Pending
            }
            Ok(()) => Poll::Ready(Ok(())),
        }
    }
}
