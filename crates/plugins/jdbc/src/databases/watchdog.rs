//! Tells a slow statement from a dead connection.
//!
//! A proxy or a firewall can keep a connection open and pass nothing on, which no keepalive finds. A fixed timeout
//! would also end the statements that are only slow. So after a silence, the server is asked over a second connection
//! whether it is still at work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_plugin::Outages;

use super::jar::Steps;
use crate::error::{DatabaseError, Result};

/// How often a call that waits checks on its [`Wait`].
pub const TICK: Duration = Duration::from_millis(100);
/// How long an idle connection waits before it tests whether the server is still there.
pub const KEEPALIVE: Duration = Duration::from_secs(30);
/// The limit on each step of asking the server.
pub const INQUIRY_TIMEOUT: Duration = Duration::from_secs(5);

/// A silence this long shows as an outage, and leads to the first inquiry.
const OVERDUE: Duration = Duration::from_secs(10);
/// An answer may be under way, so the server has to be found idle twice, this far apart.
const RECHECK: Duration = Duration::from_secs(2);
/// How long a doubled timeout stays in force.
const TIMEOUT_MEMORY: Duration = Duration::from_secs(3600);
const ANSWER: &str = "the database's answer";

/// Whoever waits for a connection's calls.
#[derive(Clone, Default)]
pub struct Caller {
    /// Once it is set, a call that waits for the server gives up.
    pub interrupt: Arc<AtomicBool>,
    /// Where a long wait is shown.
    pub outages: Outages,
    /// Where a connection through a driver's jar notes all that it does.
    pub steps: Option<Steps>,
}

/// Asks a server about one of its connections, over another.
pub trait Inquiry {
    /// Whether the server is at work for it, and is not waiting for its client.
    fn is_working(&self) -> Result<bool>;

    /// What it means that the server is not at work. It completes "silent for a while, and …".
    fn finding(&self) -> &'static str {
        "idle"
    }

    /// Frees what the server still holds for it.
    fn terminate(&self) {}
}

/// The least silence for which a database's connection is given up. It doubles each time, since behind a load balancer
/// an inquiry may reach another server than the statement did, and a slow one would then never finish.
#[derive(Clone)]
pub struct SilenceTimeout {
    first: Duration,
    /// With the time of the last doubling.
    doubled: Arc<Mutex<Option<(Duration, Instant)>>>,
}

/// Watches one connection's calls.
pub struct Watchdog {
    pub caller: Caller,
    /// The limit on any silence.
    pub timeout: Option<Duration>,
    pub inquiry: Option<(Box<dyn Inquiry>, SilenceTimeout)>,
}

/// One silence. Dropping it says that it is over.
pub struct Wait<'a> {
    watchdog: &'a Watchdog,
    since: Instant,
    next_inquiry: Instant,
    was_idle: bool,
    is_shown: bool,
}

impl Watchdog {
    pub fn new(caller: &Caller, timeout: Option<Duration>) -> Self {
        Self { caller: caller.clone(), timeout, inquiry: None }
    }

    pub fn wait(&self) -> Wait<'_> {
        let since = Instant::now();
        Wait { watchdog: self, since, next_inquiry: since + OVERDUE, was_idle: false, is_shown: false }
    }
}

impl Wait<'_> {
    /// Fails if the call should give up.
    pub fn check(&mut self) -> Result<()> {
        let Watchdog { caller, timeout, inquiry } = self.watchdog;
        let silence = self.since.elapsed();
        if caller.interrupt.load(Ordering::Relaxed) {
            return Err(DatabaseError::Interrupted);
        }
        if timeout.is_some_and(|timeout| silence > timeout) {
            return Err(DatabaseError::Outage(format!("no answer in {} s", silence.as_secs())));
        }
        if Instant::now() < self.next_inquiry {
            return Ok(());
        }
        self.is_shown = true;
        caller.outages.report(ANSWER, "a statement is slow or waits for a lock, or the connection is dead");
        let mut is_idle = false;
        // If no new connection works either, there is nothing to replace this one with.
        if let Some((inquiry, silence_timeout)) = inquiry
            && silence >= silence_timeout.get()
        {
            is_idle = match inquiry.is_working() {
                // The password has changed. Asking on with the old one would lock the account.
                Err(refusal @ DatabaseError::Login(_)) => return Err(refusal),
                answer => answer == Ok(false),
            };
            if is_idle && self.was_idle {
                inquiry.terminate();
                silence_timeout.double();
                let seconds = silence.as_secs();
                return Err(DatabaseError::Outage(format!(
                    "the connection is dead: silent for {seconds} s, and {}",
                    inquiry.finding()
                )));
            }
        }
        self.was_idle = is_idle;
        self.next_inquiry = Instant::now() + if is_idle { RECHECK } else { OVERDUE };
        Ok(())
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        if self.is_shown {
            self.watchdog.caller.outages.forget(ANSWER);
        }
    }
}

impl Default for SilenceTimeout {
    fn default() -> Self {
        Self::starting_at(OVERDUE)
    }
}

impl SilenceTimeout {
    pub fn starting_at(first: Duration) -> Self {
        Self { first, doubled: Arc::default() }
    }

    fn get(&self) -> Duration {
        let doubled = self.lock().filter(|(timeout, when)| when.elapsed() < TIMEOUT_MEMORY + *timeout);
        doubled.map_or(self.first, |(timeout, _)| timeout)
    }

    fn double(&self) {
        let timeout = self.get() * 2;
        *self.lock() = Some((timeout, Instant::now()));
    }

    fn lock(&self) -> MutexGuard<'_, Option<(Duration, Instant)>> {
        self.doubled.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
