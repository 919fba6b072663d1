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

use super::JdbcSink;
use super::batch::Batch;
use super::intake::Intake;
use super::session::{Fallbacks, TransactionError};
use super::writer::{Reply, Request, WriterThread};
use crate::error::{DATABASE, DatabaseError};

/// How long a transaction gathers rows. It bounds their delay, and how long locks are held.
const CUT_LENGTH: Duration = Duration::from_millis(250);
/// One is being written, and one waits.
const MAX_BATCHES_SENT: usize = 2;

pub struct JdbcSinkTask {
    sink: Arc<JdbcSink>,
    intake: Intake,
    batch: Batch,
    share: Share,
    cut: Option<Cut>,
    writer: Option<WriterThread>,
    /// Whether the request that a pending call waits for has been sent.
    has_asked: bool,
    fallbacks: Fallbacks,
    backoff: Backoff,
    outages: Outages,
}

struct Cut {
    opened: Instant,
    records: usize,
    /// Whether the writer has heard of it.
    is_begun: bool,
}

impl JdbcSinkTask {
    pub fn new(sink: Arc<JdbcSink>, resources: Resources) -> Self {
        Self {
            backoff: Backoff::new(sink.database.max_backoff),
            sink,
            intake: Intake::new(resources.input_topics),
            batch: Batch::default(),
            share: resources.share,
            cut: None,
            writer: None,
            has_asked: false,
            fallbacks: Fallbacks::default(),
            outages: resources.outages,
        }
    }

    fn writer(&mut self) -> &mut WriterThread {
        self.writer.as_mut().expect("the task has resumed")
    }

    fn send(&mut self, request: Request) {
        if let Some(cut) = &mut self.cut {
            cut.is_begun = true;
        }
        self.writer().send(request);
    }

    fn send_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        if batch.rows > 0 {
            self.send(Request::Write(batch));
        }
    }

    /// Sends a request unless that has been done, and waits for its reply.
    fn ask(&mut self, request: impl FnOnce() -> Request, timeout: Duration) -> Poll<Result<Reply, Error>> {
        if !std::mem::replace(&mut self.has_asked, true) {
            self.send_batch();
            self.send(request());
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
            Err(error) => Poll::Ready(Err(self.recover(error))),
        }
    }

    fn recover(&mut self, error: TransactionError) -> Error {
        self.writer = None;
        self.has_asked = false;
        match error {
            TransactionError::Again(reason) => Error::retry(reason),
            TransactionError::RefusedLate(cause)
                if std::mem::replace(&mut self.fallbacks.checks_immediately, true) =>
            {
                Error::config(cause)
            }
            TransactionError::RefusedLate(cause) => Error::retry(cause),
            TransactionError::NoTransactions(cause) => {
                Error::retry(self.fallbacks.no_transactions.insert(cause).clone())
            }
            TransactionError::Failed(DatabaseError::Outage(cause)) => {
                self.outages.report(DATABASE, &cause);
                self.backoff.fail();
                Error::outage(DATABASE, cause)
            }
            TransactionError::Failed(error) => error.into(),
            TransactionError::WriterCrashed => Error::internal("the writer has crashed"),
        }
    }
}

impl SinkTask for JdbcSinkTask {
    fn reads_headers(&self) -> bool {
        self.sink.has_key_in_headers()
    }

    fn make_room(&mut self, _: Timestamp, timeout: Duration) -> Result<Room, Error> {
        while self.receive(Duration::ZERO)?.is_ready() {}
        if self.cut.as_ref().is_some_and(|cut| cut.opened.elapsed() >= CUT_LENGTH) {
            return Ok(Room::Full);
        }
        if self.batch.rows >= self.sink.batch_rows
            || self.batch.memory_bytes() >= self.share.memory_bytes() / 16
        {
            if self.writer().unanswered() >= MAX_BATCHES_SENT && self.receive(timeout)?.is_pending() {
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
            self.writer = None;
            self.has_asked = false;
        }
    }
}

impl TransactionalSink for JdbcSinkTask {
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
            let started =
                WriterThread::start(self.sink.clone(), self.fallbacks.clone(), self.outages.clone());
            self.writer = Some(started.map_err(|error| {
                Error::config(format!("cannot start a thread: {error}")).with_source(error)
            })?);
        }
        self.intake.rewind();
        let request = || {
            Request::Resume(partitions.iter().map(|&(topic, number)| (topic.to_owned(), number)).collect())
        };
        match ready!(self.ask(request, timeout)) {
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
        self.intake.put(record, cut.records, &self.sink, &mut self.batch)?;
        cut.records += 1;
        Ok(())
    }

    fn prepare(
        &mut self,
        ends: &[(usize, StoredOffset)],
        timeout: Duration,
    ) -> Poll<Result<Vec<Rejection>, Error>> {
        match ready!(self.ask(|| Request::Prepare(ends.to_vec()), timeout))? {
            Reply::Prepared(rejections) => Poll::Ready(Ok(rejections)),
            _ => unreachable!("replies come in order"),
        }
    }

    fn commit(&mut self, timeout: Duration) -> Poll<Result<(), Error>> {
        ready!(self.ask(|| Request::Commit, timeout))?;
        self.cut = None;
        self.fallbacks.checks_immediately = false;
        self.backoff.reset();
        self.outages.clear(DATABASE);
        Poll::Ready(Ok(()))
    }
}
