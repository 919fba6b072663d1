//! The delimiter of a file for which neither the config nor the command line names one.
//!
//! Excel's `sep=` line says it, or else the first row shows it. A row that can be read in two ways is refused, since
//! `1;2,5` split at its comma would pass for data.

use std::io::{self, BufRead, Cursor, Read};

use super::text::Lines;
use crate::sink::Sender;

/// Each delimiter that needs no naming, with what messages call it.
pub const DELIMITERS: [(u8, &str); 4] =
    [(b',', "commas"), (b';', "semicolons"), (b'\t', "tabs"), (b'|', "bars")];
/// Of a longer first row, only the start is looked at.
const MAX_PREVIEW_BYTES: usize = 1 << 20;

/// A file of delimited text, whose start has been read ahead.
pub struct Preview<R> {
    start: Vec<u8>,
    rest: R,
}

/// The first row that is not blank.
struct FirstRow {
    line: usize,
    /// The row, without what is in quotes.
    unquoted: Vec<u8>,
    is_complete: bool,
}

impl<R: BufRead> Preview<R> {
    /// Reads at least to the end of the first row.
    pub fn read(mut input: R) -> io::Result<Self> {
        let mut start = Vec::new();
        while start.len() < MAX_PREVIEW_BYTES && !FirstRow::of(&start).is_complete {
            let chunk = input.fill_buf()?;
            let length = chunk.len();
            if length == 0 {
                break;
            }
            start.extend_from_slice(chunk);
            input.consume(length);
        }
        Ok(Self { start, rest: input })
    }

    /// The line on which the first row starts.
    pub fn first_line(&self) -> usize {
        FirstRow::of(&self.start).line
    }

    /// The file's delimiter, or `default` if it shows none. `width` is how many cells a row should have, if that is
    /// known. The error says why there is no telling.
    pub fn delimiter(&self, default: u8, width: Option<usize>) -> Result<char, String> {
        match declared_delimiter(&self.start) {
            Some(delimiter) => Ok(delimiter),
            None => FirstRow::of(&self.start).delimiter(default, width).map(char::from),
        }
    }

    /// All of the file's lines, apart from a `sep=` line.
    pub fn into_lines(self, sender: &Sender<'_>) -> anyhow::Result<Lines<impl BufRead + use<R>>> {
        let has_sep_line = declared_delimiter(&self.start).is_some();
        let mut lines = Lines::new(Cursor::new(self.start).chain(self.rest));
        if has_sep_line {
            lines.next(sender)?;
        }
        Ok(lines)
    }
}

/// Fails for a `sep=` line among the rows, which shows that several files were joined, each with its header.
#[inline]
pub fn refuse_sep_line(row: &str) -> Result<(), &'static str> {
    match declared_in_line(row) {
        Some(_) => Err("a `sep=` line starts another file here; send each file on its own"),
        None => Ok(()),
    }
}

fn declared_delimiter(start: &[u8]) -> Option<char> {
    let line = start.split(|byte| b"\r\n".contains(byte)).next()?;
    declared_in_line(str::from_utf8(line).ok()?)
}

/// The delimiter of a line such as `sep=;`. A spreadsheet may have quoted that line, or padded it with empty cells.
#[inline]
fn declared_in_line(line: &str) -> Option<char> {
    let (name, rest) = line.strip_prefix('"').unwrap_or(line).split_at_checked(4)?;
    if !name.eq_ignore_ascii_case("sep=") {
        return None;
    }
    let mut padding = rest.chars();
    let delimiter = padding.next().filter(|&first| !first.is_alphanumeric() && first != '"')?;
    padding.all(|character| [delimiter, '"', ' '].contains(&character)).then_some(delimiter)
}

