//! `HoistField` wraps a value, even a null, in a struct or a map of one field.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Datum, Definition, Field, Record, Schema, Type, Value};

use crate::memo::BySchema;
use crate::plugin::{Classes, Configured, Part, copies, key_and_value};
use crate::reshape::struct_datum;

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.HoistField");

keys! {
    KEYS;
    /// The name of the new field.
    FIELD: Text = Key::new("field").required();
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    Some(copies(HoistField { part, name: section.get(&FIELD)?.to_owned(), schemas: BySchema::default() }))
}

#[derive(Clone)]
struct HoistField {
    part: Part,
    name: String,
    schemas: BySchema<Schema>,
}

impl Transform for HoistField {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        *datum = if let Some(inner) = datum.schema {
            let outer = self.schemas.get(inner, || {
                let field = Field { name: self.name.clone(), schema: inner.clone() };
                Ok(Definition::new(Type::Struct(vec![field])).into())
            })?;
            struct_datum(arena.keep(outer.clone()), arena.alloc([datum.value]), arena)
        } else {
            let name = Value::String(arena.alloc_str(&self.name));
            Datum::schemaless(Value::Map(arena.alloc([(name, datum.value)])))
        };
        Ok(Verdict::Keep)
    }
}
