//! The two plug-ins that answer to `type: kafka`, and the offsets that they read.

mod convert;
pub mod maintained;
pub mod original;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::bail;
use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, Severity, choices};
use culvert_kafka::{Mark, Partition, Properties, Role, Span, Survey, is_topic_name};
use culvert_record::TopicId;
use yaml_rust2::Yaml;

pub use self::rows::{Payload, RowReader};
use super::column::Column;
use super::diff::Diff;
use super::plugin_keys::plugin_type;

const CONSUMER_MEMORY_BYTES: usize = 16 << 20;

choices! {
    enum InputType { Kafka = "kafka" }
}

pub struct Input {
    pub consumer: Properties,
    pub payload: Payload,
    pub poll_timeout: Duration,
    /// If set, there are no end offsets, and a task ends once this many of its polls have found nothing.
    pub empty_polls: Option<u32>,
    pub commits: bool,
    /// The number of tasks. `None` stands for one for each partition, up to twice the cores.
    tasks: Option<usize>,
    topics: Vec<String>,
    /// Where a partition starts, unless `seeks` has it.
    start: Mark,
    seeks: BTreeMap<Partition, i64>,
    /// The keys with which the next run goes on from the spans.
    pub diff: fn(&[Span]) -> Yaml,
}

/// What a run is to read.
pub struct Plan {
    pub tasks: Vec<Vec<Span>>,
    /// Whether the run goes on from offsets that the group has committed.
    pub follows_group: bool,
    /// How many partitions end early, at an open transaction.
    pub open_transactions: u64,
    pub topic_ids: BTreeMap<String, TopicId>,
}

impl Input {
    pub fn read(section: &Section<'_>) -> Option<(Self, Vec<Column>)> {
        match plugin_type(section)? {
            InputType::Kafka if section.is_set(&maintained::BROKERS) => maintained::read(section),
            InputType::Kafka => original::read(section),
        }
    }

    /// The offsets of the topics that this run leaves out, which a later one may read again.
    pub fn unread_seeks(&self) -> impl Iterator<Item = Span> {
        let unread = self.seeks.iter().filter(|(partition, _)| !self.topics.contains(&partition.topic));
        unread.map(|(partition, &next)| Span { partition: partition.clone(), next, end: None })
    }

    /// Finds the spans of a run. Their ends are those of this moment.
    pub fn plan(&self, survey: &Survey, diff: Option<&Diff>) -> anyhow::Result<Plan> {
        let mut partitions = Vec::new();
        let mut topic_ids = BTreeMap::new();
        for topic in &self.topics {
            partitions.extend(survey.partitions(topic)?);
            topic_ids.extend(survey.topic_id(topic)?.map(|id| (topic.clone(), id)));
        }
        for unknown in self.seeks.keys().filter(|partition| !partitions.contains(partition)) {
            tracing::warn!("{unknown} is not among those of `topics`, so its offset is ignored");
        }
        let offsets = |mark| survey.offsets(&partitions, mark);
        let starts = offsets(self.start)?;
        let firsts = offsets(Mark::First)?;
        // The high watermarks are asked for before the ends, so that only an open transaction can put an end below them.
        let uncommitted = Survey::new(&self.consumer.clone().with("isolation.level", "read_uncommitted"))?;
        let high_watermarks = uncommitted.offsets(&partitions, Mark::End)?;
        let ends = offsets(Mark::End)?;

        let max_tasks = 2 * std::thread::available_parallelism().map_or(1, usize::from);
        let mut plan = Plan {
            tasks: vec![Vec::new(); self.tasks.unwrap_or(partitions.len().min(max_tasks))],
            follows_group: matches!(self.start, Mark::Committed) && starts.iter().any(Option::is_some),
            open_transactions: 0,
            topic_ids,
        };
        let follows_diff = diff.is_some_and(Diff::has_offsets);
        let earlier_id = |topic: &str| diff?.history.as_ref()?.topic_ids.get(topic).copied();
        // The topics that an earlier run has read, so that a partition without an offset has been added since.
        let mut followed: BTreeSet<_> =
            self.seeks.keys().filter(|_| follows_diff).map(|partition| partition.topic.clone()).collect();
        let committed =
            partitions.iter().zip(&starts).filter(|(_, start)| plan.follows_group && start.is_some());
        followed.extend(committed.map(|(partition, _)| partition.topic.clone()));
        for (index, partition) in partitions.into_iter().enumerate() {
            let (first, end) = (firsts[index].unwrap_or(0), ends[index].unwrap_or(0));
            let high_watermark = high_watermarks[index].unwrap_or(0).max(end);
            let wanted = self.seeks.get(&partition).copied().or(starts[index]);
            let is_recreated = match earlier_id(&partition.topic).zip(plan.topic_ids.get(&partition.topic)) {
                Some((earlier, present)) => earlier != *present,
                None => follows_diff && wanted > Some(high_watermark),
            };
            let next = match (wanted, self.start) {
                _ if is_recreated => {
                    tracing::warn!(
                        "{partition}: the topic was deleted and created again; reading from offset {first}"
                    );
                    first
                }
                (None, Mark::Committed) if followed.contains(&partition.topic) => first,
                // An earlier run under `read_uncommitted` may have gone past `end`.
                (Some(offset), _) if (first..=high_watermark).contains(&offset) => offset,
                (None, Mark::Time(_)) => end,
                // Retention may have moved the first offset since it was asked for.
                (_, Mark::First) if !self.seeks.contains_key(&partition) => first,
                (wanted, _) => self.reset(&partition, wanted, first, end)?,
            };
            let is_bounded = self.empty_polls.is_none();
            if is_bounded && end < high_watermark {
                plan.open_transactions += 1;
                tracing::warn!(
                    "{partition} has an open transaction at offset {end}, so this run ends there, and not at \
                     {high_watermark}"
                );
            }
            let task = index % plan.tasks.len();
            plan.tasks[task].push(Span { partition, next, end: is_bounded.then_some(end) });
        }
        Ok(plan)
    }

