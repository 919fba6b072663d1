//! What a reader would find of a record, without a file in between.

use culvert_avro::{Decoder, Options};
use culvert_error::Error;
use culvert_record::{Arena, Record, Value};
use indexmap::IndexMap;

use crate::row_writer::KEPT_LAYOUTS;
use crate::{RowWriter, Settings, row};

/// Writes records as rows, and reads them back.
pub struct RoundTrip {
    writer: RowWriter,
    mapping: Options,
    /// The decoders, by their layouts' fingerprints.
    decoders: IndexMap<u64, Decoder, foldhash::fast::RandomState>,
    row: Vec<u8>,
}

impl RoundTrip {
    /// A round trip through files with these settings.
    pub fn new(settings: Settings) -> Self {
        Self {
            mapping: settings.mapping,
            writer: RowWriter::new(settings),
            decoders: IndexMap::default(),
            row: Vec::new(),
        }
    }

    /// Forgets the records so far, as at the start of a file.
    pub fn begin(&mut self) {
        self.writer.begin();
    }

    /// The file's record for `record`. It fails where [`RowWriter::write`] does.
    pub fn read_back<'a>(&'a mut self, record: &Record<'_>, arena: &'a Arena) -> Result<Value<'a>, Error> {
        self.row.clear();
        let layout = self.writer.write(record, &mut self.row)?;
        if !self.decoders.contains_key(&layout.fingerprint()) {
            self.decoders.truncate(KEPT_LAYOUTS);
            let decoder =
                Decoder::new(layout.schema.clone().without_null_fields(), None, None, self.mapping)?;
            self.decoders.insert(layout.fingerprint(), decoder);
        }
        let avro = row::split(&self.row).next().expect("a row has been written");
        Ok(self.decoders[&layout.fingerprint()].decode(avro, arena)?.value)
    }
}
