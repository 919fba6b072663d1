//! From a topic to its table's name.

use culvert_config::Section;
use culvert_error::Error;

use super::{JdbcSink, keys};
use crate::connection_config::Database;
use crate::databases::TableName;

const TOPIC: &str = "${topic}";
const SOURCE: &str = "${source.";

pub enum Naming {
    Format(Vec<Part>),
    Normalized(String),
    Mapped(Vec<(String, Vec<Part>)>),
    /// Debezium's format, with the fields of an event's `source` that it names.
    Events {
        format: String,
        source_fields: Vec<String>,
    },
}

/// What stands between two dots of a name.
#[derive(Default)]
pub struct Part {
    text: String,
    is_quoted: bool,
}

/// A name's parts, with the topic filled in.
#[derive(Debug, PartialEq, Eq)]
pub struct Parts {
    /// As Java reads it: a topic's own dots separate parts too.
    pub split: Vec<String>,
    /// With the topic in one piece, for where Java would fail.
    pub whole: Vec<String>,
}

impl Naming {
    pub fn read(file: &Section<'_>) -> Option<Self> {
        let mapping = file.get(&keys::TABLE_MAPPING);
        let normalizes = file.get(&keys::NORMALIZE);
        if !mapping.is_empty() {
            let item = |item: &&str| {
                let (topic, table) = item.split_once(':').ok_or(format!("`{item}` is not `topic:table`"))?;
                Ok::<_, String>((topic.trim().to_owned(), parse(table.trim())?))
            };
            return file
                .parse(&keys::TABLE_MAPPING, |_| mapping.iter().map(item).collect())
                .map(Self::Mapped);
        }
        file.parse(&keys::TABLE_FORMAT, |format| {
            parse(format).map(|parts| {
                if normalizes { Self::Normalized(format.to_owned()) } else { Self::Format(parts) }
            })
        })
    }

    /// From a format of Debezium's.
    pub fn of_events(format: &str) -> Result<Self, String> {
        let named = format.split(SOURCE).skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned()));
        let source_fields: Vec<_> = named.collect();
        let sample = fill(format, "topic", source_fields.iter().map(|field| (field, "field")));
        if sample.contains("${") {
            return Err("the only variables are `${topic}` and `${source.<field>}`".to_owned());
        }
        parse(&sample)?;
        Ok(Self::Events { format: format.to_owned(), source_fields })
    }

    /// The fields of a change event's `source` on which its table depends.
    #[inline]
    pub fn source_fields(&self) -> &[String] {
        match self {
            Self::Events { source_fields, .. } => source_fields,
            _ => &[],
        }
    }

    /// `source` has a value for each of [`Self::source_fields`].
    pub fn parts(&self, topic: &str, source: &[String]) -> Result<Parts, Error> {
        let parts = match self {
            Self::Events { format, source_fields } => {
                let values = source_fields.iter().zip(source.iter().map(String::as_str));
                &parse(&fill(format, &topic.replace('.', "_"), values)).map_err(Error::record)?
            }
            Self::Format(parts) => parts,
            Self::Normalized(format) => {
                let text = format
                    .replace(TOPIC, topic)
                    .replace(|character: char| !character.is_ascii_alphanumeric(), "_");
                &vec![Part { text, is_quoted: true }]
            }
            Self::Mapped(tables) => match tables.iter().find(|(listed, _)| listed == topic) {
                Some((_, parts)) => parts,
                None => {
                    return Err(Error::config(format!("`{}` lacks `{topic}`", keys::TABLE_MAPPING.name)));
                }
            },
        };
        Ok(Parts::new(parts, topic))
    }
}

impl Parts {
    pub fn new(parts: &[Part], topic: &str) -> Self {
        let whole: Vec<_> = parts.iter().map(|part| part.text.replace(TOPIC, topic)).collect();
        let pieces = parts
            .iter()
            .zip(&whole)
            .flat_map(|(part, text)| text.split(|character| character == '.' && !part.is_quoted));
        Self { split: pieces.map(str::to_owned).collect(), whole }
    }

    /// The tables that it may mean to a sink's dialect, the likelier first.
    pub fn tables(&self, sink: &JdbcSink) -> Vec<TableName> {
        let names = self.names(&sink.database).into_iter();
        names.flat_map(|name| sink.database.dialect().tables_meant(name, sink.flavor)).collect()
    }

    /// The names that it may stand for, the likelier first. Of more than three parts, Java keeps two.
    pub fn names(&self, database: &Database) -> Vec<TableName> {
        let table = |parts: &Vec<String>| {
            let part = |index: usize| parts.get(index).map(|part| database.stored_name(part));
            let (catalog, schema, name) = match parts.len() {
                1 => (None, None, part(0)),
                3 => (part(0), part(1), part(2)),
                _ => (None, part(0), part(1)),
            };
            TableName { catalog, schema, name: name.unwrap_or_default() }
        };
        let is_whole = |parts: &&Vec<String>| parts.iter().all(|part| !part.is_empty());
        let mut tables: Vec<_> = [&self.split, &self.whole].into_iter().filter(is_whole).map(table).collect();
        tables.dedup();
        tables
    }
}

fn fill<'a>(format: &str, topic: &str, source: impl Iterator<Item = (&'a String, &'a str)>) -> String {
    let mut name = format.replace(TOPIC, topic);
    for (field, value) in source {
        name = name.replace(&format!("{SOURCE}{field}}}"), value);
    }
    name
}

/// Splits at the dots outside quotes. Inside them, a doubled quote stands for itself.
pub fn parse(name: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    let mut part = Part::default();
    let mut quote = None;
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('.', None) => parts.push(std::mem::take(&mut part)),
            ('"' | '`', None) if part.text.is_empty() => (quote, part.is_quoted) = (Some(character), true),
            (_, Some(open)) if character == open && characters.next_if_eq(&open).is_none() => quote = None,
            _ => part.text.push(character),
        }
    }
    parts.push(part);
    if quote.is_some() || parts.iter().any(|part| part.text.is_empty()) {
        return Err(format!("`{name}` has an empty part, or a quote that is not closed"));
    }
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_format_can_quote_and_only_unquoted_dots_separate() {
        let parts = |format, topic| Parts::new(&parse(format).unwrap(), topic);
        assert_eq!(parts("s.in_${topic}", "a.b").split, ["s", "in_a", "b"]);
        assert_eq!(parts("s.in_${topic}", "a.b").whole, ["s", "in_a.b"]);
        assert_eq!(parts(r#""s""."."${topic}""#, "a\".b").split, ["s\".", "a\".b"]);
        assert!(["", "a..b", "\"a"].iter().all(|name| parse(name).is_err()));
    }
}
