use std::collections::BTreeMap;

/// The keys and values of one file. It has no `Debug`, since any value may be a secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Settings {
    origin: String,
    entries: BTreeMap<String, String>,
}

impl Settings {
    /// `origin` is what messages call these settings, usually a path. The last duplicate wins.
    pub fn new<K: Into<String>, V: Into<String>>(
        origin: &str,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self { origin: origin.to_owned(), entries }
    }

    /// Where the settings came from.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// A value as it was written.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(String::as_str)
    }

    /// Every key and value, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}
