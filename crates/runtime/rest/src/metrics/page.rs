//! Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;

use culvert_task::metrics::Series;

pub(super) type Labels<'a> = &'a [(&'a str, &'a str)];

/// The lines of each metric, which the format wants together.
#[derive(Default)]
pub(super) struct MetricsPage(BTreeMap<String, String>);

/// Adds the metrics that share a prefix and labels.
pub(super) struct Group<'a> {
    page: &'a mut MetricsPage,
    prefix: &'a str,
    labels: String,
}

impl MetricsPage {
    pub fn group<'a>(&'a mut self, prefix: &'a str, labels: Labels<'_>) -> Group<'a> {
        let escape = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<_> =
            labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        Group { page: self, prefix, labels }
    }

    pub fn into_text(self) -> String {
        self.0.into_values().collect()
    }
}

impl Group<'_> {
    /// `help` is one line without a backslash.
    pub fn add(&mut self, suffix: &str, value: f64, help: &str) {
        let name = format!("{}_{suffix}", self.prefix);
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let head = || format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        let lines = self.page.0.entry(name.clone()).or_insert_with(head);
        _ = writeln!(lines, "{name}{} {value}", self.labels);
    }

    pub fn add_count(&mut self, suffix: &str, count: u64, help: &str) {
        self.add(suffix, count as f64, help);
    }

    /// `work` completes "the time of …".
    pub fn add_times(&mut self, stem: &str, millis: &Series, work: &str) {
        let help = |measure| format!("The {measure} time of {work} in the last 30 s, in milliseconds.");
        self.add(&format!("{stem}_avg_time_ms"), millis.mean(), &help("mean"));
        self.add(&format!("{stem}_max_time_ms"), millis.max(), &help("longest"));
    }

    /// `which` completes "the records …".
    pub fn add_records(&mut self, stem: &str, records: &Series, which: &str) {
        let rate_help = format!("The records {which}, for each second of the last 30.");
        self.add(&format!("{stem}_rate"), records.rate(), &rate_help);
        self.add(
            &format!("{stem}_total"),
            records.sum,
            &format!("The records {which} since the task started."),
        );
    }
}
