//! CSV with a header, as RFC 4180 and spreadsheets have it.

use std::io::BufRead;
use std::mem::replace;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use culvert_record::{Arena, Struct, Value};

use super::delimiter::{Preview, refuse_sep_line};
use super::text::{Line, Lines, MAX_RECORD_BYTES, MAX_TITLE_LINES};
use crate::schema::Record;
use crate::sink::Sender;
use culvert_job::json::record_of;

/// What is known of the delimiter before the file is read.
#[derive(Clone, Copy)]
pub enum Delimiter {
    /// The command line names this delimiter.
    Given(u8),
    /// This delimiter counts unless the file shows another.
    Default(u8),
}

/// Without a `schema`, every cell is a string, or null if it is empty.
pub fn send(
    input: impl BufRead,
    delimiter: Delimiter,
    schema: Option<&Record>,
    sender: &mut Sender<'_>,
) -> anyhow::Result<()> {
    let preview = Preview::read(input).map_err(|cause| sender.fault(1, cause))?;
    let delimiter = match delimiter {
        Delimiter::Given(delimiter) => delimiter,
        Delimiter::Default(default) => {
            let found = preview.delimiter(default, None).map_err(|cause| {
                sender
                    .fault(preview.first_line(), format_args!("{cause}; name the separator with --delimiter"))
            })?;
            let ascii = u8::try_from(found).ok().filter(u8::is_ascii);
            ascii.ok_or_else(|| {
                sender.fault(1, format_args!("the separator `{found}` is not in ASCII; save it with another"))
            })?
        }
    };
    let mut rows = Rows::new(preview.into_lines(sender)?, delimiter);
    let mut arena = Arena::default();
    let Some(first) = rows.next(sender)? else { return Ok(()) };
    let header = Header::read(&rows.cells().collect::<Vec<_>>(), first, schema)
        .map_err(|cause| sender.fault(first, cause))?;
    let names = record_of(&header.names);
    while let Some(line) = rows.next(sender)? {
        arena.reset();
        let cells = &*arena.alloc_slice_fill_iter(rows.cells());
        let record = header.check(cells).and_then(|()| match schema {
            Some(schema) => schema.fill(&arena, |index, _, ty| {
                let column = header.columns[index];
                let value = ty.read_text(column.map_or("", |column| cells[column]), &arena);
                value.map_err(|cause| format!("column {}: {cause}", column.unwrap_or_default() + 1))
            }),
            None => {
                let values = cells[..header.names.len()]
                    .iter()
                    .map(|cell| if cell.is_empty() { Value::Null } else { Value::String(cell) });
                Ok(Struct { schema: &names, values: arena.alloc_slice_fill_iter(values) })
            }
        });
        if record.is_err() && header.names.len() == 1 && cells.len() > 1 && line <= first + MAX_TITLE_LINES {
            sender.retract();
        }
        sender.send(line, record)?;
    }
    Ok(())
}

struct Header {
    names: Vec<String>,
    /// The column of each of the schema's fields.
    columns: Vec<Option<usize>>,
    line: usize,
}

impl Header {
    fn read(cells: &[&str], line: usize, schema: Option<&Record>) -> Result<Self, String> {
        let mut names: Vec<_> = cells.iter().map(|name| name.trim().to_owned()).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        if names.len() > 1 && cells[1..names.len()].iter().all(|name| name.starts_with(' ')) {
            return Err(
                "a space follows each separator, and would become part of each value; remove them".to_owned()
            );
        }
        for (index, name) in names.iter().enumerate() {
            if name.is_empty() || names[..index].contains(name) {
                return Err(format!("column {} needs a name of its own; {TITLE}", index + 1));
            }
        }
        let column_of = |field: &str| names.iter().position(|name| name.eq_ignore_ascii_case(field));
        let columns: Vec<_> = schema.iter().flat_map(|schema| schema.names().map(column_of)).collect();
        match (0..names.len()).find(|&column| schema.is_some() && !columns.contains(&Some(column))) {
            Some(column) => {
                Err(format!("the column `{}` is not in the sink's `schema`; {TITLE}", names[column]))
            }
            None => Ok(Self { names, columns, line }),
        }
    }

