//! `Drop` makes the key or the value null.

use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Datum, Definition, Record, Schema, Value};

use crate::memo::BySchema;
use crate::plugin::{Classes, Configured, Part, copies, key_and_value};

pub(super) const CLASSES: Classes = key_and_value!("io.confluent.connect.transforms.Drop");

choices! {
    /// What becomes of the schema.
    pub(crate) enum Behavior {
        Nullify = "nullify",
        Retain = "retain",
        Validate = "validate",
        ForceOptional = "force_optional",
    }
}

keys! {
    KEYS;
    /// Whether the schema goes too, stays, stays but has to be optional, or is made optional.
    BEHAVIOR: Behavior = Key::new("schema.behavior").default("nullify");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    Some(copies(DropPart { part, behavior: section.get(&BEHAVIOR), optional_schemas: BySchema::default() }))
}

#[derive(Clone)]
struct DropPart {
    part: Part,
    behavior: Behavior,
    optional_schemas: BySchema<Schema>,
}

impl Transform for DropPart {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        let schema = match (datum.schema, self.behavior) {
            (None, _) | (_, Behavior::Nullify) => None,
            (Some(schema), Behavior::Validate) if !schema.optional => {
                return Err(Error::record(
                    "the schema is not optional; set `schema.behavior=force_optional`",
                ));
            }
            (Some(schema), Behavior::Retain | Behavior::Validate) => Some(schema),
            (Some(schema), Behavior::ForceOptional) => {
                let learn = || Ok(Definition::clone(schema).optional().into());
                Some(arena.keep(self.optional_schemas.get(schema, learn)?.clone()))
            }
        };
        *datum = Datum { schema, value: Value::Null };
        Ok(Verdict::Keep)
    }
}
