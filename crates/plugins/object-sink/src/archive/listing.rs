//! Finding a sink's objects in its bucket, and opening them.

use std::collections::VecDeque;
use std::iter;
use std::path::PathBuf;
use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::Resources;
use culvert_record::{Arena, TopicId};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Archive, Field, Reader};
use crate::format::ObjectKind;
use crate::naming::{Facts, Recognizer, TopicNames};
use crate::origin::{Origin, OriginSource};
use culvert_storage::{Download, Downloads, Head, Listed};

/// How many objects are begun before their turn, since a small one costs a round trip and little else.
const OBJECTS_AHEAD: usize = 16;
/// A bucket may be shared with anything.
const MAX_STRANGERS: usize = 100_000;

/// An archive's bucket, open for listing and reading.
pub struct ArchiveBucket<'s> {
    pub(super) archive: Archive<'s>,
    recognizer: Box<dyn Recognizer + 's>,
    downloads: Downloads,
    spill_dir: PathBuf,
}

/// What a bucket holds under the prefixes of the sink's names.
#[derive(Default)]
pub struct Listing {
    /// The sink's objects, by partition, topic, start offset and name.
    pub objects: Vec<Object>,
    /// The first of the other objects, of whose names nothing is known.
    pub strangers: Vec<Object>,
}

/// An object, with what its name and its metadata say.
pub struct Object {
    /// The topic that its name shows, which is the one after any router.
    pub topic: Option<Arc<str>>,
    /// The partition.
    pub partition: Option<i32>,
    /// None of its records has a lower offset.
    pub start: i64,
    /// Its lane, which equals what [`ExpectedRows`](super::ExpectedRows) gives for its records.
    pub lane: u64,
    /// Set by [`ArchiveBucket::read_origins`]. Java and earlier releases write none.
    pub origin: Option<Origin>,
    /// Whether a rule of the bucket will delete it in time. Set with `origin`.
    pub(super) expires: bool,
    named_topic_id: Option<TopicId>,
    listed: Listed,
    /// An index among the config's kinds of object. The keys stand in for the values of tombstones.
    kind: usize,
    /// Those of its siblings that the bucket has, each after its kind.
    siblings: Vec<(usize, Listed)>,
}

impl Object {
    /// An object of whose name nothing is known.
    fn stranger(listed: Listed) -> Self {
        Self {
            topic: None,
            partition: None,
            start: 0,
            lane: 0,
            origin: None,
            expires: false,
            named_topic_id: None,
            listed,
            kind: 0,
            siblings: Vec::new(),
        }
    }

    /// The id of the topic that its records were read from, if its origin or its name tells.
    pub fn topic_id(&self) -> Option<TopicId> {
        self.origin.as_ref().and_then(|origin| origin.source.topic_id).or(self.named_topic_id)
    }

    /// Whether its origin says that its records cannot be told apart.
    pub fn is_ambiguous(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_ambiguous)
    }

    /// When it was written.
    pub fn modified(&self) -> Timestamp {
        self.listed.modified
    }

    /// Its name in the bucket.
    pub fn name(&self) -> &str {
        &self.listed.name
    }

    /// Its size, with its siblings'.
    pub fn bytes(&self) -> u64 {
        self.listed.bytes + self.siblings.iter().map(|(_, sibling)| sibling.bytes).sum::<u64>()
    }

    /// Equal for copies within one folder, as far as the store's ETags show.
    pub fn likeness(&self) -> Option<u64> {
        let (folder, _) = self.name().rsplit_once('/').unwrap_or_default();
        Some(xxh3_64_with_seed(
            self.listed.tag.as_ref().filter(|_| self.bytes() > 0)?.as_bytes(),
            xxh3_64(folder.as_bytes()),
        ))
    }
}

