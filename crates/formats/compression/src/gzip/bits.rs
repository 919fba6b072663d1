//! Packs bits into bytes, the first bit lowest.

/// The most that one call may put.
const MAX_PUT_BITS: u32 = 56;

/// Bits that do not fill a byte yet.
#[derive(Clone, Copy, Default)]
pub(super) struct PartialByte {
    bits: u64,
    count: u32,
}

/// Writes into a buffer that has 8 bytes to spare.
pub(super) struct BitWriter<'b> {
    buffer: &'b mut [u8],
    filled: usize,
    partial: PartialByte,
}

impl<'b> BitWriter<'b> {
    pub fn new(buffer: &'b mut [u8], partial: PartialByte) -> Self {
        Self { buffer, filled: 0, partial }
    }

    /// Appends `count` bits. Those of `bits` above them must be zero.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: u32) {
        debug_assert!(count <= MAX_PUT_BITS && bits >> count == 0);
        let bits = self.partial.bits | bits << self.partial.count;
        let count = self.partial.count + count;
        self.buffer[self.filled..][..8].copy_from_slice(&bits.to_le_bytes());
        self.filled += count as usize / 8;
        self.partial = PartialByte { bits: bits >> (count / 8 * 8), count: count % 8 };
    }

    /// Fills the last byte with zeros.
    pub fn align(&mut self) {
        self.put(0, (8 - self.partial.count) % 8);
    }

    /// The whole bytes, and the bits that the next writer starts with.
    pub fn finish(self) -> (&'b [u8], PartialByte) {
        (&self.buffer[..self.filled], self.partial)
    }
}
