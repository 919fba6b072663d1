//! Keeps a secret out of messages when a slip in a properties file has moved it from its key.

use std::sync::LazyLock;

use regex::Regex;

use crate::hide;

/// How much of a word that may be a secret is shown, so that its line can be found.
const SHOWN_CHARS: usize = 3;

/// Hides a secret whose line has become part of another key's value, as after a stray backslash.
pub(crate) fn hide_in_value(key: &str, value: &str) {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(?:password|secret|user\.info)[\w.]*\s*=\s*"?([^\s"]+)"#).expect("a valid pattern")
    });
    // These values hold passwords by design, and their parsers never repeat one.
    if key.ends_with("jaas.config") || value.starts_with("jdbc:") {
        return;
    }
    for assignment in ASSIGNMENT.captures_iter(value) {
        hide(key, "[hidden]", &assignment[1]);
    }
}

/// Whether the line is a secret's key and value, without the `=` between them.
pub(crate) fn lacks_separator(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    let is_one_word = !line.contains(['=', ':', ' ', '\t', '\\']);
    is_one_word && ["password", "secret"].iter().any(|word| line.contains(word))
}

/// The start of an unknown key that may be a secret wrapped onto a line of its own, or `None` for any other key.
pub(crate) fn abbreviate(key: &str, value: &str) -> Option<String> {
    // Base64 ends in the `=` that a parser takes for the separator.
    let has_value = !value.trim().trim_matches('=').is_empty();
    let is_dotted_name = key.split_once('.').is_some_and(|(first, _)| first.chars().all(char::is_lowercase));
    (!has_value && !is_dotted_name).then(|| key.chars().take(SHOWN_CHARS).chain(['…']).collect())
}
