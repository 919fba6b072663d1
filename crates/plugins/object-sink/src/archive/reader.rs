//! The rows of one object, each with those of the object's siblings.

use std::io::{self, BufRead, ErrorKind};
use std::path::Path;

use bumpalo::collections::Vec as BumpVec;
use culvert_avro::{ContainerReader, Options};
use culvert_error::Error;
use culvert_parquet::ParquetReader;
use culvert_record::{Arena, Datum, Value};
use culvert_storage::Download;

use super::lines::{Lines, Separated};
use super::{Row, digest};
use crate::config::ObjectSinkConfig;
use crate::format::{BareFormat, BareSyntax, Syntax};

/// Reads an object from its start. An [`Error::Record`] is that object's fault.
///
/// It has a decoder for each of the config's kinds of object, but none for the values of tombstones.
pub struct Reader(Vec<Option<Decoder>>);

enum Decoder {
    Lines(Lines),
    Separated(Separated),
    Avro(Box<ContainerReader<Box<dyn BufRead>>>),
    Parquet(Box<ParquetReader>),
}

impl Reader {
    /// `downloads` are parallel to the config's kinds of object.
    pub(super) fn open(
        sink: &ObjectSinkConfig,
        downloads: Vec<Option<Download>>,
        spill_dir: &Path,
    ) -> Result<Self, Error> {
        let mut decoders = Vec::new();
        for (kind, download) in downloads.into_iter().enumerate() {
            decoders
                .push(download.map(|download| Decoder::open(sink, kind, download, spill_dir)).transpose()?);
        }
        Ok(Self(decoders))
    }

    /// Whether the object or a sibling holds any of Debezium's types as its format's own, whatever the config says now.
    pub fn has_native_debezium_types(&self) -> bool {
        self.0.iter().flatten().any(|decoder| match decoder {
            Decoder::Lines(_) | Decoder::Separated(_) => false,
            Decoder::Avro(file) => file.schema().has_native_debezium_types(),
            Decoder::Parquet(file) => file.schema().has_native_debezium_types(),
        })
    }

    /// The next row, unless the object has ended.
    #[inline]
    pub fn read<'a>(&'a mut self, arena: &'a Arena) -> Result<Option<Row<'a>>, Error> {
        let decoders = match &mut *self.0 {
            [Some(only)] => return only.read(arena),
            decoders => decoders,
        };
        let (mut rows, mut ended) = (BumpVec::new_in(arena), 0);
        for decoder in decoders {
            let row = decoder.as_mut().map(|decoder| decoder.read(arena)).transpose()?;
            ended += usize::from(matches!(row, Some(None)));
            rows.push(row.flatten());
        }
        match (ended, rows.iter().any(Option::is_some)) {
            (0, _) => Ok(Some(Row::Joined(rows.into_bump_slice()))),
            (_, false) => Ok(None),
            (_, true) => Err(Error::record("it and its siblings have different numbers of rows")),
        }
    }
}

impl Decoder {
    fn open(
        sink: &ObjectSinkConfig,
        kind: usize,
        download: Download,
        spill_dir: &Path,
    ) -> Result<Self, Error> {
        let input = sink.compression.decompressor(download).map_err(blame)?;
        Ok(match &sink.kinds[kind].contents.syntax {
            Syntax::Csv { .. } => Self::Lines(Lines::new(input, false, true)),
            Syntax::Json { is_array, .. } => Self::Lines(Lines::new(input, *is_array, false)),
            Syntax::Tabular { is_parquet, settings } => {
                Self::table(input, *is_parquet, settings.mapping(), spill_dir)?
            }
            Syntax::Bare(BareFormat { syntax, .. }) => match syntax {
                BareSyntax::Json { .. } => Self::Lines(Lines::new(input, false, false)),
                BareSyntax::Bytes { separator } => Self::Separated(Separated::new(input, separator.clone())),
                BareSyntax::Table(settings) => {
                    Self::table(input, settings.is_parquet(), settings.mapping(), spill_dir)?
                }
            },
        })
    }

    fn table(
        mut input: Box<dyn BufRead>,
        is_parquet: bool,
        mapping: Options,
        spill_dir: &Path,
    ) -> Result<Self, Error> {
        if !is_parquet {
            return Ok(Self::Avro(ContainerReader::with_mapping(input, mapping).map_err(blame)?.into()));
        }
        // A Parquet file is read from its end.
        let no_room = |error: io::Error| {
            let place = spill_dir.display();
            error.downcast().unwrap_or_else(|cause| {
                Error::config(format!("cannot write to {place}: {cause}; check `culvert.spill.dir`"))
            })
        };
        let mut file = tempfile::tempfile_in(spill_dir).map_err(no_room)?;
        io::copy(&mut input, &mut file).map_err(no_room)?;
        Ok(Self::Parquet(ParquetReader::open(file, mapping).map_err(blame)?.into()))
    }

    #[inline]
    fn read<'a>(&'a mut self, arena: &'a Arena) -> Result<Option<Row<'a>>, Error> {
        match self {
            Self::Lines(lines) => lines.read().map(|line| line.map(Row::Line)),
            Self::Separated(rows) => rows.read().map(|row| row.map(Row::Line)),
            Self::Avro(file) => file.read_datum(arena).map(|datum| datum.map(Row::Table)),
            Self::Parquet(file) => file.read(arena).map(|value| value.map(with_own_schema).map(Row::Table)),
        }
        .map_err(blame)
    }
}

fn with_own_schema(value: Value<'_>) -> Datum<'_> {
    match value {
        Value::Struct(record) => Datum::new(record.schema, value),
        _ => Datum::schemaless(value),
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

/// Looks into one object of the config's `kind`. It reads only the first row, unless it `counts_rows`.
pub(crate) fn glance(
    sink: &ObjectSinkConfig,
    kind: usize,
    download: Download,
    spill_dir: &Path,
    counts_rows: bool,
) -> Result<Glance, Error> {
    let (mut decoder, mut arena) = (Decoder::open(sink, kind, download, spill_dir)?, Arena::default());
    let first_row = decoder.read(&arena)?.and_then(|row| digest(row, &sink.kinds[kind].contents, &arena));
    let mut rows = u64::from(first_row.is_some());
    while counts_rows && decoder.read(&arena)?.is_some() {
        rows += 1;
        arena.reset();
    }
    Ok(Glance { first_row, rows: counts_rows.then_some(rows) })
}

/// What the store has not caused is the object's fault.
fn blame(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        ErrorKind::UnexpectedEof => Error::record("it is cut short"),
        _ => Error::record(error.to_string()),
    })
}
