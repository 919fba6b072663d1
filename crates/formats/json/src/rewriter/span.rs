//! Pieces of text, of which the short ones are compared and copied at one width. That saves a call, and a branch on the length.

use bumpalo::Bump;
use wide::u8x32;

/// A span that is longer, or has less than this from its start to the end of its buffer, takes the call.
const WIDTH: usize = 32;

/// The first `length` bytes of `rest`.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Span<'a> {
    #[inline(always)]
    pub fn new(rest: &'a [u8], length: usize) -> Self {
        Self { rest, length }
    }

    pub fn whole(bytes: &'a [u8]) -> Self {
        Self::new(bytes, bytes.len())
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.length]
    }
}

/// Text that always has [`WIDTH`] bytes from its start on.
pub(super) struct PaddedText {
    padded: Box<[u8]>,
}

impl PaddedText {
    pub fn new(text: &[u8]) -> Self {
        Self { padded: [text, &[0; WIDTH]].concat().into() }
    }

    #[inline(always)]
    pub fn span(&self) -> Span<'_> {
        Span::new(&self.padded, self.padded.len() - WIDTH)
    }

    /// Its length, if `text` starts with it.
    #[inline(always)]
    pub fn length_at_start_of(&self, text: &[u8]) -> Option<usize> {
        let span = self.span();
        let is_start = match (self.padded.first_chunk(), text.first_chunk()) {
            (Some(&own), Some(&other)) if span.length <= WIDTH => {
                let equal = u8x32::from(own).simd_eq(u8x32::from(other));
                equal.to_bitmask().trailing_ones() as usize >= span.length
            }
            _ => text.starts_with(span.bytes()),
        };
        is_start.then_some(span.length)
    }
}

/// Puts an array or an object together.
pub(super) struct Joiner<'a> {
    buffer: &'a mut [u8],
    filled: usize,
}

impl<'a> Joiner<'a> {
    /// Has room for each of `spans` once.
    #[inline(always)]
    pub fn new<'s>(open: u8, spans: impl Iterator<Item = Span<'s>>, bump: &'a Bump) -> Self {
        let inner_bytes: usize = spans.map(|span| span.length + 1).sum();
        Self { buffer: bump.alloc_slice_fill_copy(1 + inner_bytes + WIDTH, open), filled: 1 }
    }

    #[inline(always)]
    pub fn append(&mut self, span: Span<'_>, separator: u8) {
        let room = &mut self.buffer[self.filled..];
        match span.rest.first_chunk::<WIDTH>() {
            Some(wide) if span.length <= WIDTH => {
                *room.first_chunk_mut().expect("it has that to spare") = *wide
            }
            _ => room[..span.length].copy_from_slice(span.bytes()),
        }
        room[span.length] = separator;
        self.filled += span.length + 1;
    }

    /// The bracket takes the place of the last separator, if there is one.
    #[inline(always)]
    pub fn close(self, close: u8) -> Span<'a> {
        let length = self.filled.max(2);
        self.buffer[length - 1] = close;
        Span::new(self.buffer, length)
    }
}
