//! The thread that waits for the database, so that the task's own can poll its group.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use culvert_plugin::{Outages, Rejection, StoredOffset, StoredOffsets};

use super::JdbcSink;
use super::batch::Batch;
use super::session::{Fallbacks, Session, TransactionError};
use crate::databases::{Caller, Purpose};

/// Well within the 30 s after which a server ends a silent session.
const PING_INTERVAL: Duration = Duration::from_secs(10);

pub enum Request {
    Resume(Vec<(String, i32)>),
    Write(Batch),
    Prepare(Vec<(usize, StoredOffset)>),
    Commit,
}

/// The answer to one request.
pub enum Reply {
    Resumed(StoredOffsets),
    Written,
    Prepared(Vec<Rejection>),
    Committed,
}

/// A handle on the thread, which ends at its first error. Dropping the handle rolls back whatever it has not committed.
pub struct WriterThread {
    requests: Sender<Request>,
    replies: Receiver<Result<Reply, TransactionError>>,
    caller: Caller,
    unanswered: usize,
}

impl WriterThread {
    pub fn start(sink: Arc<JdbcSink>, fallbacks: Fallbacks, outages: Outages) -> std::io::Result<Self> {
        let (requests, inbox) = channel();
        let (outbox, replies) = channel();
        let caller = Caller { interrupt: Arc::default(), outages, steps: None };
        let span = tracing::Span::current();
        let writer = Self { requests, replies, caller: caller.clone(), unanswered: 0 };
        std::thread::Builder::new().name("sql-writer".to_owned()).spawn(move || {
            let _span = span.enter();
            let connected = sink.database.connect(Purpose::Write, &caller).map_err(TransactionError::from);
            let outcome = connected.and_then(|db| serve(Session::new(sink, db, fallbacks), &inbox, &outbox));
            if let Err(error) = outcome {
                _ = outbox.send(Err(error));
            }
        })?;
        Ok(writer)
    }

    /// If the thread has ended, the next reply says why.
    pub fn send(&mut self, request: Request) {
        self.unanswered += 1;
        _ = self.requests.send(request);
    }

    pub fn unanswered(&self) -> usize {
        self.unanswered
    }

    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Reply>, TransactionError> {
        let reply = match self.replies.recv_timeout(timeout) {
            Ok(reply) => reply?,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(TransactionError::WriterCrashed),
        };
        self.unanswered -= 1;
        Ok(Some(reply))
    }
}

impl Drop for WriterThread {
    fn drop(&mut self) {
        self.caller.interrupt.store(true, Ordering::Relaxed);
    }
}

fn serve(
    mut session: Session,
    inbox: &Receiver<Request>,
    outbox: &Sender<Result<Reply, TransactionError>>,
) -> Result<(), TransactionError> {
    loop {
        let reply = match inbox.recv_timeout(PING_INTERVAL) {
            Ok(Request::Resume(partitions)) => Reply::Resumed(session.resume(&partitions)?),
            Ok(Request::Write(batch)) => session.write(&batch).map(|()| Reply::Written)?,
            Ok(Request::Prepare(ends)) => Reply::Prepared(session.prepare(&ends)?),
            Ok(Request::Commit) => session.commit().map(|()| Reply::Committed)?,
            Err(RecvTimeoutError::Timeout) => {
                session.ping()?;
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        if outbox.send(Ok(reply)).is_err() {
            return Ok(());
        }
    }
}
