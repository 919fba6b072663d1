//! Makes a run's files appear, and keeps the `-c` file in step with them.
//!
//! Under `-c`, each file takes a name that no earlier run has used, and the offsets of its rows are stored as soon
//! as it has appeared. A crash can thus leave at most one file whose rows will be read again, and the next run
//! replaces that one.

use std::io::ErrorKind;

use anyhow::Context;
use culvert_kafka::Span;
use tokio::runtime::Handle;

use super::diff::{Diff, History};
use super::input::Plan;
use super::job::Job;
use super::output::{FileNumber, Files, Staged};

pub(super) const UNSTORED: &str = "the output is complete, but the next run will repeat it";

/// A task that has read all it was to read.
pub(super) struct Finished {
    pub number: usize,
    /// The task's spans as they were before it ran.
    pub start: Vec<Span>,
    /// The task's spans as they are afterwards.
    pub end: Vec<Span>,
    pub file: Option<Staged>,
}

impl Job {
    /// Names each file by its task alone, and replaces what has that name. Returns the number of files.
    pub(super) fn publish_replacing(
        &self,
        tasks: Vec<Finished>,
        plan: &Plan,
        runtime: &Handle,
    ) -> anyhow::Result<u64> {
        let ends: Vec<_> = tasks.iter().map(|task| task.end.clone()).collect();
        let task_count = tasks.len() as u64;
        let mut published = 0;
        for task in tasks {
            if let Some((files, mut file)) = self.output.files().zip(task.file) {
                let name = files.name(FileNumber { task: task.number as u64, run: 0 });
                files.publish(&mut file, &name, true, runtime)?;
                published += 1;
            }
        }
        let Some(diff) = &self.diff else { return Ok(published) };
        let mut history = diff.history.clone().unwrap_or_default();
        history.unconfirmed_file = None;
        history.topic_ids.extend(plan.topic_ids.clone());
        if let Some(files) = self.output.files() {
            let output = files.address(FileNumber::default())?;
            let after_these = files.first_of_next_run(FileNumber { task: task_count, run: 0 });
            history.set_next_file(&output, after_these.max(history.next_file(&output).unwrap_or_default()));
        }
        self.save(diff, &ends, &history).context(UNSTORED)?;
        Ok(published)
    }

    /// Keeps the files of earlier runs. Returns the number of files.
    pub(super) fn publish_adding(
        &self,
        tasks: Vec<Finished>,
        (diff, files): (&Diff, &Files),
        plan: &Plan,
        runtime: &Handle,
    ) -> anyhow::Result<u64> {
        let output = files.address(FileNumber::default())?;
        let mut history = diff.history.clone().unwrap_or_default();
        history.topic_ids.extend(plan.topic_ids.clone());
        // An earlier run may have had no `-c` file, and have left its offsets with the group.
        let follows_unknown_run = diff.history.is_none() && (diff.has_offsets() || plan.follows_group);
        let mut next = match history.next_file(&output) {
            Some(number) => number,
            // A store may ignore conditions and deny a look, so the first names count as taken.
            None if follows_unknown_run && !files.is_local() => {
                files.first_of_next_run(FileNumber { task: tasks.len() as u64, run: 0 })
            }
            None => FileNumber::default(),
        };
        let mut unconfirmed = history.unconfirmed_file.take();
        if let Some((address, own)) = unconfirmed.as_ref().zip(history.unconfirmed_digest)
            && files.digest_at(address, runtime)?.is_some_and(|found| found != own)
        {
            unconfirmed = None;
        }
        if let Some(path) = unconfirmed.as_ref().filter(|_| files.is_local()) {
            remove_if_present(path)?;
        }
        while Some(files.address(next)?) != unconfirmed
            && files.is_taken(&files.name(next), runtime)? == Some(true)
        {
            next = files.first_of_next_run(next.next_task());
        }

        let is_first_run = next == FileNumber::default();
        let mut positions: Vec<_> = tasks.iter().map(|task| task.start.clone()).collect();
        let mut published = 0;
        for (index, task) in tasks.into_iter().enumerate() {
            let Some(mut file) = task.file.filter(|file| file.has_rows || is_first_run) else {
                positions[index] = task.end;
                continue;
            };
            history.unconfirmed_digest = Some(file.digest()?);
            let name = loop {
                let (name, address) = (files.name(next), Some(files.address(next)?));
                let may_replace = address == unconfirmed;
                let is_taken = if may_replace { Some(false) } else { files.is_taken(&name, runtime)? };
                // The next run may replace this file only if the name is known to be this job's.
                if is_taken == Some(false) || (is_taken.is_none() && history.next_file(&output) == Some(next))
                {
                    history.unconfirmed_file = address;
                    history.set_next_file(&output, next);
                    self.save(diff, &positions, &history)?;
                }
                if is_taken != Some(true) && files.publish(&mut file, &name, may_replace, runtime)? {
                    break name;
                }
                history.unconfirmed_file = None;
                next =
                    if published == 0 { files.first_of_next_run(next.next_task()) } else { next.next_task() };
            };
            published += 1;
            next = next.next_task();
            positions[index] = task.end;
            history.unconfirmed_file = None;
            history.set_next_file(&output, next);
            self.save(diff, &positions, &history)
                .with_context(|| format!("the next run will replace {name}"))?;
        }
        history.set_next_file(&output, if published > 0 { files.first_of_next_run(next) } else { next });
        self.save(diff, &positions, &history)?;
        Ok(published)
    }

    fn save(&self, diff: &Diff, positions: &[Vec<Span>], history: &History) -> anyhow::Result<()> {
        let mut spans = positions.concat();
        spans.extend(self.input.unread_seeks());
        spans.sort_by(|left, right| left.partition.cmp(&right.partition));
        diff.save((self.input.diff)(&spans), history)
    }
}

fn remove_if_present(path: &str) -> anyhow::Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {path}, whose rows this run repeats"))
        }
        _ => Ok(()),
    }
}
