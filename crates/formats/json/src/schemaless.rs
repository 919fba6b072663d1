//! Reads JSON that has no schema: objects become maps, integers int64 and other numbers float64.
//! A number that these would change becomes a Decimal.

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry};
use culvert_record::{Arena, Value, is_same_number};

use crate::number::Number;
use crate::scanner::{Scanner, Token};
use crate::shapes::Shapes;

/// A double keeps this many digits, and one byte is the point or the `e`.
const SHORT_NUMBER_BYTES: usize = f64::DIGITS as usize + 1;

/// Java's member order for each shape of object, as indexes.
pub(crate) type Orders = Shapes<Box<[usize]>>;

pub(crate) fn read<'a>(scanner: &mut Scanner<'a>, shapes: &mut Orders) -> Result<Value<'a>, Error> {
    SchemalessReader::new(scanner.arena, shapes).value(scanner)
}

pub(crate) struct SchemalessReader<'a, 's> {
    /// The members so far of every open object, outermost first.
    members: BumpVec<'a, Entry<'a>>,
    shapes: &'s mut Orders,
}

impl<'a, 's> SchemalessReader<'a, 's> {
    #[inline]
    pub fn new(arena: &'a Arena, shapes: &'s mut Orders) -> Self {
        Self { members: BumpVec::with_capacity_in(32, arena), shapes }
    }

    #[inline(always)]
    fn value(&mut self, scanner: &mut Scanner<'a>) -> Result<Value<'a>, Error> {
        let token = scanner.token()?;
        self.value_from(token, scanner)
    }

    /// The value that starts with `token`, which has been read.
    #[inline(always)]
    pub fn value_from(&mut self, token: Token<'a>, scanner: &mut Scanner<'a>) -> Result<Value<'a>, Error> {
        Ok(match token {
            Token::Null => Value::Null,
            Token::Boolean(truth) => Value::Boolean(truth),
            Token::String(string) => string,
            Token::Number(Number::Integer(number)) => Value::Int64(number),
            Token::Number(real @ Number::Real(text)) => {
                let double = real.to_f64();
                let is_short = text.len() <= SHORT_NUMBER_BYTES && double.is_normal();
                if is_short || is_same_number(double, text) {
                    Value::Float64(double)
                } else {
                    decimal(real, scanner.arena)
                }
            }
            Token::Number(big @ Number::Big(_)) => decimal(big, scanner.arena),
            Token::Array => Value::Array(self.array(scanner)?),
            Token::Object => Value::Map(self.object(scanner)?),
        })
    }

    fn array(&mut self, scanner: &mut Scanner<'a>) -> Result<&'a [Value<'a>], Error> {
        let mut items = BumpVec::new_in(scanner.arena);
        scanner.elements(|scanner| self.value(scanner).map(|item| items.push(item)))?;
        Ok(items.into_bump_slice())
    }

    fn object(&mut self, scanner: &mut Scanner<'a>) -> Result<&'a [Entry<'a>], Error> {
        let first = self.members.len();
        scanner.members(|scanner, name| self.value(scanner).map(|value| self.members.push((name, value))))?;
        let (members, arena) = (&self.members[first..], scanner.arena);
        let order =
            self.shapes.get(members, || java::iteration_order(members, DEFAULT_CAPACITY, arena).into());
        let entries = arena.alloc_slice_fill_with(order.len(), |place| members[order[place]]);
        self.members.truncate(first);
        Ok(entries)
    }
}

#[cold]
fn decimal<'a>(number: Number<'a>, arena: &'a Arena) -> Value<'a> {
    Value::Decimal(arena.alloc(number.to_decimal(arena)))
}
