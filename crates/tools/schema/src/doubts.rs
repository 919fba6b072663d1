//! What the sample has left open.

use indexmap::IndexMap;

/// How many places one line names.
const MAX_PLACES: usize = 10;

/// Each doubt's text, with the places that it is about.
#[derive(Default)]
pub struct Doubts(IndexMap<String, Vec<String>>);

impl Doubts {
    /// An empty `path` stands for the whole message.
    pub fn add(&mut self, path: &str, text: impl Into<String>) {
        let place =
            if path.is_empty() { "the message".to_owned() } else { format!("`{}`", path.escape_debug()) };
        self.0.entry(text.into()).or_default().push(place);
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (text, places) in &self.0 {
            let (named, others) = places.split_at(places.len().min(MAX_PLACES));
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            lines.push(format!("{}{more}: {text}", named.join(", ")));
        }
        lines
    }
}
