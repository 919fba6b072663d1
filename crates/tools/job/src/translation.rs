//! Lets a job's keys configure what was written for Connect's keys.

use culvert_config::{Config, KeyInfo, Section, Settings};

/// A job's key for each of Connect's.
pub struct Translation(pub &'static [(&'static KeyInfo, &'static str)]);

impl Translation {
    /// Runs `read` on the translated keys and on `more`. What it finds is reported under the job's keys.
    pub fn read<T>(
        &self,
        section: &Section<'_>,
        more: impl IntoIterator<Item = (String, String)>,
        read: impl FnOnce(&Section<'_>) -> Option<T>,
    ) -> Option<T> {
        let given = |&(key, name): &(&KeyInfo, &str)| {
            section.exposed(key).map(|text| (name.to_owned(), text.to_owned()))
        };
        let config = Config::new(Settings::new("", self.0.iter().filter_map(given).chain(more)));
        let outcome = read(&config.root());
        for finding in config.finish() {
            let name = finding.key.unwrap_or_default();
            let own = self.0.iter().find(|(_, other)| *other == name).map_or(&*name, |(key, _)| key.name);
            section.report(finding.severity, own, self.reword(finding.message));
        }
        outcome
    }

    /// A message, with the job's keys in place of Connect's.
    pub fn reword(&self, message: impl ToString) -> String {
        let replace = |text: String, (key, name): &(&KeyInfo, &str)| {
            text.replace(&format!("`{name}`"), &format!("`{}`", key.name))
        };
        self.0.iter().fold(message.to_string(), replace)
    }
}
