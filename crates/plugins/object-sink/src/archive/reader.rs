//! The rows of one object.

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use culvert_avro::ContainerReader;
use culvert_error::Error;
use culvert_parquet::ParquetReader;
use culvert_record::Arena;

use super::{Archive, Row};
use crate::config::ObjectSinkConfig;
use crate::format::Syntax;
use culvert_storage::Download;

/// With a longer line, an object is taken to be in another format.
const MAX_LINE_BYTES: u64 = 512 << 20;

/// Reads an object from its start. An [`Error::Record`] is that object's fault.
pub struct Reader(Decoder);

enum Decoder {
    Lines(Lines),
    Avro(Box<ContainerReader<Box<dyn BufRead>>>),
    Parquet(Box<ParquetReader>),
}

struct Lines {
    input: Box<dyn BufRead>,
    line: Vec<u8>,
    is_array: bool,
    /// In csv, an empty line is a row of nulls. Elsewhere it is what an editor leaves.
    has_empty_rows: bool,
    has_begun: bool,
    has_ended: bool,
}

impl Reader {
    pub(super) fn open(sink: &ObjectSinkConfig, download: Download, spill_dir: &Path) -> Result<Self, Error> {
        let mut input = sink.compression.decompressor(download).map_err(blame)?;
        let lines = |input, is_array, has_empty_rows| {
            Decoder::Lines(Lines {
                input,
                line: Vec::new(),
                is_array,
                has_empty_rows,
                has_begun: false,
                has_ended: false,
            })
        };
        Ok(Self(match &sink.contents.syntax {
            Syntax::Csv { .. } => lines(input, false, true),
            Syntax::Json { is_array, .. } => lines(input, *is_array, false),
            Syntax::Tabular { is_parquet: false, settings } => {
                Decoder::Avro(ContainerReader::with_mapping(input, settings.mapping()).map_err(blame)?.into())
            }
            // A Parquet file is read from its end.
            Syntax::Tabular { is_parquet: true, settings } => {
                let no_room = |error: io::Error| {
                    let place = spill_dir.display();
                    error.downcast().unwrap_or_else(|cause| {
                        Error::config(format!("cannot write to {place}: {cause}; check `culvert.spill.dir`"))
                    })
                };
                let mut file = tempfile::tempfile_in(spill_dir).map_err(no_room)?;
                io::copy(&mut input, &mut file).map_err(no_room)?;
                Decoder::Parquet(ParquetReader::open(file, settings.mapping()).map_err(blame)?.into())
            }
        }))
    }

    /// The next row, unless the object has ended.
    #[inline]
    pub fn read<'a>(&'a mut self, arena: &'a Arena) -> Result<Option<Row<'a>>, Error> {
        match &mut self.0 {
            Decoder::Lines(lines) => lines.read().map(|line| line.map(Row::Line)),
            Decoder::Avro(file) => file.read(arena).map(|value| value.map(Row::Table)),
            Decoder::Parquet(file) => file.read(arena).map(|value| value.map(Row::Table)),
        }
        .map_err(blame)
    }
}

/// What tells an object from another of its name.
#[derive(Default)]
pub(crate) struct Glance {
    /// The digest of its first row.
    pub first_row: Option<u64>,
    /// How many rows it has, if they were counted.
    pub rows: Option<u64>,
}

/// Looks into an object. It reads only the first row, unless it `counts_rows`.
pub(crate) fn glance(
    sink: &ObjectSinkConfig,
    download: Download,
    spill_dir: &Path,
    counts_rows: bool,
) -> Result<Glance, Error> {
    let (mut reader, mut arena) = (Reader::open(sink, download, spill_dir)?, Arena::default());
    let first_row = reader.read(&arena)?.map(|row| Archive(sink).digest(row, &arena)).transpose()?;
    let mut rows = u64::from(first_row.is_some());
    while counts_rows && reader.read(&arena)?.is_some() {
        rows += 1;
        arena.reset();
    }
    Ok(Glance { first_row, rows: counts_rows.then_some(rows) })
}

impl Lines {
    #[inline]
    fn read(&mut self) -> io::Result<Option<&[u8]>> {
        while !self.has_ended {
            let is_first = !std::mem::replace(&mut self.has_begun, true);
            self.line.clear();
            if (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)? as u64
                == MAX_LINE_BYTES
            {
                return Err(io::Error::other("a line is longer than 512 MiB"));
            }
            self.has_ended = self.line.pop_if(|last| *last == b'\n').is_none();
            match (&*self.line, self.is_array) {
                (b"[", true) if is_first => {}
                (b"]", true) => self.is_array = false,
                (_, true) if self.has_ended => return Err(ErrorKind::UnexpectedEof.into()),
                (b"", _) if is_first && self.has_ended && !self.has_empty_rows => {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                (b"", _) if !self.has_empty_rows => {}
                (_, is_array) => {
                    self.line.pop_if(|last| is_array && *last == b',');
                    return Ok(Some(&self.line));
                }
            }
        }
        Ok(None)
    }
}

/// What the store has not caused is the object's fault.
fn blame(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        ErrorKind::UnexpectedEof => Error::record("it is cut short"),
        _ => Error::record(error.to_string()),
    })
}
