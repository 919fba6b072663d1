//! `TopicNameMatches` holds for records whose topic, as earlier transforms left it, matches a pattern.

use culvert_config::key_type::Text;
use culvert_config::{Key, keys};
use culvert_java::{WholeMatch, whole_match};
use culvert_plugin::{Predicate, PredicatePlugin, factory};
use culvert_record::Record;

use crate::memo::ByTopic;

pub(super) static PLUGIN: PredicatePlugin = PredicatePlugin {
    class: "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
    keys: KEYS,
    configure: |section| {
        let predicate =
            TopicNameMatches { regex: section.parse(&PATTERN, whole_match)?, known: ByTopic::default() };
        Some(factory::<dyn Predicate>(move || Box::new(predicate.clone())))
    },
};

keys! {
    KEYS;
    /// A Java regular expression, which must match the whole topic.
    PATTERN: Text = Key::new("pattern").required();
}

#[derive(Clone)]
struct TopicNameMatches {
    regex: WholeMatch,
    known: ByTopic<bool>,
}

impl Predicate for TopicNameMatches {
    fn test(&mut self, record: &Record<'_>) -> bool {
        *self.known.get(record.topic, || self.regex.matches(record.topic))
    }
}
