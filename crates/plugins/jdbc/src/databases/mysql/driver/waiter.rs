//! Blocking calls on the async driver.

use std::pin::pin;

use tokio::runtime::{Builder, Runtime};

use crate::databases::mysql::errors;
use crate::databases::watchdog::{TICK, Watchdog};
use crate::error::{DatabaseError, LoginKeys, Result};

/// One connection's runtime. It runs on the caller's thread, so rows never change threads.
pub struct Waiter {
    runtime: Runtime,
    pub watchdog: Watchdog,
    login_keys: LoginKeys,
}

impl Waiter {
    pub fn new(watchdog: Watchdog, login_keys: LoginKeys) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| DatabaseError::Outage(error.to_string()))?;
        Ok(Self { runtime, watchdog, login_keys })
    }

    pub fn wait<T>(&self, call: impl Future<Output = mysql_async::Result<T>>) -> Result<T> {
        let mut call = pin!(call);
        let mut wait = self.watchdog.wait();
        loop {
            match self.runtime.block_on(async { tokio::time::timeout(TICK, &mut call).await }) {
                Ok(outcome) => return outcome.map_err(|error| errors::classify(error, self.login_keys)),
                Err(_) => wait.check()?,
            }
        }
    }
}
