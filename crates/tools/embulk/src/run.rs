//! A run: every task writes, then the files appear, and only then are their offsets stored.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use culvert_kafka::{Scan, Span, Survey};
use indicatif::ProgressBar;
use tokio::runtime::Handle;

use super::column::Cell;
use super::diff::Diff;
use super::input::RowReader;
use super::job::Job;
use super::publish::{Finished, UNSTORED};
use super::skips::Skips;
use culvert_job::progress::{self, counted};

/// How long a task goes without news of its partitions before the job fails.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_POLL_TIMEOUT: Duration = Duration::from_millis(200);
/// Values are read and written recursively, and may nest 1,000 levels.
const STACK_BYTES: usize = 16 << 20;

/// What a job's tasks share.
pub(super) struct RunState {
    pub must_stop: AtomicBool,
    rows: AtomicU64,
    skips: Skips,
    bar: ProgressBar,
}

impl RunState {
    pub fn new(bar: ProgressBar) -> Self {
        Self { must_stop: false.into(), rows: 0.into(), skips: Skips::default(), bar }
    }
}

impl Job {
    /// Returns a line of counts. With `overwrite`, a run under `-c` replaces the files of the first run.
    pub fn run(&self, overwrite: bool, runtime: &Handle) -> anyhow::Result<String> {
        let _lock = self.diff.as_ref().map(Diff::lock).transpose()?;
        let started = Instant::now();
        let survey = Survey::new(&self.input.consumer)?;
        let mut plan = self.input.plan(&survey, self.diff.as_ref())?;
        let total =
            self.input.empty_polls.is_none().then(|| plan.tasks.iter().flatten().map(Span::length).sum());
        let state = RunState::new(if self.output.is_terminal() {
            ProgressBar::hidden()
        } else {
            progress::bar(total)
        });
        let mut tasks = self.run_tasks(std::mem::take(&mut plan.tasks), &state)?;
        tasks.sort_by_key(|task| task.number);
        let spans: Vec<_> = tasks.iter().flat_map(|task| task.end.clone()).collect();

        let files = match self.diff.as_ref().zip(self.output.files()) {
            Some(incremental) if !overwrite => self.publish_adding(tasks, incremental, &plan, runtime)?,
            _ => self.publish_replacing(tasks, &plan, runtime)?,
        };
        // The group comes last: a first run that died before its `-c` file would otherwise leave offsets but no
        // history, and its files would be replaced.
        if self.input.commits {
            let outcome =
                if self.diff.is_some() { "the output and the `-c` file are complete" } else { UNSTORED };
            survey.commit(&spans).context("cannot commit; does the group have members?").context(outcome)?;
        }
        let mut summary = format!(
            "wrote {} from {} to {} in {:.1} s; {}",
            counted(state.rows.into_inner(), "row"),
            counted(spans.len() as u64, "partition"),
            if self.output.has_files() { counted(files, "file") } else { "stdout".to_owned() },
            started.elapsed().as_secs_f64(),
            state.skips.summary(),
        );
        if plan.open_transactions > 0 {
            summary +=
                &format!("; {} ended at an open transaction", counted(plan.open_transactions, "partition"));
        }
        Ok(summary)
    }

    /// The first task that fails stops the others, whose work is then dropped.
    fn run_tasks(&self, tasks: Vec<Vec<Span>>, state: &RunState) -> anyhow::Result<Vec<Finished>> {
        self.output.begin()?;
        // An endless task would never make room for another.
        let threads =
            if self.input.empty_polls.is_some() { tasks.len() } else { self.threads.min(tasks.len()) };
        let waiting = Mutex::new(tasks.into_iter().enumerate());
        let next = || waiting.lock().ok()?.next().filter(|_| !state.must_stop.load(Relaxed));
        let work = || {
            let outcomes =
                std::iter::from_fn(next).map(|(number, spans)| self.run_task(number, spans, state));
            outcomes.collect::<anyhow::Result<Vec<_>>>().inspect_err(|_| state.must_stop.store(true, Relaxed))
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let threads = (0..threads).map(spawn).collect::<Result<Vec<_>, _>>()?;
            let outcomes = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok(outcomes.collect::<anyhow::Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    }

    fn run_task(&self, number: usize, spans: Vec<Span>, state: &RunState) -> anyhow::Result<Finished> {
        let mut writer = self.output.open(number)?;
        let end = self.read_spans(spans.clone(), state, |row| writer.take(row))?;
        Ok(Finished { number, start: spans, end, file: writer.finish()? })
    }

    /// Returns the spans as they are afterwards. `take` gets `None` whenever there is a pause.
    pub(super) fn read_spans(
        &self,
        spans: Vec<Span>,
        state: &RunState,
        mut take: impl FnMut(Option<&[Cell<'_>]>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Vec<Span>> {
        if spans.iter().all(Span::is_read) {
            return Ok(spans);
        }
        let input = &self.input;
        let mut scan = Scan::new(&input.consumer, spans)?;
        let mut reader = RowReader::new(&self.columns, &input.payload, &state.skips);
        let mut quiet_since = Instant::now();
        let mut empty_polls = 0;
        let timeout = input.poll_timeout.clamp(Duration::from_millis(10), MAX_POLL_TIMEOUT);
        while !scan.is_done() && !state.must_stop.load(Relaxed) {
            let mut rows = 0;
            let moved = scan.read(timeout, |partition, message| {
                let is_row = reader.read(partition, message, |row| take(Some(row)));
                rows +=
                    u64::from(is_row.with_context(|| format!("{partition}, offset {}", message.offset()))?);
                anyhow::Ok(())
            })?;
            state.rows.fetch_add(rows, Relaxed);
            state.bar.inc(moved);
            if moved > 0 {
                quiet_since = Instant::now();
                continue;
            }
            take(None)?;
            match input.empty_polls {
                None if quiet_since.elapsed() > STALL_TIMEOUT => bail!(scan.silence()),
                Some(max_empty_polls) if quiet_since.elapsed() >= input.poll_timeout => {
                    quiet_since = Instant::now();
                    empty_polls += 1;
                    if empty_polls >= max_empty_polls {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(scan.spans().to_vec())
    }
}
