//! What an object holds.
//!
//! A record first becomes a *row*: bytes that depend on no other record, and so can wait anywhere.
//! An [`Encoder`] later joins the rows of one object into a file.

mod csv;
mod json;
mod lines;
mod tabular;

use std::io::{self, Write};
use std::sync::Arc;

use culvert_config::{Section, class_matches};
use culvert_converters::simple_header;
use culvert_error::Error;
use culvert_parquet::Settings;
use culvert_record::Record;

use crate::keys;

/// A configured `format.output.type`.
pub(crate) trait Format: Send + Sync {
    /// Makes the row writer of one task.
    fn rows(&self) -> Box<dyn Rows>;

    fn reads_headers(&self) -> bool;

    /// See [`SinkTask::takes_packed_values`](culvert_plugin::SinkTask::takes_packed_values).
    fn takes_packed_values(&self) -> bool {
        false
    }

    /// The most that any of its encoders takes.
    fn encoder_bytes(&self) -> usize {
        0
    }

    /// What a default name has before the compression's suffix.
    fn extension(&self) -> &'static str {
        ""
    }

    /// Whether `file.compression.type` applies inside the file, and not around it.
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
#[expect(missing_docs, reason = "these are the words of `format.output.fields`")]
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

/// What the `format.` keys say.
pub(crate) struct Contents {
    pub syntax: Syntax,
    /// As they are listed.
    pub fields: Vec<Field>,
    pub envelope: bool,
}

pub(crate) enum Syntax {
    Csv { raw_value: bool },
    Json { is_array: bool, is_verbatim: bool },
    Tabular { is_parquet: bool, settings: Settings },
}

impl Contents {
    pub fn format(&self) -> Box<dyn Format> {
        let fields = self.fields.clone();
        match self.syntax {
            Syntax::Csv { raw_value } => Box::new(csv::Csv::new(fields, raw_value)),
            Syntax::Json { is_array, is_verbatim } => {
                let punctuation = if is_array { lines::ARRAY } else { lines::LINES };
                Box::new(json::Json::new(fields, self.envelope, is_verbatim, punctuation))
            }
            Syntax::Tabular { is_parquet, ref settings } => {
                Box::new(tabular::Tabular::new(settings.clone(), is_parquet, &fields))
            }
        }
    }
}

pub(crate) fn read(file: &Section<'_>) -> Option<Contents> {
    let (kind, envelope) = (file.get(&keys::FORMAT), file.get(&keys::ENVELOPE));
    let raw_value = file.get(&keys::VALUE_ENCODING) == "none";
    let fields = file.parse(&keys::FIELDS, |_| parse_fields(&file.get(&keys::FIELDS)))?;
    if !envelope && fields.len() > 1 {
        file.error(
            &keys::ENVELOPE,
            "without the envelope there is room for one field; shorten `format.output.fields`",
        );
        return None;
    }
    if kind != "csv" && fields.contains(&Field::Headers) {
        note_guessed_headers(file);
    }
    let is_verbatim = file.get(&keys::VERBATIM);
    if is_verbatim && !kind.starts_with("json") {
        file.error(&keys::VERBATIM, "this is for json and jsonl; set `format.output.type`");
    }
    let is_parquet = kind == "parquet";
    let syntax = match kind {
        "json" | "jsonl" => Syntax::Json { is_array: kind == "json", is_verbatim },
        "parquet" | "avro" => {
            Syntax::Tabular { is_parquet, settings: tabular::settings(file, is_parquet, &fields, envelope) }
        }
        _ => Syntax::Csv { raw_value },
    };
    Some(Contents { syntax, fields, envelope })
}

fn parse_fields(names: &[&str]) -> Result<Vec<Field>, String> {
    const CHOICES: &str = "use key, value, offset, timestamp or headers";
    let parse = |name: &&str| {
        Field::named(&name.to_ascii_lowercase()).ok_or_else(|| format!("`{name}` is not a field; {CHOICES}"))
    };
    if names.is_empty() {
        Err(format!("the list is empty; {CHOICES}"))
    } else {
        names.iter().map(parse).collect()
    }
}

fn note_guessed_headers(file: &Section<'_>) {
    if file.raw("header.converter").is_none_or(|class| class_matches(simple_header::PLUGIN.class, class)) {
        let note = "under SimpleHeaderConverter, a header such as 007 or 12:30 stays text, where Java makes it a number";
        file.note(&keys::FIELDS, note);
    }
}

#[inline]
fn write_integer(out: &mut Vec<u8>, number: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
