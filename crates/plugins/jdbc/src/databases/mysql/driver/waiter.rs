//! Blocking calls on the async driver.

use std::pin::pin;

use tokio::runtime::{Builder, Runtime};

use crate::databases::watchdog::{TICK, Watchdog};
use crate::error::{Error, Result};

/// One connection's runtime. It runs on the caller's thread, so rows never change threads.
pub struct Waiter {
    runtime: Runtime,
    pub watchdog: Watchdog,
}

impl Waiter {
    pub fn new(watchdog: Watchdog) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        Ok(Self { runtime: runtime.map_err(|error| Error::Outage(error.to_string()))?, watchdog })
    }

    pub fn wait<T, E: Into<Error>>(&self, call: impl Future<Output = Result<T, E>>) -> Result<T> {
        let (mut call, mut wait) = (pin!(call), self.watchdog.wait());
        loop {
            match self.runtime.block_on(async { tokio::time::timeout(TICK, &mut call).await }) {
                Ok(outcome) => return outcome.map_err(Into::into),
                Err(_) => wait.check()?,
            }
        }
    }
}
