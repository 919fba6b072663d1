//! The name of a topic with a time in it.

use bumpalo::collections::String as BumpString;
use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_java::date_pattern::SimpleDateFormat;
use culvert_record::Arena;

/// A row that the routers' tables share.
pub(crate) const TOPIC_FORMAT: Key<Text> = Key::new("topic.format").default("${topic}-${timestamp}");

#[derive(Clone)]
enum Piece {
    Text(String),
    Topic,
    Timestamp,
}

#[derive(Clone)]
pub(crate) struct DatedTopic {
    pieces: Vec<Piece>,
    pattern: SimpleDateFormat,
}

impl DatedTopic {
    pub fn read(section: &Section<'_>, pattern: SimpleDateFormat) -> Option<Self> {
        let mut pieces = Vec::new();
        for between_topics in section.get(&TOPIC_FORMAT)?.split("${topic}") {
            for text in between_topics.split("${timestamp}") {
                pieces.extend([Piece::Text(text.to_owned()), Piece::Timestamp]);
            }
            pieces.pop();
            pieces.push(Piece::Topic);
        }
        pieces.pop();
        Some(Self { pieces, pattern })
    }

    pub fn adds_slashes(&self) -> bool {
        self.name("", 0, &Arena::default()).contains('/')
    }

    pub fn name<'a>(&self, topic: &str, millis: i64, arena: &'a Arena) -> &'a str {
        let mut name = BumpString::with_capacity_in(topic.len() + 32, arena);
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => name.push_str(text),
                Piece::Topic => name.push_str(topic),
                Piece::Timestamp => self.pattern.format(millis, &mut name),
            }
        }
        name.into_bump_str()
    }
}
