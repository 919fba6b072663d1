//! The `topic.creation.` keys.

use culvert_config::key_type::List;
use culvert_config::{Key, Section};
use culvert_java::{WholeMatch, whole_match};
use culvert_kafka::TopicLayout;

use crate::keys;

const DEFAULT_GROUP: &str = "default";

/// How a source's missing topics are made. Without a default group, that is left to the broker.
#[derive(Clone, Default)]
pub struct TopicCreation {
    groups: Vec<Group>,
    default: Option<TopicLayout>,
}

#[derive(Clone)]
struct Group {
    include: Vec<WholeMatch>,
    exclude: Vec<WholeMatch>,
    layout: TopicLayout,
}

impl TopicCreation {
    /// Reads and checks the keys. They count only if the worker `is_enabled` to create topics.
    pub fn read(file: &Section<'_>, is_enabled: bool) -> Self {
        let family = file.within("topic.creation");
        if family.entries().is_empty() {
            return Self::default();
        }
        let defaults = family.within(DEFAULT_GROUP);
        for key in [&keys::PARTITIONS, &keys::REPLICAS] {
            if !defaults.is_given(key) {
                defaults.error(key, "this key is required with the other `topic.creation.` keys");
            }
        }
        let default = layout(&defaults, &TopicLayout::default());
        let group = |name| {
            let section = family.within(name);
            let layout = layout(&section, &default);
            Group {
                include: patterns(&section, &keys::INCLUDE),
                exclude: patterns(&section, &keys::EXCLUDE),
                layout,
            }
        };
        let names = file.get(&keys::CREATION_GROUPS).into_iter().filter(|name| *name != DEFAULT_GROUP);
        let groups = names.map(group).collect();
        if is_enabled { Self { groups, default: Some(default) } } else { Self::default() }
    }

    /// The layout of the first group that takes the topic.
    pub(super) fn layout_of(&self, topic: &str) -> Option<&TopicLayout> {
        let any = |patterns: &[WholeMatch]| patterns.iter().any(|pattern| pattern.matches(topic));
        let group = self.groups.iter().find(|group| any(&group.include) && !any(&group.exclude));
        group.map(|group| &group.layout).or(self.default.as_ref())
    }
}

/// Whatever is not in the key table is one of the topic's own settings.
fn layout(section: &Section<'_>, default: &TopicLayout) -> TopicLayout {
    section.declare(keys::CREATION_GROUP);

    let is_setting = |(name, _): &(&str, &str)| keys::CREATION_GROUP.iter().all(|key| key.name != *name);
    let own = section.claim_all().into_iter().filter(is_setting);
    let mut settings = default.settings.clone();
    settings.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
    TopicLayout {
        partitions: section.get(&keys::PARTITIONS).unwrap_or(default.partitions),
        replicas: section.get(&keys::REPLICAS).unwrap_or(default.replicas),
        settings,
    }
}

fn patterns(section: &Section<'_>, key: &Key<List>) -> Vec<WholeMatch> {
    section.parse(key, |_| section.get(key).into_iter().map(whole_match).collect()).unwrap_or_default()
}
