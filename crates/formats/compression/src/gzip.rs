//! zlib-rs through its C interface, since no safe one can shorten the search for matches.

#![expect(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, Write};

use libz_rs_sys::{self as zlib, z_stream};

const BUFFER_BYTES: usize = 32 << 10;

/// Writes one gzip member.
pub struct GzipEncoder<W> {
    stream: Stream,
    buffer: Box<[u8]>,
    out: W,
}

/// Initialised, and boxed because zlib forbids moving it from then on.
struct Stream(Box<z_stream>);

// SAFETY: the stream owns its state, and its other pointers are followed only in the call that has just set them.
unsafe impl Send for Stream {}

impl<W: Write> GzipEncoder<W> {
    pub fn new(out: W, level: u8) -> io::Result<Self> {
        /// The largest window, plus 16 for gzip's frame.
        const WINDOW_BITS: c_int = 15 + 16;
        const MEMORY_LEVEL: c_int = 8;
        let mut stream = Box::<z_stream>::default();
        // SAFETY: the stream is blank, and the version and size are the library's own.
        check(unsafe {
            zlib::deflateInit2_(
                &mut *stream,
                level.into(),
                zlib::Z_DEFLATED,
                WINDOW_BITS,
                MEMORY_LEVEL,
                zlib::Z_DEFAULT_STRATEGY,
                zlib::zlibVersion(),
                size_of::<z_stream>() as c_int,
            )
        })?;
        Ok(Self { stream: Stream(stream), buffer: vec![0; BUFFER_BYTES].into(), out })
    }

    /// Compares each position with at most `candidates` earlier ones. In return, no match is good enough to
    /// end the search early, which suits rows that repeat long stretches of their neighbours.
    pub fn limit_search(&mut self, candidates: u8) -> io::Result<()> {
        let (good_length, max_lazy, nice_length) = (8, 4, 258);
        // SAFETY: the stream is initialised.
        check(unsafe {
            zlib::deflateTune(&mut *self.stream.0, good_length, max_lazy, nice_length, candidates.into())
        })
    }

    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.deflate(&[], zlib::Z_FINISH)?;
        Ok(self.out)
    }

    /// Returns how much of `input` it took, which is all but what lies past 4 GiB.
    fn deflate(&mut self, input: &[u8], flush: c_int) -> io::Result<usize> {
        let stream = &mut *self.stream.0;
        let taken = input.len().try_into().unwrap_or(u32::MAX);
        (stream.next_in, stream.avail_in) = (input.as_ptr(), taken);
        loop {
            (stream.next_out, stream.avail_out) = (self.buffer.as_mut_ptr(), BUFFER_BYTES as u32);
            // SAFETY: the stream is initialised, and both its pointers are to live buffers of the lengths given.
            check(unsafe { zlib::deflate(stream, flush) })?;
            self.out.write_all(&self.buffer[..BUFFER_BYTES - stream.avail_out as usize])?;
            // zlib leaves room only once it has done all that was asked.
            if stream.avail_out > 0 {
                return Ok(taken as usize);
            }
        }
    }
}

impl<W: Write> Write for GzipEncoder<W> {
    fn write(&mut self, input: &[u8]) -> io::Result<usize> {
        self.deflate(input, zlib::Z_NO_FLUSH)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.deflate(&[], zlib::Z_SYNC_FLUSH)?;
        self.out.flush()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { zlib::deflateEnd(&mut *self.0) };
    }
}

/// `Z_BUF_ERROR` says only that there was nothing to do.
fn check(code: c_int) -> io::Result<()> {
    match code {
        zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_BUF_ERROR => Ok(()),
        _ => Err(io::Error::other(format!("zlib failed with code {code}"))),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// Fails unless `stored` is exactly one member.
    fn inflated(mut stored: &[u8]) -> Vec<u8> {
        let mut rows = Vec::new();
        flate2::bufread::GzDecoder::new(&mut stored).read_to_end(&mut rows).unwrap();
        assert!(stored.is_empty());
        rows
    }

    #[test]
    fn any_writes_and_flushes_make_one_member() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let mut encoder = GzipEncoder::new(Vec::new(), random.u8(1..=9)).unwrap();
            if random.bool() {
                encoder.limit_search(random.u8(4..=32)).unwrap();
            }
            let mut rows = Vec::new();
            for _ in 0..random.usize(..5) {
                let length = random.choice([0, 1, 300, BUFFER_BYTES, 3 * BUFFER_BYTES]).unwrap();
                let greatest = random.choice([0, 15, 255]).unwrap();
                let piece = Vec::from_iter((0..length).map(|_| random.u8(..=greatest)));
                assert_eq!(encoder.write(&piece).unwrap(), length);
                (0..random.usize(..3)).for_each(|_| encoder.flush().unwrap());
                rows.extend(piece);
            }
            assert!(inflated(&encoder.finish().unwrap()) == rows);
        }
    }

    #[test]
    fn a_member_may_end_exactly_where_the_buffer_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = Vec::from_iter((0..BUFFER_BYTES).map(|_| random.u8(..)));
        let mut lengths = Vec::new();
        for rows in (0..64).map(|skipped| &noise[skipped..]) {
            // All of the member then comes out of the last call.
            let mut encoder = GzipEncoder::new(Vec::new(), 6).unwrap();
            encoder.deflate(rows, zlib::Z_FINISH).unwrap();
            assert!(inflated(&encoder.out) == rows);
            lengths.push(encoder.out.len());
        }
        assert!(lengths.contains(&BUFFER_BYTES));
    }

    #[test]
    fn a_failed_write_is_reported() {
        let encoder = GzipEncoder::new(&mut [0; 4][..], 6).map(|encoder| encoder.finish().map(drop));
        assert_eq!(encoder.unwrap().unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
