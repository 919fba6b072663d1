//! What a restore has sent, or would send.

use std::fmt;

use culvert_objects::archive::Object;
use indicatif::HumanCount;
use jiff::Timestamp;

use super::Request;
use crate::progress::counted;
use crate::table::columns;

/// It prints as a table with a line for each partition, and a total.
pub struct Summary {
    target: String,
    is_dry_run: bool,
    is_resumed: bool,
    lines: Vec<[String; 6]>,
    records: u64,
}

/// The records of one partition.
#[derive(Default)]
pub(super) struct Tally {
    records: u64,
    repeats: u64,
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
        }
    }

    pub(super) fn add(&mut self, of: &Object, Tally { records, repeats, offsets, times }: Tally) {
        let time =
            |millis| Timestamp::from_millisecond(millis).map_or(format!("{millis} ms"), |it| it.to_string());
        self.records += records;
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

impl Tally {
    #[inline]
    pub fn count(&mut self, offset: Option<i64>, timestamp: Option<i64>, is_repeat: bool) {
        self.repeats += u64::from(is_repeat);
        self.records += u64::from(!is_repeat);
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
