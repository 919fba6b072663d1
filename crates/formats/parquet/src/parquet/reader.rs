//! Reads the files that this crate and parquet-avro write, a row group at a time.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ::parquet::basic::Compression;
use ::parquet::errors::Result;
use ::parquet::file::reader::{FileReader, SerializedFileReader};
use ::parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use culvert_avro::{AvroSchema, Decoder};
use culvert_record::{Arena, Value};

use super::assemble::Cursor;
use super::{AVRO_SCHEMA, Options, Plan};

/// The values in a file, by the mapping of Confluent's converter.
pub struct ParquetReader {
    file: SerializedFileReader<File>,
    plan: Plan,
    decoder: Decoder,
    /// The file's column for each of the plan's. Java has none for a field that is always null.
    sources: Vec<Option<usize>>,
    cursors: Vec<Cursor>,
    next_group: usize,
    rows_left: i64,
    row: Vec<u8>,
}

impl ParquetReader {
    /// Reads the footer, which must hold the Avro schema that was written under these options.
    pub fn open(file: File, mapping: culvert_avro::Options) -> io::Result<Self> {
        let file = guarded(|| SerializedFileReader::new(file))?;
        let metadata = file.metadata().file_metadata();
        let entry =
            metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == AVRO_SCHEMA);
        let text = entry.and_then(|entry| entry.value.as_deref());
        let text =
            text.ok_or_else(|| io::Error::other("it has no Avro schema, so the sink did not write it"))?;
        let avro = AvroSchema::parse(text, []).map_err(io::Error::other)?;
        let fitting = |old_lists| {
            let options = Options { compression: Compression::UNCOMPRESSED, old_lists, row_group_bytes: 1 };
            let plan = Plan::new(&avro, None, options).ok()?;
            Some((sources(&plan.schema, metadata.schema_descr())?, plan))
        };
        let is_record = matches!(avro[avro.root()].kind, culvert_avro::Kind::Record(_));
        let (sources, plan) = is_record
            .then(|| fitting(true).or_else(|| fitting(false)))
            .flatten()
            .ok_or_else(|| io::Error::other("its columns are not those of its Avro schema"))?;
        let decoder =
            Decoder::new(avro.without_null_fields(), None, None, mapping).map_err(io::Error::other)?;
        Ok(Self {
            file,
            plan,
            decoder,
            sources,
            cursors: Vec::new(),
            next_group: 0,
            rows_left: 0,
            row: Vec::new(),
        })
    }

    /// The Avro schema of the file's values.
    pub fn schema(&self) -> &AvroSchema {
        self.decoder.writer()
    }

    /// The next value, unless the file has ended.
    pub fn read<'a>(&'a mut self, arena: &'a Arena) -> io::Result<Option<Value<'a>>> {
        if !guarded(|| self.assemble())? {
            return Ok(None);
        }
        Ok(Some(self.decoder.decode(&self.row, arena).map_err(io::Error::other)?.value))
    }

    /// Says whether there was another row.
    fn assemble(&mut self) -> Result<bool> {
        while self.rows_left <= 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(false);
            }
            let group = self.file.get_row_group(self.next_group)?;
            let cursor = |source: &Option<usize>| match *source {
                Some(index) => Ok(Cursor::new(
                    group.get_column_reader(index)?,
                    group.metadata().column(index).column_descr(),
                )),
                None => Ok(Cursor::default()),
            };
            self.cursors = self.sources.iter().map(cursor).collect::<Result<_>>()?;
            self.rows_left = group.metadata().num_rows();
            self.next_group += 1;
        }
        self.rows_left -= 1;
        self.row.clear();
        self.plan.root.assemble(&mut self.cursors, &mut self.row).map(|()| true)
    }
}

/// The position in the file of each of the plan's columns.
/// `None` unless the file's columns are the plan's, in order, with at most some of the null type left out.
fn sources(plan: &SchemaDescriptor, file: &SchemaDescriptor) -> Option<Vec<Option<usize>>> {
    fn traits(column: &ColumnDescriptor) -> impl PartialEq {
        (column.path(), column.physical_type(), column.max_def_level(), column.max_rep_level())
    }
    let mut unclaimed = file.columns().iter().enumerate().peekable();
    let mut source = |planned: &ColumnDescriptor| {
        let found = unclaimed.next_if(|(_, column)| traits(column) == traits(planned));
        let is_null = planned.logical_type_ref() == Some(&::parquet::basic::LogicalType::Unknown);
        (found.is_some() || is_null).then(|| found.map(|(index, _)| index))
    };
    let sources = plan.columns().iter().map(|planned| source(planned)).collect();
    unclaimed.next().map_or(sources, |_| None)
}

/// The `parquet` crate panics at some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> io::Result<T> {
    Ok(catch_unwind(AssertUnwindSafe(read)).map_err(|_| io::Error::other("the file is damaged"))??)
}
