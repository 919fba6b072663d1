//! The records for a bare sink: a file, or standard input.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, ensure};

use super::csv::{self, Delimiter};
use super::{NamedFieldsSender, RecordSource, binary, jsonl, text};
use crate::Supplies;
use crate::schema::Record;
use crate::sink::Sender;

/// What a bare sink's input may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With a header.
    Csv,
    /// An object on each line.
    Jsonl,
    /// An object container file.
    Avro,
    /// A Parquet file.
    Parquet,
}

pub struct Input {
    path: Option<PathBuf>,
    format: Option<Format>,
    delimiter: Delimiter,
    schema: Option<Record>,
}

impl FromStr for Format {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match &*name.to_lowercase() {
            "csv" => Ok(Self::Csv),
            "jsonl" | "json" | "ndjson" => Ok(Self::Jsonl),
            "avro" => Ok(Self::Avro),
            "parquet" => Ok(Self::Parquet),
            _ => Err("use csv, jsonl, avro or parquet"),
        }
    }
}

impl Input {
    pub fn new(supplies: &Supplies, schema: Option<Record>) -> Self {
        let path = supplies.input.clone().filter(|path| path.as_os_str() != "-");
        let extension = path.as_ref().and_then(|path| path.extension()?.to_str());
        let delimiter = match supplies.delimiter {
            Some(delimiter) => Delimiter::Given(delimiter),
            None if extension == Some("tsv") => Delimiter::Default(b'\t'),
            None => Delimiter::Default(b','),
        };
        Self { format: supplies.input_format.or_else(|| extension?.parse().ok()), path, delimiter, schema }
    }

    fn open(&self, sender: &mut Sender<'_>) -> anyhow::Result<(String, Box<dyn Read>)> {
        let Some(path) = &self.path else {
            ensure!(!io::stdin().is_terminal(), "a bare sink needs records; pass --input, or pipe them in");
            sender.show_progress(None);
            return Ok(("standard input".to_owned(), Box::new(io::stdin())));
        };
        let bar = sender
            .show_progress(path.metadata().ok().map(|metadata| metadata.len()).filter(|&length| length > 0));
        Ok((path.display().to_string(), text::open(path, &bar)?))
    }
}

impl RecordSource for Input {
    fn send_to(&self, sender: &mut Sender<'_>) -> anyhow::Result<()> {
        let (name, mut bytes) = self.open(sender)?;
        let mut magic = Vec::new();
        bytes.by_ref().take(4).read_to_end(&mut magic).with_context(|| format!("cannot read {name}"))?;
        let format = self.format.or(match &*magic {
            b"Obj\x01" => Some(Format::Avro),
            b"PAR1" => Some(Format::Parquet),
            _ => None,
        });
        let is_binary = matches!(format, Some(Format::Avro | Format::Parquet));
        sender.begin(format!("{name}, {}", if is_binary { "row" } else { "line" }))?;
        let bytes = magic.chain(bytes);
        let mut output = NamedFieldsSender { sender, schema: self.schema.as_ref(), path: None };
        match format {
            Some(Format::Avro) => binary::send_avro(bytes, &mut output),
            Some(Format::Parquet) => binary::send_parquet(bytes, &mut output),
            _ => {
                let mut text = text::decoded(bytes, None);
                let mut start = Vec::new();
                while start.trim_ascii().is_empty()
                    && text.by_ref().take(64).read_until(b'\n', &mut start)? > 0
                {}
                match format.map_or(start.trim_ascii().starts_with(b"{"), |format| format == Format::Jsonl) {
                    true => jsonl::send(start.chain(text), &mut output),
                    false => csv::send(start.chain(text), self.delimiter, output.schema, output.sender),
                }
            }
        }
    }
}
