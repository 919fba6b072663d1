//! What a worker file says about its cluster.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_kafka::{Properties, Role, TopicLayout, is_topic_name};

use crate::keys::cluster::{self as keys, ExactlyOnceSources};

/// A worker hears of a takeover with its next heartbeat, and its sinks' groups need one of theirs after that.
const MAX_HEARTBEAT_MILLIS: u64 = 1000;
/// For brokers that refuse the default number of slots. Event Hubs allows a topic 32 partitions.
const FEWER_SLOTS: [i32; 3] = [32, 16, 8];
const FETCH_MEMORY_BYTES: usize = 32 << 20;

/// One of the topics that hold a cluster's state.
pub(crate) struct StateTopic {
    pub name: String,
    pub key: &'static Key<Text>,
    /// What it is created with: the first that the brokers allow.
    pub layouts: Vec<TopicLayout>,
}

pub(crate) struct ClusterSettings {
    pub group: String,
    pub configs: StateTopic,
    pub offsets: StateTopic,
    pub statuses: StateTopic,
    pub slots: StateTopic,
    pub is_exactly_once: bool,
    /// What all of the worker's own clients share.
    pub client: Properties,
    session_millis: u64,
    heartbeat_millis: u64,
    rebalance_millis: u64,
}

impl ClusterSettings {
    /// `None` if the worker is standalone.
    pub fn read(file: &Section<'_>, own: &Properties) -> Option<Self> {
        if !file.is_set(&keys::CONFIG_TOPIC) {
            for key in keys::CLUSTER.iter().filter(|key| file.is_set(key)) {
                file.warn(key, format_args!("has no effect without `{}`", keys::CONFIG_TOPIC.name));
            }
            file.declare(keys::CLUSTER);
            return None;
        }
        file.declare(keys::CLUSTER);
        let topic = |key: &'static Key<Text>, partitions, replicas: &Key<i32>| StateTopic {
            key,
            name: needed(file, key),
            layouts: vec![TopicLayout {
                partitions,
                replicas: file.get(replicas),
                settings: topic_settings(file, key),
            }],
        };
        let configs = topic(&keys::CONFIG_TOPIC, 1, &keys::CONFIG_REPLICAS);
        let slots = StateTopic {
            key: &keys::SLOT_TOPIC,
            name: file
                .given(&keys::SLOT_TOPIC)
                .map_or_else(|| format!("{}-slots", configs.name), str::to_owned),
            layouts: slot_layouts(file, &configs.layouts[0]),
        };
        let session_millis = file.get(&keys::SESSION);
        let settings = Self {
            group: needed(file, &keys::GROUP),
            offsets: topic(&keys::OFFSET_TOPIC, file.get(&keys::OFFSET_PARTITIONS), &keys::OFFSET_REPLICAS),
            statuses: topic(&keys::STATUS_TOPIC, file.get(&keys::STATUS_PARTITIONS), &keys::STATUS_REPLICAS),
            configs,
            slots,
            is_exactly_once: match file.get(&keys::EXACTLY_ONCE) {
                ExactlyOnceSources::Disabled | ExactlyOnceSources::Preparing => false,
                ExactlyOnceSources::Enabled => true,
            },
            client: client(file, own),
            session_millis,
            heartbeat_millis: (session_millis / 3).min(file.get(&keys::HEARTBEAT)),
            rebalance_millis: session_millis.max(file.get(&keys::REBALANCE)),
        };
        settings.check_names(file);
        Some(settings)
    }

    pub fn topics(&self) -> [&StateTopic; 4] {
        [&self.configs, &self.offsets, &self.statuses, &self.slots]
    }

    /// The timing that the worker file asks for.
    pub fn session(&self) -> Properties {
        Properties::default()
            .with("session.timeout.ms", self.session_millis)
            .with("heartbeat.interval.ms", self.heartbeat_millis)
    }

    /// The longest that a worker takes to notice its eviction, stop its tasks and join again.
    pub fn rejoin_timeout(&self) -> Duration {
        Duration::from_millis(self.session_millis + self.rebalance_millis)
    }

    /// The transactional id that a worker takes to write to the config topic. It is that of Java's leader.
    pub fn writer_id(&self) -> String {
        format!("connect-cluster-{}", self.group)
    }

    pub fn consumer(&self, worker: &str) -> Properties {
        (Properties::consumer(FETCH_MEMORY_BYTES).merged(&self.client).merged(&self.session()))
            .with("group.id", &self.group)
            .with("client.id", worker)
            .with("heartbeat.interval.ms", self.heartbeat_millis.min(MAX_HEARTBEAT_MILLIS))
            .with("max.poll.interval.ms", self.rebalance_millis)
            .with("allow.auto.create.topics", false)
    }

    pub fn producer(&self, worker: &str) -> Properties {
        (Properties::producer().merged(&self.client))
            .with("client.id", worker)
            .with("allow.auto.create.topics", false)
    }

    fn check_names(&self, file: &Section<'_>) {
        let topics = self.topics();
        for (index, StateTopic { key, name, .. }) in topics.iter().enumerate() {
            if name.is_empty() {
                continue;
            }
            if !is_topic_name(name) {
                file.error(key, format_args!("`{name}` is not a topic's name"));
            } else if let Some(twin) = topics[..index].iter().find(|other| other.name == *name) {
                file.error(key, format_args!("`{}` names this topic too; each needs its own", twin.key.name));
            }
        }
    }
}

