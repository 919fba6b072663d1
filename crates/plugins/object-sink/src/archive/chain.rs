//! What the objects' origins say is not in the bucket. It takes no broker.
//!
//! Each object links to the one before it in its partition, and names any offsets in between that retention took
//! before they were read. A link to nothing is a missing object.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::Link;
use culvert_record::TopicId;
use jiff::Timestamp;

use super::{ArchiveBucket, Arrangement, Object};
use crate::origin::{Origin, OriginSource};

/// Offsets of a partition that no object holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hole {
    /// Why the offsets are in no object.
    pub cause: HoleCause,
    /// The partition that the offsets are of.
    pub source: Arc<OriginSource>,
    /// The first missing offset.
    pub first: i64,
    /// The last missing offset. Where a partition's objects overlap, a missing one may reach any way further.
    pub last: Option<i64>,
    /// When the object that tells of them was written. `None` if only a commit does.
    pub noted: Option<Timestamp>,
}

/// Why offsets are in no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HoleCause {
    /// Their object was stored, and is gone.
    MissingObject,
    /// They were removed from the topic before the sink had stored them.
    Gap,
    /// The sink started anew after them, since its group had expired or its offsets were moved.
    Skipped,
}

/// The objects of one life of a partition, by their first offsets.
type Chain<'o> = BTreeMap<i64, &'o Object>;

impl ArchiveBucket<'_> {
    /// The holes among `objects`, whose origins have been read. `next` has the origin that each partition's next
    /// object would get, where a commit tells it.
    pub fn holes(&self, objects: &[Object], next: &[Origin]) -> Result<Vec<Hole>, Error> {
        let mut chains = BTreeMap::<_, Chain<'_>>::new();
        let mut unmarked = BTreeMap::<_, Chain<'_>>::new();
        for object in objects {
            match &object.origin {
                Some(origin) => {
                    chains.entry(life_of(&origin.source)).or_default().insert(origin.offset, object)
                }
                None => unmarked
                    .entry((object.topic.as_deref(), object.partition))
                    .or_default()
                    .insert(object.start, object),
            };
        }
        let stored = objects.iter().filter_map(|object| Some((object.origin.as_ref()?, Some(object))));
        let (mut holes, no_chain) = (Vec::new(), Chain::new());
        for (origin, object) in stored.chain(next.iter().map(|origin| (origin, None))) {
            let Origin { source, offset, link: Link { previous, gap }, .. } = origin;
            let chain = chains.get(&life_of(source)).unwrap_or(&no_chain);
            // A copy may have lost its origin, and Java may have written an object again.
            let topic = object.map_or(Some(&*source.topic), |object| object.topic.as_deref());
            let unmarked = unmarked.get(&(topic, Some(source.partition))).unwrap_or(&no_chain);
            let last_before = |end: i64| {
                let candidates = [chain, unmarked].map(|chain| chain.range(..end).next_back());
                candidates.into_iter().flatten().max_by_key(|(first, _)| **first).map(|(_, object)| *object)
            };
            let mut add = |cause, first, last| {
                let noted = object.map(Object::modified);
                holes.push(Hole { cause, source: source.clone(), first, last, noted });
            };
            if let Some(previous) =
                previous.filter(|start| !chain.contains_key(start) && !unmarked.contains_key(start))
            {
                let survivor = last_before(previous);
                // The bucket's own rule takes the oldest objects first.
                let has_expired = survivor.is_none() && object.is_some_and(|object| object.expires);
                if self.archive.arrangement() != Arrangement::Sequential && !has_expired {
                    add(HoleCause::MissingObject, previous, None);
                } else if !has_expired {
                    // The objects before the missing one may be missing too.
                    let first = self.end_of(survivor)?.map_or(previous, |end| end.min(previous));
                    let end = gap.as_ref().map_or(*offset, |gap| gap.start);
                    add(HoleCause::MissingObject, first, Some((end - 1).max(previous)));
                }
            }
            // Only an object with an origin shows that the sink would have linked to it.
            let unlinked =
                last_before(*offset).filter(|earlier| previous.is_none() && earlier.origin.is_some());
            if object.is_some() && unlinked.is_some() && self.archive.arrangement() == Arrangement::Sequential
            {
                let end = gap.as_ref().map_or(*offset, |gap| gap.start);
                if let Some(first) = self.end_of(unlinked)?.filter(|&first| first < end) {
                    add(HoleCause::Skipped, first, Some(end - 1));
                }
            }
            if let Some(gap) = gap {
                // The sink may have stored some of them before a crash, or before its offsets were set back.
                let first = self.end_of(last_before(gap.end))?.map_or(gap.start, |end| end.max(gap.start));
                if first < gap.end {
                    add(HoleCause::Gap, first, Some(gap.end - 1));
                }
            }
        }
        holes.sort_by(|a, b| (life_of(&a.source), a.first).cmp(&(life_of(&b.source), b.first)));
        // Several objects tell of one hole if it was found again after a reset.
        holes.dedup_by(|a, b| {
            (life_of(&a.source), a.cause, a.first) == (life_of(&b.source), b.cause, b.first)
        });
        Ok(holes)
    }
}

fn life_of(source: &OriginSource) -> (&str, Option<TopicId>, i32) {
    (&source.topic, source.topic_id, source.partition)
}

impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic {}, partition {}, offsets ", self.source.topic, self.source.partition)?;
        match self.last {
            Some(last) => write!(f, "{} to {last}: {}", self.first, self.cause),
            None => write!(f, "from {}: {}", self.first, self.cause),
        }
    }
}

impl fmt::Display for HoleCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MissingObject => "an object that the sink has stored is no longer in the bucket",
            Self::Skipped => {
                "the sink started anew after them: its group had expired, or its offsets were moved"
            }
            Self::Gap => "retention removed them before the sink had stored them",
        })
    }
}
