//! `ExtractTopicFromSchemaName` names the topic after the value's schema.

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_java::JavaRegex;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};
use foldhash::HashMap;

use crate::plugin::{Classes, Configured, copies};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "io.aiven.kafka.connect.transforms.ExtractTopicFromSchemaName$Value",
    keys: KEYS,
    configure,
}];

keys! {
    KEYS;
    /// Items of `schema:topic`. A schema that is not listed gives its own name.
    TOPICS: List = Key::new("schema.name.topic-map");
    /// A Java regular expression with one group, which takes the topic from the name where it is found.
    REGEX: Text = Key::new("schema.name.regex");
}

fn configure(section: &Section<'_>) -> Configured {
    let mut topics = HashMap::default();
    for item in section.get(&TOPICS) {
        match item.split_once(':').map(|(schema, topic)| (schema.trim(), topic.trim())) {
            Some((schema, topic)) if !topic.is_empty() => {
                _ = topics.insert(schema.to_owned(), topic.to_owned())
            }
            _ => section.error(&TOPICS, format_args!("`{item}` is not of the form `schema:topic`")),
        }
    }
    let mut regex = section.given(&REGEX).and_then(|_| section.parse(&REGEX, JavaRegex::new));
    if regex.is_some() && !topics.is_empty() {
        section.error(&REGEX, format_args!("set either this key or `{}`", TOPICS.name));
    }
    if regex.take_if(|regex| regex.group_count() != 1).is_some() {
        section.warn(&REGEX, "has no effect, since it does not have exactly one group");
    }
    Some(copies(ExtractTopicFromSchemaName { topics, regex }))
}

#[derive(Clone)]
struct ExtractTopicFromSchemaName {
    topics: HashMap<String, String>,
    regex: Option<JavaRegex>,
}

impl Transform for ExtractTopicFromSchemaName {
    fn routes(&self) -> bool {
        true
    }

    fn changes_data(&self) -> bool {
        false
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let Some(name) = record.value.schema.and_then(|schema| schema.name.as_deref()) else {
            return Err(Error::wrong_schema("the value has no schema with a name"));
        };
        record.topic = match (self.topics.get(name), &self.regex) {
            (Some(topic), _) => arena.alloc_str(topic),
            (None, Some(regex)) => regex.find(name, 1).map_err(Error::config)?.unwrap_or(name),
            (None, None) => name,
        };
        Ok(Verdict::Keep)
    }
}