impl fmt::Display for ClusterSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (group, slots, writer) = (&self.group, &self.slots.name, self.writer_id());
        write!(f, "the cluster {group}; beyond Java's, it needs permissions for the topic {slots}")?;
        write!(f, " and the transactional id {writer}")
    }
}

fn needed(file: &Section<'_>, key: &Key<Text>) -> String {
    if file.given(key).is_none() {
        file.error(key, "a cluster needs this key");
    }
    file.given(key).unwrap_or_default().to_owned()
}

/// The keys beside the topic's name that are in no table. As in Java, they cannot turn compaction off.
fn topic_settings(file: &Section<'_>, name: &Key<Text>) -> BTreeMap<String, String> {
    const RESERVED: [&str; 4] = ["topic", "partitions", "replication.factor", "file.filename"];
    let entries = file.within(name.name.trim_end_matches(".topic")).claim_all().into_iter();
    let settings = entries.filter(|(key, _)| !RESERVED.contains(key)).chain([("cleanup.policy", "compact")]);
    settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// The best layout comes first. Workers count the topic's partitions, so any number of them will do.
fn slot_layouts(file: &Section<'_>, configs: &TopicLayout) -> Vec<TopicLayout> {
    let mut counts = vec![file.get(&keys::SLOTS)];
    if !file.is_set(&keys::SLOTS) {
        counts.extend(FEWER_SLOTS);
    }
    let mut layouts = Vec::new();
    for partitions in counts {
        let plain = TopicLayout { partitions, ..configs.clone() };
        // Only the newest segment escapes compaction, and the workers' samples should not pile up in it.
        let mut rolling = plain.clone();
        rolling.settings.entry("segment.ms".to_owned()).or_insert_with(|| "86400000".to_owned());
        layouts.extend([rolling, plain]);
    }
    layouts
}

/// Java's worker hands its keys without a prefix to its own clients.
fn client(file: &Section<'_>, own: &Properties) -> Properties {
    // Workers do not talk to each other, so there is nothing to sign.
    file.within("inter.worker").claim_all();
    let entries = file.entries().into_iter().filter(|(name, _)| Role::Admin.knows(name));
    let entries: Vec<_> = entries.inspect(|(name, _)| file.claim(name)).collect();
    let client = own.clone().merged(&Properties::translate_entries(Role::Admin, file, entries));
    client.check(Role::Admin, file);
    client
}
