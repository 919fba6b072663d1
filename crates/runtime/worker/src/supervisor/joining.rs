//! How a worker joins its cluster.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{Halt, Outages};
use culvert_task::TICK;

use crate::cluster::{Cluster, GroupMember};
use crate::context::WorkerContext;
use crate::settings::ClusterSettings;

const CLUSTER: &str = "the cluster";
/// New topics and coordinators take a moment, which is no outage.
const SETTLING_TIME: Duration = Duration::from_secs(10);

/// Waits until the group has taken the worker in and it knows the cluster's state. Until then, it writes no record.
pub(super) fn join(
    worker: &WorkerContext,
    settings: &Arc<ClusterSettings>,
    stop: &AtomicBool,
) -> Result<GroupMember, Halt> {
    let attempts = Attempts { stop, outages: Outages::default(), started: Instant::now() };
    let (cluster, mut member) = attempts.repeat(|| Cluster::connect(settings, &worker.id, &worker.state))?;
    attempts.repeat(|| {
        member.poll_group()?;
        if !member.has_joined() {
            return Err(Error::outage(
                CLUSTER,
                format!("the group {} has not taken this worker in", settings.group),
            ));
        }
        cluster.read_to_end()
    })?;
    attempts.outages.clear(CLUSTER);
    worker.set_backend(cluster);
    tracing::info!("joined the cluster {} as {}", settings.group, worker.id);
    Ok(member)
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
                Err(Error::Outage(cause)) if self.started.elapsed() > SETTLING_TIME => {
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
