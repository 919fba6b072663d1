//! `culvert check`: what `run` would do with each connector, without doing it.

mod assumptions;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use culvert_backup::{Backup, collisions};
use culvert_config::{ConnectorFile, Finding, Settings, Severity};
use culvert_kafka::{Topics, list_topics};
use culvert_worker::{Connector, Loaded, Plan, Work};
use tokio::runtime::Handle;

use self::report::Report;
use crate::Status;
use crate::backup::fidelity;
use crate::fleet::{Fleet, live};
use crate::worker_config::{self, WorkerConfig};

#[derive(Args)]
pub struct Check {
    /// The worker's properties, if you have them, and then connectors: files of properties, JSON or Strimzi's YAML,
    /// folders of those, `-` for standard input, or the URL of a running Connect
    #[arg(value_name = "SOURCE", required = worker_config::has_no_variables())]
    sources: Vec<PathBuf>,
    /// Also try the broker, the bucket, the database and the schema registry; nothing is written
    #[arg(long)]
    connect: bool,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    access: live::Access,
}

pub fn check(command: &Check, runtime: &Handle) -> anyhow::Result<Status> {
    let (worker, fleet, unreached) = command.gather();
    let mut report = Report::of(&fleet);
    let has_worker = worker.is_some() || worker_config::is_in_variables() || command.sources.is_empty();
    let plan = if has_worker {
        read_with_worker(WorkerConfig::choose(worker), fleet.connectors, &mut report)
    } else {
        Some(assumptions::read_without_worker(fleet.connectors, &mut report))
    };
    if command.connect && !has_worker {
        report.add(Finding::in_file("--connect", "it needs the brokers; name the worker's file first"));
    }
    let connectors: Vec<_> = plan.iter().flat_map(Plan::connectors).collect();
    for connector in &connectors {
        describe(connector, &mut report);
        report.add_all(&connector.origin, connector.foresee());
    }
    let mut files_are_sound = report.count(Severity::Error) == 0;
    for finding in unreached {
        report.add(finding);
    }
    let topics = match &plan {
        Some(plan) if command.connect && has_worker => probe(plan, runtime, &mut report),
        _ => Vec::new(),
    };
    let sinks: Vec<_> = connectors.into_iter().filter_map(Backup::of).collect();
    for (origin, severity, text) in collisions(&sinks, &topics) {
        files_are_sound &= severity != Severity::Error;
        report.add_all(origin, [(severity, text)]);
    }
    io::stdout().write_all(if command.json { report.to_json() } else { report.to_text() }.as_bytes())?;
    Ok(match report.count(Severity::Error) {
        0 => Status::Success,
        _ if files_are_sound => Status::Failed,
        _ => Status::BadConfig,
    })
}

impl Check {
    /// The worker's settings if they are given, the connectors, and an error for each Connect that has not given its own.
    fn gather(&self) -> (Option<Settings>, Fleet, Vec<Finding>) {
        let (mut worker, mut fleet, mut unreached) = (None, Fleet::default(), Vec::new());
        for (index, source) in self.sources.iter().enumerate() {
            match live::as_url(source) {
                Some(url) => unreached.extend(fleet.fetch(url, &self.access).err()),
                None if index == 0 => worker = fleet.add_unless_worker(source),
                None => fleet.add(source),
            }
        }
        (worker, fleet, unreached)
    }
}

/// `None` if the worker cannot start.
fn read_with_worker(
    worker: WorkerConfig,
    connectors: Vec<ConnectorFile>,
    report: &mut Report,
) -> Option<Plan> {
    report.worker_origin = worker.settings.origin().to_owned();
    let Loaded { plan, findings, .. } = worker.load(connectors);
    for finding in findings {
        report.add(finding);
    }
    report.cluster = plan.as_ref().and_then(Plan::cluster_summary);
    for entry in &mut report.connectors {
        let is_planned =
            plan.iter().flat_map(Plan::connectors).any(|connector| connector.origin == entry.origin);
        entry.is_held_up_by_worker = !is_planned && !entry.findings.iter().any(Finding::is_error);
    }
    plan
}

fn describe(connector: &Connector, report: &mut Report) {
    let Connector { name, origin, work, pipeline, .. } = connector;
    let mut lines = vec![match work {
        Work::Source(source) => format!("{name} reads {}", source.connector.summary()),
        Work::Sink(sink) => format!("{name} writes {}", sink.connector.sample(sink.sample_topic())),
    }];
    if pipeline.assumed_converters().is_empty() {
        lines.extend(Backup::of(connector).map(fidelity));
    }
    report.describe(origin, lines);
}

/// Tries the servers, and returns the topics that exist.
fn probe(plan: &Plan, runtime: &Handle, report: &mut Report) -> Vec<String> {
    report.add_all(&report.worker_origin.clone(), plan.probe_cluster());
    let mut topics = Vec::new();
    for connector in plan.connectors() {
        let (existing, mut findings) = try_broker(connector);
        let (contents, own_findings) = connector.probe(&plan.resources(runtime), &existing);
        findings.extend(own_findings);
        let is_reachable = findings.iter().all(|(severity, _)| *severity != Severity::Error);
        if let Some(backup) = Backup::of(connector).filter(|_| is_reachable) {
            findings
                .extend(backup.collision_in_bucket(&existing, runtime).map(|text| (Severity::Error, text)));
        }
        report.describe(&connector.origin, contents);
        report.add_all(&connector.origin, findings);
        topics.extend(existing);
    }
    topics
}

/// Returns the topics that exist, and the findings.
fn try_broker(connector: &Connector) -> (Vec<String>, Vec<(Severity, String)>) {
    let existing = match list_topics(&connector.client()) {
        Ok(existing) => existing,
        Err(error) => return (Vec::new(), vec![(Severity::Error, format!("bootstrap.servers: {error}"))]),
    };
    let mut findings = Vec::new();
    if let Work::Sink(sink) = &connector.work {
        match &sink.topics {
            Topics::Named(names) => {
                for name in names.iter().filter(|name| !existing.contains(name)) {
                    findings.push((
                        Severity::Warning,
                        format!("topics: `{name}` does not exist yet, or is hidden"),
                    ));
                }
            }
            pattern if pattern.select(&existing).is_empty() => {
                findings.push((Severity::Warning, "topics.regex: no topic matches yet".to_owned()));
            }
            Topics::Matching(_) => {}
        }
    }
    (existing, findings)
}