impl<'s> ArchiveBucket<'s> {
    /// Names that hold none of `topics` are not the sink's. `on_arrival` is told of bytes as they are read.
    pub fn open(
        archive: Archive<'s>,
        topics: TopicNames<'_>,
        resources: &Resources,
        on_arrival: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self {
            archive,
            recognizer: archive.0.names().recognizer(topics)?,
            downloads: archive.0.destination.downloads(&resources.runtime, Arc::new(on_arrival))?,
            spill_dir: resources.spill_dir.clone(),
        })
    }

    /// Lists the bucket. Only the topics that are `wanted` count as the sink's.
    pub fn list(&self, wanted: impl Fn(&str) -> bool) -> Result<Listing, Error> {
        let (mut listing, mut topics) = (Listing::default(), HashSet::<Arc<str>>::default());
        let mut siblings = HashMap::<Box<str>, Vec<_>>::default();
        let mut take = |listed: Listed| match self.recognizer.facts(&listed.name) {
            Some(Facts { stem, kind, is_of_tombstones, .. }) if kind > usize::from(is_of_tombstones) => {
                siblings.entry(stem.into()).or_default().push((kind, listed));
            }
            Some(Facts { topic, topic_id, partition, start, lane, kind, .. })
                if topic.is_none_or(&wanted) =>
            {
                let topic = topic.map(|name| topics.get(name).cloned().unwrap_or_else(|| name.into()));
                topics.extend(topic.clone());
                let (start, named_topic_id) = (start.unwrap_or(0), topic_id);
                listing.objects.push(Object {
                    topic,
                    partition,
                    start,
                    lane,
                    named_topic_id,
                    kind,
                    ..Object::stranger(listed)
                });
            }
            None if listing.strangers.len() < MAX_STRANGERS => {
                listing.strangers.push(Object::stranger(listed));
            }
            _ => {}
        };
        let mut prefixes = self.recognizer.prefixes();
        prefixes.sort();
        prefixes.dedup_by(|later, earlier| later.starts_with(&*earlier));
        prefixes.iter().try_for_each(|prefix| self.downloads.list(prefix, &mut take))?;
        if !siblings.is_empty() {
            for object in &mut listing.objects {
                let stem = self.recognizer.facts(object.name()).map_or("", |facts| facts.stem);
                object.siblings = siblings.remove(stem).unwrap_or_default();
            }
        }
        fn place(object: &Object) -> impl Ord {
            (object.partition, &object.topic, object.start, object.name())
        }
        listing.objects.sort_unstable_by(|a, b| place(a).cmp(&place(b)));
        Ok(listing)
    }

    /// Fills in the objects' origins, at one request each.
    pub fn read_origins(&self, objects: &mut [Object]) -> Result<(), Error> {
        let (mut found, mut sources) =
            (Vec::with_capacity(objects.len()), HashSet::<Arc<OriginSource>>::default());
        self.downloads.heads(objects.iter().map(Object::name), |name, head| {
            let (metadata, expires) = match head {
                Head::Found(existing) => (existing.origin, existing.expires),
                Head::Missing => (None, false),
                Head::Hidden => {
                    return Err(Error::config(format!(
                        "{name} cannot be read; allow these credentials s3:GetObject"
                    )));
                }
            };
            let unreadable = || Error::config(format!("{name} has an origin that this release cannot read"));
            let mut origin =
                metadata.map(|text| Origin::from_metadata(&text).ok_or_else(unreadable)).transpose()?;
            if let Some(Origin { source, .. }) = &mut origin {
                *source = sources.get(source).unwrap_or(source).clone();
                sources.insert(source.clone());
            }
            found.push((origin, expires));
            Ok(())
        })?;
        for (object, (origin, expires)) in objects.iter_mut().zip(found) {
            object.origin = origin;
            object.expires = expires;
        }
        Ok(())
    }

    /// The offset after an object's last record, which takes reading it. Without stored offsets it is counted, and so
    /// may be too low. An object that is damaged ends where the damage starts.
    pub fn end_of(&self, object: Option<&Object>) -> Result<Option<i64>, Error> {
        let Some(object) = object else { return Ok(None) };
        let mut end = object.origin.as_ref().map_or(object.start, |origin| origin.offset);
        let mut read_all = || {
            let mut reader = Reader::open(self.archive.0, self.start(object)?, &self.spill_dir)?;
            let mut arena = Arena::default();
            while let Some(row) = reader.read(&arena)? {
                let stored = if self.archive.holds(Field::Offset) {
                    self.archive.parse(row, &arena)?.offset
                } else {
                    None
                };
                end = stored.unwrap_or(end).saturating_add(1);
                arena.reset();
            }
            Ok(())
        };
        match read_all() {
            Ok(()) | Err(Error::Record(_)) => Ok(Some(end)),
            Err(error) => Err(error.at(object.name())),
        }
    }

    /// The text of the key that an object's name holds.
    pub fn key_in_name(&self, object: &Object) -> Option<String> {
        self.recognizer.key(object.name())
    }

    /// A reader for each object in turn.
    pub fn readers<'o>(
        &self,
        objects: impl IntoIterator<Item = &'o Object>,
    ) -> impl Iterator<Item = Result<Reader, Error>> {
        let (mut objects, mut begun) = (objects.into_iter(), VecDeque::new());
        iter::from_fn(move || {
            let more = objects.by_ref().take(OBJECTS_AHEAD - begun.len());
            begun.extend(more.map(|object| self.start(object)));
            Some(
                begun
                    .pop_front()?
                    .and_then(|downloads| Reader::open(self.archive.0, downloads, &self.spill_dir)),
            )
        })
    }

    /// Starts to download an object and its siblings, by their kinds.
    fn start(&self, object: &Object) -> Result<Vec<Option<Download>>, Error> {
        if object.is_ambiguous() && self.archive.0.kinds.len() > 1 {
            return Err(Error::record(
                "a record holds the separator, so its rows cannot be paired with its siblings'",
            ));
        }
        let mut downloads = Vec::new();
        for (kind, ObjectKind { contents, .. }) in self.archive.0.kinds.iter().enumerate() {
            let sibling = object.siblings.iter().find(|(its_kind, _)| *its_kind == kind);
            downloads.push(match sibling {
                _ if kind < object.kind => None,
                _ if kind == object.kind => Some(self.downloads.start(&object.listed)),
                Some((_, listed)) => Some(self.downloads.start(listed)),
                None => {
                    let part = if contents.fields.contains(&Field::Key) { "keys" } else { "headers" };
                    return Err(Error::record(format!("the sibling with its records' {part} is missing, or the sink did not store {part} at the time")));
                }
            });
        }
        Ok(downloads)
    }
}
