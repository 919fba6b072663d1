//! The `csv` formatter, and the plainer rows of the `stdout` output.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_converters::string::Charset;
use culvert_record::java;

use super::Format;
use super::keys::{self, QuotePolicy};
use crate::column::{Cell, Column};
use crate::filters;
use crate::plugin_keys::own_or;
use culvert_job::time_pattern::TimePattern;

pub struct Csv {
    /// Empty if there is no header.
    header: Vec<String>,
    delimiter: String,
    quoting: Option<Quoting>,
    null: String,
    newline: &'static str,
    charset: Charset,
    /// Parallel to the columns.
    patterns: Vec<TimePattern>,
}

struct Quoting {
    policy: QuotePolicy,
    quote: String,
    escape: String,
    newline: &'static str,
    /// The bytes with which a delimiter, a quote or a line break starts.
    marks: [u8; 4],
}

impl Csv {
    pub fn read(section: &Section<'_>, columns: &[Column]) -> Option<Self> {
        section.declare(keys::CSV);
        let options = section.within("column_options");
        for (key, _) in options.entries() {
            filters::require(&options, key, key.rsplit_once('.').map_or(key, |(name, _)| name), columns);
        }
        let pattern = |column: &Column| {
            let own = options.within(&column.name);
            own.declare(keys::COLUMN_OPTIONS);
            let zone = own_or((&own, &keys::COLUMN_ZONE), (section, &keys::CSV_ZONE), java::zone)?;
            let in_zone = |text| TimePattern::embulk(text, zone.clone());
            own_or((&own, &keys::COLUMN_FORMAT), (section, &keys::CSV_TIME_FORMAT), in_zone)
        };
        let policy = section.get(&keys::QUOTE_POLICY);
        let (delimiter, quote) = (character(section, &keys::DELIMITER)?, character(section, &keys::QUOTE)?);
        let escape = character(section, &keys::ESCAPE);
        let escape = escape
            .unwrap_or_else(|| if policy == QuotePolicy::None { "\\".to_owned() } else { quote.clone() });
        let marks = [delimiter.as_bytes()[0], quote.as_bytes()[0], b'\r', b'\n'];
        let newline = section.get(&keys::INNER_NEWLINE).text();
        Some(Self {
            header: names_if(section.get(&keys::HEADER), columns),
            delimiter,
            quoting: Some(Quoting { policy, quote, escape, newline, marks }),
            null: section.verbatim(&keys::NULL)?.to_owned(),
            newline: section.get(&keys::NEWLINE).text(),
            charset: section.parse(&keys::CHARSET, str::parse)?,
            patterns: columns.iter().map(pattern).collect::<Option<_>>()?,
        })
    }

    pub fn for_stdout(section: &Section<'_>, columns: &[Column]) -> Option<Self> {
        section.declare(keys::STDOUT);
        let pattern = section
            .parse(&keys::STDOUT_ZONE, |zone| TimePattern::embulk(keys::TIME_FORMAT, java::zone(zone)?))?;
        Some(Self {
            header: names_if(section.get(&keys::PRINTS_NAMES), columns),
            delimiter: ",".to_owned(),
            quoting: None,
            null: String::new(),
            newline: "\n",
            charset: Charset::Utf8,
            patterns: vec![pattern; columns.len()],
        })
    }

    #[inline]
    fn write_text(&self, text: &str, out: &mut Vec<u8>) {
        let Some(quoting) = &self.quoting else { return out.extend_from_slice(text.as_bytes()) };
        let is_quoted = match quoting.policy {
            QuotePolicy::All => true,
            QuotePolicy::None => false,
            QuotePolicy::Minimal if quoting.next_mark(text).is_none() => text == self.null,
            QuotePolicy::Minimal => {
                text.contains(&*quoting.quote)
                    || text.contains(&*self.delimiter)
                    || text.contains(['\r', '\n'])
            }
        };
        let quote = if is_quoted { quoting.quote.as_bytes() } else { &[] };
        out.extend_from_slice(quote);
        quoting.write_escaped(text, &self.delimiter, out);
        out.extend_from_slice(quote);
    }
}

impl Quoting {
    #[inline]
    fn next_mark(&self, text: &str) -> Option<usize> {
        text.bytes().position(|byte| self.marks.contains(&byte))
    }

    fn write_escaped(&self, mut text: &str, delimiter: &str, out: &mut Vec<u8>) {
        let is_bare = self.policy == QuotePolicy::None;
        let special = if is_bare { delimiter } else { &self.quote };
        while let Some(at) = memchr::memchr3(special.as_bytes()[0], b'\r', b'\n', text.as_bytes()) {
            let (plain, rest) = text.split_at(at);
            let (found, after) =
                rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.ceil_char_boundary(1) });
            let is_break = found.starts_with(['\r', '\n']);
            out.extend_from_slice(plain.as_bytes());
            if found == special || is_break && is_bare {
                out.extend_from_slice(self.escape.as_bytes());
            }
            out.extend_from_slice(if is_break { self.newline } else { found }.as_bytes());
            text = after;
        }
        out.extend_from_slice(text.as_bytes());
    }
}

impl Format for Csv {
    fn charset(&self) -> Charset {
        self.charset
    }

    fn write_header(&self, out: &mut Vec<u8>) -> anyhow::Result<()> {
        let names: Vec<_> = self.header.iter().map(|name| Cell::String(name)).collect();
        if names.is_empty() { Ok(()) } else { self.write_row(&names, out) }
    }

    fn write_row(&self, row: &[Cell<'_>], out: &mut Vec<u8>) -> anyhow::Result<()> {
        for (index, cell) in row.iter().enumerate() {
            if index > 0 {
                out.extend_from_slice(self.delimiter.as_bytes());
            }
            match *cell {
                Cell::Null => out.extend_from_slice(self.null.as_bytes()),
                Cell::Boolean(truth) => self.write_text(if truth { "true" } else { "false" }, out),
                Cell::Long(number) => self.write_text(itoa::Buffer::new().format(number), out),
                Cell::Double(number) => self.write_text(&java::float(number).to_string(), out),
                Cell::String(text) | Cell::Json(text) => self.write_text(text, out),
                Cell::Timestamp(time) => self.write_text(&self.patterns[index].format(time), out),
            }
        }
        out.extend_from_slice(self.newline.as_bytes());
        Ok(())
    }
}

fn names_if(wanted: bool, columns: &[Column]) -> Vec<String> {
    columns.iter().filter(|_| wanted).map(|column| column.name.clone()).collect()
}

fn character(section: &Section<'_>, key: &Key<Text>) -> Option<String> {
    let text = section.verbatim(key)?;
    if text.chars().count() != 1 {
        section.error(key, "it must be one character; write a tab as \"\\t\", in double quotes");
        return None;
    }
    Some(text.to_owned())
}
