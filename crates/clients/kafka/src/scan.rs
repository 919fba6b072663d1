//! Reading given ranges of offsets to their end, without joining a group.

use std::time::Duration;

use culvert_error::Error;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use crate::client::Handle;
use crate::context::Context;
use crate::error::from_client;
use crate::fetch_buffer::FetchBuffer;
use crate::native::{Client, Queue};
use crate::partition::offset_list;
use crate::{Delivery, Message, Partition, Properties};

/// The offsets of one partition, from `next` to before `end`.
#[derive(Clone, Debug)]
pub struct Span {
    /// The partition.
    pub partition: Partition,
    /// The first offset that has not been read.
    pub next: i64,
    /// `None` follows the partition for ever.
    pub end: Option<i64>,
}

impl Span {
    /// How many offsets are left. Some may hold no record.
    pub fn length(&self) -> u64 {
        self.end.map_or(0, |end| (end - self.next).max(0).cast_unsigned())
    }

    /// Whether nothing is left.
    pub fn is_read(&self) -> bool {
        self.end.is_some_and(|end| self.next >= end)
    }
}

/// Reads spans. It never waits for a last record, which compaction may have removed or a transaction's marker be.
pub struct Scan {
    buffer: FetchBuffer,
    /// Sorted.
    partitions: Vec<Partition>,
    /// Parallel to `partitions`.
    spans: Vec<Span>,
    unread: usize,
    client: Client,
}

impl Scan {
    /// Starts to fetch. If retention overtakes the reader, that is an error.
    pub fn new(properties: &Properties, spans: Vec<Span>) -> Result<Self, Error> {
        Self::start(properties, spans, "error")
    }

    /// Like [`Self::new`], but it goes on from the oldest record that retention has left.
    pub fn of_what_is_left(properties: &Properties, spans: Vec<Span>) -> Result<Self, Error> {
        Self::start(properties, spans, "earliest")
    }

    fn start(properties: &Properties, mut spans: Vec<Span>, reset: &str) -> Result<Self, Error> {
        spans.sort_by(|first, second| first.partition.cmp(&second.partition));
        let client = BaseConsumer::<Context>::start(&properties.clone().with("auto.offset.reset", reset))?;
        let buffer = FetchBuffer::new(Queue::new(&client), &client, properties);
        let unread = spans.iter().filter(|span| !span.is_read());
        for span in unread.clone() {
            buffer.divert(&span.partition);
        }
        client.assign(&positions(unread.clone()).map_err(from_client)?).map_err(from_client)?;
        let partitions = spans.iter().map(|span| span.partition.clone()).collect();
        Ok(Self { buffer, partitions, unread: unread.count(), spans, client })
    }

    /// What is left to read.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Whether every span has been read to its end.
    pub fn is_done(&self) -> bool {
        self.unread == 0
    }

    /// Why there may have been nothing to read.
    pub fn silence(&self) -> String {
        Handle::context(&*self.client).notes().silence("it sends no records")
    }

    /// Hands over what arrives within `timeout`, and returns by how many offsets that has moved the spans on.
    pub fn read<E: From<Error>>(
        &mut self,
        timeout: Duration,
        mut take: impl FnMut(&Partition, &Message) -> Result<(), E>,
    ) -> Result<u64, E> {
        self.client.catch_up()?;
        self.buffer.refill(&self.partitions, timeout);
        let mut moved = 0;
        while let Some(delivery) = self.buffer.peek(&self.partitions) {
            let reached = match delivery {
                Delivery::Record { index, record } => {
                    if self.spans[index].end.is_none_or(|end| record.offset() < end) {
                        take(&self.partitions[index], record)?;
                    }
                    Some((index, record.offset() + 1))
                }
                Delivery::End { index, offset } => Some((index, offset)),
                Delivery::OutOfRange { index, .. } => {
                    let Span { partition, next, .. } = &self.spans[index];
                    let cause = "retention has removed it, or the log was truncated or created again";
                    return Err(Error::config(format!(
                        "{partition}: offset {next} is out of range: {cause}"
                    ))
                    .into());
                }
                Delivery::Failed(Error::Outage(cause)) => {
                    tracing::warn!("{cause}");
                    None
                }
                Delivery::Failed(fatal) => return Err(fatal.into()),
            };
            self.buffer.advance();
            if let Some((index, offset)) = reached.filter(|&(index, _)| !self.spans[index].is_read()) {
                moved += self.move_on(index, offset)?;
            }
        }
        Ok(moved)
    }

    #[inline]
    fn move_on(&mut self, index: usize, offset: i64) -> Result<u64, Error> {
        let span = &mut self.spans[index];
        let next = offset.min(span.end.unwrap_or(i64::MAX)).max(span.next);
        let moved = next - std::mem::replace(&mut span.next, next);
        if span.is_read() {
            self.unread -= 1;
            self.client.pause(&positions([&*span].into_iter()).map_err(from_client)?).map_err(from_client)?;
        }
        Ok(moved.cast_unsigned())
    }
}

/// The next offset of each span.
pub(crate) fn positions<'a>(spans: impl Iterator<Item = &'a Span>) -> KafkaResult<TopicPartitionList> {
    offset_list(spans.map(|span| (&span.partition, Offset::Offset(span.next))))
}
