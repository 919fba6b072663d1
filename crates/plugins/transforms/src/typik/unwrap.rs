//! `UnwrapTransformation` turns Protobuf's wrapper messages into plain optional fields.

use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Definition, Record, Schema, Type, Value};

use crate::plugin::{Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{Column, Outline, Reshaper, Rule};

pub(super) const CLASSES: Classes = key_and_value!(
    "ru.typik.kafka.connect.transform.UnwrapTransformation",
    "ru.nspk.tpp.kafka.connect.transformations.UnwrapTransformation"
);

choices! {
    /// Which wrappers are unwrapped.
    pub(crate) enum Wrappers { String = "string", All = "all" }
}

keys! {
    KEYS;
    /// `string` unwraps only `StringValue`. `all` also unwraps the wrappers of booleans, numbers and bytes.
    WRAPPERS: Wrappers = Key::new("culvert.wrappers").default("string");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let wrappers = section.get(&WRAPPERS);
    Some(copies(Unwrap { part, structs: Reshaper::new(wrappers, false) }))
}

#[derive(Clone)]
struct Unwrap {
    part: Part,
    structs: Reshaper<Wrappers>,
}

impl Transform for Unwrap {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        if matches!(datum.value, Value::Struct(_)) {
            *datum = self.structs.apply(*datum, arena, |(), wrapper| {
                let Value::Struct(wrapper) = wrapper else { return Ok(Value::Null) };
                Ok(wrapper.values.first().copied().unwrap_or(Value::Null))
            })?;
        }
        Ok(Verdict::Keep)
    }
}

impl Wrappers {
    /// The type inside `schema`, if that is a wrapper. Its shape decides, and not its name.
    fn wrapped(&self, schema: &Schema) -> Option<Type> {
        let [only] = schema.fields() else { return None };
        let is_wrapped = match only.schema.ty {
            Type::String => true,
            Type::Boolean | Type::Int32 | Type::Int64 | Type::Float32 | Type::Float64 | Type::Bytes => {
                match self {
                    Self::String => false,
                    Self::All => only.schema.logical().is_none(),
                }
            }
            _ => false,
        };
        (is_wrapped && only.name == "value").then(|| only.schema.ty.clone())
    }
}

impl Rule for Wrappers {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let columns = Column::all(schema).map(|column| match self.wrapped(&column.field.schema) {
            Some(ty) => column.edited((), Definition::new(ty).optional()),
            None => column,
        });
        Ok(Outline::named_like(schema, columns))
    }
}
