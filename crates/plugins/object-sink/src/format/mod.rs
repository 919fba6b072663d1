//! What an object holds.
//!
//! A record first becomes a *row*: bytes that depend on no other record, and so can wait anywhere.
//! An [`Encoder`] later joins the rows of one object into a file.

mod bare;
mod csv;
mod json;
mod lines;
mod tabular;

use std::io::{self, Write};
use std::sync::Arc;

use culvert_error::Error;
use culvert_parquet::Settings;
use culvert_record::{Packing, Record};

pub(crate) use self::bare::{BareFormat, BareRows, BareSyntax};
use crate::setting_names::SettingNames;

/// A configured format.
pub(crate) trait Format: Send + Sync {
    /// Makes the row writer of one task.
    fn rows(&self) -> Box<dyn Rows>;

    fn reads_headers(&self) -> bool;

    /// See [`SinkTask::value_packing`](culvert_plugin::SinkTask::value_packing).
    fn value_packing(&self) -> Option<Packing> {
        None
    }

    /// The most that any of its encoders takes.
    fn encoder_bytes(&self) -> usize {
        0
    }

    /// What a default name has before the compression's suffix.
    fn extension(&self) -> &'static str {
        ""
    }

    /// Whether the configured compression applies inside the file, and not around it.
    fn compresses_itself(&self) -> bool {
        false
    }
}

pub(crate) trait Rows {
    /// Starts a cut. A row's layout may depend on the earlier records of its partition, but only in this cut.
    fn begin(&mut self) {}

    /// What the cut's layouts take, and what its encoders will gather until their files end.
    fn memory_bytes(&self) -> usize {
        0
    }

    /// Appends a record's row. Whatever the format cannot hold fails here, and never in the encoder.
    fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<dyn Layout>, Error>;

    /// Whether a reader would find the end of a record within `row`, which this has written.
    fn is_ambiguous(&self, _row: &[u8]) -> bool {
        false
    }
}

/// The kind of file that a row fits into.
pub(crate) trait Layout {
    /// Equal for rows that may share a file. Names depend on it, so no cache's state may show in it.
    fn fingerprint(&self) -> u64;

    /// The most that one encoder takes.
    fn memory_bytes(&self) -> usize;

    fn encoder(&self) -> io::Result<Box<dyn Encoder>>;
}

/// Writes one file, which has at least one row.
pub(crate) trait Encoder {
    /// Takes one or more whole rows.
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()>;

    fn finish(self: Box<Self>, out: &mut dyn Write) -> io::Result<()>;
}

/// A part of a record, in the order of a JSON envelope.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is a part of a Kafka record")]
pub enum Field {
    Headers,
    Offset,
    Value,
    Key,
    Timestamp,
}

impl Field {
    #[inline]
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "key" => Self::Key,
            "value" => Self::Value,
            "offset" => Self::Offset,
            "timestamp" => Self::Timestamp,
            "headers" => Self::Headers,
            _ => return None,
        })
    }
}

/// What an object holds of each record, and in which format.
pub(crate) struct Contents {
    pub syntax: Syntax,
    /// In the order of the config, and never empty.
    pub fields: Vec<Field>,
    /// Without the envelope, the one field is written bare.
    pub envelope: bool,
}

pub(crate) enum Syntax {
    Csv { raw_value: bool },
    Json { is_array: bool, is_verbatim: bool },
    Tabular { is_parquet: bool, settings: Settings },
    Bare(BareFormat),
}

/// One kind of object that a sink writes.
pub(crate) struct ObjectKind {
    pub contents: Contents,
    /// The format of those contents.
    pub format: Box<dyn Format>,
}

impl From<BareFormat> for ObjectKind {
    fn from(format: BareFormat) -> Self {
        let contents =
            Contents { fields: vec![format.field], envelope: false, syntax: Syntax::Bare(format.clone()) };
        Self { contents, format: Box::new(format) }
    }
}

impl Contents {
    pub fn format(&self, names: &'static SettingNames) -> Box<dyn Format> {
        let fields = self.fields.clone();
        match self.syntax {
            Syntax::Csv { raw_value } => Box::new(csv::Csv::new(fields, raw_value, names)),
            Syntax::Json { is_array, is_verbatim } => {
                let punctuation = if is_array { lines::ARRAY } else { lines::LINES };
                Box::new(json::Json::new(fields, self.envelope, is_verbatim, punctuation, names))
            }
            Syntax::Tabular { is_parquet, ref settings } => {
                Box::new(tabular::Tabular::new(settings.clone(), is_parquet, &fields))
            }
            Syntax::Bare(ref format) => Box::new(format.clone()),
        }
    }
}

#[inline]
fn write_integer(out: &mut Vec<u8>, number: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