    /// Java would follow `latest` for an offset that retention has removed, and skip all that is still there.
    fn reset(&self, partition: &Partition, wanted: Option<i64>, first: i64, end: i64) -> anyhow::Result<i64> {
        let offset = match (self.consumer.get("auto.offset.reset"), wanted) {
            (Some("error"), None) => {
                bail!("{partition} has no offset to start from, and `auto.offset.reset` is none")
            }
            (Some("error"), Some(wanted)) => {
                bail!("{partition} has the offsets {first} to {end}, and not {wanted}")
            }
            (Some("earliest"), _) => first,
            (_, Some(wanted)) if wanted < first => first,
            _ => end,
        };
        match wanted {
            Some(wanted) => tracing::warn!("{partition} has no offset {wanted}, so it starts at {offset}"),
            None if offset > first => tracing::warn!(
                "{partition} has no committed offset, so it starts at its end; see `load_from_beginning`"
            ),
            None => {}
        }
        Ok(offset)
    }
}

/// The consumer, with the `options` that are Java's client properties, and whether it commits.
fn consumer(
    section: &Section<'_>,
    brokers: &Key<List>,
    group: &str,
    options: &Section<'_>,
) -> (Properties, bool) {
    let overruled =
        |(name, value): &(&str, &str)| *name == "bootstrap.servers" || *name == "group.id" && *value != group;
    for (name, _) in options.entries().into_iter().filter(overruled) {
        options.report(Severity::Warning, name, "ignored, as in Embulk, since the input has a key for it");
    }
    let is_own = |name: &str| name == "enable.auto.commit" || name.ends_with("deserializer.encoding");
    let entries = options.claim_all().into_iter().filter(|(name, _)| !is_own(name));
    let mut properties = Properties::consumer(CONSUMER_MEMORY_BYTES)
        .with("auto.offset.reset", "latest")
        .with("allow.auto.create.topics", false)
        .with("client.id", "culvert-embulk")
        .merged(&Properties::translate_entries(Role::Consumer, options, entries))
        .with("group.id", group);
    if let Some(servers) = section.parse(brokers, culvert_kafka::bootstrap_servers) {
        properties = properties.with("bootstrap.servers", servers);
    }
    properties.check(Role::Consumer, options);
    (properties, options.get(&Key::<bool>::new("enable.auto.commit").default("true")))
}

fn map_under<'a>(section: &Section<'a>, key: &Key<Text>) -> Section<'a> {
    if section.is_given(key) {
        section.error(key, "it must be a map, with a `name: value` on each line");
    }
    section.within(key.name)
}

fn topics(section: &Section<'_>, key: &Key<List>) -> Vec<String> {
    let mut topics = Vec::new();
    for name in section.get(key).into_iter().map(str::to_owned) {
        if !is_topic_name(&name) {
            section.error(key, format_args!("`{name}` is not a topic's name"));
        } else if !topics.contains(&name) {
            topics.push(name);
        }
    }
    topics
}
