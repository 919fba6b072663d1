//! Writes tokens as a deflate block, of whichever kind is the smallest. See RFC 1951, 3.2.3 to 3.2.7.

use super::bits::{BitWriter, PartialByte};
use super::code_table::CodeTable;
use super::huffman::{self, MAX_CODE_BITS};
use super::tokens::{DISTANCES, END_OF_BLOCK, LITERALS_AND_LENGTHS, SYMBOLS, Token, extra_bits};

const STORED: u64 = 0;
const FIXED: u64 = 1;
const DYNAMIC: u64 = 2;

/// The length of each symbol's code.
pub(super) type Lengths = [u8; DISTANCES.end];
type Counts = [u32; SYMBOLS];

#[derive(Default)]
pub(super) struct BlockWriter {
    buffer: Vec<u8>,
    partial: PartialByte,
}

impl BlockWriter {
    /// The bytes that a block of `tokens` completes. The last token is the block's end.
    pub fn write(&mut self, tokens: &[Token], is_last: bool) -> &[u8] {
        let mut counts = [0; SYMBOLS];
        for token in tokens {
            counts[token.symbol()] += 1;
        }
        let (fixed, dynamic) = (fixed_lengths(), dynamic_lengths(&counts));
        let table = CodeTable::new(&dynamic);
        let fixed_bits = encoded_bits(&counts, &fixed);
        let dynamic_bits = table.bits() + encoded_bits(&counts, &dynamic);
        let coded_bits = fixed_bits.min(dynamic_bits);
        // Only a block without matches still has its bytes.
        let is_all_literals = counts[DISTANCES].iter().all(|&count| count == 0);
        let stored_bits = 8 * (tokens.len() + 4);

        self.buffer.resize(self.buffer.len().max(coded_bits / 8 + 16), 0);
        let mut out = BitWriter::new(&mut self.buffer, self.partial);
        out.put(is_last.into(), 1);
        if is_all_literals && stored_bits < coded_bits {
            out.put(STORED, 2);
            write_stored(&mut out, tokens);
        } else if fixed_bits <= dynamic_bits {
            out.put(FIXED, 2);
            write_coded(&mut out, tokens, &fixed);
        } else {
            out.put(DYNAMIC, 2);
            table.write(&mut out);
            write_coded(&mut out, tokens, &dynamic);
        }
        if is_last {
            out.align();
        }
        let (bytes, partial) = out.finish();
        self.partial = partial;
        bytes
    }
}

/// Symbols 286 and 287 never occur, but have a share of the fixed code.
fn fixed_lengths() -> Lengths {
    std::array::from_fn(|symbol| match symbol {
        0..144 | 280..288 => 8,
        144..256 => 9,
        256..280 => 7,
        _ => 5,
    })
}

fn dynamic_lengths(counts: &Counts) -> Lengths {
    let mut lengths = [0; _];
    for alphabet in [LITERALS_AND_LENGTHS, DISTANCES] {
        huffman::fit_lengths(&counts[alphabet.clone()], MAX_CODE_BITS, &mut lengths[alphabet]);
    }
    lengths
}

fn encoded_bits(counts: &Counts, lengths: &Lengths) -> usize {
    let bits_of = |symbol: usize| counts[symbol] as usize * usize::from(lengths[symbol] + extra_bits(symbol));
    (0..lengths.len()).map(bits_of).sum()
}

fn write_stored(out: &mut BitWriter<'_>, tokens: &[Token]) {
    let literals = &tokens[..tokens.len() - 1];
    let length = u16::try_from(literals.len()).expect("a block has fewer tokens");
    out.align();
    out.put(length.into(), 16);
    out.put((!length).into(), 16);
    for literal in literals {
        debug_assert!(literal.symbol() < END_OF_BLOCK);
        out.put(literal.symbol() as u64, 8);
    }
}

#[derive(Clone, Copy, Default)]
struct Code {
    bits: u16,
    length: u8,
    /// With the symbol's extra bits: at most 28.
    total_length: u8,
}

#[inline(always)]
fn write_coded(out: &mut BitWriter<'_>, tokens: &[Token], lengths: &Lengths) {
    let mut codes = [Code::default(); SYMBOLS];
    let (literals_and_lengths, distances) = lengths.split_at(DISTANCES.start);
    for (symbol, bits) in huffman::codes(literals_and_lengths).chain(huffman::codes(distances)).enumerate() {
        codes[symbol] =
            Code { bits, length: lengths[symbol], total_length: lengths[symbol] + extra_bits(symbol) };
    }
    let encode = |token: Token| {
        let code = codes[token.symbol()];
        (u64::from(u32::from(code.bits) | token.extra() << code.length), u32::from(code.total_length))
    };
    let (pairs, rest) = tokens.as_chunks();
    for &[first, second] in pairs {
        let ((first, first_count), (second, second_count)) = (encode(first), encode(second));
        out.put(first | second << first_count, first_count + second_count);
    }
    for &token in rest {
        let (bits, count) = encode(token);
        out.put(bits, count);
    }
}
