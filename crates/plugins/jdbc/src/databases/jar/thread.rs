//! The thread on which one connection calls its driver.
//!
//! A call into Java cannot be interrupted. So the caller waits for this thread, under its watchdog, and leaves it behind
//! if it has to. The thread then rolls back and ends, as soon as its driver lets it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};

use super::java::{Aborter, Facts, JavaResult, Session};
use crate::databases::watchdog::{TICK, Watchdog};
use crate::error::{DatabaseError, Result};

type Call = Box<dyn FnOnce(&mut Session) + Send>;

pub struct DriverThread {
    calls: Sender<Call>,
    aborter: Arc<Aborter>,
    pub watchdog: Watchdog,
}

/// The answer to a call that is under way.
pub struct Pending<T>(Receiver<JavaResult<T>>);

impl DriverThread {
    /// Starts a thread for the session that `open` gives. The inner error is `open`'s.
    pub fn start(
        watchdog: Watchdog,
        open: impl FnOnce() -> JavaResult<(Session, Facts)> + Send + 'static,
    ) -> Result<JavaResult<(Self, Facts)>> {
        let (calls, inbox) = channel::<Call>();
        let (answer, opened) = channel();
        spawn("jdbc-driver", move || match open() {
            Ok((mut session, facts)) => {
                _ = answer.send(Ok((session.aborter(), facts)));
                for call in inbox {
                    call(&mut session);
                }
            }
            Err(error) => _ = answer.send(Err(error)),
        })?;
        let opened = Pending(opened).wait(&watchdog)?;
        Ok(opened.map(|(aborter, facts)| (Self { calls, aborter: Arc::new(aborter), watchdog }, facts)))
    }

    /// Calls run in the order in which they are sent.
    pub fn send<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> JavaResult<T> + Send + 'static,
    ) -> Pending<T> {
        let (answer, pending) = channel();
        _ = self.calls.send(Box::new(move |session| _ = answer.send(work(session))));
        Pending(pending)
    }

    /// The inner error is the driver's. After an outer one, the connection has been aborted.
    pub fn wait<T>(&self, pending: Pending<T>) -> Result<JavaResult<T>> {
        let outcome = pending.wait(&self.watchdog);
        if outcome.is_err() {
            // Some drivers' `abort` waits for the very call that is stuck.
            let aborter = self.aborter.clone();
            _ = spawn("jdbc-abort", move || aborter.abort());
        }
        outcome
    }
}

impl<T> Pending<T> {
    fn wait(self, watchdog: &Watchdog) -> Result<JavaResult<T>> {
        let mut wait = watchdog.wait();
        loop {
            match self.0.recv_timeout(TICK) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Timeout) => wait.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(DatabaseError::Conclusive("the driver's thread has crashed".to_owned()));
                }
            }
        }
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let started = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    started.map(drop).map_err(|error| DatabaseError::Outage(format!("cannot start a thread: {error}")))
}
