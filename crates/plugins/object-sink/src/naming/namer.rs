use std::fmt::Write;
use std::sync::Arc;

use culvert_error::Error;
use culvert_plugin::InputPartition;
use culvert_record::{Record, TopicId, java};
use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap};
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::clock::LocalTime;
use super::grouping::Grouping;
use super::template::Values;
use super::{Names, Naming, path};

/// Divides the records of one cut among objects, which it numbers from 0 as they appear.
pub(crate) struct Namer {
    naming: Arc<Naming>,
    wall_clock: Timestamp,
    /// By what the template rendered.
    objects: IndexMap<Box<str>, Object, RandomState>,
    /// By object, if there is a legacy template.
    legacy_names: Vec<String>,
    groups: IndexMap<GroupId<Box<str>>, Group, RandomState>,
    /// Records come in runs, so this one is tried first.
    last_group: usize,
    text_bytes: usize,
    key: String,
}

struct Object {
    records: u32,
    group: u32,
    name_hash: u64,
    /// The offset that its name shows.
    start_offset: i64,
}

#[derive(Clone, Copy, Hash, PartialEq, Eq)]
struct GroupId<Text> {
    source: Text,
    topic: Text,
    partition: i32,
    /// What the name takes from the record's data, and then its key.
    key: Text,
    /// 0, unless each layout keeps an object of its own.
    layout: u64,
}

/// Where a group's last record went, and why.
#[derive(Clone, Copy)]
struct Group {
    head: i64,
    layout: u64,
    time: LocalTime,
    object: usize,
}

/// Where a record goes.
pub(crate) struct Place {
    pub object: usize,
    pub name_hash: u64,
}

impl Namer {
    pub fn new(naming: Arc<Naming>, wall_clock: Timestamp) -> Self {
        Self {
            naming,
            wall_clock,
            objects: IndexMap::default(),
            legacy_names: Vec::new(),
            groups: IndexMap::default(),
            last_group: 0,
            text_bytes: 0,
            key: String::new(),
        }
    }

    pub fn name(&self, object: usize) -> &str {
        self.legacy_names
            .get(object)
            .map_or_else(|| &**self.objects.get_index(object).unwrap().0, String::as_str)
    }

    /// The offset that an object's name shows.
    pub fn start_offset(&self, object: usize) -> i64 {
        self.objects[object].start_offset
    }

    /// Whether records that arrive `now` belong under other names.
    pub fn is_outdated(&self, now: Timestamp) -> bool {
        self.naming.differs(self.wall_clock, now)
    }

    pub fn memory_bytes(&self) -> usize {
        /// An entry's hash, its slot in the table, and what the allocator adds to a short text.
        const OVERHEAD: usize = 32;
        self.text_bytes
            + self.objects.len() * (size_of::<(Box<str>, Object)>() + OVERHEAD)
            + self.groups.len() * (size_of::<(GroupId<Box<str>>, Group)>() + 2 * OVERHEAD)
    }

    /// Counts a record into its object. A change of `layout` within a group starts a new object, unless
    /// each layout has a group of its own.
    #[inline]
    pub fn place(
        &mut self,
        source: &InputPartition,
        record: &Record<'_>,
        layout: u64,
    ) -> Result<Place, Error> {
        let mut key = std::mem::take(&mut self.key);
        key.clear();
        if self.naming.has_data {
            self.naming.template.write_data(record, &mut key)?;
        }
        let data_bytes = key.len();
        if self.naming.is_keyed() {
            write!(key, "{}", java::text(record.key.value)).expect("a String takes every write");
        }
        let id = GroupId {
            source: &*source.topic,
            topic: record.topic,
            partition: record.partition,
            key: &key,
            layout: if self.naming.is_per_schema { layout } else { 0 },
        };
        let object = self.find(id, source.topic_id, data_bytes, record, layout);
        self.key = key;
        let object = object?;
        let Object { records, name_hash, .. } = &mut self.objects[object];
        *records = records.saturating_add(1);
        Ok(Place { object, name_hash: *name_hash })
    }

    #[inline]
    fn find(
        &mut self,
        id: GroupId<&str>,
        topic_id: Option<TopicId>,
        data_bytes: usize,
        record: &Record<'_>,
        layout: u64,
    ) -> Result<usize, Error> {
        let (Record { topic, partition, offset, .. }, wall_clock) = (*record, self.wall_clock);
        let time = self.naming.template.time(record.timestamp, wall_clock)?;
        let (data, key) = id.key.split_at(data_bytes);
        let values = Values { topic, topic_id, partition, offset, key, data, time, wall_clock };
        if self.naming.grouping == Grouping::Latest {
            let name = self.render(values)?;
            return self.open(name, 0, offset, record);
        }
        if !self.groups.get_index(self.last_group).is_some_and(|(last, _)| id.equivalent(last)) {
            self.last_group = self.groups.get_index_of(&id).unwrap_or(self.groups.len());
        }
        let group = self.groups.get_index(self.last_group).map(|(_, group)| *group);
        match group.filter(|group| group.layout == layout) {
            Some(group) if group.time == time && !self.is_full(&self.objects[group.object]) => {
                Ok(group.object)
            }
            group => self.move_on(id, group.map_or(offset, |group| group.head), values, record, layout),
        }
    }

