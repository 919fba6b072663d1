use culvert_record::Value;
use culvert_record::java::Entry;

use super::string::padded;

const SLOTS: usize = 61;
/// With the slots and [`Name::MAX_BYTES`], this bounds the memory.
const MAX_MEMBERS: usize = 256;

/// Remembers something about each list of names seen lately, such as Java's order for them. A topic's
/// objects have few such shapes, and comparing names costs much less than hashing and sorting them.
#[derive(Clone)]
pub struct Shapes<T> {
    slots: Box<[Option<Shape<T>>; SLOTS]>,
    /// The answer for the last shape whose names took too much room to remember.
    outsized: Option<T>,
}

#[derive(Clone)]
struct Shape<T> {
    names: Vec<Name>,
    answer: T,
}

/// A name that, if it is short, compares without a call of `memcmp`.
#[derive(Clone)]
enum Name {
    Short(usize, [u8; 16]),
    Long(Box<str>),
}

impl<T> Default for Shapes<T> {
    fn default() -> Self {
        Self { slots: Box::new([const { None }; SLOTS]), outsized: None }
    }
}

impl<T> Shapes<T> {
    /// What `learn` gives, which must depend on nothing but the names of `members` and their order.
    #[inline]
    pub fn get(&mut self, members: &[Entry<'_>], learn: impl FnOnce() -> T) -> &T {
        let length = |(name, _): &Entry<'_>| if let Value::String(name) = name { name.len() } else { 0 };
        let slot = members.iter().fold(0_usize, |slot, member| slot.rotate_left(3) ^ length(member));
        let slot = &mut self.slots[slot % SLOTS];
        match slot {
            Some(shape) if shape.fits(members) => &slot.as_ref().expect("just matched").answer,
            _ => match Name::all(members) {
                Some(names) => &slot.insert(Shape { names, answer: learn() }).answer,
                None => self.outsized.insert(learn()),
            },
        }
    }
}

impl<T> Shape<T> {
    #[inline]
    fn fits(&self, members: &[Entry<'_>]) -> bool {
        self.names.len() == members.len()
            && self.names.iter().zip(members).all(|(known, (name, _))| known.is(name))
    }
}

impl Name {
    const MAX_BYTES: usize = 128;

    #[cold]
    fn all(members: &[Entry<'_>]) -> Option<Vec<Self>> {
        (members.len() <= MAX_MEMBERS).then(|| members.iter().map(|(name, _)| Self::new(name)).collect())?
    }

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
