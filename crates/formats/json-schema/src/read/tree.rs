//! Parses a payload into the arena. A union's branch can be chosen only once its value is known whole.

use std::fmt;

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use serde_core::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::MAX_DEPTH;

/// serde_json hands over a number that is no 64-bit integer as an object with this one member.
const NUMBER: &str = "$serde_json::private::Number";

#[derive(Clone, Copy)]
pub(super) enum Tree<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    /// Any other number, as it was written.
    Number(&'a str),
    String(&'a str),
    Array(&'a [Tree<'a>]),
    Object(&'a [(&'a str, Tree<'a>)]),
}

pub(super) fn parse<'a>(payload: &'a [u8], bump: &'a Bump) -> Result<Tree<'a>, String> {
    let text = simdutf8::basic::from_utf8(payload).map_err(|_| "bad JSON: it is not valid UTF-8")?;
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let tree = Builder { bump, depth: 0 }.deserialize(&mut parser);
    tree.and_then(|tree| parser.end().map(|()| tree)).map_err(|error| format!("bad JSON: {error}"))
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    bump: &'a Bump,
    depth: usize,
}

impl Builder<'_> {
    fn inner<E: Error>(self) -> Result<Self, E> {
        match self.depth {
            MAX_DEPTH => Err(E::custom(format_args!("it nests deeper than {MAX_DEPTH} levels"))),
            depth => Ok(Self { depth: depth + 1, ..self }),
        }
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'a> {
    type Value = Tree<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Tree<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder<'a> {
    type Value = Tree<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Tree<'a>, E> {
        Ok(Tree::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Tree<'a>, E> {
        Ok(Tree::Boolean(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Tree<'a>, E> {
        Ok(Tree::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Tree<'a>, E> {
        Ok(number
            .try_into()
            .map_or_else(|_| Tree::Number(self.bump.alloc_str(&number.to_string())), Tree::Integer))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Tree<'a>, E> {
        Ok(Tree::String(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Tree<'a>, E> {
        Ok(Tree::String(self.bump.alloc_str(text)))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut source: A) -> Result<Tree<'a>, A::Error> {
        let (inner, mut items) = (self.inner()?, BumpVec::new_in(self.bump));
        while let Some(item) = source.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Tree::Array(items.into_bump_slice()))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut source: A) -> Result<Tree<'a>, A::Error> {
        let mut members = BumpVec::new_in(self.bump);
        while let Some(Tree::String(name)) = source.next_key_seed(self)? {
            if name == NUMBER && members.is_empty() {
                return Ok(Tree::Number(self.bump.alloc_str(&source.next_value::<String>()?)));
            }
            members.push((name, source.next_value_seed(self.inner()?)?));
        }
        Ok(Tree::Object(members.into_bump_slice()))
    }
}

impl Tree<'_> {
    /// Completes "it is …".
    pub fn kind(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) | Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }
}
