//! The names and parameters by which a Connect schema remembers its Protobuf origin.

pub(crate) const TAG: &str = "io.confluent.connect.protobuf.Tag";
pub(crate) const TYPE: &str = "io.confluent.connect.protobuf.Type";
pub(crate) const ENUM: &str = "io.confluent.connect.protobuf.Enum";
pub(crate) const UNION_PREFIX: &str = "io.confluent.connect.protobuf.Union.";
/// Marks a member of a oneof that was a wrapper, since all members are optional.
pub(crate) const WRAPPER: &str = "io.confluent.connect.protobuf.Wrapper";
pub(crate) const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";
pub(crate) const GENERALIZED_UNION: &str = "org.apache.kafka.connect.data.Union";
pub(crate) const PRECISION: &str = "connect.decimal.precision";

/// The name of a map, from that of its entries: `shop.PriceByIdEntry` gives `shop.price_by_id`.
pub(crate) fn map_name(entry: &str) -> String {
    let (scope, simple) = entry.split_at(entry.rfind('.').map_or(0, |dot| dot + 1));
    let mut name = scope.to_owned();
    for (index, letter) in simple.strip_suffix("Entry").unwrap_or(simple).char_indices() {
        if index > 0 && letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// The reverse of [`map_name`], except that a single word stays in lower case, as in Java.
pub(crate) fn entry_name(map: &str) -> String {
    if !map.contains('_') {
        return format!("{map}Entry");
    }
    let letters = map.split('_').flat_map(str::char_indices);
    let letters =
        letters.map(
            |(index, letter)| {
                if index == 0 { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }
            },
        );
    letters.chain("Entry".chars()).collect()
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// URL-encodes `name`, and puts `_` for whatever is then no letter or digit.
pub(crate) fn scrub(name: &str) -> String {
    let prefix =
        if name.starts_with(|first: char| first.is_ascii_digit() || first == '_') { "x" } else { "" };
    name.bytes().fold(prefix.to_owned(), |mut scrubbed, byte| {
        match byte {
            _ if byte.is_ascii_alphanumeric() => scrubbed.push(byte.into()),
            b'_' | b' ' | b'.' | b'-' | b'*' => scrubbed.push('_'),
            _ => scrubbed.push_str(&format!("_{byte:02X}")),
        }
        scrubbed
    })
}
