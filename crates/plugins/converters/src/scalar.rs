//! What the converters of a single type share.

use std::sync::LazyLock;

use culvert_config::key_type::Ignored;
use culvert_config::{Key, keys};
use culvert_error::Error;
use culvert_record::{Datum, Definition, Schema, Type};

keys! {
    /// The keys of a converter that has no settings.
    pub(crate) KEYS;
    /// Java's worker sets this itself, to `key`, `value` or `header`.
    CONVERTER_TYPE: Ignored = Key::new("converter.type");
}

/// A schema that is built once, so that lending it to a record costs nothing.
pub(crate) type StaticSchema = LazyLock<Schema>;

pub(crate) fn optional(ty: Type) -> Schema {
    Definition::new(ty).optional().into()
}

/// Refuses to write `datum`, which is not of the only type that `converter` takes.
#[cold]
pub(crate) fn wrong_type(converter: &str, datum: Datum<'_>) -> Error {
    let found = datum.value.type_name();
    Error::wrong_type(format!(
        "{converter} cannot write a value of type {found}; choose a converter for that type"
    ))
}

/// The bytes of a message that must have exactly `N`.
pub(crate) fn exactly<const N: usize>(converter: &str, bytes: &[u8]) -> Result<[u8; N], Error> {
    bytes.try_into().map_err(|_| {
        Error::record(format!(
            "{converter} needs a length of {N}, and this has {} bytes; choose the converter that matches the \
             producer's serializer",
            bytes.len()
        ))
    })
}
