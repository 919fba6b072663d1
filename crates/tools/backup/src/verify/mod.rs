//! `culvert verify`: the bucket against what the topics still hold.
//!
//! It goes one partition number at a time. The objects' rows are boiled down to `digests` on disk. The topics
//! are then read through the sink's own converters and transforms, and a `matcher` finds each record's row.
//! What the topics no longer hold is checked by the objects' origins.

mod by_key;
mod by_offset;
mod by_position;
mod by_topic;
mod digests;
mod matcher;
mod report;
mod source_log;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::ensure;
use culvert_error::Error;
use culvert_job::progress;
use culvert_kafka::{Mark, Partition, Properties, Scan, Span, Survey, Topics, list_topics, topic_setting};
use culvert_object_sink::archive::{ArchiveBucket, Arrangement, ExpectedRows, Hole, HoleCause, Object};
use culvert_plugin::Resources;
use foldhash::HashMap;
use indicatif::ProgressBar;
use jiff::Timestamp;

use self::digests::{Digests, ObjectRows, have_offsets};
use self::matcher::{ExpectedRecord, Matcher};
pub use self::report::Report;
use self::report::{Finding, FindingKind};
use self::source_log::SourceLog;
use super::commits::Committed;
use super::{Backup, total_bytes};

const TICK: Duration = Duration::from_millis(100);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

struct Verification<'a> {
    backup: Backup<'a>,
    since: Option<Timestamp>,
    consumer: Properties,
    survey: Survey,
    bucket: ArchiveBucket<'a>,
    resources: &'a Resources,
    /// The names of objects that are not the sink's, by their likeness.
    strangers: HashMap<u64, String>,
    /// The topics that are known not to be compacted.
    uncompacted: BTreeSet<String>,
    /// An object's bytes count once as they are read, and once more as its partition is.
    bar: ProgressBar,
}

impl Backup<'_> {
    /// Why the backup cannot be verified, if that is so.
    pub fn obstacle_to_verifying(self) -> Option<&'static str> {
        (self.archive.keeps_latest() && self.archive.arrangement() != Arrangement::Latest)
            .then_some("these objects hold each key's last record of each flush, and flushes leave no trace")
    }

    /// Compares up to the sink's committed offsets. It joins no group, and writes only scratch files.
    ///
    /// Holes that only an origin shows count if the object that tells of them was written `since` then.
    pub fn verify(self, since: Option<Timestamp>, resources: &Resources) -> anyhow::Result<Report> {
        let consumer = self.consumer();
        let (survey, existing) = (Survey::new(&consumer)?, list_topics(&consumer)?);
        if let Topics::Named(names) = self.topics {
            for name in names.iter().filter(|name| !existing.contains(name)) {
                tracing::warn!(
                    "topic {name} does not exist, or is hidden, so its objects are only read, and their origins followed"
                );
            }
        }
        let commits = self.commits(&survey, &existing)?;
        if commits.is_empty() {
            let group = consumer.get("group.id").unwrap_or_default();
            tracing::warn!("group {group} has no committed offsets, so no record is compared");
        }
        let bar = progress::bar(Some(0));
        let bucket = self.bucket(resources, &bar)?;
        let mut listing = self.list(&bucket)?;
        bucket.read_origins(&mut listing.objects)?;
        bar.set_length(2 * total_bytes(&listing.objects));

        let strangers =
            listing.strangers.into_iter().filter_map(|it| Some((it.likeness()?, it.name().to_owned())));
        let verification = Verification {
            backup: self,
            since,
            consumer,
            survey,
            bucket,
            resources,
            strangers: strangers.collect(),
            uncompacted: self.uncompacted_topics(&commits),
            bar,
        };
        let round_of = |partition: &Partition| self.archive.names_partitions().then_some(partition.number);
        let of_objects = listing.objects.iter().map(|object| object.partition);
        let mut report = Report::default();
        report.objects = listing.objects.len() as u64;
        for round in
            commits.iter().map(|it| round_of(&it.partition)).chain(of_objects).collect::<BTreeSet<_>>()
        {
            let from = listing.objects.partition_point(|object| object.partition < round);
            let to = listing.objects.partition_point(|object| object.partition <= round);
            let commits: Vec<_> = commits.iter().filter(|it| round_of(&it.partition) == round).collect();
            verification.round(&listing.objects[from..to], &commits, &mut report)?;
        }
        Ok(report.sorted())
    }

    /// Only rows without offsets depend on the answer.
    fn uncompacted_topics(self, commits: &[Committed]) -> BTreeSet<String> {
        if have_offsets(self.archive) {
            return BTreeSet::new();
        }
        let mut topics: BTreeSet<_> =
            commits.iter().map(|committed| committed.partition.topic.clone()).collect();
        let client = self.connector.admin(0);
        topics.retain(|topic| {
            topic_setting(&client, topic, "cleanup.policy").is_some_and(|it| !it.contains("compact"))
        });
        topics
    }
}

