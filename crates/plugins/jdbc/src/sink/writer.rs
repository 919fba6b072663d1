//! The thread that waits for the database, so that the task's own can attend to its group.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use culvert_plugin::{Outages, Rejection, StoredOffset, StoredOffsets};

use super::Sink;
use super::batch::Batch;
use super::session::{Lessons, Session, Setback};
use crate::databases::{Caller, Purpose};
use crate::error::DatabaseError;

/// Well within the 30 s after which a server ends a silent session.
const PING_INTERVAL: Duration = Duration::from_secs(10);

pub enum Order {
    Resume(Vec<(String, i32)>),
    Write(Batch),
    Prepare(Vec<(usize, StoredOffset)>),
    Commit,
}

/// There is one for each order.
pub enum Reply {
    Resumed(StoredOffsets),
    Written,
    Prepared(Vec<Rejection>),
    Committed,
}

/// It ends at its first setback. Dropping it rolls back whatever it has not committed.
pub struct Writer {
    orders: Sender<Order>,
    replies: Receiver<Result<Reply, Setback>>,
    caller: Caller,
    unanswered: usize,
}

impl Writer {
    pub fn start(sink: Arc<Sink>, lessons: Lessons, outages: Outages) -> std::io::Result<Self> {
        let ((orders, inbox), (outbox, replies)) = (channel(), channel());
        let (caller, span) = (Caller { interrupt: Arc::default(), outages }, tracing::Span::current());
        let writer = Self { orders, replies, caller: caller.clone(), unanswered: 0 };
        std::thread::Builder::new().name("sql-writer".to_owned()).spawn(move || {
            let _span = span.enter();
            let connected = sink.database.connect(Purpose::Write, &caller).map_err(Setback::from);
            let outcome = connected.and_then(|db| serve(Session::new(sink, db, lessons), &inbox, &outbox));
            _ = outcome.map_err(|setback| outbox.send(Err(setback)));
        })?;
        Ok(writer)
    }

    /// If the thread has ended, the next reply says why.
    pub fn send(&mut self, order: Order) {
        self.unanswered += 1;
        _ = self.orders.send(order);
    }

    pub fn unanswered(&self) -> usize {
        self.unanswered
    }

    pub fn receive(&mut self, patience: Duration) -> Result<Option<Reply>, Setback> {
        let reply = match self.replies.recv_timeout(patience) {
            Ok(reply) => reply?,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(DatabaseError::Config("the writer has crashed".to_owned()).into());
            }
        };
        self.unanswered -= 1;
        Ok(Some(reply))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.caller.interrupt.store(true, Ordering::Relaxed);
    }
}

fn serve(
    mut session: Session,
    inbox: &Receiver<Order>,
    outbox: &Sender<Result<Reply, Setback>>,
) -> Result<(), Setback> {
    loop {
        let reply = match inbox.recv_timeout(PING_INTERVAL) {
            Ok(Order::Resume(partitions)) => Reply::Resumed(session.resume(&partitions)?),
            Ok(Order::Write(batch)) => session.write(&batch).map(|()| Reply::Written)?,
            Ok(Order::Prepare(ends)) => Reply::Prepared(session.prepare(&ends)?),
            Ok(Order::Commit) => session.commit().map(|()| Reply::Committed)?,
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
