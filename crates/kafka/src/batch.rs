use std::time::Duration;

use rdkafka::error::RDKafkaErrorCode as Code;

use crate::native::{Client, Message, Queue};
use crate::{Error, Partition};

const MOST_MESSAGES: usize = 1024;

/// One thing that was fetched. A `slot` is an index into [`Consumer::partitions`](crate::Consumer::partitions).
pub enum Delivery<'a> {
    /// A record.
    Record {
        /// Where it is from.
        slot: usize,
        /// Its contents.
        message: &'a Message,
    },
    /// The partition has nothing more, for now.
    End {
        /// Which partition.
        slot: usize,
        /// The offset that its next record will have.
        offset: i64,
    },
    /// Fetching did not work.
    Failed(Error),
}

/// The messages in hand. They stay until the reader has got past them, however long that takes.
///
/// librdkafka's limit on a queue's bytes leaves out keys and headers. So it fetches only while
/// `inbox` is empty, and memory holds two replies: one there, and one being read from `queue`.
pub(crate) struct Batch {
    inbox: Queue,
    queue: Queue,
    /// Parallel to the queue's messages.
    slots: Vec<Option<usize>>,
    position: usize,
}

impl Batch {
    pub fn new(client: &Client) -> Self {
        Self { inbox: Queue::new(client), queue: Queue::new(client), slots: Vec::new(), position: 0 }
    }

    pub fn divert(&self, partition: &Partition) {
        self.inbox.divert(&partition.topic, partition.number);
    }

    /// Fetches, once all that is in hand has been read. `partitions` is sorted. `on_run` is told of
    /// the first message in each run from one partition.
    pub fn refill(
        &mut self,
        partitions: &[Partition],
        patience: Duration,
        mut on_run: impl FnMut(usize, &Message),
    ) {
        if self.position < self.slots.len() {
            return;
        }
        self.clear();
        self.queue.take(MOST_MESSAGES, Duration::ZERO);
        if self.queue.messages().is_empty() {
            self.inbox.forward(Some(&self.queue));
            self.queue.take(1, patience);
            self.inbox.forward(None);
            self.queue.take(MOST_MESSAGES - 1, Duration::ZERO);
        }
        let same_run =
            |a: &Message, b: &Message| a.source() == b.source() && a.status().is_ok() && b.status().is_ok();
        for run in self.queue.messages().chunk_by(same_run) {
            let wanted = (run[0].topic(), run[0].source().1);
            let slot = partitions.binary_search_by_key(&wanted, |it| (Some(&it.topic), it.number)).ok();
            slot.inspect(|&slot| on_run(slot, &run[0]));
            self.slots.extend(std::iter::repeat_n(slot, run.len()));
        }
    }

    #[inline]
    pub fn peek(&self, partitions: &[Partition]) -> Option<Delivery<'_>> {
        let message = self.queue.messages().get(self.position)?;
        Some(match (message.status(), self.slots[self.position]) {
            (Ok(()), Some(slot)) => Delivery::Record { slot, message },
            (Err(Code::PartitionEOF), Some(slot)) => Delivery::End { slot, offset: message.offset() },
            (status, slot) => Delivery::Failed(failure(message, status, slot.map(|slot| &partitions[slot]))),
        })
    }

    #[inline]
    pub fn advance(&mut self) {
        self.position += 1;
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        self.slots.clear();
        self.position = 0;
    }
}

#[cold]
fn failure(message: &Message, status: Result<(), Code>, partition: Option<&Partition>) -> Error {
    let Err(code) = status else {
        return Error::Transient("dropped a record of a partition that is no longer assigned".to_owned());
    };
    let detail = String::from_utf8_lossy(message.value().unwrap_or_default());
    match partition {
        Some(partition) => Error::new(code, format_args!("{partition}: {code}: {detail}")),
        None => Error::new(code, format_args!("{code}: {detail}")),
    }
}
