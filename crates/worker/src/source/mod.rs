//! A source task: the loop that polls a source, and stores its offsets behind its records.

mod outlet;
mod topics;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use culvert_connector::{Failure, Halt, SourceTask, TaskShare};

use self::outlet::KafkaOutlet;
pub(crate) use self::topics::TopicCreation;
use crate::Connector;
use crate::assignment::{Assignment, TICK};
use crate::connector::Source;
use crate::offsets::{ConnectorOffsets, OffsetFile};

const PAUSE_BEFORE_RESTART: Duration = Duration::from_secs(1);

/// Runs until it is stopped and has stored the offsets of all that it has sent, or until it fails.
pub(crate) fn run(
    connector: &Connector,
    source: &Source,
    assignment: &Assignment,
    file: Arc<OffsetFile>,
) -> Result<(), Failure> {
    let offsets = Arc::new(ConnectorOffsets { file, connector: connector.name.clone() });
    let share = TaskShare {
        number: assignment.number,
        tasks: connector.tasks,
        offsets: offsets.clone(),
        outages: assignment.resources.outages.clone(),
        stop: assignment.stop.clone(),
    };
    loop {
        let mut outlet = KafkaOutlet::new(connector, source, assignment, &offsets)?;
        let Err(halt) = work(&mut *source.connector.clone().task(share.clone()), &mut outlet, assignment);
        match (halt, outlet.store()) {
            (Halt::Stopped, stored) => return stored,
            (Halt::Failed(Failure::Outage(cause)), _) => {
                tracing::warn!("starting again from the stored offsets: {cause}");
                rest(PAUSE_BEFORE_RESTART, assignment).or(Err(Failure::Outage(cause)))?;
            }
            (Halt::Failed(failure), _) => return Err(failure),
        }
    }
}

fn work(
    task: &mut dyn SourceTask,
    outlet: &mut KafkaOutlet<'_>,
    assignment: &Assignment,
) -> Result<std::convert::Infallible, Halt> {
    loop {
        let idle = task.poll(outlet)?;
        // Storing costs nothing while there is no other work, and leaves a kill less to repeat.
        if !idle.is_zero() || outlet.is_due() {
            outlet.store()?;
        }
        rest(idle, assignment)?;
    }
}

/// Sleeps, unless the worker is stopping.
fn rest(length: Duration, assignment: &Assignment) -> Result<(), Halt> {
    let started = Instant::now();
    while !assignment.stop.load(Ordering::Relaxed) {
        match length.checked_sub(started.elapsed()) {
            Some(left) => std::thread::sleep(left.min(TICK)),
            None => return Ok(()),
        }
    }
    Err(Halt::Stopped)
}
