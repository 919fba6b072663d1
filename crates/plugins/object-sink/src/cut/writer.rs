//! From one object's rows, through its encoder and compressor, to the parts of its upload.

use std::io::{self, Write};
use std::mem;

use culvert_storage::{PutPayload, PutPayloadMut};

use crate::format::{Encoder, Layout};
use culvert_compression::{Compression, Compressor};
use culvert_storage::{NewObject, Upload, Uploads};

/// Blocks of one size are reused by the allocator, and a part takes only as many as it has filled.
const BLOCK_BYTES: usize = 64 << 10;

/// Turns the rows of one object into requests.
pub(super) struct ObjectWriter {
    encoder: Box<dyn Encoder>,
    compressor: Compressor<Parts>,
}

/// Cuts a stream into parts of exactly one size.
struct Parts {
    part_bytes: usize,
    filling: PutPayloadMut,
    full: Vec<PutPayload>,
    /// Until its first request takes it.
    object: Option<NewObject>,
    upload: Option<Upload>,
    total_bytes: u64,
}

impl ObjectWriter {
    pub fn new(
        object: NewObject,
        layout: &dyn Layout,
        compression: Compression,
        part_bytes: usize,
    ) -> io::Result<Self> {
        let parts = Parts {
            part_bytes,
            filling: empty_part(),
            full: Vec::new(),
            object: Some(object),
            upload: None,
            total_bytes: 0,
        };
        Ok(Self { encoder: layout.encoder()?, compressor: compression.compressor(parts)? })
    }

    /// Makes nothing visible.
    pub fn write(&mut self, rows: &[u8], uploads: &mut Uploads) -> io::Result<()> {
        self.encoder.write(rows, self.compressor.input())?;
        self.compressor.output().send(uploads);
        Ok(())
    }

    /// What the encoder and the compressor have let out so far.
    pub fn stored_bytes(&mut self) -> u64 {
        self.compressor.output().total_bytes
    }

    /// Starts the last request, and returns the object's size. A small object becomes visible with that
    /// request, and a large one with [`Uploads::finish`].
    pub fn finish(mut self, keep_if_empty: bool, uploads: &mut Uploads) -> io::Result<u64> {
        self.encoder.finish(self.compressor.input())?;
        let mut parts = self.compressor.finish()?;
        let rest = mem::take(&mut parts.filling).freeze();
        let has_rest = rest.content_length() > 0;
        if parts.upload.is_some() || !parts.full.is_empty() {
            parts.full.extend(has_rest.then_some(rest));
            parts.send(uploads);
        } else if let Some(object) = parts.object.filter(|_| has_rest || keep_if_empty) {
            uploads.put(object, rest);
        }
        Ok(parts.total_bytes)
    }
}

fn empty_part() -> PutPayloadMut {
    PutPayloadMut::new().with_block_size(BLOCK_BYTES)
}

impl Parts {
    fn send(&mut self, uploads: &mut Uploads) {
        for part in self.full.drain(..) {
            let begin = || uploads.begin(self.object.take().expect("no request has been made"));
            let upload = self.upload.get_or_insert_with(begin);
            uploads.put_part(upload, part);
        }
    }
}

impl Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BLOCK_BYTES).min(self.part_bytes - self.filling.content_length());
        self.filling.extend_from_slice(&bytes[..taken]);
        self.total_bytes += taken as u64;
        if self.filling.content_length() == self.part_bytes {
            self.full.push(mem::replace(&mut self.filling, empty_part()).freeze());
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
