//! Parquet and Avro, which `culvert-parquet` writes.

use std::io::{self, Write};
use std::sync::Arc;

use culvert_error::Error;
use culvert_parquet::{self as tabular, RowWriter, Settings};
use culvert_record::{Packing, Record};

use super::{Encoder, Field, Format, Layout, Rows};

pub(super) struct Tabular {
    settings: Settings,
    is_parquet: bool,
    reads_headers: bool,
}

impl Tabular {
    pub fn new(settings: Settings, is_parquet: bool, fields: &[Field]) -> Self {
        Self { settings, is_parquet, reads_headers: fields.contains(&Field::Headers) }
    }
}

impl Format for Tabular {
    fn rows(&self) -> Box<dyn Rows> {
        let encoder_bytes = self.encoder_bytes();
        Box::new(TabularRows { writer: RowWriter::new(self.settings.clone()), encoder_bytes, latest: None })
    }

    fn reads_headers(&self) -> bool {
        self.reads_headers
    }

    fn value_packing(&self) -> Option<Packing> {
        self.settings.takes_packed_values().then_some(Packing::Avro)
    }

    fn encoder_bytes(&self) -> usize {
        self.settings.encoder_bytes()
    }

    fn extension(&self) -> &'static str {
        if self.is_parquet { "" } else { ".avro" }
    }

    fn compresses_itself(&self) -> bool {
        self.is_parquet
    }
}

struct TabularRows {
    writer: RowWriter,
    encoder_bytes: usize,
    /// The last row's layout, after its fingerprint.
    latest: Option<(u64, Arc<dyn Layout>)>,
}

impl Rows for TabularRows {
    fn begin(&mut self) {
        self.writer.begin();
    }

    fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<dyn Layout>, Error> {
        let layout = self.writer.write(record, out)?;
        self.latest.take_if(|(fingerprint, _)| *fingerprint != layout.fingerprint());
        let (_, latest) = self.latest.get_or_insert_with(|| {
            let (fingerprint, layout) = (layout.fingerprint(), layout.clone());
            let start_file = move || layout.encoder();
            (
                fingerprint,
                Arc::new(TabularLayout { fingerprint, encoder_bytes: self.encoder_bytes, start_file }),
            )
        });
        Ok(latest)
    }

    fn memory_bytes(&self) -> usize {
        self.writer.memory_bytes()
    }
}

/// One of `culvert-parquet`'s layouts, whether of whole records or of bare values.
pub(super) struct TabularLayout<F> {
    pub fingerprint: u64,
    pub encoder_bytes: usize,
    pub start_file: F,
}

impl<F: Fn() -> Box<dyn tabular::Encoder>> Layout for TabularLayout<F> {
    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn memory_bytes(&self) -> usize {
        self.encoder_bytes
    }

    fn encoder(&self) -> io::Result<Box<dyn Encoder>> {
        Ok(Box::new(TabularEncoder((self.start_file)())))
    }
}

struct TabularEncoder(Box<dyn tabular::Encoder>);

impl Encoder for TabularEncoder {
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        self.0.write(rows, out)
    }

    fn finish(self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        self.0.finish(out)
    }
}
