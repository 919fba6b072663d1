//! The loop itself. After an outage it starts again, with a new producer and from the stored offsets.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use culvert_error::Error;
use culvert_kafka::Producer;
use culvert_plugin::{Halt, SourceContext, SourceTask};

use super::emitter::KafkaEmitter;
use super::refusals::Refusals;
use super::{OFFSET_STORE, SourceRunner};
use crate::TICK;

const PAUSE_BEFORE_RESTART: Duration = Duration::from_secs(1);

impl SourceRunner<'_> {
    /// Runs until it is stopped and has stored the offsets of all that it has sent, or until it fails.
    pub fn run(&self) -> Result<(), Error> {
        let mut refusals = Refusals::default();
        loop {
            match self.attempt(&mut refusals) {
                Err(Halt::Failed(Error::Outage(cause))) => {
                    self.context.controls.check_abandoned()?;
                    let is_exactly_once = self.source.transactions.is_some();
                    let is_refused = std::mem::take(&mut refusals.is_going_back);
                    let hint = if is_exactly_once && !is_refused {
                        "; it may have been fenced by its successor"
                    } else {
                        ""
                    };
                    tracing::warn!("going back to the stored offsets: {cause}{hint}");
                    if self.sleep(PAUSE_BEFORE_RESTART).is_err() {
                        // A transaction that is dropped leaves nothing to repeat.
                        return if is_exactly_once { Ok(()) } else { Err(Error::Outage(cause)) };
                    }
                }
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Stopped) => return Ok(()),
            }
        }
    }

    fn attempt(&self, refusals: &mut Refusals) -> Result<Infallible, Halt> {
        let context = self.context;
        let producer = match &self.source.transactions {
            Some(transactions) => transactions.take_over(self)?,
            None => Producer::new(&self.clients.producer(context.number))?,
        };
        let offsets =
            Arc::new(self.retry(OFFSET_STORE, || self.worker.read_offsets(), || self.sleep(TICK))?);
        let source_context = SourceContext {
            number: context.number,
            tasks: self.tasks,
            offsets: offsets.clone(),
            outages: context.resources.outages.clone(),
            stop: context.controls.stop.clone(),
        };
        let mut emitter = KafkaEmitter::new(*self, producer, &offsets, refusals)?;
        let mut task = self.source.connector.clone().task(source_context);
        let Err(halt) = self.poll_until_halt(&mut *task, &mut emitter);
        drop(task);
        match (halt, emitter.store()) {
            (Halt::Stopped, Err(error)) => Err(error.into()),
            // A record that is refused spoils its transaction, which shows first as an outage.
            (
                Halt::Failed(Error::Outage(_)),
                Err(error @ (Error::Config(_) | Error::Login(_) | Error::Internal(_))),
            ) => Err(error.into()),
            (halt, _) => Err(halt),
        }
    }

    fn poll_until_halt(
        &self,
        task: &mut dyn SourceTask,
        emitter: &mut KafkaEmitter<'_>,
    ) -> Result<Infallible, Halt> {
        loop {
            let idle = emitter.poll(task)?;
            // Storing costs nothing while there is no other work, and leaves a kill less to repeat.
            if !idle.is_zero() || emitter.is_due() {
                emitter.store()?;
            }
            self.sleep(idle)?;
        }
    }
}
