//! CSV with a header, as RFC 4180 and spreadsheets have it.

use std::io::BufRead;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use culvert_record::{Arena, Struct, Value};

use super::text::{Lines, MOST_RECORD_BYTES, other_separator};
use crate::cdap::schema::Record;
use crate::cdap::sink::Sender;
use crate::json::record_of;

/// Without a `schema`, every cell is a string, or null if it is empty.
pub fn send(
    input: impl BufRead,
    delimiter: u8,
    schema: Option<&Record>,
    sender: &mut Sender<'_>,
) -> anyhow::Result<()> {
    let (mut rows, mut arena) = (Rows::new(input, delimiter), Arena::default());
    let Some(first) = rows.next(sender)? else { return Ok(()) };
    let header = Header::read(&rows.cells().collect::<Vec<_>>(), first, delimiter, schema)
        .map_err(|it| sender.fault(first, it))?;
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
                    .map(|it| if it.is_empty() { Value::Null } else { Value::String(it) });
                Ok(Struct { schema: &names, values: arena.alloc_slice_fill_iter(values) })
            }
        });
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
    fn read(cells: &[&str], line: usize, delimiter: u8, schema: Option<&Record>) -> Result<Self, String> {
        let mut names: Vec<_> = cells.iter().map(|name| name.trim().to_owned()).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let expected = char::from(delimiter).to_string();
        if let Some(other) = other_separator(&names.join(&expected), &expected) {
            return Err(format!("the header is separated by {other}; name the separator with --delimiter"));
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
        match cells.get(names.len()..).is_some_and(|surplus| surplus.iter().all(|cell| cell.is_empty())) {
            true => Ok(()),
            false => Err(format!(
                "it has {} cells, but the header on line {line} has {}; {TITLE}",
                cells.len(),
                names.len()
            )),
        }
    }
}

const TITLE: &str = "the header must come first, with no title above it";

/// The parser is fed by the line, so that each row knows where it starts, and a line break in a cell is always LF.
struct Rows<R> {
    lines: Lines<R>,
    parser: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    filled: (usize, usize),
}

impl<R: BufRead> Rows<R> {
    fn new(input: R, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { lines: Lines::new(input), parser, bytes: vec![0; 1024], ends: vec![0; 32], filled: (0, 0) }
    }

    /// Moves to the next row that is not blank, and returns its line.
    fn next(&mut self, sender: &Sender<'_>) -> anyhow::Result<Option<usize>> {
        let mut start = None;
        self.filled = (0, 0);
        while self.filled.0 <= MOST_RECORD_BYTES
            && let Some(line) = self.lines.next(sender)?
        {
            if line.text.is_empty() && start.is_none() {
                continue;
            }
            let (number, mut is_complete) = (*start.get_or_insert(line.number), false);
            for mut input in [line.text.as_bytes(), b"\n"] {
                while !input.is_empty() {
                    let (bytes, ends) = (&mut self.bytes[self.filled.0..], &mut self.ends[self.filled.1..]);
                    let (result, read, written, ended) = self.parser.read_record(input, bytes, ends);
                    (input, self.filled) = (&input[read..], (self.filled.0 + written, self.filled.1 + ended));
                    match result {
                        ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                        ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                        result => is_complete = result == ReadRecordResult::Record,
                    }
                }
            }
            match is_complete {
                true if self.bytes[..self.filled.0].trim_ascii().is_empty() => {
                    (start, self.filled) = (None, (0, 0))
                }
                true => return Ok(Some(number)),
                false => {}
            }
        }
        start.map_or(Ok(None), |line| {
            Err(sender.fault(line, format_args!("column {}: its quote is not closed", self.filled.1 + 1)))
        })
    }

    fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        let text = simdutf8::basic::from_utf8(&self.bytes[..self.filled.0])
            .expect("only ASCII was taken out of text");
        let mut start = 0;
        self.ends[..self.filled.1].iter().map(move |&end| &text[std::mem::replace(&mut start, end)..end])
    }
}
