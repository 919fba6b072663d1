//! The rows of an object in a text format, or of one that has a separator after each.

use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::Arc;

/// With a longer row, an object is taken to be in another format.
const MAX_LINE_BYTES: u64 = 512 << 20;

pub(super) struct Lines {
    input: Box<dyn BufRead>,
    line: Vec<u8>,
    is_array: bool,
    /// In csv, an empty line is a row of nulls. Elsewhere it is what an editor leaves.
    has_empty_rows: bool,
    has_begun: bool,
    has_ended: bool,
}

/// Rows that each end in a separator, which is not empty.
pub(super) struct Separated {
    input: Box<dyn BufRead>,
    row: Vec<u8>,
    separator: Arc<[u8]>,
}

impl Lines {
    pub fn new(input: Box<dyn BufRead>, is_array: bool, has_empty_rows: bool) -> Self {
        Self { input, line: Vec::new(), is_array, has_empty_rows, has_begun: false, has_ended: false }
    }

    #[inline]
    pub fn read(&mut self) -> io::Result<Option<&[u8]>> {
        while !self.has_ended {
            let is_first = !std::mem::replace(&mut self.has_begun, true);
            self.line.clear();
            if (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)? as u64
                == MAX_LINE_BYTES
            {
                return Err(io::Error::other("a line is longer than 512 MiB"));
            }
            self.has_ended = self.line.pop_if(|last| *last == b'\n').is_none();
            match (&*self.line, self.is_array) {
                (b"[", true) if is_first => {}
                (b"]", true) => self.is_array = false,
                (_, true) if self.has_ended => return Err(ErrorKind::UnexpectedEof.into()),
                (b"", _) if is_first && self.has_ended && !self.has_empty_rows => {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                (b"", _) if !self.has_empty_rows => {}
                (_, is_array) => {
                    self.line.pop_if(|last| is_array && *last == b',');
                    return Ok(Some(&self.line));
                }
            }
        }
        Ok(None)
    }
}

impl Separated {
    pub fn new(input: Box<dyn BufRead>, separator: Arc<[u8]>) -> Self {
        Self { input, row: Vec::new(), separator }
    }

    #[inline]
    pub fn read(&mut self) -> io::Result<Option<&[u8]>> {
        let Some(&last) = self.separator.last() else {
            return Err(io::Error::other("nothing separates its records, so they cannot be told apart"));
        };
        self.row.clear();
        let mut input = (&mut self.input).take(MAX_LINE_BYTES);
        while !self.row.ends_with(&self.separator) {
            if input.read_until(last, &mut self.row)? == 0 {
                return if self.row.is_empty() { Ok(None) } else { Err(ErrorKind::UnexpectedEof.into()) };
            }
        }
        Ok(self.row.strip_suffix(&*self.separator))
    }
}
