//! Hash codes, and the order in which a `java.util.HashMap` yields its entries: by bucket, then by insertion.
//!
//! From 64 slots on, Java turns a bucket of over eight entries into a tree and reorders it. That
//! takes keys made to collide, and is not reproduced.

/// The capacity of `new HashMap<>()`.
pub const DEFAULT_CAPACITY: usize = 16;

const MAX_CHAIN: usize = 8;
const SLOTS_FOR_TREES: usize = 64;

/// `String.hashCode`.
#[inline]
pub fn string_hash(text: &str) -> i32 {
    if text.is_ascii() { fold(0, text.bytes()) } else { fold(0, text.encode_utf16()) }
}

/// The hash code of a sequence of `parts`, as strings, arrays and lists have it.
pub fn fold(seed: i32, parts: impl IntoIterator<Item = impl Into<i32>>) -> i32 {
    parts.into_iter().fold(seed, |hash, part| hash.wrapping_mul(31).wrapping_add(part.into()))
}

/// What `HashMap` makes of a hash code. Its low bits are the bucket.
#[inline]
pub fn spread(hash: i32) -> usize {
    let hash = hash.cast_unsigned();
    (hash ^ (hash >> 16)) as usize
}

/// The size of `new HashMap<>(capacity)` once it holds keys with these [spread] hashes. The table doubles when
/// over three quarters full and, while it is too small for trees, whenever a bucket grows too long.
pub fn table_slots(hashes: impl Iterator<Item = usize> + Clone, capacity: usize) -> usize {
    let mut slots = capacity.next_power_of_two();
    for (earlier, hash) in hashes.clone().enumerate() {
        if earlier >= MAX_CHAIN && slots < SLOTS_FOR_TREES {
            let chain =
                hashes.clone().take(earlier).filter(|other| (other ^ hash) & (slots - 1) == 0).count();
            if chain >= MAX_CHAIN {
                slots *= 2;
            }
        }
        if earlier + 1 > slots * 3 / 4 {
            slots *= 2;
        }
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_hash_by_their_utf16_units() {
        assert_eq!(string_hash("hello"), 99_162_322);
        assert_eq!(string_hash("polygenelubricants"), i32::MIN);
        assert_eq!(string_hash("🙂"), 31 * 0xD83D + 0xDE42);
    }
}