impl FirstRow {
    fn of(text: &[u8]) -> Self {
        let blank = &text[..text.len() - text.trim_ascii_start().len()];
        let row_start = blank.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |index| index + 1);
        let line_breaks = String::from_utf8_lossy(blank).replace("\r\n", "\n").matches(['\r', '\n']).count();
        let mut row = Self { line: line_breaks + 1, unquoted: Vec::new(), is_complete: false };
        let mut is_quoted = false;
        // A quote opens only at the start of a cell, or as the second of a doubled one.
        let mut may_open_quote = true;
        for &byte in &text[row_start..] {
            if is_quoted {
                is_quoted = byte != b'"';
            } else if byte == b'\r' || byte == b'\n' {
                row.is_complete = true;
                break;
            } else if byte == b'"' && may_open_quote {
                is_quoted = true;
                row.unquoted.push(byte);
            } else {
                may_open_quote = DELIMITERS.iter().any(|&(delimiter, _)| delimiter == byte);
                row.unquoted.push(byte);
            }
        }
        row
    }

    fn delimiter(&self, default: u8, width: Option<usize>) -> Result<u8, String> {
        let found: Vec<_> = DELIMITERS.into_iter().filter(|(byte, _)| self.unquoted.contains(byte)).collect();
        // A tab is rare in text, so where tabs are expected, one settles it.
        let has_expected_tab = default == b'\t' && self.unquoted.contains(&default);
        if found.is_empty() || width == Some(1) || has_expected_tab {
            return Ok(default);
        }
        if let [(only, _)] = found[..] {
            return Ok(only);
        }
        let fits = |delimiter| width.is_some_and(|width| self.has_width(delimiter, width));
        let fitting: Vec<_> = found.iter().map(|&(byte, _)| byte).filter(|&byte| fits(byte)).collect();
        if let [only] = fitting[..]
            && (only != b',' || !self.may_have_only_decimal_commas())
        {
            return Ok(only);
        }
        let names: Vec<_> = found.iter().map(|&(_, name)| name).collect();
        Err(format!("it may be separated by {}", names.join(" or by ")))
    }

    /// Whether `delimiter` makes `width` cells of the row, and none after those but empty ones.
    fn has_width(&self, delimiter: u8, width: usize) -> bool {
        let cells: Vec<_> = self.unquoted.split(|&byte| byte == delimiter).collect();
        cells.get(width..).is_some_and(|surplus| surplus.iter().all(|cell| cell.is_empty()))
    }

    /// Whether every comma stands between two digits.
    fn may_have_only_decimal_commas(&self) -> bool {
        let commas = self.unquoted.iter().filter(|&&byte| byte == b',').count();
        let is_decimal = |bytes: &&[u8]| matches!(bytes, [b'0'..=b'9', b',', b'0'..=b'9']);
        self.unquoted.windows(3).filter(is_decimal).count() == commas
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delimiter(text: &str, width: Option<usize>) -> Option<char> {
        Preview::read(text.as_bytes()).unwrap().delimiter(b',', width).ok()
    }

    #[test]
    fn the_first_row_shows_the_delimiter_outside_its_quotes() {
        assert_eq!(delimiter("id\n1;2\n", None), Some(','));
        assert_eq!(delimiter("\n \r\nid\tnote", None), Some('\t'));
        assert_eq!(delimiter("\"a,\n\"\"b,\";c\n1,5;2", None), Some(';'));
        assert_eq!(delimiter("id,\"a;b\"\n", None), Some(','));
        assert_eq!(delimiter("5\" disk;note\n", None), Some(';'));
    }

    #[test]
    fn a_sep_line_beats_the_first_row() {
        assert_eq!(delimiter("sep=;\r\na,b;c\r\n", None), Some(';'));
        assert_eq!(delimiter("\"SEP=\t\"\na,b\n", None), Some('\t'));
        assert_eq!(delimiter("sep=;x,y\n", None), None);
    }

    #[test]
    fn a_decimal_comma_is_never_taken_for_the_delimiter() {
        assert_eq!(delimiter("id;price, net\n", None), None);
        assert_eq!(delimiter("1;2,5\n", Some(2)), None);
        assert_eq!(delimiter("1,5;2,5\n", Some(3)), None);
        assert_eq!(delimiter("1,5;2,5\n", Some(2)), Some(';'));
        assert_eq!(delimiter("1,a;b,c\n", Some(3)), Some(','));
    }
}
