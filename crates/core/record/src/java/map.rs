//! The order in which Java's maps yield entries of values.

use std::hash::{Hash, Hasher};

use bumpalo::Bump;
use culvert_java::hash::{spread, table_slots};
use indexmap::IndexMap;

use super::{hash_code, text};
use crate::Value;

/// A key and its value.
pub type Entry<'a> = (Value<'a>, Value<'a>);

/// What `new HashMap<>(capacity)` yields once `entries` have been put into it.
pub fn hash_map<'a>(entries: &[Entry<'a>], capacity: usize, bump: &'a Bump) -> &'a [Entry<'a>] {
    bump.alloc_slice_fill_iter(iteration_order(entries, capacity, bump).iter().map(|&index| entries[index]))
}

/// The order of [`hash_map`], as indexes into `entries`, which serve again for other values under the same keys.
pub fn iteration_order<'a>(entries: &[Entry<'_>], capacity: usize, bump: &'a Bump) -> &'a [usize] {
    let hashes = &*bump.alloc_slice_fill_iter(entries.iter().map(|&(key, _)| spread(hash_code(key))));
    let kept = distinct(entries, bump);
    let mask = table_slots(kept.iter().map(|&index| hashes[index]), capacity) - 1;
    kept.sort_by_key(|&index| hashes[index] & mask);
    kept
}

/// What a `LinkedHashMap` yields, as indexes: a repeated key has its first place and its last value.
pub fn distinct<'a>(entries: &[Entry<'_>], bump: &'a Bump) -> &'a mut [usize] {
    let keys = entries.iter().map(|&(key, _)| Key(key));
    let is_new =
        |(index, key): (usize, Key<'_>)| entries[..index].iter().all(|&(earlier, _)| Key(earlier) != key);
    // Most maps are small and repeat nothing, which is quicker to check than to hash.
    if entries.len() <= 16 && keys.clone().enumerate().all(is_new) {
        return bump.alloc_slice_fill_iter(0..entries.len());
    }
    let last: IndexMap<_, _, foldhash::fast::RandomState> = keys.zip(0..).collect();
    bump.alloc_slice_fill_iter(last.into_values())
}

/// Compares as Java's `equals` does, and hashes so that keys which collide in Java stay cheap.
struct Key<'a>(Value<'a>);

impl PartialEq for Key<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self.0, other.0) {
            (Value::String(left), Value::String(right)) => left == right,
            (Value::Float32(left), Value::Float32(right)) => left.to_bits() == right.to_bits(),
            (Value::Float64(left), Value::Float64(right)) => left.to_bits() == right.to_bits(),
            (left, right) => left == right,
        }
    }
}

impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::String(name) => name.hash(state),
            Value::Utf16(units) => units.hash(state),
            other => text(other).to_string().hash(state),
        }
    }
}
