//! The calls of a producer that has a `transactional.id`.
//!
//! After a transient error the producer is spent: another has taken its id, or its transaction has timed out.
//! What it has not committed is aborted by the next one to claim the id.

use std::task::Poll;
use std::time::Duration;

use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::Producer as _;
use rdkafka::{Offset, TopicPartitionList};

use crate::client::Handle;
use crate::{Checkpoint, Error, Partition, Producer, Properties, Survey};

impl Properties {
    /// The same, for a producer with transactions. They last for at most `timeout`.
    pub fn transactional(self, id: &str, timeout: Duration) -> Self {
        self.with("transactional.id", id)
            .with("transaction.timeout.ms", timeout.as_millis())
            .with("enable.idempotence", true)
            .with("acks", "all")
            .with("delivery.timeout.ms", 0)
    }
}

impl Producer {
    /// Takes the id, which fences its earlier holders and settles what they have left open.
    pub fn claim_id(&self, patience: Duration) -> Poll<Result<(), Error>> {
        self.conclude(self.client.init_transactions(patience))
    }

    /// Opens a transaction.
    pub fn begin(&self) -> Result<(), Error> {
        Ok(self.client.begin_transaction()?)
    }

    /// Makes a commit of `group` part of the transaction.
    pub fn include(
        &self,
        group: &Survey,
        (partition, checkpoint): (&Partition, &Checkpoint),
        patience: Duration,
    ) -> Poll<Result<(), Error>> {
        let mut list = TopicPartitionList::new();
        let mut entry = list.add_partition(&partition.topic, partition.number);
        entry.set_offset(Offset::Offset(checkpoint.offset))?;
        entry.set_metadata(&checkpoint.metadata);
        let member = group.0.group_metadata().ok_or_else(|| Error::Fatal("there is no `group.id`".into()))?;
        self.conclude(self.client.send_offsets_to_transaction(&list, &member, patience))
    }

    /// Commits the transaction, whose records must have been [flushed](Self::flush).
    pub fn commit(&self, patience: Duration) -> Poll<Result<(), Error>> {
        self.conclude(self.client.commit_transaction(patience))
    }

    /// Aborts it, likewise.
    pub fn abort(&self, patience: Duration) -> Poll<Result<(), Error>> {
        self.conclude(self.client.abort_transaction(patience))
    }

    fn conclude(&self, outcome: KafkaResult<()>) -> Poll<Result<(), Error>> {
        match outcome {
            Err(KafkaError::Transaction(error)) if !error.is_retriable() => {
                Poll::Ready(Err(Error::new(error.code(), error.string())))
            }
            Err(_) => {
                self.client.catch_up()?;
                Poll::Pending
            }
            Ok(()) => Poll::Ready(Ok(())),
        }
    }
}
