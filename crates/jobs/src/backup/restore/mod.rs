//! `culvert restore`: from objects back into a topic.
//!
//! Each partition's objects make a `stream` of records in their old order. A `reviver` turns what was stored
//! into Kafka's bytes, and the `target` commits those together with its `progress`.

mod merge;
mod message;
mod progress;
mod reviver;
mod selection;
mod sequence;
mod stream;
mod summary;
mod target;

use std::collections::BTreeSet;
use std::task::Poll;

use anyhow::{Context, bail, ensure};
use culvert_connector::Resources;
use culvert_objects::archive::{Object, Shelf};
use indicatif::ProgressBar;

use self::progress::Progress;
use self::reviver::Reviver;
pub use self::selection::Selection;
use self::stream::{Entry, Rows, Stream};
pub use self::summary::Summary;
use self::summary::Tally;
use self::target::Target;
use super::{Backup, total_bytes};

/// What to restore, and where to.
pub struct Request {
    /// The topic to fill.
    pub target: String,
    /// Which records.
    pub selection: Selection,
    /// Whether the topic may hold other records.
    pub appends: bool,
    /// Whether records are only counted.
    pub is_dry_run: bool,
}

struct Restore<'a> {
    backup: Backup<'a>,
    request: &'a Request,
    shelf: Shelf<'a>,
    resources: &'a Resources,
    bar: ProgressBar,
}

impl Backup<'_> {
    /// Sends the selected records, apart from those that an earlier run of the same request has committed.
    pub fn restore(self, request: &Request, resources: &Resources) -> anyhow::Result<Summary> {
        let bar = crate::progress::bar(Some(0));
        let (shelf, listing) = self.list(resources, &bar)?;
        let (all, address) = (listing.objects, self.archive.address());
        ensure!(!all.is_empty(), "no object of this sink is named like {address}");
        let chosen: Vec<_> = all.iter().filter(|object| request.selection.may_be_in(object)).collect();
        let topics = |objects: &[&Object]| {
            Vec::from_iter(objects.iter().filter_map(|it| it.topic.clone()).collect::<BTreeSet<_>>())
        };
        if chosen.is_empty() {
            let topics = topics(&Vec::from_iter(&all)).join(", ");
            bail!("the selection fits none of the sink's {} objects, whose topics are: {topics}", all.len());
        }
        let sources = topics(&chosen);
        if sources.len() > 1 && request.selection.topics.is_empty() {
            bail!("the bucket holds the topics {}; choose with --topic, once for each", sources.join(", "));
        }
        let mut target = if request.is_dry_run {
            None
        } else {
            let of_sources = all.iter().filter(|it| it.topic.as_ref().is_none_or(|it| sources.contains(it)));
            let partitions = of_sources.filter_map(|object| object.partition).max().unwrap_or(0);
            let last = chosen.last().and_then(|object| object.partition).unwrap_or(0);
            Some(Target::open(self, request, &sources, last, partitions.saturating_add(1))?)
        };
        let restore = Restore { backup: self, request, shelf, resources, bar };
        let outcome = restore.run(&chosen, target.as_mut());
        if let (Err(_), Some(target)) = (&outcome, target) {
            target.abort();
        }
        outcome
    }
}

impl Restore<'_> {
    fn run(&self, objects: &[&Object], mut target: Option<&mut Target>) -> anyhow::Result<Summary> {
        let mut shares = Vec::new();
        for objects in objects.chunk_by(|a, b| (a.partition, &a.topic) == (b.partition, &b.topic)) {
            let earlier = target.as_ref().and_then(|target| target.progress(objects[0].partition)).cloned();
            let mut objects = self.request.selection.narrow(objects, self.backup.archive.arrangement());
            objects.retain(|object| earlier.as_ref().is_none_or(|progress| progress.needs(object)));
            self.bar.inc_length(total_bytes(objects.iter().copied()));
            shares.extend((!objects.is_empty()).then_some((objects, earlier)));
        }
        let mut summary = Summary::new(self.request, target.as_ref().is_some_and(|it| it.is_resumed()));
        for (objects, earlier) in &shares {
            summary.add(objects[0], self.send(objects, earlier.as_ref(), target.as_deref_mut())?);
        }
        Ok(summary)
    }

    /// `objects` are of one topic and partition.
    fn send(
        &self,
        objects: &[&Object],
        earlier: Option<&Progress>,
        mut target: Option<&mut Target>,
    ) -> anyhow::Result<Tally> {
        let Object { topic, partition, .. } = objects[0];
        let topic = topic.as_deref().unwrap_or_default();
        let reviver = target.is_some().then(|| Reviver::new(self.backup, &self.request.target));
        let rows = Rows::new(self.backup.archive, &self.shelf, reviver);
        let mut stream = Stream::new(rows, objects, self.resources)?;
        let (mut tally, mut latest) = (Tally::default(), None);
        loop {
            let step = stream.next()?;
            let (is_over, has_paused) = (matches!(step, Poll::Ready(None)), step.is_pending());
            if let Poll::Ready(Some(Entry { place, offset, is_repeat, message })) = step
                && earlier.is_none_or(|progress| !progress.covers(topic, place))
                && self.request.selection.takes(offset, message::timestamp(message))
            {
                tally.count(offset, message::timestamp(message), is_repeat);
                if let Some(target) = target.as_mut().filter(|_| !is_repeat) {
                    target.send(*partition, message).with_context(|| format!("{topic}, {place}"))?;
                    latest = Some(place);
                }
            }
            if let Some(target) = &mut target
                && (is_over || target.is_due(has_paused))
                && let Some(place) = latest.take()
            {
                target.commit(*partition, &Progress::new(topic, stream.first_needed(), place))?;
            }
            if is_over {
                return Ok(tally);
            }
        }
    }
}
