//! The `jsonl` formatter.

use anyhow::anyhow;
use culvert_config::Section;
use culvert_converters::string::Charset;
use culvert_record::{Arena, java};

use super::{Format, keys};
use crate::column::{Cell, Column};
use crate::filters;
use culvert_job::json::{self, append, write_string};
use culvert_job::time_pattern::{Dialect, TimePattern};

pub struct Jsonl {
    /// Each column's name, and whether its text is JSON.
    columns: Vec<(String, bool)>,
    newline: &'static str,
    charset: Charset,
    pattern: TimePattern,
}

impl Jsonl {
    pub fn read(section: &Section<'_>, columns: &[Column]) -> Option<Self> {
        section.declare(keys::JSONL);
        let embedded = section.get(&keys::JSON_COLUMNS);
        for name in &embedded {
            filters::require(section, keys::JSON_COLUMNS.name, name, columns);
        }
        let zone = section.parse(&keys::JSONL_ZONE, java::zone)?;
        let pattern = |text: &str| match text.contains('%') {
            true => TimePattern::embulk(text, zone.clone()),
            false => TimePattern::java(text, Dialect::SimpleDateFormat, zone.clone()),
        };
        Some(Self {
            columns: columns
                .iter()
                .map(|column| (column.name.clone(), embedded.contains(&&*column.name)))
                .collect(),
            newline: section.get(&keys::ROW_END).text(),
            charset: section.parse(&keys::ENCODING, str::parse)?,
            pattern: section.parse(&keys::DATE_FORMAT, pattern)?,
        })
    }
}

impl Format for Jsonl {
    fn charset(&self) -> Charset {
        self.charset
    }

    fn keeps_empty_files(&self) -> bool {
        false
    }

    fn write_row(&self, row: &[Cell<'_>], out: &mut Vec<u8>) -> anyhow::Result<()> {
        out.push(b'{');
        for (index, (cell, (name, is_embedded))) in row.iter().zip(&self.columns).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_string(out, name);
            out.push(b':');
            match *cell {
                Cell::Null => append(out, "null"),
                Cell::Boolean(truth) => append(out, truth),
                Cell::Long(number) => json::write_integer(out, number),
                Cell::Double(number) if number.is_finite() => append(out, java::float(number)),
                Cell::Double(number) => append(out, format_args!("\"{}\"", java::float(number))),
                Cell::String(text) if *is_embedded => {
                    let arena = Arena::default();
                    let embedded = json::parse(text, &arena).and_then(|value| json::write(out, value));
                    embedded.map_err(|cause| anyhow!("column `{name}` is not JSON: {cause}"))?;
                }
                Cell::String(text) => write_string(out, text),
                Cell::Json(text) => append(out, text),
                Cell::Timestamp(time) => write_string(out, &self.pattern.format(time)),
            }
        }
        out.push(b'}');
        out.extend_from_slice(self.newline.as_bytes());
        Ok(())
    }
}