    /// Finds the object of a record that does not simply follow the last one of its group.
    #[inline(never)]
    fn move_on(
        &mut self,
        id: GroupId<&str>,
        mut head: i64,
        values: Values<'_>,
        record: &Record<'_>,
        layout: u64,
    ) -> Result<usize, Error> {
        if self.last_group == self.groups.len() {
            self.text_bytes += id.source.len() + id.topic.len() + id.key.len();
        }
        let mut name = self.render(Values { offset: head, ..values })?;
        if self.naming.max_records > 0 && self.objects.get(&*name).is_none_or(|object| self.is_full(object)) {
            head = record.offset;
            name = self.render(values)?;
        }
        if let Some(other) =
            self.objects.get(&*name).filter(|object| object.group as usize != self.last_group)
        {
            return Err(self.collision(&name, other, id.source));
        }
        let object = self.open(name, self.last_group as u32, head, record)?;
        let GroupId { source, topic, partition, key, .. } = id;
        let id = GroupId {
            source: source.into(),
            topic: topic.into(),
            partition,
            key: key.into(),
            layout: id.layout,
        };
        self.groups.insert(id, Group { head, layout, time: values.time, object });
        Ok(object)
    }

    fn is_full(&self, object: &Object) -> bool {
        self.naming.max_records > 0 && object.records >= self.naming.max_records
    }

    /// Explains that the records of `source` would get the name of `other`, which holds other records.
    fn collision(&self, name: &str, other: &Object, source: &str) -> Error {
        let owner = self.groups.get_index(other.group as usize).map(|(id, _)| &*id.source);
        Error::config(match owner {
            Some(owner) if owner != source => format!(
                "topics {owner} and {source} both get the name {name}, so their objects would replace each other. \
                 {}, or route them to different names",
                self.naming.advice_on_collision(),
            ),
            _ => format!(
                "{name} is also the name of other records; separate the variables in `{}`",
                self.naming.names.template
            ),
        })
    }

    fn render(&self, values: Values<'_>) -> Result<String, Error> {
        if values.topic_id.is_none() && self.naming.template.shows_topic_id() {
            let fix = "the broker has no topic ids, which came with Kafka 2.8; take {{topic_id}} out of the template";
            return Err(Error::config(fix));
        }
        let render = |key: &str| self.naming.template.render(&Values { key, ..values });
        if !self.naming.is_keyed() {
            return Ok(render(""));
        }
        let key = path::key_text(values.key, &render);
        if key != values.key {
            self.naming.escaping.call_once(|| {
                tracing::warn!("some keys cannot be part of a name as they are, and are percent-encoded");
            });
        }
        Ok(render(&key))
    }

    /// The object that the template calls `rendered`, which `record` starts if it is new.
    fn open(&mut self, rendered: String, group: u32, head: i64, record: &Record<'_>) -> Result<usize, Error> {
        let known = self.objects.get_index_of(&*rendered);
        // A legacy name shows the offset of the object's first record, which for a key is its only one.
        if let Some(index) = known.filter(|_| !(self.naming.keeps_latest() && self.naming.legacy.is_some())) {
            return Ok(index);
        }
        let legacy = self.legacy_name(record)?;
        let name = legacy.as_deref().unwrap_or(&rendered);
        path::check_within(name, self.naming.max_segment_bytes).map_err(Error::record)?;
        let start_offset = if legacy.is_some() { record.offset } else { head };
        let object = Object { records: 0, group, name_hash: xxh3_64(name.as_bytes()), start_offset };
        if known.is_none() {
            self.text_bytes +=
                rendered.len() + legacy.as_ref().map_or(0, |name| size_of::<String>() + name.capacity());
        }
        let (index, _) = self.objects.insert_full(rendered.as_str().into(), object);
        if let Some(name) = legacy {
            self.legacy_names.resize(self.objects.len(), String::new());
            self.legacy_names[index] = name;
        }
        Ok(index)
    }

    fn legacy_name(&self, record: &Record<'_>) -> Result<Option<String>, Error> {
        let Some(template) = &self.naming.legacy else { return Ok(None) };
        let (Record { topic, partition, offset, .. }, wall_clock) = (*record, self.wall_clock);
        let time = template.time(record.timestamp, wall_clock)?;
        Ok(Some(template.render(&Values {
            topic,
            topic_id: None,
            partition,
            offset,
            key: "",
            data: "",
            time,
            wall_clock,
        })))
    }
}

impl Equivalent<GroupId<Box<str>>> for GroupId<&str> {
    #[inline]
    fn equivalent(&self, other: &GroupId<Box<str>>) -> bool {
        // Most keys are empty. AVX-512's `memcmp` takes some 150 ns over an empty string's dangling pointer.
        let has_same_key = if self.key.is_empty() { other.key.is_empty() } else { *self.key == *other.key };
        has_same_key
            && self.layout == other.layout
            && (self.partition, self.source, self.topic) == (other.partition, &other.source, &other.topic)
    }
}
