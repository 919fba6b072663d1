//! Keeps what placeholders stand for out of messages.
//!
//! A value can come back in any message, in the words of a broker, a store or a database. So every value that has
//! been filled in is remembered for the life of the process, and whatever prints text passes it through [`redact`].

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use percent_encoding::percent_decode_str;

/// A shorter value is hidden only where it is a word by itself, since its letters occur in many other words.
const MIN_DISTINCTIVE_BYTES: usize = 6;

/// What to show in place of each text.
static HIDDEN: RwLock<BTreeMap<String, Replacement>> = RwLock::new(BTreeMap::new());

struct Replacement {
    placeholder: String,
    /// Whether other text is known to follow the value without a break.
    is_prefix: bool,
}

/// Notes that `placeholder`, under `key`, stands for `value`.
pub fn hide(key: &str, placeholder: &str, value: &str) {
    let is_prefix = key.to_ascii_lowercase().ends_with("prefix");
    let mut hidden = HIDDEN.write().unwrap_or_else(PoisonError::into_inner);
    // The placeholder stands for itself, so that a text can be redacted twice.
    for text in parts(value).into_iter().filter(|part| !is_common(part)).chain([placeholder.to_owned()]) {
        let entry =
            hidden.entry(text).or_insert(Replacement { placeholder: placeholder.to_owned(), is_prefix });
        entry.is_prefix |= is_prefix;
    }
}

/// `text`, with its placeholder in place of each value that has been filled in.
pub fn redact(text: &str) -> String {
    let hidden = HIDDEN.read().unwrap_or_else(PoisonError::into_inner);
    if hidden.is_empty() {
        return text.to_owned();
    }
    let mut redacted = String::with_capacity(text.len());
    let mut position = 0;
    while let Some(next) = text[position..].chars().next() {
        let (before, rest) = text.split_at(position);
        let matches = hidden.iter().filter_map(|(value, replacement)| {
            let length = matched_length(rest, value)?;
            let is_word = !before.ends_with(char::is_alphanumeric)
                && (replacement.is_prefix || !rest[length..].starts_with(char::is_alphanumeric));
            (is_word || value.len() >= MIN_DISTINCTIVE_BYTES).then_some((length, replacement))
        });
        match matches.max_by_key(|(length, _)| *length) {
            Some((length, replacement)) => {
                redacted.push_str(&replacement.placeholder);
                position += length;
            }
            None => {
                redacted.push(next);
                position += next.len_utf8();
            }
        }
    }
    redacted
}

/// The value, and the pieces of it that a message may name alone: a list's items, and a URL's host, path and login.
fn parts(value: &str) -> Vec<String> {
    let value = value.trim();
    let mut parts =
        vec![value.to_owned(), value.escape_debug().to_string(), value.trim_matches('/').to_owned()];
    parts.extend(value.split(',').map(|item| item.trim().to_owned()));
    if let Some((_, url)) = value.split_once("://") {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let parameters = query.split('&').filter_map(|parameter| parameter.split_once('='));
        let logins =
            parameters.filter(|(name, _)| matches!(*name, "user" | "password")).map(|(_, text)| text);
        let pieces = hosts.split(',').chain(login.split(':')).chain(logins).chain([path]);
        parts.extend(pieces.map(|piece| percent_decode_str(piece).decode_utf8_lossy().into_owned()));
    }
    parts
}

/// Hiding these wherever they occur would garble offsets and counts, and so give the value away.
fn is_common(text: &str) -> bool {
    let is_small_number = text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_digit());
    is_small_number
        || !text.contains(char::is_alphanumeric)
        || matches!(&*text.to_lowercase(), "true" | "false")
}

/// The length of `value` at the start of `text`, where any byte may be percent-encoded, as in a URL.
fn matched_length(text: &str, value: &str) -> Option<usize> {
    if text.starts_with(value) {
        return Some(value.len());
    }
    let mut length = 0;
    for byte in value.bytes() {
        length += match &text.as_bytes()[length..] {
            [b'%', high, low, ..] if percent_encoding::percent_decode(&[b'%', *high, *low]).eq([byte]) => 3,
            [first, ..] if *first == byte => 1,
            _ => return None,
        };
    }
    text.is_char_boundary(length).then_some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_in_each_form_that_a_message_has() {
        hide("a", "${t:plain}", " tenant ä/7 \n");
        hide("b", "${t:short}", "qz");
        hide("file.name.prefix", "${t:prefix}", "zq");
        hide("c", "${t:list}", "left-host:1, right-host:2");
        hide("d", "${t:url}", "jdbc:postgresql://db-host:5/ledger?user=teller%401&ssl=require");
        hide("e", "${t:count}", "3");
        hide("f", "${t:self}", "self");
        for (text, expected) in [
            ("xtenant ä/7y", "x${t:plain}y"),
            ("PUT /tenant%20%C3%a4/7", "PUT /${t:plain}"),
            ("user \"qz\" of qzone", "user \"${t:short}\" of qzone"),
            ("zqorders-0-3", "${t:prefix}orders-0-3"),
            ("right-host:2 is down", "${t:list} is down"),
            (
                "teller@1 at db-host:5 may not use ledger; require",
                "${t:url} at ${t:url} may not use ${t:url}; require",
            ),
            ("self", "${t:self}"),
        ] {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected);
        }
    }
}
