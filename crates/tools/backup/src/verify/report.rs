//! The findings, as ranges of offsets.

use std::fmt;

use culvert_config::redact;
use culvert_object_sink::archive::{Hole, HoleCause, Object};
use foldhash::HashMap;
use indicatif::HumanCount;
use serde_json::json;

use super::digests::ObjectRows;
use super::source_log::SourceLog;
use crate::table::columns;
use culvert_job::progress::counted;

/// Beyond this, a partition has one range for all its further records of a kind.
const MAX_FINDINGS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    Missing,
    Gap,
    Repeated,
    Differing,
    Unreadable,
}

/// It prints as a table of the findings, and a total.
#[derive(Default)]
pub struct Report {
    findings: Vec<Finding>,
    pub(super) records: u64,
    /// The records that the sink filters out or skips.
    pub(super) left_out: u64,
    pub(super) objects: u64,
    /// The findings that a later record may extend, by topic and partition.
    runs: HashMap<(String, i32), HashMap<Run, usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Run {
    /// A sound record of that lane ends it.
    Lane(u64),
    Rest(FindingKind),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    topic: Option<String>,
    partition: Option<i32>,
    first: Option<i64>,
    last: Option<i64>,
    kind: FindingKind,
    pub records: Option<u64>,
    pub object: Option<String>,
    pub cause: Option<String>,
}

impl FindingKind {
    fn word(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Gap => "gap",
            Self::Repeated => "repeated",
            Self::Differing => "differing",
            Self::Unreadable => "unreadable",
        }
    }
}

impl Finding {
    /// About offsets that no object holds, and that the topic no longer holds either.
    pub fn of_hole(hole: &Hole) -> Self {
        let (kind, records) = match hole.cause {
            HoleCause::MissingObject | HoleCause::Skipped => (FindingKind::Missing, None),
            HoleCause::Gap => (FindingKind::Gap, hole.last.map(|last| last.abs_diff(hole.first) + 1)),
        };
        Self {
            topic: Some(hole.source.topic.clone()),
            partition: Some(hole.source.partition),
            first: Some(hole.first),
            last: hole.last,
            kind,
            records,
            object: None,
            cause: Some(hole.cause.to_string()),
        }
    }

    /// About a whole object, with the range that its name and its successor's give it.
    pub fn about(kind: FindingKind, object_rows: &ObjectRows<'_>, source: Option<&SourceLog>) -> Self {
        let Object { ref topic, partition, start, .. } = *object_rows.object;
        let rows = object_rows.rows.end - object_rows.rows.start;
        let end = object_rows.next_start.into_iter().chain(source.map(|source| source.committed)).min();
        let last = end.map(|end| end.max(start.saturating_add_unsigned(rows.max(1))) - 1);
        let first = object_rows.has_start.then_some(start);
        Self {
            topic: source.map(|it| &*it.partition.topic).or(topic.as_deref()).map(str::to_owned),
            partition,
            first,
            last: first.and(last),
            kind,
            records: (kind != FindingKind::Unreadable).then_some(rows),
            object: Some(object_rows.object.name().to_owned()),
            cause: object_rows.fault.clone().filter(|_| kind == FindingKind::Unreadable),
        }
    }
}

impl Report {
    /// Whether there is no finding.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    /// The report as JSON, for programs.
    pub fn to_json(&self) -> String {
        let finding = |it: &Finding| {
            json!({
                "kind": it.kind.word(),
                "topic": it.topic.as_deref().map(redact),
                "partition": it.partition,
                "first_offset": it.first,
                "last_offset": it.last,
                "records": it.records,
                "object": it.object.as_deref().map(redact),
                "cause": it.cause.as_deref().map(redact),
            })
        };
        let (Self { records, left_out, objects, .. }, findings) =
            (self, Vec::from_iter(self.findings.iter().map(finding)));
        format!(
            "{:#}\n",
            json!({ "records": records, "left_out": left_out, "objects": objects, "findings": findings })
        )
    }

    pub(super) fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Takes the verdict on one offset: what is wrong with it and in which object, if anything is.
    #[inline]
    pub(super) fn note(
        &mut self,
        source: &SourceLog,
        lane: u64,
        offset: i64,
        flaw: Option<(FindingKind, Option<&Object>)>,
    ) {
        if flaw.is_some() || !self.runs.is_empty() {
            self.extend_run(source, lane, offset, flaw);
        }
    }

    fn extend_run(
        &mut self,
        source: &SourceLog,
        lane: u64,
        offset: i64,
        flaw: Option<(FindingKind, Option<&Object>)>,
    ) {
        let place = (source.partition.topic.clone(), source.partition.number);
        let runs = self.runs.entry(place.clone()).or_default();
        let Some((kind, object)) = flaw else {
            runs.remove(&Run::Lane(lane));
            if runs.is_empty() {
                self.runs.remove(&place);
            }
            return;
        };
        let (run, object) = match self.findings.len() {
            ..MAX_FINDINGS => (Run::Lane(lane), object.map(Object::name)),
            _ => (Run::Rest(kind), None),
        };
        let open = runs.get(&run).map(|&index| &mut self.findings[index]);
        if let Some(finding) = open.filter(|it| it.kind == kind && it.object.as_deref() == object) {
            (finding.first, finding.last) = (finding.first.min(Some(offset)), finding.last.max(Some(offset)));
            finding.records = finding.records.map(|count| count + 1);
            return;
        }
        runs.insert(run, self.findings.len());
        self.findings.push(Finding {
            topic: Some(place.0),
            partition: Some(place.1),
            first: Some(offset),
            last: Some(offset),
            kind,
            records: Some(1),
            object: object.map(str::to_owned),
            cause: None,
        });
    }

    pub(super) fn sorted(mut self) -> Self {
        self.runs.clear();
        self.findings.sort();
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn or_dash(it: Option<impl ToString>) -> String {
            it.map_or("-".to_owned(), |it| it.to_string())
        }
        let line = |it: &Finding| {
            let offsets = it.first.map(|first| match it.last {
                Some(last) => format!("{first} to {last}"),
                None => format!("from {first}"),
            });
            let object = Vec::from_iter(
                [&it.object, &it.cause].into_iter().flatten().map(|text| text.replace(char::is_control, "?")),
            );
            let (topic, partition) = (or_dash(it.topic.as_ref()), or_dash(it.partition));
            [
                topic,
                partition,
                or_dash(offsets),
                it.kind.word().to_owned(),
                or_dash(it.records.map(HumanCount)),
                object.join(": "),
            ]
        };
        if !self.is_clean() {
            let headings = ["Topic", "Partition", "Offsets", "Finding", "Records", "Object"];
            f.write_str(&columns(headings, self.findings.iter().map(line)))?;
        }
        let (records, objects) = (counted(self.records, "record"), counted(self.objects, "object"));
        write!(f, "compared {records} with {objects}")?;
        if self.left_out > 0 {
            write!(f, ", and passed over {} that the sink filters out or skips", HumanCount(self.left_out))?;
        }
        writeln!(f, ": {}", counted(self.findings.len() as u64, "finding"))
    }
}
