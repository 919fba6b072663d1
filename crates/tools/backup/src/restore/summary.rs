//! What a restore has sent, or would send.

use std::fmt;

use culvert_object_sink::archive::{Hole, Object};
use indicatif::HumanCount;
use jiff::Timestamp;

use super::Request;
use super::entry::Novelty;
use crate::table::columns;
use culvert_job::progress::counted;

/// It prints as a table with a line for each partition, and a total.
pub struct Summary {
    target: String,
    is_dry_run: bool,
    is_resumed: bool,
    lines: Vec<[String; 6]>,
    records: u64,
    /// Whether the config stores all of a record.
    is_config_lossless: bool,
    /// The ways in which the result differs from the old topic, or may.
    caveats: Vec<String>,
    has_holes: bool,
}

/// The records of one partition.
#[derive(Default)]
pub(super) struct Counts {
    records: u64,
    repeats: u64,
    conflicts: u64,
    /// How often an object has overlapped the one before it without repeating its rows.
    unmatched: u64,
    offsets: Extent,
    times: Extent,
}

#[derive(Default)]
struct Extent(Option<(i64, i64)>);

impl Summary {
    pub(super) fn new(request: &Request, is_resumed: bool) -> Self {
        Self {
            target: request.target.clone(),
            is_dry_run: request.is_dry_run,
            is_resumed,
            lines: Vec::new(),
            records: 0,
            is_config_lossless: false,
            caveats: Vec::new(),
            has_holes: false,
        }
    }

    /// Notes what is known of the backup before it is read.
    pub(super) fn note_backup(&mut self, is_config_lossless: bool, holes: &[Hole], without_origin: u64) {
        (self.is_config_lossless, self.has_holes) = (is_config_lossless, !holes.is_empty());
        self.caveats.extend(holes.iter().map(Hole::to_string));
        if without_origin > 0 {
            let objects = counted(without_origin, "object");
            self.caveats.push(format!(
                "no origin is stored with {objects}, so a missing one among them would not show"
            ));
        }
    }

    pub(super) fn note_incomplete_run(&mut self) {
        let caveat = "an earlier run went on past missing records; only a restore to a new topic sends any that are back";
        self.caveats.push(caveat.to_owned());
    }

    pub(super) fn note_replaced_timestamps(&mut self) {
        self.caveats
            .push("the new topic has LogAppendTime, so its timestamps are those of the restore".to_owned());
    }

    /// Whether records are known to be missing from the backup.
    pub fn has_holes(&self) -> bool {
        self.has_holes
    }

    /// Says that the result is lossless, or else what stands against that besides the config.
    pub fn verdict(&self) -> Option<String> {
        match &self.caveats[..] {
            [] if self.is_config_lossless && !self.is_dry_run => {
                Some("the result is lossless within the offsets above: no object is missing, and each record is as it was".to_owned())
            }
            [] => None,
            caveats => {
                Some(format!("the result may differ from the old topic:\n  - {}", caveats.join("\n  - ")))
            }
        }
    }

    pub(super) fn add(
        &mut self,
        of: &Object,
        Counts { records, repeats, conflicts, unmatched, offsets, times }: Counts,
    ) {
        let time =
            |millis| Timestamp::from_millisecond(millis).map_or(format!("{millis} ms"), |it| it.to_string());
        self.records += records;
        let partition = of.partition.map(|number| format!("partition {number}: ")).unwrap_or_default();
        if conflicts > 0 {
            self.caveats.push(format!(
                "{partition}{} shared an offset with a different one",
                counted(conflicts, "record")
            ));
        }
        if unmatched > 0 {
            self.caveats.push(format!(
                "{partition}objects overlap without repeating each other's rows, so records may be sent twice, \
                 or be of two topics of one name"
            ));
        }
        if times.0.is_some_and(|(least, _)| least == 0) {
            self.caveats.push(format!("{partition}a timestamp of 0 becomes 1"));
        }
        self.lines.extend((records > 0).then(|| {
            [
                of.topic.as_deref().unwrap_or("-").to_owned(),
                of.partition.map_or("-".to_owned(), |number| number.to_string()),
                HumanCount(records).to_string(),
                HumanCount(repeats).to_string(),
                offsets.show(|offset| offset.to_string()),
                times.show(time),
            ]
        }));
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.lines.is_empty() {
            let headings = ["Topic", "Partition", "Records", "Repeats dropped", "Offsets", "Times"];
            f.write_str(&columns(headings, self.lines.clone()))?;
        }
        let verb = if self.is_dry_run { "would send" } else { "sent" };
        let earlier = if self.is_resumed { ", after those of an earlier run" } else { "" };
        writeln!(f, "{verb} {} to {}{earlier}", counted(self.records, "record"), self.target)
    }
}

impl Counts {
    #[inline]
    pub fn count(&mut self, offset: Option<i64>, timestamp: Option<i64>, novelty: Novelty<'_>) {
        match novelty {
            Novelty::New => {}
            Novelty::Repeat => self.repeats += 1,
            Novelty::Conflicting { .. } => self.conflicts += 1,
            Novelty::Unmatched => self.unmatched += 1,
        }
        self.records += u64::from(novelty != Novelty::Repeat);
        self.offsets.include(offset);
        self.times.include(timestamp);
    }
}

impl Extent {
    #[inline]
    fn include(&mut self, number: Option<i64>) {
        if let Some(number) = number {
            let (least, most) = self.0.unwrap_or((number, number));
            self.0 = Some((least.min(number), most.max(number)));
        }
    }

    fn show(&self, text: impl Fn(i64) -> String) -> String {
        self.0.map_or("-".to_owned(), |(least, most)| format!("{} to {}", text(least), text(most)))
    }
}
