//! `culvert restore` and `culvert verify`: an S3 sink's bucket as a backup.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use culvert_backup::Backup;
use culvert_backup::restore::{Request, Selection};
use culvert_config::{Finding, redact};
use culvert_kafka::is_topic_name;
use culvert_plugin::Resources;
use culvert_record::TopicId;
use culvert_worker::Loaded;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use tokio::runtime::Handle;

use crate::Status;
use crate::worker_config::load_files;

#[derive(Args)]
struct SinkFiles {
    /// The worker's properties: brokers and converters
    worker: PathBuf,
    /// The S3 sink's properties, JSON or YAML, as it ran; `-` is standard input
    connector: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    #[command(flatten)]
    files: SinkFiles,
    /// The topic to fill, which is created if it is missing
    #[arg(long, value_name = "NAME", value_parser = topic)]
    to_topic: String,
    /// Add to a topic that holds other records
    #[arg(long)]
    append: bool,
    /// Restore the rest, although objects are missing or retention has left gaps
    #[arg(long)]
    allow_missing: bool,
    /// Send both records where two objects differ at one offset
    #[arg(long)]
    allow_conflicts: bool,
    /// Read the objects and show what would be sent; no broker is asked
    #[arg(long)]
    dry_run: bool,
    /// A topic in the objects' names; repeatable, and needed if there are several
    #[arg(long = "topic", value_name = "NAME", value_delimiter = ',', help_heading = "Selection")]
    topics: Vec<String>,
    /// A topic's id, or `none` for objects without one; repeatable, and needed if a topic was recreated
    #[arg(long = "topic-id", value_name = "ID", value_delimiter = ',', value_parser = topic_id)]
    #[arg(allow_hyphen_values = true, help_heading = "Selection")]
    topic_ids: Vec<Life>,
    /// A partition; repeatable
    #[arg(long = "partition", value_name = "N", value_delimiter = ',', help_heading = "Selection")]
    partitions: Vec<i32>,
    /// The first offset, in each partition
    #[arg(long, value_name = "N", help_heading = "Selection")]
    from_offset: Option<i64>,
    /// The last offset, in each partition
    #[arg(long, value_name = "N", help_heading = "Selection")]
    to_offset: Option<i64>,
    /// The first instant, such as 2026-03-01T12:00:00+02:00, or a day in UTC
    #[arg(long, value_name = "TIME", value_parser = instant, help_heading = "Selection")]
    from_time: Option<Timestamp>,
    /// The instant after the last
    #[arg(long, value_name = "TIME", value_parser = instant, help_heading = "Selection")]
    before_time: Option<Timestamp>,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    files: SinkFiles,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    /// Pass over gaps and missing objects from before this time whose records the topic no longer holds
    #[arg(long, value_name = "TIME", value_parser = instant)]
    since: Option<Timestamp>,
}

/// A value of `--topic-id`.
#[derive(Clone)]
struct Life(Option<TopicId>);

pub fn restore(command: Restore, runtime: &Handle) -> anyhow::Result<Status> {
    let Restore { topics, partitions, from_offset, to_offset, from_time, before_time, .. } = command;
    let topic_ids = command.topic_ids.into_iter().map(|life| life.0).collect();
    let request = Request {
        target: command.to_topic,
        selection: Selection {
            topics,
            topic_ids,
            partitions,
            from_offset,
            to_offset,
            from_time,
            before_time,
        },
        appends: command.append,
        allows_missing: command.allow_missing,
        allows_conflicts: command.allow_conflicts,
        is_dry_run: command.dry_run,
    };
    command.files.with_backup(runtime, |backup, resources| {
        if let Some(obstacle) = backup.obstacle_to_restoring() {
            return Ok(refuse(obstacle));
        }
        match request.selection.check(backup) {
            Ok(warning) => warning.into_iter().for_each(|text| tracing::warn!("{text}")),
            Err(problem) => return Ok(refuse(problem)),
        }
        if !backup.losses().is_empty() {
            writeln!(io::stderr(), "{}", redact(&fidelity(backup)))?;
        }
        let summary = backup.restore(&request, resources)?;
        write!(io::stdout(), "{}", redact(&summary.to_string()))?;
        if let Some(verdict) = summary.verdict() {
            writeln!(io::stderr(), "{}", redact(&verdict))?;
        }
        Ok(if summary.has_holes() && !request.allows_missing { Status::Failed } else { Status::Success })
    })
}

pub fn verify(Verify { files, json, since }: Verify, runtime: &Handle) -> anyhow::Result<Status> {
    files.with_backup(runtime, |backup, resources| {
        if let Some(obstacle) = backup.obstacle_to_verifying() {
            return Ok(refuse(obstacle));
        }
        let report = backup.verify(since, resources)?;
        io::stdout()
            .write_all(if json { report.to_json() } else { redact(&report.to_string()) }.as_bytes())?;
        Ok(if report.is_clean() { Status::Success } else { Status::Failed })
    })
}

/// Says whether a restore gives the same records back, and if not, what it lacks.
pub fn fidelity(backup: Backup<'_>) -> String {
    match &backup.losses()[..] {
        [] => format!("{} is lossless: a restore gives the same records back", backup.name()),
        losses => format!(
            "{} is not lossless, since it does not store:\n  - {}",
            backup.name(),
            losses.join("\n  - ")
        ),
    }
}

impl SinkFiles {
    /// Warnings are about writing, and are left to `check`.
    fn with_backup(
        self,
        runtime: &Handle,
        work: impl FnOnce(Backup<'_>, &Resources) -> anyhow::Result<Status>,
    ) -> anyhow::Result<Status> {
        let worker_origin = self.worker.display().to_string();
        let Loaded { plan, findings, .. } = load_files(&self.worker, &self.connector);
        findings.iter().filter(|finding| finding.is_error()).for_each(Finding::log);
        let Some((plan, connector)) = plan.as_ref().and_then(|plan| Some((plan, plan.connectors().next()?)))
        else {
            return Ok(Status::BadConfig);
        };
        // The errors may be those of the very connector that was meant.
        if plan.connectors().count() > 1
            || findings.iter().any(|it| it.is_error() && it.origin != worker_origin)
        {
            return Ok(refuse("there is more than one connector here; give only the sink's config"));
        }
        match Backup::of(connector) {
            Some(backup) => work(backup, &plan.resources(runtime)),
            None => Ok(refuse(&format!("{} is not an S3 sink", connector.origin))),
        }
    }
}

fn refuse(problem: &str) -> Status {
    tracing::error!("{problem}");
    Status::BadConfig
}

fn topic(text: &str) -> Result<String, &'static str> {
    is_topic_name(text).then(|| text.to_owned()).ok_or("a topic's name has letters, digits, `.`, `_` and `-`")
}

fn topic_id(text: &str) -> Result<Life, &'static str> {
    if text == "none" { Ok(Life(None)) } else { text.parse().map(|id| Life(Some(id))) }
}

/// A time of day without an offset could be meant in any zone.
fn instant(text: &str) -> Result<Timestamp, &'static str> {
    let day = || TimeZone::UTC.to_timestamp(Date::strptime("%F", text)?.into());
    text.parse()
        .or_else(|_| day())
        .or(Err("write a day, or a time with its offset, as in 2026-03-01T12:00:00Z"))
}
