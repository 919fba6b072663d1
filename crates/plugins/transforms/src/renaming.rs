//! A regular expression and its replacement, which give a new name to each name that matches as a whole.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_java::{JavaRegex, Replacement};

#[derive(Clone)]
pub(crate) struct Renaming {
    regex: JavaRegex,
    replacement: Replacement,
    pub adds_slashes: bool,
}

impl Renaming {
    pub fn read(section: &Section<'_>, regex: &Key<Text>, replacement: &Key<Text>) -> Option<Self> {
        let regex = section.parse(regex, JavaRegex::new)?;
        let adds_slashes = section.get(replacement)?.contains('/');
        let replacement = section.parse(replacement, |text| Replacement::new(text, &regex))?;
        Some(Self { regex, replacement, adds_slashes })
    }

    /// `None` if the name does not match.
    pub fn apply(&self, name: &str) -> Result<Option<String>, String> {
        if !self.regex.matches(name)? {
            return Ok(None);
        }
        self.regex.replace_first(name, &self.replacement).map(Some)
    }
}
