//! Avro allows fewer names than Connect does.

use std::borrow::Cow;

use culvert_error::Error;

use crate::Options;
use crate::schema::split;

/// Whether a field can have this name. Java takes any alphabet, although Avro's specification has only ASCII.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.chars().all(|char| char.is_alphanumeric() || char == '_')
}

/// The Avro name of a field, or of a type without its namespace.
pub fn simple(name: &str, options: Options) -> Result<Cow<'_, str>, Error> {
    let name = if options.scrub_names { Cow::Owned(scrub(name)) } else { Cow::Borrowed(name) };
    if is_name(&name) {
        return Ok(name);
    }
    Err(Error::record(format!("Avro does not allow the name `{name}`; set scrub.invalid.names=true")))
}

/// The Avro name of a type. As in Java, the namespace is taken as it is.
pub fn full(name: &str, options: Options) -> Result<String, Error> {
    Ok(match split(name) {
        ("", name) => simple(name, options)?.into_owned(),
        (namespace, name) => format!("{namespace}.{}", simple(name, options)?),
    })
}

/// The name as a form would encode it for a URL, with `_` for each character that Avro forbids.
fn scrub(name: &str) -> String {
    let mut clean =
        String::from(if name.starts_with(|first: char| first.is_ascii_digit()) { "x" } else { "" });
    for byte in name.bytes() {
        match byte {
            b' ' | b'.' | b'-' | b'*' | b'_' => clean.push('_'),
            _ if byte.is_ascii_alphanumeric() => clean.push(byte.into()),
            _ => clean.push_str(&format!("_{byte:02X}")),
        }
    }
    clean
}
