//! Finds the matches. Records repeat long stretches of their neighbours, so it tries few candidates, and only such as
//! could be longer than the best so far.

use super::tokens::{LITERAL_STRIDE, MAX_DISTANCE, MAX_MATCH, Tokens};
use super::window::{LINKED_BYTES, Window};

/// The candidates that are tried after the nearest. Two more cost a tenth of the speed, and save 0.6% of the size.
const MAX_STEPS: usize = 4;

/// The bytes from `start` to `end` equal those `distance` before them.
#[derive(Clone, Copy)]
struct Match {
    start: usize,
    end: usize,
    distance: usize,
}

impl Match {
    fn len(self) -> usize {
        self.end - self.start
    }
}

/// Turns the window's bytes from `start` into tokens, at least up to `until`. Returns where the tokens end.
pub(super) fn parse(window: &Window, start: usize, until: usize, tokens: &mut Tokens) -> usize {
    let mut written = start;
    // The last match is held back, since the next may reach back over it. That does the job of zlib's lazy matching.
    let mut held = Match { start, end: start, distance: 0 };
    while let Some(nearest) = next_match(window, held.end, until) {
        let mut found = extended_back(window, longest_match(window, nearest), written);
        // A few literals cost less than the match that they would keep alive.
        let replaces_held = found.start < held.start + LINKED_BYTES;
        if held.len() > 0 && !replaces_held {
            written = write(window, written, held, tokens);
            found.start = found.start.max(written);
        }
        held = found;
    }
    if held.len() > 0 {
        written = write(window, written, held, tokens);
    }
    let end = until.max(written);
    write_literals(window, written, end, tokens);
    end
}

/// The first position from `start` on that matches its nearest candidate.
#[inline(always)]
fn next_match(window: &Window, start: usize, until: usize) -> Option<Match> {
    for position in start..until {
        let distance = window.link_at(position);
        // One branch that cannot be foreseen costs less than two.
        if window.starts_equal(position, distance) & is_in_reach(position, distance) {
            let length = window.equal_after(position, distance);
            if length >= LINKED_BYTES {
                return Some(Match { start: position, end: position + length, distance });
            }
        }
    }
    None
}

/// A longer match must also cover the byte after `best`, so it is among the candidates of the bytes that end there.
#[inline(always)]
fn longest_match(window: &Window, mut best: Match) -> Match {
    let mut distance = 0;
    for _ in 0..MAX_STEPS {
        let anchor = best.end + 1 - LINKED_BYTES;
        distance += window.link_at(anchor - distance);
        if !is_in_reach(best.start, distance) {
            break;
        }
        if !window.starts_equal(best.start, distance) {
            continue;
        }
        let end = best.start + window.equal_after(best.start, distance);
        if end > best.end {
            best = Match { end, distance, ..best };
            distance = 0;
        }
    }
    best
}

/// `found`, from as early as it matches, but not from before `floor`.
#[inline(always)]
fn extended_back(window: &Window, found: Match, floor: usize) -> Match {
    let earliest = floor.max(found.distance);
    let limit = (found.start - earliest).min(MAX_MATCH - found.len());
    Match { start: found.start - window.equal_before(found.start, found.distance, limit), ..found }
}

/// Whether a match may have `distance`: deflate allows it, and it stays within the stream.
#[inline(always)]
fn is_in_reach(position: usize, distance: usize) -> bool {
    distance.wrapping_sub(1) < position.min(MAX_DISTANCE)
}

/// Writes the literals from `start` and then `found`, and returns where that ends.
#[inline(always)]
fn write(window: &Window, start: usize, found: Match, tokens: &mut Tokens) -> usize {
    write_literals(window, start, found.start, tokens);
    tokens.push_match(found.len(), found.distance);
    found.end
}

#[inline(always)]
fn write_literals(window: &Window, mut start: usize, end: usize, tokens: &mut Tokens) {
    loop {
        let count = LITERAL_STRIDE.min(end - start);
        tokens.push_literals(window.bytes_at(start), count);
        start += count;
        if start == end {
            return;
        }
    }
}
