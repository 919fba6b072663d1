//! Which objects a restore reads, and what is known to be missing among them before any record is sent.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{bail, ensure};
use culvert_object_sink::archive::{ArchiveBucket, Arrangement, Hole, HoleCause, Object, Origin};
use culvert_record::TopicId;

use super::{Backup, Selection};
use culvert_job::progress::counted;

/// How long a running sink gets to finish the cut that a listing has seen a part of.
const PUBLISHING_TIME: Duration = Duration::from_secs(2);
const MAX_LISTINGS: usize = 4;

pub struct Inventory {
    /// The selected objects, by partition, topic, start offset and name.
    pub objects: Vec<Object>,
    /// The topics that their names hold.
    pub topics: Vec<Arc<str>>,
    /// How many partitions the bucket has of those topics.
    pub partitions: i32,
    /// The holes that the selection reaches into.
    pub holes: Vec<Hole>,
}

impl Inventory {
    /// A cut's objects appear in any order, so an object counts as missing only once two listings agree on it.
    /// `next` has the origins that the sink's commits tell of.
    pub fn take(
        backup: Backup<'_>,
        bucket: &ArchiveBucket<'_>,
        selection: &Selection,
        next: &[Origin],
    ) -> anyhow::Result<Self> {
        let mut inventory = Self::list(backup, bucket, selection, next)?;
        for _ in 1..MAX_LISTINGS {
            if inventory.holes.iter().all(|hole| hole.cause != HoleCause::MissingObject) {
                break;
            }
            std::thread::sleep(PUBLISHING_TIME);
            let earlier = std::mem::take(&mut inventory.holes);
            drop(inventory);
            inventory = Self::list(backup, bucket, selection, next)?;
            if inventory.holes == earlier {
                break;
            }
        }
        Ok(inventory)
    }

    fn list(
        backup: Backup<'_>,
        bucket: &ArchiveBucket<'_>,
        selection: &Selection,
        next: &[Origin],
    ) -> anyhow::Result<Self> {
        let mut objects = backup.list(bucket)?.objects;
        ensure!(!objects.is_empty(), "no object of this sink is named like {}", backup.archive.address());
        let topics = topics_of(objects.iter().filter(|object| selection.may_be_in(object)));
        if !objects.iter().any(|object| selection.may_be_in(object)) {
            let topics = topics_of(objects.iter()).join(", ");
            bail!(
                "the selection fits none of the sink's {} objects, whose topics are: {topics}",
                objects.len()
            );
        }
        if topics.len() > 1 && selection.topics.is_empty() {
            bail!("the bucket holds the topics {}; choose with --topic, once for each", topics.join(", "));
        }
        let is_of_topics = |object: &Object| object.topic.as_ref().is_none_or(|topic| topics.contains(topic));
        let numbers =
            objects.iter().filter(|object| is_of_topics(object)).filter_map(|object| object.partition);
        let partitions = numbers.max().unwrap_or(0).saturating_add(1);

        // An object beyond the selection may tell of a hole within it, and a router spreads a chain over topics.
        let is_routed = backup.is_routed();
        objects.retain(|object| {
            selection.has_partition(object.partition) && (is_routed || is_of_topics(object))
        });
        bucket.read_origins(&mut objects)?;
        let next: Vec<_> =
            next.iter().filter(|it| selection.has_partition(Some(it.source.partition))).cloned().collect();
        let mut holes = bucket.holes(&objects, &next)?;
        objects.retain(|object| selection.may_be_in(object));
        choose_lives(&mut objects, backup, bucket, selection)?;
        if let Some(object) = objects.iter().find(|object| object.is_ambiguous()) {
            bail!(
                "{}: a record in it or in a sibling holds the separator, so its records cannot be told apart; move it \
                 out of the bucket and add --allow-missing, and give the sink another format or separator",
                object.name(),
            );
        }
        let sources: BTreeSet<_> = objects
            .iter()
            .filter_map(|object| object.origin.as_ref())
            .map(|origin| (&origin.source.topic, origin.source.topic_id))
            .collect();
        holes.retain(|hole| {
            sources.contains(&(&hole.source.topic, hole.source.topic_id)) && selection.reaches_into(hole)
        });
        Ok(Self { objects, topics, partitions, holes })
    }
}

