//! The File source's `csv`, `tsv` and `delimited`, whose cells go by position.
//!
//! A CSV library cannot split these rows: CDAP's delimiter may have several characters, and its quotes may stand anywhere.

use std::io::BufRead;

use culvert_record::{Arena, Struct};

use super::delimiter::{DELIMITERS, Preview, refuse_sep_line};
use super::text::{Lines, MAX_RECORD_BYTES, MAX_TITLE_LINES};
use crate::schema::Record;
use crate::sink::Sender;

const NAME_IT: &str = "set `format` to delimited, and `delimiter`";

pub struct Delimited {
    /// `None` leaves it to each file.
    pub delimiter: Option<String>,
    pub skips_header: bool,
    /// Whether quotes protect a delimiter.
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
                    sender.fault(preview.first_line(), format_args!("{cause}; {NAME_IT}"))
                })?;
                found.to_string()
            }
        };
        let mut lines = preview.into_lines(sender)?;
        let mut arena = Arena::default();
        let mut row = String::new();
        let mut rows_seen = 0;
        while let Some(number) = self.next_row(&mut lines, &delimiter, &mut row, sender)? {
            arena.reset();
            let cells = self.split(&row, &delimiter, &arena);
            if cells.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            refuse_sep_line(&row).map_err(|cause| sender.fault(number, cause))?;
            rows_seen += 1;
            if rows_seen <= MAX_TITLE_LINES
                && let Err(cause) = self
                    .check_start(&row, &cells, &names, rows_seen)
                    .and_then(|()| self.check_delimiter(&row, cells.len(), names.len(), &arena))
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
        delimiter: &str,
        row: &mut String,
        sender: &Sender<'_>,
    ) -> anyhow::Result<Option<usize>> {
        let Some(first) = lines.next(sender)? else { return Ok(None) };
        let is_open_after = |line: &str, was_open| {
            if self.has_quotes && line.contains('"') {
                line.split(delimiter).fold(was_open, |is_open, piece| ends_in_quotes(piece, is_open))
            } else {
                was_open
            }
        };
        let number = first.number;
        let mut is_open = is_open_after(first.text, false);
        first.text.clone_into(row);
        while is_open
            && self.is_multiline
            && row.len() <= MAX_RECORD_BYTES
            && let Some(line) = lines.next(sender)?
        {
            is_open = is_open_after(line.text, true);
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
        let mut piece_start = 0;
        let mut is_quoted = false;
        for (end, _) in row.match_indices(delimiter) {
            is_quoted = ends_in_quotes(&row[piece_start..end], is_quoted);
            piece_start = end + delimiter.len();
            if !is_quoted {
                cells.push(unquoted(&row[start..end], arena));
                start = piece_start;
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

    /// Finds a row that contradicts the delimiter of the first, as the rows under a title may. Nulls would otherwise
    /// stand in for the cells that it seems to lack.
    fn check_delimiter(&self, row: &str, cells: usize, width: usize, arena: &Arena) -> Result<(), String> {
        if self.delimiter.is_some() || cells >= width {
            return Ok(());
        }
        for (other, name) in DELIMITERS {
            if self.split(row, &char::from(other).to_string(), arena).len() > cells {
                return Err(format!(
                    "it seems to be separated by {name}, unlike the first line; remove a title above it, or {NAME_IT}"
                ));
            }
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

/// Whether a quote is open at the end of `piece`, which holds no delimiter. A quote after a letter or a digit, as in
/// `5" disk`, opens nothing. In CDAP it does, and joins cells and rows.
fn ends_in_quotes(piece: &str, mut is_quoted: bool) -> bool {
    let mut may_open = true;
    for character in piece.chars() {
        if character != '"' {
            may_open = !character.is_alphanumeric();
        } else if is_quoted {
            is_quoted = false;
            may_open = true;
        } else {
            is_quoted = may_open;
        }
    }
    is_quoted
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
