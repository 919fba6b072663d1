//! Blocking calls on an async driver.

use std::error::Error as StdError;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

const TICK: Duration = Duration::from_millis(100);

/// How long a silent connection waits before it tests whether the server is still there.
pub const KEEPALIVE: Duration = Duration::from_secs(30);

/// One connection's runtime. It runs on the caller's thread, so rows never change threads.
pub struct Waiter {
    pub runtime: Runtime,
    interrupt: Arc<AtomicBool>,
    /// For any one call.
    pub timeout: Option<Duration>,
}

impl Waiter {
    pub fn new(interrupt: Arc<AtomicBool>, timeout: Option<Duration>) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        Ok(Self { runtime: runtime.map_err(|error| Error::Outage(error.to_string()))?, interrupt, timeout })
    }

    pub fn wait<T, E: Into<Error>>(&self, call: impl Future<Output = Result<T, E>>) -> Result<T> {
        let (mut call, started) = (pin!(call), Instant::now());
        self.runtime.block_on(async {
            loop {
                match tokio::time::timeout(TICK, &mut call).await {
                    Ok(outcome) => return outcome.map_err(Into::into),
                    Err(_) if self.interrupt.load(Ordering::Relaxed) => return Err(Error::Interrupted),
                    Err(_) if self.timeout.is_some_and(|timeout| started.elapsed() > timeout) => {
                        return Err(Error::Outage(format!("no answer in {} s", started.elapsed().as_secs())));
                    }
                    Err(_) => {}
                }
            }
        })
    }
}

/// A broken connection is an outage, but a certificate that either side refuses is not.
pub fn of_transport(error: &io::Error, message: String) -> Error {
    match error.get_ref().and_then(|inner| (inner as &dyn StdError).downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_) | rustls::Error::AlertReceived(_)) => {
            Error::Config(format!("{message}; check the URL's TLS parameters"))
        }
        _ => Error::Outage(message),
    }
}
