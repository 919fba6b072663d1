//! Where rows go: standard output, files or S3.

mod csv;
mod files;
mod jsonl;
pub mod keys;
pub mod s3;
mod stream;

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use culvert_config::{Section, choices};
use culvert_converters::string::Charset;

use self::csv::Csv;
pub use self::files::{FileNumber, Files, Staged};
use self::jsonl::Jsonl;
use self::stream::Stream;
use super::column::{Cell, Column};
use super::plugin_keys::plugin_type;

choices! {
    enum OutputType { Stdout = "stdout", File = "file", S3 = "s3" }
}

choices! {
    enum FormatterType { Csv = "csv", Jsonl = "jsonl" }
}

const CHUNK_BYTES: usize = 64 << 10;

/// Writes rows as UTF-8.
trait Format: Sync {
    /// The charset that the rows are then turned into.
    fn charset(&self) -> Charset;

    fn keeps_empty_files(&self) -> bool {
        true
    }

    fn write_header(&self, _out: &mut Vec<u8>) -> anyhow::Result<()> {
        Ok(())
    }

    fn write_row(&self, row: &[Cell<'_>], out: &mut Vec<u8>) -> anyhow::Result<()>;
}

pub struct Output {
    format: Box<dyn Format>,
    /// `None` stands for standard output.
    files: Option<Files>,
}

/// One task's rows, on their way out.
pub struct Writer<'a> {
    format: &'a dyn Format,
    charset: Charset,
    /// Whole rows, so that those of two tasks never mix on standard output.
    chunk: Vec<u8>,
    stream: Box<dyn Stream>,
    file: Option<Staged>,
    has_rows: bool,
}

impl Output {
    pub fn read(section: &Section<'_>, columns: &[Column]) -> Option<Self> {
        let kind = if section.entries().is_empty() { OutputType::Stdout } else { plugin_type(section)? };
        let files = match kind {
            OutputType::Stdout => {
                return Some(Self { format: Box::new(Csv::for_stdout(section, columns)?), files: None });
            }
            OutputType::File | OutputType::S3 => Files::read(section, kind == OutputType::S3),
        };
        let formatter = section.within("formatter");
        let format: Box<dyn Format> = match plugin_type(&formatter)? {
            FormatterType::Csv => Box::new(Csv::read(&formatter, columns)?),
            FormatterType::Jsonl => Box::new(Jsonl::read(&formatter, columns)?),
        };
        Some(Self { format, files: Some(files?) })
    }

    /// `None` for standard output.
    pub fn files(&self) -> Option<&Files> {
        self.files.as_ref()
    }

    pub fn has_files(&self) -> bool {
        self.files.is_some()
    }

    /// Whether the rows would run into a progress bar.
    pub fn is_terminal(&self) -> bool {
        !self.has_files() && io::stdout().is_terminal()
    }

    /// Comes before any task is opened.
    pub fn begin(&self) -> anyhow::Result<()> {
        let mut header = Vec::new();
        if !self.has_files() {
            self.format.write_header(&mut header)?;
        }
        Ok(io::stdout().write_all(&header)?)
    }

    pub fn open(&self, task: usize) -> anyhow::Result<Writer<'_>> {
        let (format, mut chunk) = (&*self.format, Vec::with_capacity(2 * CHUNK_BYTES));
        let (file, stream): (_, Box<dyn Stream>) = match &self.files {
            Some(files) => {
                format.write_header(&mut chunk)?;
                files.stage(task).map(|(file, stream)| (Some(file), stream))?
            }
            None => (None, Box::new(io::stdout())),
        };
        Ok(Writer { format, charset: format.charset(), chunk, stream, file, has_rows: false })
    }
}

impl Writer<'_> {
    /// Takes a row, or at a pause `None`, which passes on those that wait.
    #[inline]
    pub fn take(&mut self, row: Option<&[Cell<'_>]>) -> anyhow::Result<()> {
        if let Some(row) = row {
            self.format.write_row(row, &mut self.chunk)?;
            self.has_rows = true;
        }
        if row.is_none() || self.chunk.len() >= CHUNK_BYTES { self.pass_on() } else { Ok(()) }
    }

    /// Returns the file that is to be published, if any.
    pub fn finish(mut self) -> anyhow::Result<Option<Staged>> {
        self.pass_on()?;
        self.stream.finish().context("cannot write the output")?;
        let Some(mut file) = self.file else { return Ok(None) };
        file.has_rows = self.has_rows;
        Ok((self.has_rows || self.format.keeps_empty_files()).then_some(file))
    }

    fn pass_on(&mut self) -> anyhow::Result<()> {
        if self.charset != Charset::Utf8 && !self.chunk.is_empty() {
            self.charset.encode(&String::from_utf8(std::mem::take(&mut self.chunk))?, &mut self.chunk);
            // A file has one byte-order mark.
            if self.charset == Charset::Utf16 {
                self.charset = Charset::Utf16Be;
            }
        }
        self.stream.write_all(&self.chunk).context("cannot write the output")?;
        self.chunk.clear();
        Ok(())
    }
}
