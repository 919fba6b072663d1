//! The names that a store can hold, and the escaping of keys that would lead to others.

use std::borrow::Cow;

use culvert_storage::has_long_segment;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

const MAX_BYTES: usize = 1024;
const ALWAYS_ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
/// Stands for the empty key, which has no character to escape.
pub(crate) const EMPTY: &str = "%";

/// Says why no object can have this name.
pub(crate) fn check(name: &str) -> Result<(), String> {
    if name.len() > MAX_BYTES {
        Err(format!("an object's name would have {} bytes, and the limit is {MAX_BYTES}", name.len()))
    } else if is_path(name) {
        Ok(())
    } else {
        Err(format!(
            "{name:?} cannot name an object: remove any control character, any slash at its start or end, \
             and any empty, `.` or `..` segment"
        ))
    }
}

/// As [`check`], for a store that may limit the bytes between two slashes.
pub(crate) fn check_within(name: &str, max_segment_bytes: Option<usize>) -> Result<(), String> {
    check(name)?;
    match max_segment_bytes {
        Some(limit) if has_long_segment(name, limit) => {
            Err(format!("a file's or a folder's name would have over {limit} bytes"))
        }
        _ => Ok(()),
    }
}

/// Whether a broker would take this name.
pub(crate) fn is_kafka_topic(topic: &str) -> bool {
    const MAX_TOPIC_BYTES: usize = 249;
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    topic.len() <= MAX_TOPIC_BYTES && topic.bytes().all(is_legal) && !matches!(topic, "" | "." | "..")
}

/// The text for `key` in the name that `render` makes of it. Distinct keys get distinct texts.
pub(crate) fn key_text<'a>(key: &'a str, render: &impl Fn(&str) -> String) -> Cow<'a, str> {
    let is_plain = !key.contains('%') && is_path(key);
    if is_plain || key.len() > MAX_BYTES || !must_escape(key, render) {
        key.into()
    } else {
        escape(key).into()
    }
}

/// The key that [`key_text`] makes `text` of.
pub(crate) fn key_of<'a>(text: &'a str, render: &impl Fn(&str) -> String) -> Cow<'a, str> {
    let decoded = if text == EMPTY { "".into() } else { percent_decode_str(text).decode_utf8_lossy() };
    if key_text(&decoded, render) == text { decoded } else { text.into() }
}

fn is_path(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_control())
        && !name.split('/').any(|segment| matches!(segment, "" | "." | ".."))
}

/// A harmless key is escaped too, if it is what another key turns into.
fn must_escape(key: &str, render: &impl Fn(&str) -> String) -> bool {
    let other = if key == EMPTY { "".into() } else { percent_decode_str(key).decode_utf8_lossy() };
    !is_path(&render(key)) || (other != key && escape(&other) == key && must_escape(&other, render))
}

fn escape(key: &str) -> String {
    if key.is_empty() {
        return EMPTY.to_owned();
    }
    let (mut text, mut previous) = (String::new(), None);
    for segment in key.split('/') {
        match previous.replace(segment) {
            None => {}
            Some(previous) if previous.is_empty() || segment.is_empty() => text.push_str("%2F"),
            Some(_) => text.push('/'),
        }
        if matches!(segment, "." | "..") {
            text.push_str(&segment.replace('.', "%2E"));
            continue;
        }
        for character in segment.chars() {
            match u8::try_from(character) {
                Ok(byte) if byte.is_ascii() => text.extend(percent_encode(&[byte], ALWAYS_ESCAPED)),
                _ => text.push(character),
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn only_what_offends_is_escaped() {
        let name = |key| key_text(key, &str::to_owned);
        for key in ["a/b", "100%", "a%20b", "é.txt", "..."] {
            assert_eq!(name(key), key);
        }
        assert_eq!(name("/a//b/../é\t"), "%2Fa%2F%2Fb/%2E%2E/é%09");
        assert_eq!(name("%2E"), "%252E");
        assert_eq!(key_text("/a", &|key| format!("k{key}")), "/a");
    }

    #[test]
    fn all_short_keys_get_names_of_their_own() {
        let mut keys = HashSet::from([String::new()]);
        for _ in 0..4 {
            let atoms = ["/", ".", "%", "%2F", "%2E", "%25", "2F", "\n", "a"];
            keys.extend(keys.clone().iter().flat_map(|key| atoms.map(|atom| format!("{key}{atom}"))));
        }
        for template in ["{}", "k{}", "dir/{}/x", ".{}."] {
            let render = |key: &str| template.replace("{}", key);
            let names: HashSet<_> = keys.iter().map(|key| render(&key_text(key, &render))).collect();
            assert_eq!(names.len(), keys.len(), "{template}");
            assert_eq!(keys.iter().find(|&key| key_of(&key_text(key, &render), &render) != *key), None);
            assert_eq!(names.iter().find(|name| check(name).is_err()), None);
        }
    }
}
