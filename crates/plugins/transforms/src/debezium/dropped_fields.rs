//! `drop.fields.header.name`: a record's own header lists the fields that `ExtractNewRecordState` leaves out.

use std::convert::Infallible;

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_record::{Arena, Datum, Record, Schema, Value, java};

use crate::reshape::{Column, Outline, Reshaper, Rule};

keys! {
    pub(super) KEYS;
    /// A header whose value is an array of the fields to drop.
    HEADER: Text = Key::new("drop.fields.header.name");
    /// Whether they are dropped from the key too.
    FROM_KEY: bool = Key::new("drop.fields.from.key").default("false");
    /// Whether required fields stay.
    KEEPS_REQUIRED: bool = Key::new("drop.fields.keep.schema.compatible").default("true");
}

#[derive(Clone)]
pub(super) struct DroppedFields {
    header: String,
    from_key: bool,
    /// The latest header's list, with the plans made from it.
    latest: Reshaper<Without>,
}

impl DroppedFields {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        let from_key = section.get(&FROM_KEY);
        let rule = Without { names: Vec::new(), keeps_required: section.get(&KEEPS_REQUIRED) };
        Some(Self {
            header: section.given(&HEADER)?.to_owned(),
            from_key,
            latest: Reshaper::new(rule, false),
        })
    }

    pub fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<(), Error> {
        let header = record.headers.iter().find(|header| header.name == self.header);
        let names = match header.map_or(Value::Null, |header| header.datum.value) {
            Value::Null | Value::Array([]) => return Ok(()),
            Value::Array(names) => names,
            _ => return Err(Error::record(format!("the header `{}` is not an array of names", self.header))),
        };
        let Without { names: known, keeps_required } = self.latest.rule();
        let is_same = |(&name, known): (&Value<'_>, &String)| match name {
            Value::String(name) => name == known,
            other => java::text(other).to_string() == *known,
        };
        if names.len() != known.len() || !names.iter().zip(known).all(is_same) {
            let names = Vec::from_iter(names.iter().map(|&name| java::text(name).to_string()));
            self.latest = Reshaper::new(Without { names, keeps_required: *keeps_required }, false);
        }
        if self.from_key {
            record.key = self.reduced(record.key, arena)?;
        }
        record.value = self.reduced(record.value, arena)?;
        Ok(())
    }

    fn reduced<'a>(&mut self, datum: Datum<'a>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        if let Value::Struct(_) = datum.value { self.latest.rearrange(datum, arena) } else { Ok(datum) }
    }
}

#[derive(Clone)]
struct Without {
    names: Vec<String>,
    keeps_required: bool,
}

impl Rule for Without {
    type Edit = Infallible;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Infallible>, Error> {
        let stays = |column: &Column<Infallible>| {
            !self.names.contains(&column.field.name) || (self.keeps_required && !column.field.schema.optional)
        };
        Ok(Outline::like(schema, Column::all(schema).filter(stays)).required())
    }
}
