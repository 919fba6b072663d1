//! `culvert restore`: from objects back into a topic.
//!
//! The `inventory` picks the objects, and finds what is missing. Each partition's objects make a `stream` of records in
//! their old order. A `reserializer` turns what was stored into Kafka's bytes, and the `destination` commits those
//! together with the restore's `progress`.

mod destination;
mod entry;
mod inventory;
mod merge;
mod message;
mod progress;
mod reserializer;
mod rows;
mod selection;
mod sequence;
mod stream;
mod summary;

use std::task::Poll;

use anyhow::{Context, bail, ensure};
use culvert_kafka::{Survey, list_topics};
use culvert_object_sink::archive::{ArchiveBucket, Hole, Object, Origin};
use culvert_plugin::Resources;
use culvert_record::TopicId;
use indicatif::ProgressBar;

use self::destination::Destination;
use self::entry::{Entry, Novelty};
use self::inventory::Inventory;
use self::progress::Progress;
use self::reserializer::Reserializer;
use self::rows::Rows;
pub use self::selection::Selection;
use self::stream::Stream;
use self::summary::Counts;
pub use self::summary::Summary;
use super::{Backup, total_bytes};

/// What to restore, and where to.
pub struct Request {
    /// The topic to fill.
    pub target: String,
    /// Which records.
    pub selection: Selection,
    /// Whether the topic may hold other records.
    pub appends: bool,
    /// Whether to go on although records are known to be missing.
    pub allows_missing: bool,
    /// Whether to send both of two different records that have one offset.
    pub allows_conflicts: bool,
    /// Whether records are only counted.
    pub is_dry_run: bool,
}

struct Restore<'a> {
    backup: Backup<'a>,
    request: &'a Request,
    bucket: ArchiveBucket<'a>,
    resources: &'a Resources,
    bar: ProgressBar,
    /// Whether this run or an earlier one goes on past missing records.
    is_incomplete: bool,
}

impl Backup<'_> {
    /// Why the backup cannot be restored, if that is so.
    pub fn obstacle_to_restoring(self) -> Option<&'static str> {
        self.archive.converts_debezium_types().then_some(
            "under culvert.debezium.types=native, objects do not hold Debezium's values as the topic did; to restore \
             those from before that key was set, remove it from a copy of the config, and select them",
        )
    }

    /// Sends the selected records, apart from those that an earlier run of the same request has committed.
    pub fn restore(self, request: &Request, resources: &Resources) -> anyhow::Result<Summary> {
        let bar = culvert_job::progress::bar(Some(0));
        let bucket = self.bucket(resources, &bar)?;
        let next = if request.is_dry_run { Vec::new() } else { self.next_origins() };
        let Inventory { objects, topics, partitions, holes } =
            Inventory::take(self, &bucket, &request.selection, &next)?;
        ensure!(
            holes.is_empty() || request.allows_missing || request.is_dry_run,
            "nothing is sent, since the backup is incomplete; --allow-missing restores the rest:\n  {}",
            Vec::from_iter(holes.iter().map(Hole::to_string)).join("\n  "),
        );
        let last = objects.last().and_then(|object| object.partition).unwrap_or(0);
        let open = || Destination::open(self, request, &topics, last, partitions);
        let mut destination = (!request.is_dry_run).then(open).transpose()?;
        let is_incomplete =
            !holes.is_empty() || destination.as_ref().is_some_and(Destination::was_incomplete);
        let restore = Restore { backup: self, request, bucket, resources, bar, is_incomplete };
        let outcome = restore.run(&Vec::from_iter(&objects), &holes, destination.as_mut());
        if let (Err(_), Some(destination)) = (&outcome, destination) {
            destination.abort();
        }
        outcome
    }

    /// The old topics may be gone, on another cluster or hidden, and the objects alone then have to do.
    fn next_origins(self) -> Vec<Origin> {
        let consumer = self.consumer();
        let ask = || self.commits(&Survey::new(&consumer)?, &list_topics(&consumer)?);
        let commits = ask().inspect_err(|error| tracing::debug!("the sink's commits are unknown: {error:#}"));
        commits.iter().flatten().map(|committed| committed.next_origin(self)).collect()
    }
}

