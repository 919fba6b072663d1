//! The latest input, with a link from each position to the last one that starts with the same bytes.

use wide::u8x16;

use super::tokens::{MAX_DISTANCE, MAX_MATCH};
use super::zeroed;

/// The bytes that a link stands for, and so the shortest match. Five would be 7% faster, and store up to 6% more than
/// zlib does of prose.
pub(super) const LINKED_BYTES: usize = size_of::<u32>();
/// How much may be appended and not yet be tokens, before it overwrites what a match could refer to.
pub(super) const MAX_UNPARSED: usize = RING_BYTES - MAX_DISTANCE - STRIDE;

/// A position's low 16 bits are its index, which needs no check of bounds.
const RING_BYTES: usize = 1 << u16::BITS;
/// The bytes that one step of a comparison covers.
const STRIDE: usize = 32;
/// The ring's start is repeated after its end, so that no comparison has to wrap around.
const MIRROR_BYTES: usize = STRIDE;
const HASHES: usize = 1 << u16::BITS;

/// Positions count the bytes from the start of the stream.
///
/// A link is only a hint: hashes collide, and old entries are never cleared. The bytes decide whether it is a match.
pub(super) struct Window {
    ring: Box<[u8; RING_BYTES + MIRROR_BYTES]>,
    /// For each hash, the index of its latest position.
    latest: Box<[u16; HASHES]>,
    /// For each index, the distance to the position before it with the same hash.
    links: Box<[u16; RING_BYTES]>,
    end: usize,
    /// The first position without a link.
    linked: usize,
}

impl Window {
    pub fn new() -> Self {
        Self { ring: zeroed(), latest: zeroed(), links: zeroed(), end: 0, linked: 0 }
    }

    /// The position after the last byte.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Takes at most [`MAX_UNPARSED`] bytes.
    pub fn append(&mut self, bytes: &[u8]) {
        let start = index(self.end);
        let (before_wrap, after_wrap) = bytes.split_at(bytes.len().min(RING_BYTES - start));
        self.ring[start..][..before_wrap.len()].copy_from_slice(before_wrap);
        self.ring[..after_wrap.len()].copy_from_slice(after_wrap);
        self.ring.copy_within(..MIRROR_BYTES, RING_BYTES);
        self.end += bytes.len();
    }

    /// Links the new positions, but for the last few. Doing so apart from the search keeps this loop free of branches.
    pub fn link(&mut self) {
        const BATCH: usize = 8;
        let (ring, latest, links) = (&*self.ring, &mut *self.latest, &mut *self.links);
        let mut position = self.linked;
        while position + BATCH + LINKED_BYTES <= self.end {
            // With the hashes at hand, no store waits for a load and a multiplication.
            let bytes = &ring[index(position)..];
            let hashes: [u16; BATCH] = std::array::from_fn(|offset| hash(&bytes[offset..]));
            for hash in hashes {
                let at = index(position) as u16;
                links[usize::from(at)] = at.wrapping_sub(latest[usize::from(hash)]);
                latest[usize::from(hash)] = at;
                position += 1;
            }
        }
        self.linked = position;
    }

    /// How far back the bytes at `position` may have occurred last. It can be anything, 0 included.
    #[inline(always)]
    pub fn link_at(&self, position: usize) -> usize {
        self.links[index(position)].into()
    }

    /// The ring's bytes from `position` on. Those past the end are arbitrary.
    #[inline(always)]
    pub fn bytes_at<const N: usize>(&self, position: usize) -> [u8; N] {
        *self.ring[index(position)..].first_chunk().expect("the mirror follows")
    }

    /// Whether [`LINKED_BYTES`] from `position` on equal those `distance` before them.
    #[inline(always)]
    pub fn starts_equal(&self, position: usize, distance: usize) -> bool {
        self.bytes_at::<LINKED_BYTES>(position) == self.bytes_at(position.wrapping_sub(distance))
    }

    /// How many bytes from `position` on equal those `distance` before them, up to the longest match and the end.
    #[inline(always)]
    pub fn equal_after(&self, position: usize, distance: usize) -> usize {
        let limit = MAX_MATCH.min(self.end - position);
        let mut length = 0;
        loop {
            let at = position + length;
            let equal = self.equal_lanes(at, distance) | self.equal_lanes(at + 16, distance) << 16;
            length += equal.trailing_ones() as usize;
            if equal != u32::MAX || length >= limit {
                return length.min(limit);
            }
        }
    }

    /// How many bytes before `position` equal those `distance` before them, up to `limit`.
    #[inline(always)]
    pub fn equal_before(&self, position: usize, distance: usize, limit: usize) -> usize {
        let mut length = 0;
        loop {
            let equal = self.equal_lanes(position.wrapping_sub(length + 16), distance) as u16;
            length += equal.leading_ones() as usize;
            if equal != u16::MAX || length >= limit {
                return length.min(limit);
            }
        }
    }

    /// A bit for each of 16 bytes from `position` on, set if it equals the byte `distance` before it.
    #[inline(always)]
    fn equal_lanes(&self, position: usize, distance: usize) -> u32 {
        let here = u8x16::from(self.bytes_at::<16>(position));
        let there = u8x16::from(self.bytes_at::<16>(position.wrapping_sub(distance)));
        here.simd_eq(there).to_bitmask()
    }
}

#[inline(always)]
fn index(position: usize) -> usize {
    position % RING_BYTES
}

#[inline(always)]
fn hash(bytes: &[u8]) -> u16 {
    /// The golden ratio's fraction, which spreads near values far apart.
    const MULTIPLIER: u32 = 0x9E37_79B1;
    let word = u32::from_le_bytes(*bytes.first_chunk().expect("the mirror follows"));
    (word.wrapping_mul(MULTIPLIER) >> u16::BITS) as u16
}
