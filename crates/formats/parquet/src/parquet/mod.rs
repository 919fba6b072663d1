//! Parquet files, with the schemas of parquet-avro.
//!
//! Rows are taken apart into plain columns until they fill a row group. The `parquet` crate then
//! encodes one column after another, so there is one dictionary and one compressor at a time, however
//! wide the schema is.

mod assemble;
mod column;
mod plan;
mod reader;
mod shred;
mod types;

use std::io::{self, Write};
use std::sync::Arc;

use ::parquet::basic::{self, Compression, ConvertedType};
use ::parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use ::parquet::file::page_index::column_index::ColumnIndexMetaData;
use ::parquet::file::properties::{EnabledStatistics, WriterProperties};
use ::parquet::file::writer::SerializedFileWriter;

use self::column::Column;
pub use self::plan::Plan;
pub use self::reader::ParquetReader;
use crate::{Encoder, row};

const AVRO_SCHEMA: &str = "parquet.avro.schema";
const CREATED_BY: &str = concat!("culvert version ", env!("CARGO_PKG_VERSION"));
/// Small enough to be compressed while it is in the CPU's cache.
const PAGE_BYTES: usize = 256 << 10;
/// A row group's size is looked at after this many rows, or bytes of rows.
const STRIDE_ROWS: usize = 16;
const STRIDE_BYTES: usize = 16 << 10;
/// What the library keeps of each column chunk until the footer is written. Bounds take the rest.
const CHUNK_METADATA_BYTES: usize = size_of::<(ColumnChunkMetaData, ColumnIndexMetaData)>() + 256;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub compression: Compression,
    pub old_lists: bool,
    pub row_group_bytes: usize,
}

impl Options {
    pub fn memory_bytes(&self) -> usize {
        self.row_group_bytes + self.row_group_bytes / 8
    }
}

impl Plan {
    /// About how much memory the footer takes for so many rows, beyond that of the first row group.
    pub fn footer_bytes(&self, rows: usize, row_bytes: usize) -> usize {
        // A number or a length takes some four bytes more in its column than in its row.
        let column_bytes = row_bytes + 4 * rows * self.columns.len();
        column_bytes / self.options.row_group_bytes * self.columns.len() * CHUNK_METADATA_BYTES
    }
}

pub struct Writer {
    plan: Arc<Plan>,
    columns: Vec<Column>,
    /// Started with the first row group, whose values decide which columns get dictionaries.
    file: Option<SerializedFileWriter<Vec<u8>>>,
    rows_in_group: usize,
    bytes_in_stride: usize,
}

impl Writer {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { columns: plan.columns.clone(), file: None, rows_in_group: 0, bytes_in_stride: 0, plan }
    }

    fn properties(&self) -> WriterProperties {
        // With these, parquet-avro reads back the Avro types that went in.
        let metadata = [(AVRO_SCHEMA, &*self.plan.avro_schema), ("writer.model.name", "avro")];
        let metadata = metadata.map(|(key, value)| KeyValue::new(key.to_owned(), value.to_owned()));
        let mut properties = WriterProperties::builder()
            .set_created_by(CREATED_BY.to_owned())
            .set_key_value_metadata(Some(metadata.into()))
            .set_compression(self.plan.options.compression)
            .set_data_page_size_limit(PAGE_BYTES)
            // A chunk has few pages, so an index of them would cost memory and skip little.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for (column, leaf) in self.columns.iter().zip(self.plan.schema.columns()) {
            properties =
                properties.set_column_dictionary_enabled(leaf.path().clone(), column.suits_dictionary());
            // The library misorders decimals of unequal lengths, and wrong bounds make readers skip rows.
            if (leaf.physical_type(), leaf.converted_type())
                == (basic::Type::BYTE_ARRAY, ConvertedType::DECIMAL)
            {
                properties =
                    properties.set_column_statistics_enabled(leaf.path().clone(), EnabledStatistics::None);
            }
        }
        properties.build()
    }

    /// Writes the rows that are held, if any, and returns the file.
    fn end_row_group(&mut self, out: &mut dyn Write) -> io::Result<SerializedFileWriter<Vec<u8>>> {
        let mut file = match self.file.take() {
            Some(file) => file,
            None => SerializedFileWriter::new(
                Vec::new(),
                self.plan.schema.root_schema_ptr(),
                self.properties().into(),
            )?,
        };
        if self.rows_in_group > 0 {
            let mut group = file.next_row_group()?;
            for column in &mut self.columns {
                column
                    .drain(self.rows_in_group, group.next_column()?.expect("the schema has each column"))?;
            }
            group.close()?;
            self.rows_in_group = 0;
        }
        out.write_all(&std::mem::take(file.inner_mut()))?;
        Ok(file)
    }
}

impl Encoder for Writer {
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for datum in row::split(rows) {
            self.plan.shred(datum, &mut self.columns);
            self.rows_in_group += 1;
            self.bytes_in_stride += datum.len();
            if self.bytes_in_stride >= STRIDE_BYTES || self.rows_in_group.is_multiple_of(STRIDE_ROWS) {
                self.bytes_in_stride = 0;
                if self.columns.iter().map(Column::held_bytes).sum::<usize>()
                    >= self.plan.options.row_group_bytes
                {
                    self.file = Some(self.end_row_group(out)?);
                }
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        let footer = self.end_row_group(out)?.into_inner()?;
        out.write_all(&footer)
    }
}
