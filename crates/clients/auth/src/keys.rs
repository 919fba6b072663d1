//! A store as a config names it.

use culvert_config::key_type::{Secret, Text};
use culvert_config::{Key, KeyInfo, Section};

/// The keys with which Java's clients name a file, or give its contents as text.
pub struct StoreKeys {
    /// The file.
    pub location: &'static Key<Text>,
    /// Its password.
    pub password: &'static Key<Secret>,
    /// The password of its private key, if that is wanted. Unset, it is the file's.
    pub key_password: Option<&'static Key<Secret>>,
    /// The parts of the PEM text.
    pub inline: &'static [&'static KeyInfo],
}

impl StoreKeys {
    /// The store's PEM text, with the key to blame for it. `None` if it is unset, or after an error.
    pub fn read(&self, section: &Section<'_>) -> Option<(&'static KeyInfo, String)> {
        let text: String = self.inline.iter().filter_map(|key| section.exposed(key)).collect();
        if section.given(self.location).is_none() {
            return (!text.is_empty()).then(|| (self.inline[0], restore_lines(&text)));
        }
        if !text.is_empty() {
            section.error(self.location, format_args!("excludes `{}`; remove one", self.inline[0].name));
        }
        let password = section.exposed(self.password).unwrap_or_default();
        let key_password = self.key_password.map_or("", |key| section.exposed(key).unwrap_or(password));
        Some((
            self.location.info(),
            section.parse(self.location, |path| crate::read(path, password, key_password))?,
        ))
    }
}

/// Text from a properties file has lost its line breaks, so they are put back around each marker.
fn restore_lines(text: &str) -> String {
    let mut lines = String::new();
    for part in text.split("-----") {
        if part.starts_with("BEGIN ") || part.starts_with("END ") {
            lines.extend(["-----", part, "-----\n"]);
        } else {
            lines.extend(part.split_whitespace().flat_map(|word| [word, "\n"]));
        }
    }
    lines
}
