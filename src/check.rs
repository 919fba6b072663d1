//! `culvert check`: what `run` would do, without doing it.

use std::fmt::Display;
use std::io::{self, Write};

use culvert_backup::{Backup, collisions};
use culvert_config::{Severity, redact};
use culvert_kafka::{Topics, list_topics};
use culvert_worker::{Connector, Loaded, Work};
use tokio::runtime::Handle;

use crate::backup::fidelity;
use crate::{Files, Status};

/// Given a `runtime`, it also tries the servers.
pub fn check(files: &Files, runtime: Option<&Handle>) -> anyhow::Result<Status> {
    let mut report = Report::default();
    let Loaded { plan, findings, .. } = files.load();
    for finding in findings {
        report.add_one(finding.severity, finding)?;
    }
    let mut files_are_sound = report.errors == 0;
    if let Some(plan) = &plan {
        if let Some(summary) = plan.cluster_summary() {
            print(format_args!("the worker joins {summary}"))?;
            report.add(plan.origin(), runtime.map(|_| plan.probe_cluster()).unwrap_or_default())?;
        }
        let mut topics = Vec::new();
        for connector in plan.connectors() {
            describe(connector)?;
            if let Some(backup) = Backup::of(connector) {
                print(fidelity(backup))?;
            }
            if let Some(runtime) = runtime {
                let errors_before = report.errors;
                let existing = try_broker(connector, &mut report)?;
                let (contents, findings) = connector.probe(&plan.resources(runtime), &existing);
                contents.iter().try_for_each(print)?;
                report.add(&connector.origin, findings)?;
                let backup = Backup::of(connector).filter(|_| report.errors == errors_before);
                if let Some(collision) =
                    backup.and_then(|backup| backup.collision_in_bucket(&existing, runtime))
                {
                    report.error(format_args!("{}: {collision}", connector.origin))?;
                }
                topics.extend(existing);
            }
        }
        let sinks: Vec<_> = plan.connectors().filter_map(Backup::of).collect();
        for (origin, severity, text) in collisions(&sinks, &topics) {
            files_are_sound &= severity != Severity::Error;
            report.add(origin, vec![(severity, text)])?;
        }
    }
    writeln!(io::stdout(), "{} error(s), {} warning(s)", report.errors, report.warnings)?;
    Ok(match report.errors {
        0 => Status::Success,
        _ if files_are_sound => Status::Failed,
        _ => Status::BadConfig,
    })
}

/// Prints a line without the values of placeholders.
fn print(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", redact(&line.to_string()))
}

fn describe(Connector { name, work, .. }: &Connector) -> io::Result<()> {
    match work {
        Work::Source(source) => print(format_args!("{name} reads {}", source.connector.summary())),
        Work::Sink(sink) => {
            let topic = match &sink.topics {
                Topics::Named(names) => names.first(),
                Topics::Matching(_) => None,
            };
            let sample = sink.connector.sample(topic.map_or("some-topic", String::as_str));
            print(format_args!("{name} writes {sample}"))
        }
    }
}

/// Returns the topics that exist.
fn try_broker(connector: &Connector, report: &mut Report) -> io::Result<Vec<String>> {
    let Connector { origin, work, .. } = connector;
    let existing = match list_topics(&connector.client()) {
        Ok(existing) => existing,
        Err(error) => {
            return report.error(format_args!("{origin}: bootstrap.servers: {error}")).map(|()| Vec::new());
        }
    };
    let Work::Sink(sink) = work else { return Ok(existing) };
    match &sink.topics {
        Topics::Named(names) => {
            for name in names.iter().filter(|name| !existing.contains(name)) {
                report
                    .warning(format_args!("{origin}: topics: `{name}` does not exist yet, or is hidden"))?;
            }
        }
        pattern if pattern.select(&existing).is_empty() => {
            report.warning(format_args!("{origin}: topics.regex: no topic matches yet"))?;
        }
        Topics::Matching(_) => {}
    }
    Ok(existing)
}

#[derive(Default)]
struct Report {
    errors: usize,
    warnings: usize,
}

impl Report {
    fn add(&mut self, origin: impl Display, findings: Vec<(Severity, String)>) -> io::Result<()> {
        for (severity, text) in findings {
            self.add_one(severity, format_args!("{origin}: {text}"))?;
        }
        Ok(())
    }

    fn add_one(&mut self, severity: Severity, text: impl Display) -> io::Result<()> {
        match severity {
            Severity::Error => self.error(text),
            Severity::Warning => self.warning(text),
            Severity::Note => print(format_args!("note: {text}")),
        }
    }

    fn error(&mut self, text: impl Display) -> io::Result<()> {
        self.errors += 1;
        print(format_args!("error: {text}"))
    }

    fn warning(&mut self, text: impl Display) -> io::Result<()> {
        self.warnings += 1;
        print(format_args!("warning: {text}"))
    }
}
