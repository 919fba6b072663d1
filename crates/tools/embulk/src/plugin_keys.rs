//! Ways of reading keys that Embulk's plug-ins share.

use std::fmt::Display;

use culvert_config::key_type::{Scalar, Text};
use culvert_config::{Key, Section};

/// The `type` of a plug-in's section. One that is missing, or not among the choices of `T`, is reported.
pub fn plugin_type<T: Scalar<Parsed = T>>(section: &Section<'_>) -> Option<T> {
    let key = Key::<T>::new("type").required();
    section.declare(&[*key]);
    section.try_get(&key)
}

/// What `parser` makes of a column's own key if that is set, or else of its plug-in's default.
pub fn own_or<'a, T, E: Display>(
    own: (&Section<'a>, &Key<Text>),
    default: (&Section<'a>, &Key<Text>),
    parser: impl FnMut(&'a str) -> Result<T, E>,
) -> Option<T> {
    let (section, key) = if own.0.is_set(own.1) { own } else { default };
    section.parse(key, parser)
}
