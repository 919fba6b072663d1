//! One task. A cut is a transaction, whose batches are written while later ones fill.

use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{
    Backoff, Footprint, Outages, Rejection, Resources, Room, Share, SinkTask, StoredOffset, StoredOffsets,
    TransactionalSink,
};
use culvert_record::Record;
use jiff::Timestamp;

use super::Sink;
use super::batch::Batch;
use super::session::{Lessons, Setback};
use super::shape::Shapes;
use super::writer::{Order, Reply, Writer};
use crate::error::{DATABASE, DatabaseError};

/// How long a transaction gathers rows. It bounds their delay, and how long locks are held.
const CUT_LENGTH: Duration = Duration::from_millis(250);
/// One is being written, and one waits.
const MOST_BATCHES_SENT: usize = 2;

pub struct Task {
    sink: Arc<Sink>,
    shapes: Shapes,
    batch: Batch,
    share: Share,
    cut: Option<Cut>,
    writer: Option<Writer>,
    /// Whether the order that a pending call waits for has been sent.
    has_asked: bool,
    lessons: Lessons,
    backoff: Backoff,
    outages: Outages,
}

struct Cut {
    opened: Instant,
    records: usize,
    /// Whether the writer has heard of it.
    is_begun: bool,
}

impl Task {
    pub fn new(sink: Arc<Sink>, resources: Resources) -> Self {
        Self {
            backoff: Backoff::new(sink.database.max_backoff),
            sink,
            shapes: Shapes::default(),
            batch: Batch::default(),
            share: resources.share,
            cut: None,
            writer: None,
            has_asked: false,
            lessons: Lessons::default(),
            outages: resources.outages,
        }
    }

    fn writer(&mut self) -> &mut Writer {
        self.writer.as_mut().expect("the task has resumed")
    }

    fn send(&mut self, order: Order) {
        self.cut.iter_mut().for_each(|cut| cut.is_begun = true);
        self.writer().send(order);
    }

    fn send_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        if batch.rows > 0 {
            self.send(Order::Write(batch));
        }
    }

    /// Sends an order unless that has been done, and waits for its reply.
    fn ask(&mut self, order: impl FnOnce() -> Order, timeout: Duration) -> Poll<Result<Reply, Error>> {
        if !std::mem::replace(&mut self.has_asked, true) {
            self.send_batch();
            self.send(order());
        }
        let mut reply = Reply::Written;
        while self.writer().unanswered() > 0 {
            reply = ready!(self.receive(timeout))?;
        }
        self.has_asked = false;
        Poll::Ready(Ok(reply))
    }

    fn receive(&mut self, timeout: Duration) -> Poll<Result<Reply, Error>> {
        match self.writer().receive(timeout) {
            Ok(Some(reply)) => Poll::Ready(Ok(reply)),
            Ok(None) => Poll::Pending,
            Err(setback) => Poll::Ready(Err(self.recover(setback))),
        }
    }

    fn recover(&mut self, setback: Setback) -> Error {
        (self.writer, self.has_asked) = (None, false);
        match setback {
            Setback::Again(reason) => Error::retry(reason.to_owned()),
            Setback::RefusedLate(cause) if std::mem::replace(&mut self.lessons.checks_immediately, true) => {
                Error::config(cause)
            }
            Setback::RefusedLate(cause) => Error::retry(cause),
            Setback::NoTransactions(cause) => {
                Error::retry(self.lessons.no_transactions.insert(cause).clone())
            }
            Setback::Failed(DatabaseError::Outage(cause)) => {
                self.outages.report(DATABASE, &cause);
                self.backoff.fail();
                Error::retry(cause)
            }
            Setback::Failed(error) => error.into(),
        }
    }
}

impl SinkTask for Task {
    fn reads_headers(&self) -> bool {
        false
    }

    fn room(&mut self, _: Timestamp, timeout: Duration) -> Result<Room, Error> {
        while self.receive(Duration::ZERO)?.is_ready() {}
        if self.cut.as_ref().is_some_and(|cut| cut.opened.elapsed() >= CUT_LENGTH) {
            return Ok(Room::Full);
        }
        if self.batch.rows >= self.sink.batch_rows
            || self.batch.memory_bytes() >= self.share.memory_bytes() / 16
        {
            if self.writer().unanswered() >= MOST_BATCHES_SENT && self.receive(timeout)?.is_pending() {
                return Ok(Room::Busy);
            }
            self.send_batch();
        }
        Ok(Room::Free)
    }

    fn footprint(&self) -> Footprint {
        Footprint { buffered_bytes: self.batch.memory_bytes(), spilled_bytes: 0 }
    }

    /// The writer stays if it has had no part in the cut.
    fn discard(&mut self) {
        self.batch = Batch::default();
        if self.cut.take().is_some_and(|cut| cut.is_begun) || self.has_asked {
            (self.writer, self.has_asked) = (None, false);
        }
    }
}

impl TransactionalSink for Task {
    fn resume(
        &mut self,
        partitions: &[(&str, i32)],
        timeout: Duration,
    ) -> Poll<Result<StoredOffsets, Error>> {
        if let Some(left) = self.backoff.left() {
            std::thread::sleep(left.min(timeout));
            return Poll::Pending;
        }
        if self.writer.is_none() {
            let started = Writer::start(self.sink.clone(), self.lessons.clone(), self.outages.clone());
            self.writer =
                Some(started.map_err(|error| Error::config(format!("cannot start a thread: {error}")))?);
        }
        let order =
            || Order::Resume(partitions.iter().map(|&(topic, number)| (topic.to_owned(), number)).collect());
        match ready!(self.ask(order, timeout)) {
            Ok(Reply::Resumed(offsets)) => {
                self.outages.clear(DATABASE);
                Poll::Ready(Ok(offsets))
            }
            Ok(_) => unreachable!("replies come in order"),
            Err(Error::Outage(_)) => Poll::Pending,
            Err(error) => Poll::Ready(Err(error)),
        }
    }

    fn begin(&mut self) {
        self.cut = Some(Cut { opened: Instant::now(), records: 0, is_begun: false });
    }

    fn put(&mut self, record: &Record<'_>) -> Result<(), Error> {
        let cut = self.cut.as_mut().expect("a cut is open");
        let shape = self.shapes.of(record, &self.sink)?;
        self.batch.push(shape, record, cut.records, &self.sink).map_err(Error::record)?;
        cut.records += 1;
        Ok(())
    }

    fn prepare(
        &mut self,
        ends: &[(usize, StoredOffset)],
        timeout: Duration,
    ) -> Poll<Result<Vec<Rejection>, Error>> {
        match ready!(self.ask(|| Order::Prepare(ends.to_vec()), timeout))? {
            Reply::Prepared(rejections) => Poll::Ready(Ok(rejections)),
            _ => unreachable!("replies come in order"),
        }
    }

    fn commit(&mut self, timeout: Duration) -> Poll<Result<(), Error>> {
        ready!(self.ask(|| Order::Commit, timeout))?;
        (self.cut, self.lessons.checks_immediately) = (None, false);
        self.backoff.reset();
        self.outages.clear(DATABASE);
        Poll::Ready(Ok(()))
    }
}
