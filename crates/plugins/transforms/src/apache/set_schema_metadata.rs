//! `SetSchemaMetadata` sets the name or the version of a struct's schema.

use std::convert::Infallible;

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record, Schema, Value};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{Column, Outline, Reshaper, Rule};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.SetSchemaMetadata");

keys! {
    KEYS;
    /// The schema's new name.
    NAME: Text = Key::new("schema.name");
    /// The schema's new version.
    VERSION: Option<i32> = Key::new("schema.version");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let name = section.get(&NAME).map(str::to_owned);
    let version = section.get_if_set(&VERSION);
    if name.is_none() && version.is_none() {
        section.error(&NAME, "set this key, or `schema.version`, or both");
    }
    let structs = Reshaper::new(Metadata { name, version }, plugin::uses_defaults(section));
    Some(copies(SetSchemaMetadata { part, structs }))
}

#[derive(Clone)]
struct SetSchemaMetadata {
    part: Part,
    structs: Reshaper<Metadata>,
}

impl Transform for SetSchemaMetadata {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        match (datum.schema, datum.value) {
            (None, Value::Null) => {}
            (None, _) => {
                let reason = "there is no schema to change; set `value.converter` or `key.converter` to one that reads it";
                return Err(Error::wrong_type(reason));
            }
            _ => *datum = self.structs.rearrange(*datum, arena)?,
        }
        Ok(Verdict::Keep)
    }
}

#[derive(Clone)]
struct Metadata {
    name: Option<String>,
    version: Option<i32>,
}

impl Rule for Metadata {
    type Edit = Infallible;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Infallible>, Error> {
        let mut outline = Outline::like(schema, Column::all(schema));
        outline.attributes.name = self.name.as_ref().or(schema.name.as_ref()).cloned();
        outline.attributes.version = self.version.or(schema.version);
        Ok(outline)
    }
}
