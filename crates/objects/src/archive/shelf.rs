//! Finding a sink's objects in its bucket, and opening them.

use std::collections::VecDeque;
use std::iter;
use std::path::PathBuf;
use std::sync::Arc;

use culvert_connector::{Failure, Resources};
use foldhash::HashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Archive, Reader};
use crate::naming::{Facts, Recognizer};
use crate::store::{Downloads, Listed};

/// How many objects are begun before their turn, since a small one costs a round trip and little else.
const OBJECTS_AHEAD: usize = 16;
/// A bucket may be shared with anything.
const MOST_STRANGERS: usize = 100_000;

/// An archive's bucket.
pub struct Shelf<'s> {
    archive: Archive<'s>,
    recognizer: Recognizer<'s>,
    downloads: Downloads,
    spill_dir: PathBuf,
}

/// What a bucket holds under the prefixes of the sink's names.
#[derive(Default)]
pub struct Listing {
    /// The sink's, by partition, topic, start offset and name.
    pub objects: Vec<Object>,
    /// The first of the others, of whose names nothing is known.
    pub strangers: Vec<Object>,
}

/// An object, with what its name says.
pub struct Object {
    /// After any router.
    pub topic: Option<Arc<str>>,
    /// The partition.
    pub partition: Option<i32>,
    /// None of its records has a lower offset.
    pub start: i64,
    /// Equal to what a [`Forecast`](super::Forecast) gives for its records.
    pub lane: u64,
    listed: Listed,
}

impl Object {
    /// Its name in the bucket.
    pub fn name(&self) -> &str {
        &self.listed.name
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.listed.bytes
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

impl<'s> Shelf<'s> {
    /// With `topics`, names that hold another topic are not the sink's. `on_arrival` is told of bytes as they are read.
    pub fn open(
        archive: Archive<'s>,
        topics: Option<&[String]>,
        resources: &Resources,
        on_arrival: impl Fn(u64) + Send + Sync + 'static,
    ) -> Result<Self, Failure> {
        Ok(Self {
            archive,
            recognizer: archive.0.naming.recognizer(topics)?,
            downloads: archive.0.destination.downloads(&resources.runtime, Arc::new(on_arrival))?,
            spill_dir: resources.spill_dir.clone(),
        })
    }

    /// Lists the bucket. Only the topics that are `wanted` count as the sink's.
    pub fn list(&self, wanted: impl Fn(&str) -> bool) -> Result<Listing, Failure> {
        let (mut listing, mut topics) = (Listing::default(), HashSet::<Arc<str>>::default());
        let mut take = |listed: Listed| match self.recognizer.facts(&listed.name) {
            Some(Facts { topic, partition, start, lane }) if topic.is_none_or(&wanted) => {
                let topic = topic.map(|name| topics.get(name).cloned().unwrap_or_else(|| name.into()));
                topics.extend(topic.clone());
                listing.objects.push(Object { topic, partition, start: start.unwrap_or(0), lane, listed });
            }
            None if listing.strangers.len() < MOST_STRANGERS => {
                listing.strangers.push(Object { topic: None, partition: None, start: 0, lane: 0, listed });
            }
            _ => {}
        };
        self.recognizer.prefixes.iter().try_for_each(|prefix| self.downloads.list(prefix, &mut take))?;
        fn place(object: &Object) -> impl Ord {
            (object.partition, &object.topic, object.start, object.name())
        }
        listing.objects.sort_unstable_by(|a, b| place(a).cmp(&place(b)));
        Ok(listing)
    }

    /// The text of the key that an object's name holds.
    pub fn key_in_name(&self, object: &Object) -> Option<String> {
        self.recognizer.key(object.name())
    }

    /// A reader for each object in turn.
    pub fn readers<'o>(
        &self,
        objects: impl IntoIterator<Item = &'o Object>,
    ) -> impl Iterator<Item = Result<Reader, Failure>> {
        let (mut objects, mut begun) = (objects.into_iter(), VecDeque::new());
        iter::from_fn(move || {
            let more = objects.by_ref().take(OBJECTS_AHEAD - begun.len());
            begun.extend(more.map(|object| self.downloads.start(&object.listed)));
            Some(Reader::open(self.archive.0, begun.pop_front()?, &self.spill_dir))
        })
    }
}
