//! A run: every task writes, then every file appears, and only then are the offsets stored.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use culvert_kafka::{Scan, Span, Survey};
use indicatif::ProgressBar;
use tokio::runtime::Handle;

use super::column::Cell;
use super::input::RowReader;
use super::output::Staged;
use super::{Job, document};
use crate::progress::{self, counted};

/// How long a task goes without news of its partitions before the job fails.
const STALL: Duration = Duration::from_secs(60);
const LONGEST_POLL: Duration = Duration::from_millis(200);

/// What a job's tasks share.
pub(super) struct Tally {
    pub must_stop: AtomicBool,
    rows: AtomicU64,
    skipped: AtomicU64,
    bar: ProgressBar,
}

/// A task that has read all it was to read.
struct Finished {
    spans: Vec<Span>,
    file: Option<Staged>,
}

impl Tally {
    pub fn new(bar: ProgressBar) -> Self {
        Self { must_stop: false.into(), rows: 0.into(), skipped: 0.into(), bar }
    }
}

impl Job {
    /// Returns a line of counts.
    pub fn run(&self, runtime: &Handle) -> anyhow::Result<String> {
        let (started, survey) = (Instant::now(), Survey::new(&self.input.consumer)?);
        let tasks = self.input.plan(&survey)?;
        let total = self.input.empty_polls.is_none().then(|| tasks.iter().flatten().map(Span::length).sum());
        let tally =
            Tally::new(if self.output.is_terminal() { ProgressBar::hidden() } else { progress::bar(total) });
        let (mut spans, mut files) = (Vec::new(), 0);
        for task in self.run_tasks(tasks, &tally)? {
            files += u64::from(task.file.is_some());
            task.file.map(|file| self.output.publish(file, runtime)).transpose()?;
            spans.extend(task.spans);
        }
        spans.sort_by(|a, b| a.partition.cmp(&b.partition));
        let unstored = "the output is complete, but the next run will repeat it";
        if self.input.commits {
            survey.commit(&spans).context("cannot commit; does the group have members?").context(unstored)?;
        }
        if let Some(path) = &self.diff {
            document::save_diff(path, (self.input.diff)(&spans)).context(unstored)?;
        }
        Ok(format!(
            "wrote {} from {} to {} in {:.1} s; skipped {}",
            counted(tally.rows.into_inner(), "row"),
            counted(spans.len() as u64, "partition"),
            if self.output.has_files() { counted(files, "file") } else { "stdout".to_owned() },
            started.elapsed().as_secs_f64(),
            counted(tally.skipped.into_inner(), "record"),
        ))
    }

    /// The first failure stops the others, whose work is then dropped.
    fn run_tasks(&self, tasks: Vec<Vec<Span>>, tally: &Tally) -> anyhow::Result<Vec<Finished>> {
        self.output.begin()?;
        // An endless task would never make room for another.
        let threads =
            if self.input.empty_polls.is_some() { tasks.len() } else { self.threads.min(tasks.len()) };
        let waiting = Mutex::new(tasks.into_iter().enumerate());
        let next = || waiting.lock().ok()?.next().filter(|_| !tally.must_stop.load(Relaxed));
        let work = || {
            let outcomes =
                std::iter::from_fn(next).map(|(number, spans)| self.run_task(number, spans, tally));
            outcomes.collect::<anyhow::Result<Vec<_>>>().inspect_err(|_| tally.must_stop.store(true, Relaxed))
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            let outcomes = threads
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok(outcomes.collect::<anyhow::Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    }

    fn run_task(&self, number: usize, spans: Vec<Span>, tally: &Tally) -> anyhow::Result<Finished> {
        let mut writer = self.output.open(number)?;
        let spans = self.read_spans(spans, tally, |row| writer.take(row))?;
        Ok(Finished { spans, file: writer.finish()? })
    }

    /// Returns the spans as they are afterwards. `take` gets `None` whenever there is a pause.
    pub(super) fn read_spans(
        &self,
        spans: Vec<Span>,
        tally: &Tally,
        mut take: impl FnMut(Option<&[Cell<'_>]>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Vec<Span>> {
        if spans.iter().all(Span::is_read) {
            return Ok(spans);
        }
        let input = &self.input;
        let (mut scan, mut reader) =
            (Scan::new(&input.consumer, spans)?, RowReader::new(&self.columns, &input.payload));
        let (mut quiet_since, mut empty_polls) = (Instant::now(), 0);
        let patience = input.poll_patience.clamp(Duration::from_millis(10), LONGEST_POLL);
        while !scan.is_done() && !tally.must_stop.load(Relaxed) {
            let (mut records, mut rows) = (0, 0);
            let moved = scan.read(patience, |partition, message| {
                let is_row = reader.read(partition, message, |row| take(Some(row)));
                rows +=
                    u64::from(is_row.with_context(|| format!("{partition}, offset {}", message.offset()))?);
                records += 1;
                anyhow::Ok(())
            })?;
            tally.rows.fetch_add(rows, Relaxed);
            tally.skipped.fetch_add(records - rows, Relaxed);
            tally.bar.inc(moved);
            if moved > 0 {
                quiet_since = Instant::now();
                continue;
            }
            take(None)?;
            match input.empty_polls {
                None if quiet_since.elapsed() > STALL => bail!(scan.silence()),
                Some(most) if quiet_since.elapsed() >= input.poll_patience => {
                    (quiet_since, empty_polls) = (Instant::now(), empty_polls + 1);
                    if empty_polls >= most {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(scan.spans().to_vec())
    }
}
