//! Which records to restore.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use culvert_object_sink::archive::{Arrangement, Field, Hole, Object};
use culvert_record::TopicId;
use foldhash::HashMap;
use jiff::Timestamp;

use super::Backup;

/// A record must meet every condition that is given.
#[derive(Default)]
pub struct Selection {
    /// As the objects' names have them.
    pub topics: Vec<String>,
    /// The ids of the topics that the records were read from. `None` stands for the objects that tell of none.
    pub topic_ids: Vec<Option<TopicId>>,
    /// The partitions.
    pub partitions: Vec<i32>,
    /// The first offset.
    pub from_offset: Option<i64>,
    /// The last offset.
    pub to_offset: Option<i64>,
    /// The first instant.
    pub from_time: Option<Timestamp>,
    /// The instant after the last.
    pub before_time: Option<Timestamp>,
}

impl Selection {
    /// Fails if the objects lack what it goes by. Returns a warning, if it can only be nearly met.
    pub fn check(&self, Backup { archive, .. }: Backup<'_>) -> Result<Option<&'static str>, &'static str> {
        let counts_offsets = self.from_offset.or(self.to_offset).is_some() && !archive.holds(Field::Offset);
        if self.offsets().is_empty() || self.from_time.zip(self.before_time).is_some_and(|(a, b)| a >= b) {
            Err("a range ends before it starts")
        } else if self.from_time.or(self.before_time).is_some() && !archive.holds(Field::Timestamp) {
            Err("the objects have no timestamps to select by")
        } else if !self.partitions.is_empty() && !archive.names_partitions() {
            Err("the objects' names have no partitions to select by")
        } else if counts_offsets && archive.arrangement() != Arrangement::Sequential {
            Err("the objects have no offsets to select by")
        } else {
            Ok(counts_offsets.then_some(
                "offsets are counted from each object's name, and so come out too low after a gap within it",
            ))
        }
    }

    pub(super) fn may_be_in(&self, object: &Object) -> bool {
        let is_topic = |name: &String| object.topic.as_deref() == Some(name);
        (self.topics.is_empty() || self.topics.iter().any(is_topic))
            && self.has_partition(object.partition)
            && object.start <= *self.offsets().end()
    }

    pub(super) fn has_partition(&self, partition: Option<i32>) -> bool {
        self.partitions.is_empty() || partition.is_some_and(|partition| self.partitions.contains(&partition))
    }

    /// Whether a record of `hole` may be among the selected ones. Their timestamps are unknown.
    pub(super) fn reaches_into(&self, hole: &Hole) -> bool {
        hole.first <= *self.offsets().end() && hole.last.is_none_or(|last| last >= *self.offsets().start())
    }

    /// Leaves out those of a partition's objects that end before the first offset.
    pub(super) fn narrow<'o>(&self, objects: &[&'o Object], arrangement: Arrangement) -> Vec<&'o Object> {
        let mut last_starts = HashMap::<u64, [i64; 2]>::default();
        let is_ordered = matches!(arrangement, Arrangement::Sequential | Arrangement::Lanes);
        for object in objects.iter().filter(|object| is_ordered && object.start <= *self.offsets().start()) {
            let starts = last_starts.entry(object.lane).or_default();
            if starts[1] < object.start {
                *starts = [starts[1], object.start];
            }
        }
        // After a crash of Java's, an object can reach beyond the next one, so two are kept.
        let is_needed = |it: &&Object| last_starts.get(&it.lane).is_none_or(|starts| it.start >= starts[0]);
        objects.iter().copied().filter(is_needed).collect()
    }

    #[inline]
    pub(super) fn takes(&self, offset: Option<i64>, timestamp: Option<i64>) -> bool {
        let millis = |time: Option<Timestamp>| time.map(Timestamp::as_millisecond);
        offset.is_none_or(|offset| self.offsets().contains(&offset))
            && millis(self.from_time).is_none_or(|first| timestamp.is_some_and(|it| it >= first))
            && millis(self.before_time).is_none_or(|end| timestamp.is_some_and(|it| it < end))
    }

    /// Equal for equal selections, in every release, since a restore's progress is found by it.
    pub(super) fn identity(&self) -> String {
        let (mut topics, mut partitions) = (self.topics.clone(), self.partitions.clone());
        topics.sort();
        partitions.sort();
        let times = [self.from_time, self.before_time].map(|time| time.map(Timestamp::as_millisecond));
        let bounds = [self.from_offset, self.to_offset].into_iter().chain(times);
        let bounds = bounds.map(|bound| bound.map_or_else(String::new, |number| number.to_string()));
        let partitions = Vec::from_iter(partitions.iter().map(i32::to_string));
        let identity = [topics, partitions, bounds.collect()].map(|list| list.join(",")).join(" ");
        let ids = BTreeSet::from_iter(
            self.topic_ids.iter().map(|id| id.map_or(" none".to_owned(), |id| format!(" {id}"))),
        );
        identity + &String::from_iter(ids)
    }

    fn offsets(&self) -> RangeInclusive<i64> {
        self.from_offset.unwrap_or(0)..=self.to_offset.unwrap_or(i64::MAX)
    }
}
