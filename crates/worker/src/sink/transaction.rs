//! The steps that differ when a cut is a transaction: it starts from the sink's offsets, and in place
//! of a pin it is prepared, which tells of the records that the sink has refused.

use std::collections::VecDeque;
use std::task::{Poll, ready};

use culvert_connector::{Failure, Rejection};
use culvert_kafka::{Message, Partition};

use super::Task;
use crate::assignment::TICK;
use crate::errors::Original;
use crate::pipeline::Fault;

/// What is kept of the records in an open transaction, since any of them may yet be refused.
#[derive(Default)]
pub(super) struct Unconfirmed {
    /// The slot and the offset of each.
    places: Vec<(usize, i64)>,
    /// Parallel to `places`, or empty if no dead letter or log needs them.
    originals: Vec<Original>,
    bytes: usize,
    /// Those that are still to be dealt with, once the sink has told of them.
    rejections: Option<VecDeque<Rejection>>,
}

/// A refused record that ends the task. The cut is read again, to store the records before it.
pub(super) struct Barrier {
    pub partition: Partition,
    pub offset: i64,
    pub failure: Failure,
}

impl Unconfirmed {
    #[inline]
    pub fn push(&mut self, slot: usize, message: &Message, keeps_original: bool) {
        self.places.push((slot, message.offset()));
        if keeps_original {
            self.bytes += self.originals.push_mut(Original::of(message)).memory_bytes();
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.bytes + size_of_val(&*self.places)
    }
}

impl Task {
    /// Where the sink wants each partition to go on. An outage is the sink's to wait out.
    pub(super) fn stored_offsets(&mut self) -> Poll<Result<Vec<Option<i64>>, Failure>> {
        let partitions = self.consumer.partitions();
        match self.sink.transactional() {
            Some(sink) if !partitions.is_empty() => {
                sink.resume(&partitions.iter().map(|it| (&*it.topic, it.number)).collect::<Vec<_>>(), TICK)
            }
            _ => Poll::Ready(Ok(vec![None; partitions.len()])),
        }
    }

    pub(super) fn prepare(&mut self) -> Poll<Result<(), Failure>> {
        let sink = self.sink.transactional().expect("only a transaction is prepared");
        let Unconfirmed { places, originals, rejections, .. } = &mut self.unconfirmed;
        let rejections = match rejections {
            Some(rejections) => rejections,
            None => rejections.insert(ready!(sink.prepare(&self.protocol.ends(), TICK))?.into()),
        };
        let unkept = Original::default();
        while let Some(Rejection { index, cause }) = rejections.front() {
            let (slot, offset) = places[*index];
            let partition = &self.consumer.partitions()[slot];
            let fault = Fault::of_sink(Failure::Record(cause.clone()));
            let original = originals.get(*index).unwrap_or(&unkept);
            match ready!(self.errors.handle(&fault, partition, offset, original, TICK)) {
                Err(failure @ Failure::Record(_)) => {
                    self.barriers.push(Barrier { partition: partition.clone(), offset, failure });
                    self.abandon();
                    return Poll::Pending;
                }
                outcome => outcome?,
            }
            rejections.pop_front();
        }
        self.unconfirmed = Unconfirmed::default();
        self.protocol.done();
        Poll::Ready(Ok(()))
    }
}
