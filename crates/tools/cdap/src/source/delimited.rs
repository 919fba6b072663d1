//! The File source's `csv`, `tsv` and `delimited`, whose cells go by position.
//!
//! A CSV library cannot split these rows: CDAP's delimiter may have several characters, and its quotes may stand anywhere.

use std::io::BufRead;

use culvert_record::{Arena, Struct};

use super::delimiter::{DELIMITERS, Preview};
use super::text::{Lines, MAX_RECORD_BYTES, MAX_TITLE_LINES};
use crate::schema::Record;
use crate::sink::Sender;

pub struct Delimited {
    /// `None` leaves it to each file.
    pub delimiter: Option<String>,
    pub skips_header: bool,
    /// As in CDAP, each quote then turns quoting on or off.
    pub has_quotes: bool,
    pub is_multiline: bool,
}

impl Delimited {
    /// `path` is a field's index and its value, which no cell holds.
    pub fn send(
        &self,
        input: impl BufRead,
        schema: &Record,
        path: Option<(usize, &str)>,
        sender: &mut Sender<'_>,
    ) -> anyhow::Result<()> {
        let mut names: Vec<_> = schema.names().collect();
        if let Some((index, _)) = path {
            names.remove(index);
        }
        let preview = Preview::read(input).map_err(|cause| sender.fault(1, cause))?;
        let delimiter = match &self.delimiter {
            Some(delimiter) => delimiter.clone(),
            None => {
                let found = preview.delimiter(b',', Some(names.len())).map_err(|cause| {
                    let fix = "set `format` to delimited, and `delimiter`";
                    sender.fault(preview.first_line(), format_args!("{cause}; {fix}"))
                })?;
                char::from(found).to_string()
            }
        };
        let mut lines = preview.into_lines(sender)?;
        let mut arena = Arena::default();
        let mut row = String::new();
        let mut rows_seen = 0;
        while let Some(number) = self.next_row(&mut lines, &mut row, sender)? {
            arena.reset();
            let cells = self.split(&row, &delimiter, &arena);
            if cells.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            rows_seen += 1;
            if rows_seen <= MAX_TITLE_LINES
                && let Err(cause) = self.check_start(&row, &cells, &names, rows_seen)
            {
                sender.retract();
                return Err(sender.fault(number, cause));
            }
            if rows_seen > 1 || !self.skips_header {
                sender.send(number, self.record(&cells, schema, path, &arena))?;
            }
        }
        Ok(())
    }

    fn next_row(
        &self,
        lines: &mut Lines<impl BufRead>,
        row: &mut String,
        sender: &Sender<'_>,
    ) -> anyhow::Result<Option<usize>> {
        let Some(first) = lines.next(sender)? else { return Ok(None) };
        let is_odd =
            |text: &str| self.has_quotes && memchr::memchr_iter(b'"', text.as_bytes()).count() % 2 == 1;
        let number = first.number;
        let mut is_open = is_odd(first.text);
        first.text.clone_into(row);
        while is_open
            && self.is_multiline
            && row.len() <= MAX_RECORD_BYTES
            && let Some(line) = lines.next(sender)?
        {
            is_open ^= is_odd(line.text);
            row.extend(["\n", line.text]);
        }
        let hint =
            if self.is_multiline { "" } else { "; for line breaks in a cell, set `enableMultilineSupport`" };
        if is_open {
            Err(sender.fault(number, format_args!("a quote is not closed{hint}")))
        } else {
            Ok(Some(number))
        }
    }

    fn split<'a>(&self, row: &'a str, delimiter: &str, arena: &'a Arena) -> Vec<&'a str> {
        if !self.has_quotes || !row.contains('"') {
            return row.split(delimiter).collect();
        }
        let mut cells = Vec::new();
        let mut start = 0;
        let mut counted = 0;
        let mut quotes = 0;
        for (end, _) in row.match_indices(delimiter) {
            quotes += row[counted..end].matches('"').count();
            counted = end;
            if quotes % 2 == 0 {
                cells.push(unquoted(&row[start..end], arena));
                start = end + delimiter.len();
            }
        }
        cells.push(unquoted(&row[start..], arena));
        cells
    }

    /// Finds a header that is not the skipped line, and would otherwise pass for data.
    fn check_start(&self, row: &str, cells: &[&str], names: &[&str], rows_seen: usize) -> Result<(), String> {
        if rows_seen == 1 {
            if !self.skips_header && is_header(cells, names) {
                tracing::warn!("the first line looks like a header; see `skipHeader`");
            }
            return Ok(());
        }
        // A title above the header need not show the file's delimiter.
        let pieces: Vec<_> = row.split(DELIMITERS.map(|(delimiter, _)| char::from(delimiter))).collect();
        if is_header(cells, names) || (self.delimiter.is_none() && is_header(&pieces, names)) {
            return Err("it is the header; remove the title above it".to_owned());
        }
        Ok(())
    }

    fn record<'a>(
        &self,
        cells: &[&'a str],
        schema: &'a Record,
        path: Option<(usize, &'a str)>,
        arena: &'a Arena,
    ) -> Result<Struct<'a>, String> {
        let width = schema.types.len() - usize::from(path.is_some());
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let hint =
                if self.has_quotes { "" } else { "; if cells are in quotes, set `enableQuotedValues`" };
            return Err(format!("it has {} cells, but the schema has {width} fields{hint}", cells.len()));
        }
        schema.fill(arena, |index, _, ty| match path {
            Some((field, path)) if field == index => ty.read_text(path, arena),
            _ => {
                let column = index - usize::from(path.is_some_and(|(field, _)| field < index));
                let value = ty.read_text(cells.get(column).copied().unwrap_or_default(), arena);
                value.map_err(|cause| format!("column {}: {cause}", column + 1))
            }
        })
    }
}

fn is_header(cells: &[&str], names: &[&str]) -> bool {
    cells.len() == names.len()
        && cells.iter().zip(names).all(|(cell, name)| cell.trim().eq_ignore_ascii_case(name))
}

/// Drops the quotes around a cell, and one of each doubled quote within them. CDAP drops every quote.
fn unquoted<'a>(cell: &'a str, arena: &'a Arena) -> &'a str {
    let Some((before, rest)) = cell.split_once('"') else { return cell };
    match rest.rsplit_once('"') {
        Some((inner, after)) if before.trim_ascii().is_empty() && after.trim_ascii().is_empty() => {
            arena.alloc_str(&[before, &inner.replace("\"\"", "\""), after].concat())
        }
        _ => cell,
    }
}
