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
mod writer;

use ::parquet::basic::Compression;

pub use self::plan::Plan;
pub use self::reader::ParquetReader;
pub use self::writer::ParquetWriter;

/// The entry in a file's metadata that holds the Avro schema.
const AVRO_SCHEMA: &str = "parquet.avro.schema";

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
