//! `TimestampRouter` puts the record's timestamp into its topic.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::date_pattern;
use crate::dated_topic::{self, DatedTopic};
use crate::plugin::{Classes, Configured, copies};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "org.apache.kafka.connect.transforms.TimestampRouter",
    keys: KEYS,
    configure,
}];

keys! {
    KEYS;
    /// The new topic, in which `${topic}` and `${timestamp}` are filled in.
    TOPIC_FORMAT: Text = dated_topic::TOPIC_FORMAT;
    /// A `SimpleDateFormat` pattern for the timestamp, in UTC.
    TIMESTAMP_FORMAT: Text = Key::new("timestamp.format").default("yyyyMMdd");
}

fn configure(section: &Section<'_>) -> Configured {
    let pattern = date_pattern::read(section, &TIMESTAMP_FORMAT)?;
    Some(copies(TimestampRouter(DatedTopic::read(section, pattern)?)))
}

#[derive(Clone)]
struct TimestampRouter(DatedTopic);

impl Transform for TimestampRouter {
    fn changes_data(&self) -> bool {
        false
    }

    fn routes(&self) -> bool {
        true
    }

    fn routes_with_slashes(&self) -> bool {
        self.0.adds_slashes()
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let millis = record.timestamp.ok_or_else(|| {
            Error::record("the record has no timestamp; have the producer or the broker set one")
        })?;
        record.topic = self.0.name(record.topic, millis, arena);
        Ok(Verdict::Keep)
    }
}
