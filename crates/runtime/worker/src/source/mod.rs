//! A source task: the loop that polls a source, and stores its offsets behind its records, or with them.

mod allowance;
mod outlet;
mod refusals;
mod sender;
mod topics;
mod transactions;

use std::convert::Infallible;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::Producer;
use culvert_plugin::{Halt, SourceContext, SourceTask};
use culvert_task::{TICK, TaskContext};

use self::outlet::KafkaOutlet;
use self::refusals::Refusals;
pub(crate) use self::topics::TopicCreation;
pub(crate) use self::transactions::Transactions;
use crate::Connector;
use crate::connector::Source;
use crate::service::Service;

const PAUSE_BEFORE_RESTART: Duration = Duration::from_secs(1);
/// The producer retries silently, so a wait this long is the only sign of an outage.
const OVERDUE: Duration = Duration::from_secs(3);
const OFFSETS: &str = "the store of offsets";

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub connector: &'a Connector,
    pub source: &'a Source,
    /// That of the connector's config.
    pub revision: u64,
    pub context: &'a TaskContext,
    pub service: &'a Service,
}

impl Task<'_> {
    /// Runs until it is stopped and has stored the offsets of all that it has sent, or until it fails.
    pub fn run(self) -> Result<(), Error> {
        let mut refusals = Refusals::default();
        loop {
            match self.attempt(&mut refusals) {
                Err(Halt::Failed(Error::Outage(cause))) => {
                    self.context.controls.check_abandoned()?;
                    let is_exact = self.source.transactions.is_some();
                    let is_refused = std::mem::take(&mut refusals.is_going_back);
                    let hint = if is_exact && !is_refused {
                        "; it may have been fenced by its successor"
                    } else {
                        ""
                    };
                    tracing::warn!("going back to the stored offsets: {cause}{hint}");
                    if self.rest(PAUSE_BEFORE_RESTART).is_err() {
                        // A transaction that is dropped leaves nothing to repeat.
                        return if is_exact { Ok(()) } else { Err(Error::Outage(cause)) };
                    }
                }
                Err(Halt::Failed(failure)) => return Err(failure),
                Err(Halt::Stopped) => return Ok(()),
            }
        }
    }

    fn attempt(self, refusals: &mut Refusals) -> Result<Infallible, Halt> {
        let Self { connector, context, .. } = self;
        let producer = match &self.source.transactions {
            Some(transactions) => transactions.take_over(self)?,
            None => Producer::new(&connector.producer(context.number))?,
        };
        let read = || self.service.store()?.read_offsets(&connector.name);
        let offsets = Arc::new(self.retry(OFFSETS, read, || self.rest(TICK))?);
        let share = SourceContext {
            number: context.number,
            tasks: connector.tasks,
            offsets: offsets.clone(),
            outages: context.resources.outages.clone(),
            stop: context.controls.stop.clone(),
        };
        let mut outlet = KafkaOutlet::new(self, producer, &offsets, refusals)?;
        let Err(halt) = self.work(&mut *self.source.connector.clone().task(share), &mut outlet);
        match (halt, outlet.store()) {
            (Halt::Stopped, Err(failure)) => Err(failure.into()),
            // A record that is refused spoils its transaction, which shows first as an outage.
            (Halt::Failed(Error::Outage(_)), Err(failure @ Error::Config(_))) => Err(failure.into()),
            (halt, _) => Err(halt),
        }
    }

    fn work(self, task: &mut dyn SourceTask, outlet: &mut KafkaOutlet<'_>) -> Result<Infallible, Halt> {
        loop {
            let idle = outlet.poll(task)?;
            // Storing costs nothing while there is no other work, and leaves a kill less to repeat.
            if !idle.is_zero() || outlet.is_due() {
                outlet.store()?;
            }
            self.rest(idle)?;
        }
    }

    /// Sleeps, unless the task is stopped.
    fn rest(self, length: Duration) -> Result<(), Halt> {
        let started = Instant::now();
        while !self.context.controls.is_stopped() {
            match length.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(TICK)),
                None => return Ok(()),
            }
        }
        Err(Halt::Stopped)
    }

    /// Repeats a call through the outages of `service`, for as long as `pause` allows.
    fn retry<T, E: From<Error>>(
        self,
        service: &'static str,
        mut call: impl FnMut() -> Result<T, Error>,
        pause: impl Fn() -> Result<(), E>,
    ) -> Result<T, E> {
        let outages = &self.context.resources.outages;
        loop {
            match call() {
                Err(Error::Outage(cause)) => outages.report(service, cause),
                outcome => return Ok(outcome.inspect(|_| outages.clear(service))?),
            }
            pause()?;
        }
    }

    /// Repeats a call while it is pending. It goes on through a stop, which the supervisor bounds.
    #[inline]
    fn await_broker<T>(self, mut call: impl FnMut() -> Poll<Result<T, Error>>) -> Result<T, Error> {
        let (outages, mut since) = (&self.context.resources.outages, None);
        loop {
            if let Poll::Ready(outcome) = call() {
                since.inspect(|_| outages.clear(BROKER));
                return outcome;
            }
            self.context.controls.check_abandoned()?;
            if since.get_or_insert_with(Instant::now).elapsed() > OVERDUE {
                outages.report(BROKER, "it takes no records; it is down, or a topic does not exist");
            }
        }
    }
}
