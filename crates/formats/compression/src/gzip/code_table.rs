//! The header of a dynamic block: the lengths of its codes, in runs, under a code of their own. See RFC 1951, 3.2.7.

use super::bits::BitWriter;
use super::block::Lengths;
use super::huffman;
use super::tokens::{DISTANCES, LITERALS_AND_LENGTHS};

/// The header's own symbols, in the order in which it gives the lengths of their codes.
const ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const MAX_CODE_BITS: u8 = 7;

/// A symbol that stands for a run of equal lengths.
struct Run {
    symbol: u8,
    shortest: usize,
    extra_bits: u32,
}

const REPEAT_PREVIOUS: Run = Run { symbol: 16, shortest: 3, extra_bits: 2 };
const FEW_ZEROS: Run = Run { symbol: 17, shortest: 3, extra_bits: 3 };
const MANY_ZEROS: Run = Run { symbol: 18, shortest: 11, extra_bits: 7 };

/// A value, and the number of bits that it is written in.
type Field = (u64, u32);

pub(super) struct CodeTable(Vec<Field>);

impl CodeTable {
    pub fn new(lengths: &Lengths) -> Self {
        let literals = without_trailing_zeros(&lengths[LITERALS_AND_LENGTHS]);
        let distances = without_trailing_zeros(&lengths[DISTANCES]);
        let symbols = in_runs(&[literals, distances].concat());

        let mut counts = [0; ORDER.len()];
        for &(symbol, _) in &symbols {
            counts[usize::from(symbol)] += 1;
        }
        let mut own_lengths = [0; ORDER.len()];
        huffman::fit_lengths(&counts, MAX_CODE_BITS, &mut own_lengths);
        let own_codes = Vec::from_iter(huffman::codes(&own_lengths));
        let reordered = ORDER.map(|symbol| own_lengths[symbol]);
        let reordered = without_trailing_zeros(&reordered);

        // No count falls below its offset: the block's end has a code, and some length from 1 to 15 is used.
        let mut fields = vec![
            (literals.len() as u64 - 257, 5),
            (distances.len() as u64 - 1, 5),
            (reordered.len() as u64 - 4, 4),
        ];
        fields.extend(reordered.iter().map(|&length| (u64::from(length), 3)));
        for (symbol, extra) in symbols {
            fields.push((own_codes[usize::from(symbol)].into(), own_lengths[usize::from(symbol)].into()));
            fields.push(extra);
        }
        Self(fields)
    }

    pub fn bits(&self) -> usize {
        self.0.iter().map(|&(_, count)| count as usize).sum()
    }

    pub fn write(&self, out: &mut BitWriter<'_>) {
        for &(bits, count) in &self.0 {
            out.put(bits, count);
        }
    }
}

fn without_trailing_zeros(lengths: &[u8]) -> &[u8] {
    &lengths[..lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1)]
}

/// The header's symbols for `lengths`, each with its extra bits.
fn in_runs(lengths: &[u8]) -> Vec<(u8, Field)> {
    let mut symbols = Vec::with_capacity(lengths.len());
    for equal in lengths.chunk_by(|left, right| left == right) {
        let (length, mut left) = (equal[0], equal.len());
        let runs: &[Run] = if length == 0 {
            &[MANY_ZEROS, FEW_ZEROS]
        } else {
            symbols.push((length, (0, 0)));
            left -= 1;
            &[REPEAT_PREVIOUS]
        };
        for run in runs {
            while left >= run.shortest {
                let extra = (left - run.shortest).min((1 << run.extra_bits) - 1);
                symbols.push((run.symbol, (extra as u64, run.extra_bits)));
                left -= run.shortest + extra;
            }
        }
        symbols.extend(std::iter::repeat_n((length, (0, 0)), left));
    }
    symbols
}
