//! The standalone worker: a thread for each task, and the way that they end.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use culvert_connector::{Failure, Outages, Resources};
use tokio::runtime::Handle;

use crate::assignment::Assignment;
use crate::offsets::OffsetFile;
use crate::{Connector, Plan, Work, sink, source};

/// Values are walked recursively, down to the limit on nesting.
const STACK_BYTES: usize = 16 << 20;
const TICK: Duration = Duration::from_millis(10);

/// A worker whose tasks are running.
pub struct Standalone {
    /// The tasks that have not ended, by their index in `threads`.
    running: BTreeMap<usize, Outages>,
    threads: Vec<JoinHandle<()>>,
    events: Receiver<Event>,
    stopper: Stopper,
    /// `None` if there is no source. If it does not open, the sources fail and the sinks go on.
    offsets: Option<Result<Arc<OffsetFile>, Failure>>,
    grace: Duration,
    outlives_its_connectors: bool,
}

/// Stops a worker from another thread.
#[derive(Clone)]
pub struct Stopper {
    requested: Arc<AtomicBool>,
    events: Sender<Event>,
}

/// How a worker ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was stopped, and its running tasks stored all that they had read.
    Stopped,
    /// Every task failed, or one could not finish its cut.
    Failed,
}

enum Event {
    Stop,
    Ended { task: usize, cleanly: bool },
}

impl Stopper {
    /// Asks every task to store what it has read, and then to end.
    pub fn stop(&self) {
        self.requested.store(true, Ordering::Relaxed);
        _ = self.events.send(Event::Stop);
    }
}

impl Standalone {
    /// Starts every task. Their requests run on `runtime`.
    pub fn start(plan: &Plan, runtime: &Handle) -> std::io::Result<Self> {
        let (sender, events) = channel();
        let mut worker = Self {
            running: BTreeMap::new(),
            threads: Vec::new(),
            events,
            stopper: Stopper { requested: Arc::default(), events: sender },
            offsets: plan.offset_file().map(|path| OffsetFile::open(path).map(Arc::new)),
            grace: plan.settings.grace,
            outlives_its_connectors: plan.settings.outlives_its_connectors,
        };
        for connector in &plan.connectors {
            for number in 0..connector.tasks {
                worker.spawn(plan, connector, number, plan.resources(runtime))?;
            }
        }
        Ok(worker)
    }

    /// A way to stop this worker.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Blocks until the worker has ended. A thread that waits for an absent broker may outlive it.
    pub fn wait(mut self) -> Ending {
        let ending = self.serve().unwrap_or_else(|| self.drain());
        let deadline = Instant::now() + self.grace;
        while Instant::now() < deadline
            && self.running.is_empty()
            && !self.threads.iter().all(JoinHandle::is_finished)
        {
            thread::sleep(TICK);
        }
        ending
    }

    fn spawn(
        &mut self,
        plan: &Plan,
        connector: &Connector,
        number: usize,
        resources: Resources,
    ) -> std::io::Result<()> {
        let index = self.threads.len();
        self.running.insert(index, resources.outages.clone());
        let span = tracing::error_span!("task", connector = %connector.name, number);
        let Stopper { requested, events } = self.stopper();
        let assignment = Assignment {
            number,
            consumer_memory_bytes: plan.consumer_memory_bytes(),
            resources,
            flush_interval: plan.settings.flush_interval,
            stop: requested,
        };
        let (connector, offsets) = (connector.clone(), self.offsets.clone());
        let run = move || {
            let _span = span.enter();
            // The end is reported before the task is dropped, since leaving the group can take long.
            let mut task = None;
            let outcome = catch_unwind(AssertUnwindSafe(|| match &connector.work {
                Work::Sink(work) => task.insert(sink::Task::new(&connector, work, assignment)?).run(),
                Work::Source(work) => {
                    source::run(&connector, work, &assignment, offsets.expect("the plan has a source")?)
                }
            }));
            if let Ok(Err(failure)) = &outcome {
                tracing::error!("the task has failed: {failure}");
            }
            _ = events.send(Event::Ended { task: index, cleanly: matches!(outcome, Ok(Ok(()))) });
        };
        self.threads
            .push(thread::Builder::new().name(format!("task-{index}")).stack_size(STACK_BYTES).spawn(run)?);
        Ok(())
    }

    /// Waits for a stop, unless there is nothing left to stop.
    fn serve(&mut self) -> Option<Ending> {
        while let Ok(Event::Ended { task, .. }) = self.events.recv() {
            self.running.remove(&task);
            if self.stopper.requested.load(Ordering::Relaxed) {
                break;
            }
            if self.running.is_empty() && !self.outlives_its_connectors {
                tracing::error!("every connector has failed");
                return Some(Ending::Failed);
            }
        }
        None
    }

    /// Waits for every task that can make progress, and until the grace is over for the others.
    fn drain(&mut self) -> Ending {
        let (started, mut ending) = (Instant::now(), Ending::Stopped);
        while !self.running.is_empty() {
            if let Ok(Event::Ended { task, cleanly }) = self.events.recv_timeout(TICK) {
                self.running.remove(&task);
                ending = if cleanly { ending } else { Ending::Failed };
            }
            let awaited: Option<Vec<_>> = self.running.values().map(Outages::any).collect();
            if let Some([service, ..]) = awaited.as_deref().filter(|_| started.elapsed() > self.grace) {
                tracing::error!(
                    "gave up waiting for {service}; nothing is lost, and the next start goes on from here"
                );
                return Ending::Failed;
            }
        }
        ending
    }
}