impl Restore<'_> {
    fn run(
        &self,
        objects: &[&Object],
        holes: &[Hole],
        mut destination: Option<&mut Destination>,
    ) -> anyhow::Result<Summary> {
        let (mut shares, without_origin) =
            (Vec::new(), objects.iter().filter(|it| it.origin.is_none()).count());
        for objects in objects.chunk_by(|a, b| (a.partition, &a.topic) == (b.partition, &b.topic)) {
            let earlier = destination
                .as_ref()
                .and_then(|destination| destination.progress(objects[0].partition))
                .cloned();
            ensure!(
                earlier.as_ref().is_none_or(|progress| !progress
                    .is_of_another_life(objects[0].topic.as_deref(), self.topic_id_of(objects))),
                "an earlier run has filled {} from another topic of the same name, and the two are never mixed; \
                 restore to a new topic, or ask for it with --topic-id and --append",
                self.request.target,
            );
            let mut objects = self.request.selection.narrow(objects, self.backup.archive.arrangement());
            objects.retain(|object| earlier.as_ref().is_none_or(|progress| progress.needs(object)));
            self.bar.inc_length(total_bytes(objects.iter().copied()));
            shares.extend((!objects.is_empty()).then_some((objects, earlier)));
        }
        let mut summary = Summary::new(self.request, destination.as_ref().is_some_and(|it| it.is_resumed()));
        summary.note_backup(self.backup.losses().is_empty(), holes, without_origin as u64);
        if destination.as_ref().is_some_and(|destination| destination.was_incomplete()) {
            summary.note_incomplete_run();
        }
        if destination.as_ref().is_some_and(|destination| destination.replaces_timestamps) {
            summary.note_replaced_timestamps();
        }
        for (objects, earlier) in &shares {
            summary.add(objects[0], self.send(objects, earlier.as_ref(), destination.as_deref_mut())?);
        }
        Ok(summary)
    }

    /// The life that one partition's objects are of. Those that keys name outlast their topic.
    fn topic_id_of(&self, objects: &[&Object]) -> Option<TopicId> {
        objects.iter().find_map(|object| object.topic_id()).filter(|_| !self.backup.archive.keeps_latest())
    }

    /// `objects` are of one topic and partition.
    fn send(
        &self,
        objects: &[&Object],
        earlier: Option<&Progress>,
        mut destination: Option<&mut Destination>,
    ) -> anyhow::Result<Counts> {
        let Object { topic, partition, .. } = objects[0];
        let topic = topic.as_deref().unwrap_or_default();
        let topic_id = self.topic_id_of(objects);
        let reserializer =
            destination.is_some().then(|| Reserializer::new(self.backup, &self.request.target));
        let rows = Rows::new(self.backup.archive, &self.bucket, reserializer);
        let mut stream = Stream::new(rows, objects, self.resources)?;
        let (mut counts, mut latest) = (Counts::default(), None);
        loop {
            let step = stream.next()?;
            let (is_over, has_paused) = (matches!(step, Poll::Ready(None)), step.is_pending());
            if let Poll::Ready(Some(Entry { place, offset, novelty, message })) = step
                && earlier.is_none_or(|progress| !progress.covers(topic, place))
                && self.request.selection.takes(offset, message::timestamp(message))
            {
                if let Novelty::Conflicting { first, second } = novelty
                    && !self.request.allows_conflicts
                {
                    bail!(
                        "{first} and {second} hold different records at offset {}, so they are of two topics of one \
                         name, or of two configs; choose with --topic-id, move one set of objects out of the bucket, \
                         or send both with --allow-conflicts",
                        place.offset,
                    );
                }
                counts.count(offset, message::timestamp(message), novelty);
                if let Some(destination) = destination.as_mut().filter(|_| novelty != Novelty::Repeat) {
                    destination.send(*partition, message).with_context(|| format!("{topic}, {place}"))?;
                    latest = Some(place);
                }
            }
            if let Some(destination) = &mut destination
                && (is_over || destination.is_due(has_paused))
                && let Some(place) = latest.take()
            {
                let mut progress = Progress::new(topic, topic_id, stream.first_needed(), place);
                progress.is_incomplete = self.is_incomplete;
                destination.commit(*partition, &progress)?;
            }
            if is_over {
                return Ok(counts);
            }
        }
    }
}
