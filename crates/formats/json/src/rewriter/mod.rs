//! From schemaless JSON to what Java writes of it, with no value in between.
//!
//! Most messages of a topic differ only in their values, and most values are in Java's form already. So an object that
//! fits a remembered [`Template`] has its values copied into Java's order. All else is read and written the general way.

mod expectation;
mod numbers;
mod span;
mod template;

use std::mem;

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Datum, Value};

use self::expectation::Expectation;
use self::numbers::{is_plain_real, plain_integer_length};
use self::span::{Joiner, Span};
use self::template::Template;
use crate::number::Number;
use crate::scanner::{Scanner, Token};
use crate::schemaless::{Orders, SchemalessReader};
use crate::string::has_four_byte_character;
use crate::writer::write;

/// Each level copies all that is within it, so what nests deeper takes the general way.
const MAX_COPYING_DEPTH: usize = 8;
/// So many objects of a message each have a template. Later ones share the last.
const TEMPLATES: usize = 32;
const MAX_KEPT_SCRATCH_BYTES: usize = 64 << 10;

/// What is remembered from one message to the next.
#[derive(Default)]
pub(crate) struct Rewriter {
    /// By an object's place among those of its message.
    expectations: [Expectation; TEMPLATES],
    scratch: Vec<u8>,
}

impl Rewriter {
    /// Java's text for the value that `scanner` is at.
    pub fn rewrite<'a>(&mut self, scanner: &mut Scanner<'a>, orders: &mut Orders) -> Result<&'a [u8], Error> {
        let mut pass = Pass {
            rewriter: self,
            general: SchemalessReader::new(scanner.arena, orders),
            values: BumpVec::with_capacity_in(32, scanner.arena),
            objects: 0,
            has_surrogates: has_four_byte_character(scanner.rest()),
        };
        pass.value(scanner).map(Span::bytes)
    }
}

/// The work on one message.
struct Pass<'a, 'r> {
    rewriter: &'r mut Rewriter,
    general: SchemalessReader<'a, 'r>,
    /// Those so far of every open array and object, outermost first.
    values: BumpVec<'a, Span<'a>>,
    /// How many objects have been opened.
    objects: usize,
    /// Whether the message has a character that Java writes as an escaped pair.
    has_surrogates: bool,
}

impl<'a> Pass<'a, '_> {
    /// An element's or a member's value.
    #[inline(always)]
    fn inner_value(&mut self, scanner: &mut Scanner<'a>) -> Result<Span<'a>, Error> {
        match plain_integer_length(scanner.rest()) {
            Some(length) => {
                let integer = Span::new(scanner.rest(), length);
                scanner.advance(length);
                Ok(integer)
            }
            None => self.value(scanner),
        }
    }

    #[inline(always)]
    fn value(&mut self, scanner: &mut Scanner<'a>) -> Result<Span<'a>, Error> {
        scanner.peek();
        let rest = scanner.rest();
        let token = scanner.token()?;
        let source = Span::new(rest, rest.len() - scanner.rest().len());
        match token {
            Token::Null | Token::Boolean(_) => Ok(source),
            Token::Number(Number::Integer(_)) if matches!(rest, [b'1'..=b'9', ..]) => Ok(source),
            Token::Number(Number::Real(text)) if is_plain_real(text) => Ok(source),
            // Any escape makes the source longer than the text and its quotes.
            Token::String(Value::String(text)) if text.len() + 2 == source.len() && !self.has_surrogates => {
                Ok(source)
            }
            Token::Array if scanner.depth < MAX_COPYING_DEPTH => self.array(scanner),
            Token::Object if scanner.depth < MAX_COPYING_DEPTH => self.object(scanner),
            _ => self.read_and_write(scanner, token),
        }
    }

    #[inline(never)]
    fn read_and_write(&mut self, scanner: &mut Scanner<'a>, token: Token<'a>) -> Result<Span<'a>, Error> {
        let value = self.general.value_from(token, scanner)?;
        let scratch = &mut self.rewriter.scratch;
        scratch.clear();
        write(scratch, Datum::schemaless(value))?;
        let text = scanner.arena.alloc_slice_copy(scratch);
        scratch.clear();
        scratch.shrink_to(MAX_KEPT_SCRATCH_BYTES);
        Ok(Span::whole(text))
    }

    #[inline(never)]
    fn array(&mut self, scanner: &mut Scanner<'a>) -> Result<Span<'a>, Error> {
        let first = self.values.len();
        scanner.elements(|scanner| self.inner_value(scanner).map(|element| self.values.push(element)))?;
        let elements = &self.values[first..];
        let mut array = Joiner::new(b'[', elements.iter().copied(), scanner.arena);
        for &element in elements {
            array.append(element, b',');
        }
        self.values.truncate(first);
        Ok(array.close(b']'))
    }

    #[inline(never)]
    fn object(&mut self, scanner: &mut Scanner<'a>) -> Result<Span<'a>, Error> {
        let (place, first, start) = (self.objects.min(TEMPLATES - 1), self.values.len(), scanner.clone());
        self.objects += 1;
        // Objects within this one may share its place, and must not learn a template that would be thrown away.
        let mut expectation = mem::replace(&mut self.rewriter.expectations[place], Expectation::PAUSED);
        let filled = expectation.template(scanner).and_then(|template| self.fill(template, scanner));
        expectation.note(filled.is_some());
        self.rewriter.expectations[place] = expectation;
        self.values.truncate(first);
        if let Some(object) = filled {
            return Ok(object);
        }
        *scanner = start;
        self.read_and_write(scanner, Token::Object)
    }

    /// `None` if the object does not fit, or has a fault, which the general way then words.
    #[inline(always)]
    fn fill(&mut self, template: &Template, scanner: &mut Scanner<'a>) -> Option<Span<'a>> {
        let first = self.values.len();
        scanner.depth += 1;
        for lead in &template.leads {
            let length = lead.length_at_start_of(scanner.rest())?;
            scanner.advance(length);
            let value = self.inner_value(scanner).ok()?;
            self.values.push(value);
        }
        scanner.depth -= 1;
        if !scanner.eat("}") {
            return None;
        }

        let values = &self.values[first..];
        let spans = template.members.iter().flat_map(|(name, index)| [name.span(), values[*index]]);
        let mut object = Joiner::new(b'{', spans, scanner.arena);
        for (name, index) in &template.members {
            object.append(name.span(), b':');
            object.append(values[*index], b',');
        }
        Some(object.close(b'}'))
    }
}