fn topics_of<'o>(objects: impl Iterator<Item = &'o Object>) -> Vec<Arc<str>> {
    objects.filter_map(|object| object.topic.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Leaves the objects of one life of each topic: those of one id, and any that have none and go with them.
fn choose_lives(
    objects: &mut Vec<Object>,
    backup: Backup<'_>,
    bucket: &ArchiveBucket<'_>,
    selection: &Selection,
) -> anyhow::Result<()> {
    const CHOICE: &str =
        "choose one with --topic-id, and add `--topic-id none` if the objects without an id belong to it";
    // A key's object holds its latest value, from whichever life that is.
    if backup.archive.arrangement() == Arrangement::Latest
        && selection.topic_ids.is_empty()
        && !backup.archive.names_topic_ids()
    {
        return Ok(());
    }
    let lives = describe_lives(objects);
    if !selection.topic_ids.is_empty() {
        objects.retain(|object| selection.topic_ids.contains(&object.topic_id()));
        ensure!(!objects.is_empty(), "--topic-id fits none of the selected objects, which are:{lives}");
    }
    let mut ids = BTreeMap::<_, TopicId>::new();
    for object in objects.iter() {
        if let Some(id) = object.topic_id() {
            let is_alone = *ids.entry(&object.topic).or_insert(id) == id;
            ensure!(
                is_alone,
                "the bucket holds several topics of one name, whose records are never mixed; {CHOICE}:{lives}"
            );
        }
    }
    if selection.topic_ids.is_empty() {
        for of_partition in objects.chunk_by(|a, b| (a.partition, &a.topic) == (b.partition, &b.topic)) {
            if let Some(name) = older_object_ahead(of_partition, bucket)? {
                bail!(
                    "{name} is older than the objects before it, so it may be of an earlier topic of that name; {CHOICE}:{lives}"
                );
            }
        }
    }
    Ok(())
}

/// An object without an id that starts beyond all the records with one, although it was written before any of them.
fn older_object_ahead<'o>(
    objects: &'o [Object],
    bucket: &ArchiveBucket<'_>,
) -> anyhow::Result<Option<&'o str>> {
    let with_id = || objects.iter().filter(|object| object.topic_id().is_some());
    let Some((oldest, last)) = with_id().map(Object::modified).min().zip(with_id().next_back()) else {
        return Ok(None);
    };
    let is_suspect = |object: &&Object| {
        object.topic_id().is_none() && object.start > last.start && object.modified() < oldest
    };
    let Some(suspect) = objects.iter().find(is_suspect) else { return Ok(None) };
    Ok(bucket.end_of(Some(last))?.is_some_and(|end| suspect.start > end).then(|| suspect.name()))
}

/// A line for each id.
fn describe_lives(objects: &[Object]) -> String {
    let mut lives = BTreeMap::new();
    for object in objects {
        let topic = object.origin.as_ref().map(|origin| &*origin.source.topic).or(object.topic.as_deref());
        let written = object.modified();
        let (count, first, last) =
            lives.entry((topic.unwrap_or("-"), object.topic_id())).or_insert((0, written, written));
        (*count, *first, *last) = (*count + 1, written.min(*first), written.max(*last));
    }
    let mut lines = String::new();
    for ((topic, id), (count, first, last)) in lives {
        let id = id.map_or("none".to_owned(), |id| id.to_string());
        _ = write!(
            lines,
            "\n  {id}: {} of topic {topic}, written from {first:.0} to {last:.0}",
            counted(count, "object")
        );
    }
    lines
}
