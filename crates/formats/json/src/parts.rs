//! Takes apart JSON that this crate's writer has made, for readers of stored files.

use culvert_error::Error;
use culvert_record::{Arena, Schema, Value};

use crate::scanner::{Scanner, Token};
use crate::schemaless::{self, Orders};
use crate::typed::{Defaults, Fit, Typed};

/// Gives `member` each name of the object in `text`, with its value's text.
#[inline]
pub fn members<'a>(
    text: &'a str,
    arena: &'a Arena,
    mut member: impl FnMut(Value<'a>, &'a str) -> Result<(), Error>,
) -> Result<(), Error> {
    whole(text, arena, |scanner| match scanner.token()? {
        Token::Object => scanner.members(|scanner, name| member(name, scanner.source()?)),
        _ => Err(Error::record("it is not a JSON object")),
    })
}

/// Gives `element` the text of each element of the array in `text`.
#[inline]
pub fn elements<'a>(
    text: &'a str,
    arena: &'a Arena,
    mut element: impl FnMut(&'a str) -> Result<(), Error>,
) -> Result<(), Error> {
    whole(text, arena, |scanner| match scanner.token()? {
        Token::Array => scanner.elements(|scanner| element(scanner.source()?)),
        _ => Err(Error::record("it is not a JSON array")),
    })
}

/// Whether `text` is one whole value.
#[inline]
pub fn is_one_value(text: &str, arena: &Arena) -> bool {
    whole(text, arena, Scanner::skip).is_ok()
}

/// The string in `text`, if it is one.
#[inline]
pub fn string<'a>(text: &'a str, arena: &'a Arena) -> Option<&'a str> {
    match text.starts_with('"').then(|| whole(text, arena, Scanner::token)) {
        Some(Ok(Token::String(Value::String(string)))) => Some(string),
        _ => None,
    }
}

/// Reads a value that must fit `schema`.
pub fn parse_as<'a>(text: &'a str, schema: &'a Schema, arena: &'a Arena) -> Result<Value<'a>, Error> {
    whole(text, arena, |scanner| Typed { defaults: Defaults::Never, fit: Fit::Types }.value(scanner, schema))
}

/// Reads values without a schema.
#[derive(Default)]
pub struct Parser(Orders);

impl Parser {
    /// The one value in `text`.
    pub fn parse<'a>(&mut self, text: &'a str, arena: &'a Arena) -> Result<Value<'a>, Error> {
        whole(text, arena, |scanner| schemaless::read(scanner, &mut self.0))
    }
}

#[inline]
fn whole<'a, T>(
    text: &'a str,
    arena: &'a Arena,
    read: impl FnOnce(&mut Scanner<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut scanner = Scanner::new(text, arena);
    let found = read(&mut scanner)?;
    scanner.end().map(|()| found)
}
