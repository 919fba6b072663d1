//! `TimestampRouter` puts the record's timestamp into its topic.

use bumpalo::collections::String as BumpString;
use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_java::date_pattern::SimpleDateFormat;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::date_pattern;
use crate::plugin::{Classes, Configured, copies};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "org.apache.kafka.connect.transforms.TimestampRouter",
    keys: KEYS,
    configure,
}];

keys! {
    KEYS;
    /// The new topic, in which `${topic}` and `${timestamp}` are filled in.
    TOPIC_FORMAT: Text = Key::new("topic.format").default("${topic}-${timestamp}");
    /// A `SimpleDateFormat` pattern for the timestamp, in UTC.
    TIMESTAMP_FORMAT: Text = Key::new("timestamp.format").default("yyyyMMdd");
}

fn configure(section: &Section<'_>) -> Configured {
    let mut pieces = Vec::new();
    for between_topics in section.get(&TOPIC_FORMAT)?.split("${topic}") {
        for text in between_topics.split("${timestamp}") {
            pieces.extend([Piece::Text(text.to_owned()), Piece::Timestamp]);
        }
        pieces.pop();
        pieces.push(Piece::Topic);
    }
    pieces.pop();
    Some(copies(TimestampRouter { pieces, pattern: date_pattern::read(section, &TIMESTAMP_FORMAT)? }))
}

#[derive(Clone)]
enum Piece {
    Text(String),
    Topic,
    Timestamp,
}

#[derive(Clone)]
struct TimestampRouter {
    pieces: Vec<Piece>,
    pattern: SimpleDateFormat,
}

impl Transform for TimestampRouter {
    fn changes_data(&self) -> bool {
        false
    }

    fn routes(&self) -> bool {
        true
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let millis = record.timestamp.ok_or_else(|| {
            Error::record("the record has no timestamp; have the producer or the broker set one")
        })?;
        let mut topic = BumpString::with_capacity_in(record.topic.len() + 32, arena);
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => topic.push_str(text),
                Piece::Topic => topic.push_str(record.topic),
                Piece::Timestamp => self.pattern.format(millis, &mut topic),
            }
        }
        record.topic = topic.into_bump_str();
        Ok(Verdict::Keep)
    }
}
