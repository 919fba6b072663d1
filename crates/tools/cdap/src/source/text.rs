//! Files as bytes, as text and as lines.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Context;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use crate::sink::Sender;

const BUFFER_BYTES: usize = 64 << 10;
pub const MAX_RECORD_BYTES: usize = 64 << 20;
/// How far down a header is looked for, to tell that what is above it is no data.
pub const MAX_TITLE_LINES: usize = 20;
const NOT_UTF8: &str = "it is not valid UTF-8; save the file as UTF-8";

/// A file's contents, decompressed if its name ends in `.gz` or `.bz2`.
pub fn open(path: &Path, bar: &ProgressBar) -> anyhow::Result<Box<dyn Read>> {
    let file = bar.wrap_read(File::open(path).with_context(|| format!("cannot read {}", path.display()))?);
    Ok(match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some("bz2") => Box::new(bzip2::read::MultiBzDecoder::new(file)),
        _ => Box::new(file),
    })
}

/// UTF-8, which is not yet validated. A byte-order mark beats `encoding`.
pub fn decoded(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl BufRead {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    BufReader::with_capacity(BUFFER_BYTES, builder.build(bytes))
}

/// Lines end in LF, CRLF or CR.
pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    number: usize,
    position: u64,
}

pub struct Line<'a> {
    pub text: &'a str,
    /// From 1.
    pub number: usize,
    /// The bytes before it.
    pub offset: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: Vec::new(), number: 0, position: 0 }
    }

    #[inline]
    pub fn next(&mut self, sender: &Sender<'_>) -> anyhow::Result<Option<Line<'_>>> {
        let offset = self.position;
        self.number += 1;
        self.fill().map_err(|cause| sender.fault(self.number, cause))?;
        let text = simdutf8::basic::from_utf8(&self.line).map_err(|_| sender.fault(self.number, NOT_UTF8))?;
        Ok((self.position > offset).then_some(Line { text, number: self.number, offset }))
    }

    fn fill(&mut self) -> std::io::Result<()> {
        self.line.clear();
        while self.line.len() <= MAX_RECORD_BYTES {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            let ending = end.map(|end| buffer[end]);
            self.line.extend_from_slice(&buffer[..length]);
            self.consume(length + usize::from(end.is_some()));
            if ending == Some(b'\r') && self.input.fill_buf()?.starts_with(b"\n") {
                self.consume(1);
            }
            if ending.is_some() || length == 0 {
                return Ok(());
            }
        }
        Err(std::io::Error::other("it is longer than 64 MiB"))
    }

    fn consume(&mut self, bytes: usize) {
        self.input.consume(bytes);
        self.position += bytes as u64;
    }
}
