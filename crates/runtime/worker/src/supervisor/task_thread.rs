//! One task's thread, as the supervisor sees it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{Outage, Outages};
use culvert_task::metrics::{Sample, SharedMetrics};
use culvert_task::source::SourceRunner;
use culvert_task::{Controls, SinkRunner, TaskContext};
use tracing::Span;

use super::source_state::SourceState;
use crate::context::WorkerContext;
use crate::rotation::Rotation;
use crate::state::{RunState, WAITING};
use crate::{Connector, Work};

/// Values are walked recursively, down to the limit on nesting.
const STACK_BYTES: usize = 16 << 20;
/// A shorter outage is not worth a status.
const NOTABLE_OUTAGE: Duration = Duration::from_secs(2);

pub(super) struct TaskThread {
    /// The revision of the connector's config.
    pub revision: u64,
    pub metrics: SharedMetrics,
    pub outages: Outages,
    pub is_restarting: bool,
    /// The thread may outlive the task, since leaving a group can take long.
    pub thread: Option<JoinHandle<()>>,
    span: Span,
    is_sink: bool,
    controls: Controls,
    outcome: Arc<OnceLock<Result<(), String>>>,
    stopped: Option<Instant>,
}

impl TaskThread {
    pub fn start(
        worker: &Arc<WorkerContext>,
        connector: &Connector,
        revision: u64,
        context: TaskContext,
    ) -> Self {
        let mut run = Self {
            revision,
            metrics: context.metrics.clone(),
            outages: context.resources.outages.clone(),
            is_restarting: false,
            thread: None,
            span: tracing::error_span!("task", connector = %connector.name, number = context.number),
            is_sink: matches!(connector.work, Work::Sink(_)),
            controls: context.controls.clone(),
            outcome: Arc::default(),
            stopped: None,
        };
        let thread = thread::Builder::new().name(format!("task-{}", context.number)).stack_size(STACK_BYTES);
        let (worker, connector, outcome) = (worker.clone(), connector.clone(), run.outcome.clone());
        let span = run.span.clone();
        match thread
            .spawn(move || span.in_scope(|| run_task(&worker, &connector, revision, &context, &outcome)))
        {
            Ok(thread) => run.thread = Some(thread),
            Err(error) => _ = run.outcome.set(Err(format!("cannot start a thread: {error}"))),
        }
        run
    }

    /// Asks the task to store what it has read, and to end.
    pub fn stop(&mut self) {
        self.tell(&self.controls.stop, true);
        self.stopped.get_or_insert_with(Instant::now);
    }

    /// A sink rests in its group. A source ends, and lets go of its database.
    pub fn pause(&mut self, is_paused: bool) {
        self.tell(&self.controls.pause, is_paused);
        if is_paused && !self.is_sink && self.failure().is_none() {
            self.stop();
        }
    }

    /// Sets a control, and wakes the thread, which may be parked.
    fn tell(&self, control: &AtomicBool, value: bool) {
        if control.swap(value, Ordering::Relaxed) != value
            && let Some(thread) = &self.thread
        {
            thread.thread().unpark();
        }
    }

    pub fn failure(&self) -> Option<&str> {
        self.outcome.get()?.as_ref().err().map(String::as_str)
    }

    /// Whether the task can be forgotten: it has ended without an error, or after it was told to stop.
    pub fn is_over(&self) -> bool {
        self.outcome.get().is_some_and(|outcome| outcome.is_ok() || self.stopped.is_some())
    }

    /// Ends the wait for a task that has been stopped for `timeout`, and cannot make progress.
    pub fn give_up_after(&self, timeout: Duration) {
        if self.stopped.is_some_and(|time| time.elapsed() > timeout)
            && let Some(outage) = self.outages.all().first()
        {
            let service = outage.service;
            let text = format!(
                "gave up waiting for {service}; nothing is lost, and the next start goes on from here"
            );
            if self.outcome.set(Err(text.clone())).is_ok() {
                self.tell(&self.controls.abandon, true);
                self.span.in_scope(|| tracing::error!("{text}"));
            }
        }
    }

    /// The task's state, with why it has failed or what it is waiting for.
    pub fn state(&self) -> (RunState, Option<String>) {
        let waiting = self.outage().map(|outage| format!("{WAITING} {}: {}", outage.service, outage.cause));
        match self.failure() {
            _ if self.is_restarting => (RunState::Restarting, waiting),
            Some(error) => (RunState::Failed, Some(error.to_owned())),
            None if self.metrics.lock().is_resting => (RunState::Paused, None),
            None => (
                RunState::Running,
                waiting.or_else(|| self.gaps()).or_else(|| self.metrics.lock().caveat.clone()),
            ),
        }
    }

    /// The outage that the task's status tells of.
    pub fn outage(&self) -> Option<Outage> {
        self.outages.all().into_iter().find(|outage| outage.since.elapsed() > NOTABLE_OUTAGE)
    }

    /// The task's present figures.
    pub fn sample(&self) -> Sample {
        self.metrics.lock().sample()
    }

    /// What was gone before the task could store it. It stays in the status until the task is restarted.
    fn gaps(&self) -> Option<String> {
        let metrics = self.metrics.lock();
        let latest = metrics.latest_gap.as_ref()?;
        Some(format!("{latest}; gaps have cost {} record(s) since the task started", metrics.gap_records))
    }
}

/// The body of a task's thread. It sets the `outcome`, unless the supervisor has given up on it.
fn run_task(
    worker: &WorkerContext,
    connector: &Connector,
    revision: u64,
    context: &TaskContext,
    outcome: &OnceLock<Result<(), String>>,
) {
    // The end is reported before the sink is dropped.
    let mut sink = None;
    let ended = catch_unwind(AssertUnwindSafe(|| {
        let mut rotation = Rotation::new(worker, connector.clone(), context);
        loop {
            match run_once(worker, rotation.connector(), revision, context, &mut sink) {
                Err(refusal @ Error::Login(_)) if rotation.may_help() => {
                    if rotation.wait(refusal, sink.take())?.is_break() {
                        return Ok(());
                    }
                }
                ended => return ended,
            }
        }
    }));
    let ended = match ended {
        Ok(ended) => ended.map_err(|error| error.to_string()),
        Err(_panic) => Err("it has met a bug in Culvert; the worker's log has the place".to_owned()),
    };
    if let (Err(error), None) = (&ended, outcome.get()) {
        tracing::error!("the task has failed: {error}");
    }
    context.metrics.lock().lag = None;
    context.resources.outages.forget_all();
    _ = outcome.set(ended);
    worker.state.wake();
}

/// Runs a task from its stored offsets, until it ends. A sink is left in `sink`, still in its group.
fn run_once(
    worker: &WorkerContext,
    connector: &Connector,
    revision: u64,
    context: &TaskContext,
    sink: &mut Option<SinkRunner>,
) -> Result<(), Error> {
    let count = |has_started| worker.metrics.lock().task_starts.count(has_started);
    match &connector.work {
        Work::Sink(work) => {
            let task = connector.sink_task(work, context);
            count(task.is_ok());
            sink.insert(task?).run()
        }
        Work::Source(source) => {
            count(true);
            let runner = SourceRunner {
                name: &connector.name,
                tasks: connector.tasks,
                source,
                pipeline: &connector.pipeline,
                errors: &connector.errors,
                clients: connector.source_clients(),
                context,
                worker: &SourceState { worker, connector, revision },
            };
            runner.run()
        }
    }
}
