//! The sink loop: from a consumer group's partitions into a sink, with each record stored once.
//!
//! The `task` takes each cut through its states: `acquire`, `fill`, `confirm`, store and release. A `driver` does the
//! storing, in one way for a `replayable` sink and in another for a `transactional` one. The `progress` knows what to
//! `commit`, and the `monitor` watches for what fetching does not show. Kafka is behind a trait and the clock is an
//! argument, so that the whole of it runs in the `simulation`.

mod acquire;
mod commit;
mod confirm;
mod driver;
mod fill;
mod monitor;
mod progress;
mod replayable;
mod session;
#[cfg(test)]
mod simulation;
mod stall;
mod start;
mod stored;
mod task;
mod transactional;

use culvert_error::Error;
use culvert_kafka::Consumer;
use culvert_plugin::SinkKind;

pub use self::commit::Commit;
use self::replayable::ReplayableDriver;
use self::task::SinkLoop;
use self::transactional::TransactionalDriver;
use crate::{ErrorHandler, PipelinePlan, TaskContext};

/// A sink task, on the thread that runs it. Dropping it leaves the group, which can take long.
pub struct SinkRunner(Runner);

enum Runner {
    Replayable(Box<SinkLoop<Consumer, ReplayableDriver>>),
    Transactional(Box<SinkLoop<Consumer, TransactionalDriver>>),
}

impl SinkRunner {
    /// Puts the parts together. Nothing is read yet.
    pub fn new(
        consumer: Consumer,
        sink: SinkKind,
        pipeline: &PipelinePlan,
        errors: ErrorHandler,
        context: &TaskContext,
    ) -> Self {
        Self(match sink {
            SinkKind::Replayable(sink) => {
                let inbound = pipeline.inbound_for(&*sink);
                let driver = ReplayableDriver::new(sink);
                Runner::Replayable(Box::new(SinkLoop::new(consumer, driver, inbound, errors, context)))
            }
            SinkKind::Transactional(sink) => {
                let inbound = pipeline.inbound_for(&*sink);
                let driver =
                    TransactionalDriver::new(sink, context.resources.share.clone(), errors.needs_originals());
                Runner::Transactional(Box::new(SinkLoop::new(consumer, driver, inbound, errors, context)))
            }
        })
    }

    /// Runs until it is stopped and has stored all that it has read, or until it fails.
    pub fn run(&mut self) -> Result<(), Error> {
        match &mut self.0 {
            Runner::Replayable(task) => task.run(),
            Runner::Transactional(task) => task.run(),
        }
    }
}
