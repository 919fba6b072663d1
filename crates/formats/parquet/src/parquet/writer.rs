//! Writes a Parquet file, a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use ::parquet::basic::{self, ConvertedType};
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::{EnabledStatistics, WriterProperties};
use ::parquet::file::writer::SerializedFileWriter;

use super::AVRO_SCHEMA;
use super::column::Column;
use super::plan::Plan;
use crate::{Encoder, row};

const CREATED_BY: &str = concat!("culvert version ", env!("CARGO_PKG_VERSION"));
/// A page is small enough to be compressed while it is in the CPU's cache.
const PAGE_BYTES: usize = 256 << 10;
/// A row group's size is looked at after this many rows, or bytes of rows.
const STRIDE_ROWS: usize = 16;
const STRIDE_BYTES: usize = 16 << 10;

pub struct ParquetWriter {
    plan: Arc<Plan>,
    columns: Vec<Column>,
    /// The file is started with the first row group, whose values decide which columns get dictionaries.
    file: Option<SerializedFileWriter<Vec<u8>>>,
    rows_in_group: usize,
    bytes_in_stride: usize,
}

impl ParquetWriter {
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

impl Encoder for ParquetWriter {
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for datum in row::split(rows) {
            self.plan.root.shred(datum, &mut self.columns);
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
