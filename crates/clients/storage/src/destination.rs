//! A bucket, with the rules for the requests to it.

use std::fmt;

use culvert_error::Error;
use culvert_plugin::Outages;
use tokio::runtime::Handle;

use crate::downloads::{Downloads, OnArrival};
use crate::retry::RetryPolicy;
use crate::store::{Head, Location};
use crate::uploads::Uploads;

/// A configured bucket. It displays as its [`Location`].
pub struct Destination {
    /// Where it is.
    pub location: Box<dyn Location>,
    /// The size of an upload's parts.
    pub part_bytes: usize,
    /// How failed requests are repeated.
    pub retry_policy: RetryPolicy,
}

impl Destination {
    /// The uploads of one task. More are admitted while those under way hold at most `budget_bytes`.
    pub fn uploads(
        &self,
        runtime: &Handle,
        outages: &Outages,
        budget_bytes: usize,
    ) -> Result<Uploads, Error> {
        let store = self.location.open(outages)?;
        let requires_tags = self.location.requires_tags();
        Ok(Uploads::new(store, self.retry_policy, requires_tags, runtime, outages, budget_bytes))
    }

    /// The downloads of one job.
    pub fn downloads(&self, runtime: &Handle, on_arrival: OnArrival) -> Result<Downloads, Error> {
        let outages = Outages::default();
        let store = self.location.open(&outages)?;
        Ok(Downloads::new(store, self.retry_policy, runtime, &outages, on_arrival))
    }

    /// See [`Store::probe`](crate::Store::probe).
    pub async fn probe(&self) -> Result<(), Error> {
        let store = self.location.open(&Outages::default())?;
        Ok(store.probe().await?)
    }

    /// One look at a name, without retries.
    pub async fn head(&self, name: &str) -> Result<Head, Error> {
        let store = self.location.open(&Outages::default())?;
        Ok(store.head(name).await?)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}
