//! The clashes of names that can be foreseen, for `check`. The sink stops at each of them, and overwrites nothing.

use std::collections::{BTreeMap, BTreeSet};

use culvert_config::Severity;
use culvert_kafka::{Partition, Survey, Topics};
use culvert_object_sink::archive::Arrangement;
use culvert_record::TopicId;
use jiff::Timestamp;
use tokio::runtime::Handle;

use super::{Backup, CONSUMER_BYTES};

/// Stands for the topics of two patterns that are the same.
const ANY_TOPIC: &str = "some-topic";

/// What is wrong with the names that `sinks` give, each with the file at fault. Patterns are matched against the
/// `existing` topics, and against those that the other sinks name.
pub fn collisions<'a>(sinks: &[Backup<'a>], existing: &[String]) -> Vec<(&'a str, Severity, String)> {
    let mut topics = BTreeSet::from_iter(existing.iter().map(String::as_str));
    for sink in sinks {
        if let Topics::Named(names) = sink.topics {
            topics.extend(names.iter().map(String::as_str));
        }
    }
    let (now, mut findings) = (Timestamp::now(), Vec::new());
    let mut owners = BTreeMap::new();
    for sink in sinks {
        // Each topic gets an id of its own.
        let mut read: Vec<_> = (1..).zip(&topics).filter(|(_, topic)| sink.topics.includes(topic)).collect();
        let pattern = match sink.topics {
            Topics::Matching(pattern) if read.is_empty() => pattern.as_str(),
            _ => "",
        };
        if !pattern.is_empty() {
            read.push((u128::MAX, &ANY_TOPIC));
        }
        for (id, &topic) in read {
            let name = sink.first_name(topic, TopicId::new(id), now);
            let &mut (owner, owners_topic) =
                owners.entry((sink.archive.bucket(), pattern, name.clone())).or_insert((sink, topic));
            let is_one_sink = owner.name() == sink.name();
            if is_one_sink && (owners_topic == topic || sink.archive.arrangement() == Arrangement::Latest) {
                continue;
            }
            let (parties, advice) = if is_one_sink {
                (format!("topics {owners_topic} and {topic}"), sink.archive.advice_on_collision())
            } else {
                let prefix = sink.archive.name_prefix_setting();
                let advice = format!("Give one of them another `{prefix}`, template or bucket");
                (format!("connectors {} and {}", owner.name(), sink.name()), advice)
            };
            // Names that come from the data may never meet.
            let is_certain = !sink.archive.has_many_names();
            let (severity, verb) =
                if is_certain { (Severity::Error, "will") } else { (Severity::Warning, "may") };
            let text =
                format!("the objects of {parties} {verb} collide, under names such as {name}. {advice}");
            findings.push((&*sink.connector.origin, severity, text));
            break;
        }
    }
    findings
}

impl Backup<'_> {
    /// Says whose object has the first name of a topic that the sink has yet to start on, if that is another topic's.
    /// Whatever cannot be looked up is passed over.
    pub fn collision_in_bucket(self, existing: &[String], runtime: &Handle) -> Option<String> {
        if self.archive.arrangement() == Arrangement::Latest {
            return None;
        }
        let consumer = self.connector.consumer(0, CONSUMER_BYTES).with("allow.auto.create.topics", false);
        let survey = Survey::new(&consumer).ok()?;
        for topic in self.topics.select(existing) {
            let id = survey.topic_id(&topic).ok()?;
            let name = self.first_name(&topic, id, Timestamp::now());
            let Some(origin) = self.archive.origin_of(&name, runtime) else { continue };
            if origin.source.topic == topic && !TopicId::differ(origin.source.topic_id, id) {
                continue;
            }
            let checkpoint =
                survey.checkpoints(&[Partition { topic: topic.clone(), number: 0 }]).ok()?.pop()?;
            if checkpoint.is_none_or(|checkpoint| checkpoint.offset == 0) {
                let id = id.map(|id| format!(" (id {id})")).unwrap_or_default();
                return Some(format!(
                    "the objects of topic {topic}{id} will collide with {name}, which is from {origin}. {}",
                    self.archive.advice_on_collision(),
                ));
            }
        }
        None
    }

    fn first_name(self, topic: &str, id: Option<TopicId>, time: Timestamp) -> String {
        let routed = self.connector.pipeline.routed_topic(topic, time.as_millisecond());
        self.archive.first_name(&routed, id, time)
    }
}
