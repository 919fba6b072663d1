//! Reads JSON that has no schema: objects become maps, integers int64 and other numbers float64.

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use culvert_connector::Failure;
use culvert_record::Value;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry};

use super::number::Number;
use super::scanner::{Scanner, Token};

pub(super) fn read<'a>(scanner: &mut Scanner<'a>, shapes: &mut Shapes) -> Result<Value<'a>, Failure> {
    Reader { members: BumpVec::with_capacity_in(32, scanner.arena), shapes }.value(scanner)
}

struct Reader<'a, 's> {
    /// The members so far of every open object, outermost first.
    members: BumpVec<'a, Entry<'a>>,
    shapes: &'s mut Shapes,
}

impl<'a> Reader<'a, '_> {
    #[inline(always)]
    fn value(&mut self, scanner: &mut Scanner<'a>) -> Result<Value<'a>, Failure> {
        Ok(match scanner.token()? {
            Token::Null => Value::Null,
            Token::Boolean(truth) => Value::Boolean(truth),
            Token::String(string) => string,
            Token::Number(Number::Integer(number)) => Value::Int64(number),
            Token::Number(real @ Number::Real(_)) => Value::Float64(real.to_f64()),
            // Java keeps only the low 64 bits.
            Token::Number(big @ Number::Big(_)) => {
                Value::Decimal(scanner.arena.alloc(big.to_decimal(scanner.arena)))
            }
            Token::Array => Value::Array(self.array(scanner)?),
            Token::Object => Value::Map(self.object(scanner)?),
        })
    }

    fn array(&mut self, scanner: &mut Scanner<'a>) -> Result<&'a [Value<'a>], Failure> {
        let mut items = BumpVec::new_in(scanner.arena);
        scanner.elements(|scanner| self.value(scanner).map(|item| items.push(item)))?;
        Ok(items.into_bump_slice())
    }

    fn object(&mut self, scanner: &mut Scanner<'a>) -> Result<&'a [Entry<'a>], Failure> {
        let first = self.members.len();
        scanner.members(|scanner, name| self.value(scanner).map(|value| self.members.push((name, value))))?;
        let entries = self.shapes.arrange(&self.members[first..], scanner.arena);
        self.members.truncate(first);
        Ok(entries)
    }
}

/// Java's member order for the lists of names seen lately. A topic's objects have few such shapes,
/// and comparing names costs much less than hashing and sorting them.
pub(super) struct Shapes(Box<[Shape; Self::SLOTS]>);

#[derive(Default)]
struct Shape {
    /// The names, end to end.
    names: Vec<u8>,
    lengths: Vec<usize>,
    order: Vec<usize>,
}

impl Default for Shapes {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Shape::default())))
    }
}

impl Shapes {
    const SLOTS: usize = 61;
    /// With the slots, this bounds the memory.
    const MAX_NAME_BYTES: usize = 4096;
    const MAX_MEMBERS: usize = 256;

    #[inline]
    fn arrange<'a>(&mut self, members: &[Entry<'a>], bump: &'a Bump) -> &'a [Entry<'a>] {
        let names = members
            .iter()
            .map(|(name, _)| if let Value::String(name) = name { Some(name.as_bytes()) } else { None });
        let slot = names.clone().flatten().fold(0_usize, |slot, name| slot.rotate_left(3) ^ name.len());
        let shape = &mut self.0[slot % Self::SLOTS];
        let order = if shape.has(names.clone()) {
            &shape.order
        } else {
            let order = java::iteration_order(members, DEFAULT_CAPACITY, bump);
            let size = names.clone().map(|name| name.map(<[u8]>::len)).sum::<Option<usize>>();
            if members.len() <= Self::MAX_MEMBERS && size.is_some_and(|size| size <= Self::MAX_NAME_BYTES) {
                shape.set(names.flatten(), order);
            }
            order
        };
        bump.alloc_slice_fill_iter(order.iter().map(|&index| members[index]))
    }
}

impl Shape {
    #[inline]
    fn has<'a>(&self, names: impl ExactSizeIterator<Item = Option<&'a [u8]>>) -> bool {
        let mut known = self.names.as_slice();
        names.len() == self.lengths.len()
            && names.zip(&self.lengths).all(|(name, &length)| name == known.split_off(..length))
    }

    fn set<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>, order: &[usize]) {
        self.names.clear();
        self.lengths.clear();
        for name in names {
            self.names.extend_from_slice(name);
            self.lengths.push(name.len());
        }
        order.clone_into(&mut self.order);
    }
}
