use culvert_config::Section;
use culvert_error::Error;
use culvert_record::{Arena, Datum, Packing, Type};

use crate::{Factory, Plugin};

/// A converter class. Its section is `key.converter.`, `value.converter.` or `header.converter.`.
pub type ConverterPlugin = Plugin<fn(&Section<'_>, Side) -> Option<Factory<dyn Converter>>>;

/// The part of a record that a converter is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Keys.
    Key,
    /// Values.
    Value,
    /// Header values.
    Header,
}

/// What a converter makes of a message, which decides how much of it can be had back from the value.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// A value of this type, which gives the same bytes again.
    Exact(Type),
    /// A string, in which bytes that are not text are replaced.
    Text,
    /// Any value, which it can write again with or without a schema.
    Parsed,
    /// Any value, which it can write again only with its schema.
    Registered,
}

/// What a config alone says of the keys or the values that a converter or a source gives.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    /// They have this type, which holds no other values.
    Scalar(Type),
    /// They have a schema, most likely a struct's.
    Typed,
    /// They are JSON without a schema, most likely objects.
    PlainJson,
}

/// Turns Kafka's bytes into Connect's values, and back. `None` is Kafka's null, as opposed to empty.
pub trait Converter {
    /// What `read` gives.
    fn form(&self) -> Form;

    /// What `check` can expect of the values that `read` gives.
    fn value_kind(&self) -> ValueKind {
        match self.form() {
            Form::Exact(ty) => ValueKind::Scalar(ty),
            Form::Text => ValueKind::Scalar(Type::String),
            Form::Parsed | Form::Registered => ValueKind::Typed,
        }
    }

    /// Reads a value, which borrows from `bytes` wherever it can.
    fn read<'a>(
        &mut self,
        topic: &str,
        bytes: Option<&'a [u8]>,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error>;

    /// Says that nothing looks inside the values, so `read` may give them in this packing.
    fn allow_packed(&mut self, _packing: Packing) {}

    /// Tries whatever service it relies on, and changes nothing there.
    fn probe(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Writes a value. The bytes last until the next call.
    fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error>;
}
