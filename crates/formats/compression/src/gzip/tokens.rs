//! Literals and matches, as the symbols of RFC 1951, 3.2.5.

use std::ops::Range;

use super::zeroed;

pub(super) const MIN_MATCH: usize = 3;
pub(super) const MAX_MATCH: usize = 258;
pub(super) const MAX_DISTANCE: usize = 32 << 10;

/// Deflate's two alphabets lie side by side here, so that one table and one loop serve both.
pub(super) const LITERALS_AND_LENGTHS: Range<usize> = 0..286;
pub(super) const DISTANCES: Range<usize> = 288..318;
pub(super) const END_OF_BLOCK: usize = 256;
const FIRST_LENGTH: usize = 257;
const LONGEST_LENGTH: usize = 285;
/// The size of a table by symbol. A power of two needs no check of bounds.
pub(super) const SYMBOLS: usize = 512;

/// Literals are copied this many at a time, whatever their number.
pub(super) const LITERAL_STRIDE: usize = 16;
pub(super) const CAPACITY: usize = 32 << 10;

/// A symbol in the low half, and the value of its extra bits in the high one. A match is two tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct Token(u32);

impl Token {
    const fn new(symbol: usize, extra: usize) -> Self {
        Self((symbol | extra << 16) as u32)
    }

    /// Each doubling of the length has four symbols.
    const fn length(length: usize) -> Self {
        if length == MAX_MATCH {
            return Self::new(LONGEST_LENGTH, 0);
        }
        let rank = length - MIN_MATCH;
        let bits = (rank | 4).ilog2() as usize - 2;
        Self::new(FIRST_LENGTH + 4 * bits + (rank >> bits), rank % (1 << bits))
    }

    /// Each doubling of the distance has two symbols.
    #[inline(always)]
    fn distance(distance: usize) -> Self {
        let rank = distance - 1;
        let bits = (rank | 2).ilog2() as usize - 1;
        Self::new(DISTANCES.start + 2 * bits + (rank >> bits), rank % (1 << bits))
    }

    #[inline(always)]
    pub fn symbol(self) -> usize {
        self.0 as usize % SYMBOLS
    }

    #[inline(always)]
    pub fn extra(self) -> u32 {
        self.0 >> 16
    }
}

/// How many extra bits follow `symbol`.
pub(super) fn extra_bits(symbol: usize) -> u8 {
    let bits = match symbol {
        FIRST_LENGTH..LONGEST_LENGTH => ((symbol - FIRST_LENGTH) / 4).saturating_sub(1),
        _ if DISTANCES.contains(&symbol) => ((symbol - DISTANCES.start) / 2).saturating_sub(1),
        _ => 0,
    };
    bits as u8
}

static LENGTH_TOKENS: [Token; MAX_MATCH + 1] = {
    let mut tokens = [Token(0); MAX_MATCH + 1];
    let mut length = MIN_MATCH;
    while length <= MAX_MATCH {
        tokens[length] = Token::length(length);
        length += 1;
    }
    tokens
};

/// The tokens of the block that is being gathered.
pub(super) struct Tokens {
    slots: Box<[Token; CAPACITY + LITERAL_STRIDE]>,
    count: usize,
}

impl Tokens {
    pub fn new() -> Self {
        Self { slots: zeroed(), count: 0 }
    }

    /// Adds the first `count` of `bytes`.
    #[inline(always)]
    pub fn push_literals(&mut self, bytes: [u8; LITERAL_STRIDE], count: usize) {
        self.slots[self.count..][..LITERAL_STRIDE].copy_from_slice(&bytes.map(|byte| Token(byte.into())));
        self.count += count;
    }

    #[inline(always)]
    pub fn push_match(&mut self, length: usize, distance: usize) {
        self.slots[self.count..][..2].copy_from_slice(&[LENGTH_TOKENS[length], Token::distance(distance)]);
        self.count += 2;
    }

    pub fn room(&self) -> usize {
        CAPACITY - self.count
    }

    /// Ends the block, and starts the next.
    pub fn take_block(&mut self) -> &[Token] {
        self.slots[self.count] = Token::new(END_OF_BLOCK, 0);
        &self.slots[..=std::mem::take(&mut self.count)]
    }
}