    #[inline]
    fn check(&self, cells: &[&str]) -> Result<(), String> {
        let Self { names, line, .. } = self;
        if cells.get(names.len()..).is_some_and(|surplus| surplus.iter().all(|cell| cell.is_empty())) {
            Ok(())
        } else {
            Err(format!(
                "it has {} cells, but the header on line {line} has {}; {TITLE}",
                cells.len(),
                names.len()
            ))
        }
    }
}

const TITLE: &str = "the header must come first, with no title above it";

/// Rows are read by the line, so that each knows where it starts, and a line break in a cell is always LF.
struct Rows<R> {
    lines: Lines<R>,
    delimiter: u8,
    quoted: QuotedRow,
    text: String,
    /// Where each cell is in `text`.
    cells: Vec<Range<usize>>,
}

impl<R: BufRead> Rows<R> {
    fn new(lines: Lines<R>, delimiter: u8) -> Self {
        Self { lines, delimiter, quoted: QuotedRow::new(delimiter), text: String::new(), cells: Vec::new() }
    }

    /// Moves to the next row that is not blank, and returns its line.
    fn next(&mut self, sender: &Sender<'_>) -> anyhow::Result<Option<usize>> {
        while let Some(Line { mut text, number, .. }) = self.lines.next(sender)? {
            refuse_sep_line(text).map_err(|cause| sender.fault(number, cause))?;
            let mut start = 0;
            self.cells.clear();
            if memchr::memchr(b'"', text.as_bytes()).is_none() {
                let ends = memchr::memchr_iter(self.delimiter, text.as_bytes()).chain([text.len()]);
                self.cells.extend(ends.map(|end| replace(&mut start, end + 1)..end));
            } else {
                self.quoted.length = 0;
                self.quoted.count = 0;
                while !self.quoted.add_line(text) {
                    let line = self.lines.next(sender)?.filter(|_| self.quoted.length <= MAX_RECORD_BYTES);
                    let column = self.quoted.count + 1;
                    text = line
                        .ok_or_else(|| {
                            sender.fault(number, format_args!("column {column}: its quote is not closed"))
                        })?
                        .text;
                }
                text = str::from_utf8(&self.quoted.bytes[..self.quoted.length])?;
                self.cells.extend(
                    self.quoted.ends[..self.quoted.count].iter().map(|&end| replace(&mut start, end)..end),
                );
            }
            text.clone_into(&mut self.text);
            if !self.cells().all(|cell| cell.trim_ascii().is_empty()) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        self.cells.iter().map(|cell| &self.text[cell.clone()])
    }
}

/// A row that has quotes, and so takes a parser. Its buffers are filled up to `length` and `count`.
struct QuotedRow {
    parser: Reader,
    bytes: Vec<u8>,
    length: usize,
    ends: Vec<usize>,
    count: usize,
}

impl QuotedRow {
    fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { parser, bytes: vec![0; 1024], length: 0, ends: vec![0; 32], count: 0 }
    }

    /// Says whether the row is complete.
    fn add_line(&mut self, line: &str) -> bool {
        let mut is_complete = false;
        for mut input in [line.as_bytes(), b"\n"] {
            while !input.is_empty() {
                let bytes = &mut self.bytes[self.length..];
                let ends = &mut self.ends[self.count..];
                let (result, read, written, ended) = self.parser.read_record(input, bytes, ends);
                input = &input[read..];
                self.length += written;
                self.count += ended;
                match result {
                    ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                    ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                    result => is_complete = result == ReadRecordResult::Record,
                }
            }
        }
        is_complete
    }
}
