//! The verdict on each connector, as text or as JSON. Neither shows the values of placeholders.

use culvert_config::{ConnectorFile, Finding, Severity, TargetState, redact};
use culvert_worker::keys::{CONNECTOR_CLASS, CONNECTOR_NAME};
use serde_json::{Value, json};

use crate::fleet::{Fleet, Unreadable};

/// All that `check` has found.
#[derive(Default)]
pub struct Report {
    /// The worker's file.
    pub worker_origin: String,
    /// What the worker joins, unless it is standalone.
    pub cluster: Option<String>,
    pub connectors: Vec<Entry>,
    /// Those about the worker, and about sources as a whole.
    findings: Vec<Finding>,
}

/// What it has found for one connector.
#[derive(Default)]
pub struct Entry {
    pub origin: String,
    pub findings: Vec<Finding>,
    /// What it takes from a worker file that was not given.
    pub assumptions: Vec<String>,
    /// Whether an error in the worker's file is all that keeps it from running.
    pub is_held_up_by_worker: bool,
    name: String,
    class: Option<String>,
    target: TargetState,
    /// What it would read or write.
    description: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Runs,
    Differs,
    Needs,
}

impl Report {
    /// A report with an entry for each connector, and with what reading them has found.
    pub fn of(fleet: &Fleet) -> Self {
        let mut report = Self { findings: fleet.findings.clone(), ..Self::default() };
        for ConnectorFile { settings, target } in &fleet.connectors {
            report.connectors.push(Entry {
                origin: settings.origin().to_owned(),
                name: settings.get(CONNECTOR_NAME).unwrap_or_default().trim().to_owned(),
                class: settings.get(CONNECTOR_CLASS).map(|class| class.trim().to_owned()),
                target: *target,
                ..Entry::default()
            });
        }
        for Unreadable { name, error } in &fleet.unreadable {
            let (origin, findings) = (error.origin.clone(), vec![error.clone()]);
            report.connectors.push(Entry { origin, findings, name: name.clone(), ..Entry::default() });
        }
        report
    }

    /// Of two connectors with one name in one file, the later gets the findings, among which is that it is a twin.
    pub fn entry(&mut self, origin: &str) -> Option<&mut Entry> {
        self.connectors.iter_mut().rfind(|entry| entry.origin == origin)
    }

    /// Files a finding under the connector that it is about, if there is one.
    pub fn add(&mut self, finding: Finding) {
        match self.entry(&finding.origin) {
            Some(entry) => entry.findings.push(finding),
            None => self.findings.push(finding),
        }
    }

    /// Adds findings that have no one key.
    pub fn add_all(&mut self, origin: &str, findings: impl IntoIterator<Item = (Severity, String)>) {
        for (severity, text) in findings {
            self.add(Finding { severity, ..Finding::in_file(origin, text) });
        }
    }

    pub fn describe(&mut self, origin: &str, lines: Vec<String>) {
        if let Some(entry) = self.entry(origin) {
            entry.description.extend(lines);
        }
    }

    /// The findings that are shown with this severity.
    pub fn count(&self, severity: Severity) -> usize {
        let of_connectors = self.connectors.iter().flat_map(|entry| &entry.findings);
        let is_counted = |finding: &&Finding| severity_name(finding.severity) == severity_name(severity);
        self.findings.iter().chain(of_connectors).filter(is_counted).count()
    }

    pub fn to_text(&self) -> String {
        let mut general: Vec<_> = self.findings.iter().map(finding_line).collect();
        general.extend(self.cluster.iter().map(|summary| format!("the worker joins {summary}")));
        let mut blocks = vec![general];
        blocks.extend(self.connectors.iter().map(Entry::lines));
        blocks.push(self.summary());
        blocks.retain(|lines| !lines.is_empty());
        let redacted = |lines: Vec<String>| lines.iter().map(|line| redact(line) + "\n").collect::<String>();
        blocks.into_iter().map(redacted).collect::<Vec<_>>().join("\n")
    }

    pub fn to_json(&self) -> String {
        let report = json!({
            "connectors": Value::from_iter(self.connectors.iter().map(Entry::to_json)),
            "findings": Value::from_iter(self.findings.iter().map(finding_json)),
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
        });
        format!("{report:#}\n")
    }

    fn summary(&self) -> Vec<String> {
        let count = |verdict| self.connectors.iter().filter(|entry| entry.verdict() == verdict).count();
        let [runs, differs, needs] = [Verdict::Runs, Verdict::Differs, Verdict::Needs].map(count);
        let total = self.connectors.len();
        vec![
            format!(
                "{total} connector(s): {runs} run as they are, {differs} run with differences, {needs} need a change"
            ),
            format!("{} error(s), {} warning(s)", self.count(Severity::Error), self.count(Severity::Warning)),
        ]
    }
}

impl Entry {
    fn verdict(&self) -> Verdict {
        let is_need = |finding: &Finding| matches!(finding.severity, Severity::Error | Severity::Lack);
        if self.is_held_up_by_worker || self.findings.iter().any(is_need) {
            Verdict::Needs
        } else if self.findings.is_empty() {
            Verdict::Runs
        } else {
            Verdict::Differs
        }
    }

    fn state(&self) -> &'static str {
        match self.target {
            TargetState::Running => "running",
            TargetState::Paused => "paused",
            TargetState::Stopped => "stopped",
        }
    }

    /// The findings, the gravest first.
    fn sorted_findings(&self) -> impl Iterator<Item = &Finding> {
        let severities = [Severity::Error, Severity::Lack, Severity::Warning, Severity::Note].into_iter();
        severities
            .flat_map(|severity| self.findings.iter().filter(move |finding| finding.severity == severity))
    }

    fn lines(&self) -> Vec<String> {
        let name =
            if self.name.is_empty() { self.origin.clone() } else { self.name.replace(char::is_control, "?") };
        let mut lines = vec![match self.verdict() {
            Verdict::Runs => format!("{name}: runs"),
            Verdict::Differs => format!("{name}: runs, with these differences"),
            Verdict::Needs => format!("{name}: needs this"),
        }];
        if self.is_held_up_by_worker {
            lines.push("a worker file without the errors above".to_owned());
        }
        lines.extend(self.sorted_findings().map(finding_line));
        lines.extend(self.assumptions.iter().map(|assumption| format!("assumed: {assumption}")));
        lines.extend(self.description.iter().cloned());
        if self.target != TargetState::Running {
            lines.push(format!("{name} is {}, until it is resumed", self.state()));
        }
        lines
    }

    fn to_json(&self) -> Value {
        let redacted = |lines: &[String]| Value::from_iter(lines.iter().map(|line| redact(line)));
        json!({
            "name": redact(&self.name),
            "origin": redact(&self.origin),
            "class": self.class.as_deref().map(redact),
            "state": self.state(),
            "verdict": match self.verdict() {
                Verdict::Runs => "runs",
                Verdict::Differs => "differs",
                Verdict::Needs => "needs",
            },
            "findings": Value::from_iter(self.sorted_findings().map(finding_json)),
            "assumptions": redacted(&self.assumptions),
            "description": redacted(&self.description),
        })
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Lack | Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

fn finding_line(finding: &Finding) -> String {
    format!("{}: {finding}", severity_name(finding.severity))
}

fn finding_json(Finding { severity, origin, key, message }: &Finding) -> Value {
    json!({
        "severity": severity_name(*severity),
        "origin": redact(origin),
        "key": key.as_deref().map(redact),
        "message": redact(message),
    })
}
