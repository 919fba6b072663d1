use bumpalo::Bump;
use culvert_record::Value;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry};

use super::string::padded;

/// Java's member order for the lists of names seen lately. A topic's objects have few such shapes,
/// and comparing names costs much less than hashing and sorting them.
pub(super) struct Shapes(Box<[Shape; Self::SLOTS]>);

#[derive(Default)]
struct Shape {
    names: Vec<Name>,
    order: Vec<usize>,
}

/// A name that, if it is short, compares without a call of `memcmp`.
enum Name {
    Short(usize, [u8; 16]),
    Long(Box<str>),
}

impl Default for Shapes {
    fn default() -> Self {
        Self(Box::new(std::array::from_fn(|_| Shape::default())))
    }
}

impl Shapes {
    const SLOTS: usize = 61;
    /// With the slots and [`Name::MAX_BYTES`], this bounds the memory.
    const MAX_MEMBERS: usize = 256;

    /// The map that Java makes of an object's members.
    #[inline]
    pub fn arrange<'a>(&mut self, members: &[Entry<'a>], bump: &'a Bump) -> &'a [Entry<'a>] {
        let length = |(name, _): &Entry<'_>| if let Value::String(name) = name { name.len() } else { 0 };
        let slot = members.iter().fold(0_usize, |slot, member| slot.rotate_left(3) ^ length(member));
        let shape = &mut self.0[slot % Self::SLOTS];
        let order = if shape.fits(members) { &shape.order } else { shape.learn(members, bump) };
        bump.alloc_slice_fill_iter(order.iter().map(|&index| members[index]))
    }
}

impl Shape {
    #[inline]
    fn fits(&self, members: &[Entry<'_>]) -> bool {
        self.names.len() == members.len()
            && self.names.iter().zip(members).all(|(known, (name, _))| known.is(name))
    }

    /// Works out the order of `members`, and remembers it unless their names take too much room.
    fn learn<'a>(&mut self, members: &[Entry<'_>], bump: &'a Bump) -> &'a [usize] {
        let order = java::iteration_order(members, DEFAULT_CAPACITY, bump);
        self.names.clear();
        self.order.clear();
        self.names.extend(members.iter().take(Shapes::MAX_MEMBERS).map_while(|(name, _)| Name::new(name)));
        if self.names.len() == members.len() {
            self.order.extend_from_slice(order);
        } else {
            self.names.clear();
        }
        order
    }
}

impl Name {
    const MAX_BYTES: usize = 128;

    fn new(name: &Value<'_>) -> Option<Self> {
        match *name {
            Value::String(name) if name.len() < 16 => Some(Self::Short(name.len(), padded(name.as_bytes()))),
            Value::String(name) if name.len() <= Self::MAX_BYTES => Some(Self::Long(name.into())),
            _ => None,
        }
    }

    #[inline]
    fn is(&self, name: &Value<'_>) -> bool {
        match (self, *name) {
            (Self::Short(length, bytes), Value::String(name)) => {
                name.len() == *length && padded(name.as_bytes()) == *bytes
            }
            (Self::Long(known), Value::String(name)) => **known == *name,
            _ => false,
        }
    }
}
