//! How a worker comes by its store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{Halt, Outages};
use culvert_task::TICK;

use crate::cluster::{Cluster, ClusterSettings, Seat};
use crate::service::Service;

const CLUSTER: &str = "the cluster";
/// New topics and coordinators take a moment, which is no outage.
const SETTLING: Duration = Duration::from_secs(10);

/// Waits until the group has taken the worker in and it knows the cluster's state. Until then, it writes no record.
pub(super) fn join(
    service: &Service,
    settings: &Arc<ClusterSettings>,
    stop: &AtomicBool,
) -> Result<Seat, Halt> {
    let attempts = Attempts { stop, outages: Outages::default(), started: Instant::now() };
    let (cluster, mut seat) = attempts.repeat(|| Cluster::connect(settings, &service.id, &service.view))?;
    attempts.repeat(|| match seat.attend().map(|_| seat.has_joined())? {
        true => cluster.read_to_end(),
        false => Err(Error::retry(format!("the group {} has not taken this worker in", settings.group))),
    })?;
    attempts.outages.clear(CLUSTER);
    service.open(cluster);
    tracing::info!("joined the cluster {} as {}", settings.group, service.id);
    Ok(seat)
}

struct Attempts<'a> {
    stop: &'a AtomicBool,
    outages: Outages,
    started: Instant,
}

impl Attempts<'_> {
    fn repeat<T>(&self, mut attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Halt> {
        while !self.stop.load(Ordering::Relaxed) {
            match attempt() {
                Err(Error::Outage(cause)) if self.started.elapsed() > SETTLING => {
                    self.outages.report(CLUSTER, cause)
                }
                Err(Error::Outage(_)) => {}
                outcome => return Ok(outcome?),
            }
            std::thread::sleep(TICK);
        }
        Err(Halt::Stopped)
    }
}
