//! `MessageTimestampRouter` puts a time from the record's value into its topic.

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_java::date_pattern::SimpleDateFormat;
use culvert_java::{MILLIS_PER_DAY, joda};
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record, Value};
use jiff::tz::TimeZone;

use crate::date_pattern;
use crate::dated_topic::{self, DatedTopic};
use crate::plugin::{Classes, Configured, copies, names};
use crate::reshape::{present, value_or_null};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "io.confluent.connect.transforms.MessageTimestampRouter",
    keys: KEYS,
    configure,
}];

keys! {
    KEYS;
    /// The fields that may hold the time. The first that is not null counts.
    FIELDS: List = Key::new("message.timestamp.keys").required();
    /// The pattern of a time that is text. Unset, it is ISO 8601.
    MESSAGE_PATTERN: Text = Key::new("message.timestamp.format");
    /// The new topic, in which `${topic}` and `${timestamp}` are filled in.
    TOPIC_FORMAT: Text = dated_topic::TOPIC_FORMAT;
    /// The pattern for `${timestamp}`, in UTC.
    TOPIC_PATTERN: Text = Key::new("topic.timestamp.format").default("yyyy.MM.dd");
}

fn configure(section: &Section<'_>) -> Configured {
    let fields = names(section, &FIELDS);
    let pattern = section.given(&MESSAGE_PATTERN).and_then(|_| read_pattern(section, &MESSAGE_PATTERN));
    if pattern.as_ref().is_some_and(|pattern| !pattern.can_parse()) {
        section.error(&MESSAGE_PATTERN, date_pattern::UNCLEAR_DAY);
    }
    let topic = DatedTopic::read(section, read_pattern(section, &TOPIC_PATTERN)?)?;
    Some(copies(MessageTimestampRouter { fields, pattern, topic }))
}

/// The original's patterns are those of `DateTimeFormatter`. What means something else there is refused.
fn read_pattern(section: &Section<'_>, key: &Key<Text>) -> Option<SimpleDateFormat> {
    let pattern = date_pattern::read(section, key)?;
    if pattern.has(b"u") {
        section.error(key, "`u` is not supported; write `y` for the year");
    }
    let mut unquoted_parts = section.get(key)?.split('\'').step_by(2);
    if unquoted_parts.any(|part| part.contains('[')) {
        section.error(key, "an optional part in `[]` is not supported");
    }
    Some(pattern)
}

#[derive(Clone)]
struct MessageTimestampRouter {
    fields: Vec<String>,
    pattern: Option<SimpleDateFormat>,
    topic: DatedTopic,
}

impl MessageTimestampRouter {
    fn millis(&self, time: Value<'_>) -> Result<i64, Error> {
        match (time, &self.pattern) {
            (Value::Timestamp(millis), _) => Ok(millis),
            (Value::Date(days), _) => Ok(i64::from(days) * MILLIS_PER_DAY),
            (Value::String(text), Some(pattern)) => {
                pattern.parse(text).map_err(|error| date_pattern::unreadable(error, MESSAGE_PATTERN.name))
            }
            (Value::String(text), None) => joda::parse_instant(text, &TimeZone::UTC)
                .ok_or_else(|| Error::record("the time is not in ISO 8601; set `message.timestamp.format`")),
            _ => Err(Error::record(format!(
                "the time is {}, and not text; make it a Timestamp with TimestampConverter first",
                time.type_name()
            ))),
        }
    }
}

impl Transform for MessageTimestampRouter {
    fn routes(&self) -> bool {
        true
    }

    fn routes_with_slashes(&self) -> bool {
        self.topic.adds_slashes()
    }

    fn changes_data(&self) -> bool {
        false
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        for field in &self.fields {
            let time = value_or_null(present(record.value)?, field, arena)?;
            if time != Value::Null {
                record.topic = self.topic.name(record.topic, self.millis(time)?, arena);
                return Ok(Verdict::Keep);
            }
        }
        Err(Error::record("the value has none of the fields in `message.timestamp.keys`"))
    }
}
