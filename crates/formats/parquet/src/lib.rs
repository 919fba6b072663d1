//! Parquet and Avro files from Connect records, with the schemas of Aiven's and Confluent's sinks.
//!
//! A [`RowWriter`] turns a record into a *row*: bytes that can wait in memory or on disk. Whatever a
//! file cannot hold is refused there. Later, an [`Encoder`] makes a file of rows that share a
//! [`Layout`]. The file depends only on the rows, not on the pieces they come in. A [`BareWriter`] does the same for files
//! that hold one value for each record, under that value's own schema.

mod avro_file;
mod bare;
mod file;
mod headers;
mod layout;
mod parquet;
mod round_trip;
mod row;
mod row_writer;
mod settings;
mod shape;
mod topic_schemas;

use std::io::{self, Write};

pub use bare::{BareLayout, BareSettings, BareWriter};
pub use layout::Layout;
pub use parquet::ParquetReader;
pub use round_trip::RoundTrip;
pub use row_writer::RowWriter;
pub use settings::{Field, PageCodec, ParquetSettings, SettingNames, Settings};

/// Writes one file.
pub trait Encoder {
    /// Takes whole rows of the file's layout, end to end, and writes any finished part of the file.
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()>;

    /// Writes the rest of the file.
    fn finish(self: Box<Self>, out: &mut dyn Write) -> io::Result<()>;
}
