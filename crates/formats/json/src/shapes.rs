use culvert_record::Value;
use culvert_record::java::Entry;

const SLOTS: usize = 61;
/// The limits on a shape that is remembered. With the number of slots, they bound the memory.
const MAX_MEMBERS: usize = 256;
const MAX_NAME_BYTES: usize = 128;

/// Remembers something about each list of names seen lately, such as Java's order for them. A topic's
/// objects have few such shapes, and comparing names costs much less than hashing and sorting them.
#[derive(Clone)]
pub struct Shapes<T> {
    slots: Box<[Option<Shape<T>>; SLOTS]>,
    /// The slot that was used last, which is tried before any hashing.
    latest: usize,
    /// The answer for the last shape whose names took too much room to remember.
    outsized: Option<T>,
}

#[derive(Clone)]
struct Shape<T> {
    names: Vec<Box<str>>,
    answer: T,
}

impl<T> Default for Shapes<T> {
    fn default() -> Self {
        Self { slots: Box::new([const { None }; SLOTS]), latest: 0, outsized: None }
    }
}

impl<T> Shapes<T> {
    /// What `learn` gives, which must depend on nothing but the names of `members` and their order.
    #[inline]
    pub fn get(&mut self, members: &[Entry<'_>], learn: impl FnOnce() -> T) -> &T {
        if !self.is_latest(members) {
            let length = |(name, _): &Entry<'_>| if let Value::String(name) = name { name.len() } else { 0 };
            self.latest =
                members.iter().fold(0_usize, |hash, member| hash.rotate_left(3) ^ length(member)) % SLOTS;
            if !self.is_latest(members) {
                let Some(names) = names(members) else { return self.outsized.insert(learn()) };
                self.slots[self.latest] = Some(Shape { names, answer: learn() });
            }
        }
        &self.slots[self.latest].as_ref().expect("just matched or filled").answer
    }

    #[inline]
    fn is_latest(&self, members: &[Entry<'_>]) -> bool {
        self.slots[self.latest].as_ref().is_some_and(|shape| shape.fits(members))
    }
}

impl<T> Shape<T> {
    #[inline]
    fn fits(&self, members: &[Entry<'_>]) -> bool {
        let is_named = |(known, (name, _)): (&str, &Entry<'_>)| matches!(name, Value::String(name) if are_equal(known.as_bytes(), name.as_bytes()));
        self.names.len() == members.len() && self.names.iter().map(|name| &**name).zip(members).all(is_named)
    }
}

#[cold]
fn names(members: &[Entry<'_>]) -> Option<Vec<Box<str>>> {
    let name = |(name, _): &Entry<'_>| match *name {
        Value::String(name) if name.len() <= MAX_NAME_BYTES => Some(name.into()),
        _ => None,
    };
    (members.len() <= MAX_MEMBERS).then(|| members.iter().map(name).collect())?
}

/// A short name is covered by its two ends, which compare without a call of `memcmp`.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    fn by_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            8..=16 => by_ends::<8>(a, b),
            4..8 => by_ends::<4>(a, b),
            2..4 => by_ends::<2>(a, b),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_one_place_are_different_shapes() {
        let mut shapes = Shapes::default();
        for (length, place) in (1..40).flat_map(|length| (0..length).map(move |place| (length, place))) {
            let mut other = "a".repeat(length);
            other.replace_range(place..=place, "b");
            for name in ["a".repeat(length), other] {
                assert_eq!(shapes.get(&[(Value::String(&name), Value::Null)], || name.clone()), &name);
            }
        }
    }
}