impl Verification<'_> {
    fn round(&self, objects: &[Object], commits: &[&Committed], report: &mut Report) -> anyhow::Result<()> {
        let (digests, stored) = Digests::of(self.backup.archive, &self.bucket, objects, self.resources)?;
        // No object that has been read can hold a record beyond these ends.
        let sources = self.sources(commits)?;
        let next: Vec<_> = commits.iter().map(|committed| committed.next_origin(self.backup)).collect();
        for hole in self.bucket.holes(objects, &next)? {
            self.report_hole(hole, &sources, report);
        }
        stored.iter().for_each(|object_rows| self.inspect(object_rows, &sources, report));
        let mut matcher = by_topic::choose(self.backup, &digests, &stored, &sources)?;
        self.compare(&sources, &mut *matcher, objects, report)?;
        Ok(matcher.finish(report)?)
    }

    fn sources(&self, commits: &[&Committed]) -> anyhow::Result<Vec<SourceLog>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let partitions: Vec<_> = commits.iter().map(|committed| committed.partition.clone()).collect();
        let (firsts, ends) =
            (self.survey.offsets(&partitions, Mark::First)?, self.survey.offsets(&partitions, Mark::End)?);
        let mut sources = Vec::new();
        for (index, Committed { partition, topic_id, commit, .. }) in commits.iter().enumerate() {
            let (first, end) = (firsts[index].unwrap_or(0), ends[index].unwrap_or(commit.offset));
            sources.push(SourceLog {
                partition: partition.clone(),
                topic_id: *topic_id,
                first,
                committed: commit.offset.min(end),
                end,
                may_be_compacted: !self.uncompacted.contains(&partition.topic),
            });
        }
        Ok(sources)
    }

    /// The records that the topic still holds are left to the comparison, which knows them one by one.
    fn report_hole(&self, mut hole: Hole, sources: &[SourceLog], report: &mut Report) {
        if self.since.is_some_and(|since| hole.noted.is_none_or(|noted| noted < since)) {
            return;
        }
        if let Some(source) = sources.iter().find(|source| source.is(&hole.source))
            && hole.cause != HoleCause::Gap
        {
            if hole.first >= source.first {
                return;
            }
            hole.last = hole.last.map(|last| last.min(source.first - 1));
        }
        report.add(Finding::of_hole(&hole));
    }

    /// Reports what is wrong with an object by itself. One that is not committed may be replaced at any moment.
    fn inspect(&self, object_rows: &ObjectRows<'_>, sources: &[SourceLog], report: &mut Report) {
        let source = sources.iter().find(|source| source.may_own(object_rows.object));
        let is_pending = source.is_some_and(|it| (it.committed..it.end).contains(&object_rows.object.start));
        if object_rows.fault.is_some() && !is_pending {
            report.add(Finding::about(FindingKind::Unreadable, object_rows, source));
        }
        if let Some(copy) = object_rows.object.likeness().and_then(|likeness| self.strangers.get(&likeness)) {
            let mut finding = Finding::about(FindingKind::Repeated, object_rows, source);
            finding.cause =
                finding.object.replace(copy.clone()).map(|name| format!("it is a copy of {name}"));
            report.add(finding);
        }
    }

    /// Reads the topics, and matches each record with its row. The progress bar moves on by the size of `objects`.
    fn compare(
        &self,
        sources: &[SourceLog],
        matcher: &mut dyn Matcher,
        objects: &[Object],
        report: &mut Report,
    ) -> anyhow::Result<()> {
        let (before, weight) = (self.bar.position(), total_bytes(objects));
        if sources.is_empty() {
            self.bar.inc(weight);
            return Ok(());
        }
        let partitions: Vec<_> = sources.iter().map(|source| source.partition.clone()).collect();
        let span = |source: &SourceLog| {
            let end = if matcher.reads_uncommitted() { source.end } else { source.committed };
            Span { partition: source.partition.clone(), next: source.first, end: Some(end) }
        };
        let spans: Vec<_> = sources.iter().map(span).collect();
        let (length, mut passed) = (spans.iter().map(Span::length).sum::<u64>(), 0);
        let mut scan = Scan::of_what_is_left(&self.consumer, spans)?;
        let mut expected_rows = ExpectedRows::new(self.backup.archive, objects);
        let mut inbound = self.backup.connector.pipeline.inbound(expected_rows.reads_headers());
        let (mut rows, mut source, mut moved) = (Vec::new(), 0, Instant::now());
        while !scan.is_done() {
            let offsets = scan.read(TICK, |partition, message| {
                if partitions[source] != *partition {
                    source = partitions.iter().position(|it| it == partition).expect("it was asked for");
                }
                rows.clear();
                let offset = message.offset();
                let placed = inbound.record(partition, message).and_then(|record| {
                    record
                        .map(|record| Ok((record.topic, expected_rows.rows(&record, &mut rows)?)))
                        .transpose()
                });
                match placed {
                    Ok(Some((topic, lane))) => {
                        report.records += u64::from(offset < sources[source].committed);
                        Ok(matcher.match_record(
                            &ExpectedRecord { source, topic, offset, lane, rows: &rows },
                            report,
                        )?)
                    }
                    Ok(None) | Err(Error::Record(_)) => {
                        report.left_out += u64::from(offset < sources[source].committed);
                        Ok(())
                    }
                    Err(error) => {
                        Err(anyhow::Error::from(error.at(format_args!("{partition}, offset {offset}"))))
                    }
                }
            })?;
            moved = if offsets > 0 { Instant::now() } else { moved };
            ensure!(moved.elapsed() < SILENCE_TIMEOUT, scan.silence());
            passed += offsets;
            self.bar.set_position(before + (weight as f64 * passed as f64 / length as f64) as u64);
        }
        self.bar.set_position(before + weight);
        Ok(())
    }
}
