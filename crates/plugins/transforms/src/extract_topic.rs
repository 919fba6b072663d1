//! `ExtractTopic`, which Aiven and Confluent each have under keys of their own.

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record, Value};

use crate::json_path::JsonPath;
use crate::plugin::{Part, SKIPS_MISSING};
use crate::reshape::value_or_null;
use crate::scalar;

/// Where the new topic's name is.
#[derive(Clone)]
pub(crate) enum Source {
    Whole(Part),
    Field(Part, String),
    Path(Part, JsonPath),
    /// The last header of this name.
    Header(String),
}

#[derive(Clone)]
pub(crate) struct ExtractTopic {
    source: Source,
    skips_missing: bool,
}

impl ExtractTopic {
    pub fn new(section: &Section<'_>, source: Source) -> Self {
        Self { source, skips_missing: section.get(&SKIPS_MISSING) }
    }

    fn find<'a>(&self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
        match &self.source {
            Source::Whole(part) => Ok(part.of(record).value),
            Source::Field(part, name) => value_or_null(*part.of(record), name, arena),
            Source::Path(part, path) => {
                let found = path.select(part.of(record).value, arena)?;
                Ok(found.and_then(|values| values.first().copied()).unwrap_or(Value::Null))
            }
            Source::Header(name) => {
                let header = record.headers.iter().rfind(|header| header.name == name);
                // The header converter's guess at a type must not change the name.
                Ok(match header.and_then(|header| header.raw) {
                    Some(raw) => str::from_utf8(raw).map_or(Value::Bytes(raw), Value::String),
                    None => Value::Null,
                })
            }
        }
    }
}

impl Transform for ExtractTopic {
    fn reads_headers(&self) -> bool {
        matches!(self.source, Source::Header(_))
    }

    fn routes(&self) -> bool {
        true
    }

    fn changes_data(&self) -> bool {
        false
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let topic = match self.find(record, arena)? {
            Value::Null => "",
            other @ (Value::Bytes(_)
            | Value::Decimal(_)
            | Value::Array(_)
            | Value::Map(_)
            | Value::Struct(_)) => {
                let found = other.type_name();
                return Err(Error::record(format!(
                    "a topic's name is text or a plain number, and not {found}"
                )));
            }
            value => scalar::text(value, arena),
        };
        if !topic.trim().is_empty() {
            record.topic = topic;
        } else if !self.skips_missing {
            return Err(Error::record(
                "the new topic is missing, null or blank; `skip.missing.or.null=true` keeps the old one",
            ));
        }
        Ok(Verdict::Keep)
    }
}
