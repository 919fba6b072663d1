//! `CaseTransform` puts fields into upper or lower case.

use culvert_config::key_type::List;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Record, Schema, Type, Value};

use crate::plugin::{Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, present};
use crate::scalar;

pub(super) const CLASSES: Classes = key_and_value!("io.aiven.kafka.connect.transforms.CaseTransform");

choices! {
    /// The case to give.
    pub(crate) enum Case { Lower = "lower", Upper = "upper" }
}

keys! {
    KEYS;
    /// The fields. In a struct, only strings change. In a map, any value becomes text, and a missing one null.
    FIELDS: List = Key::new("field.names").required();
    /// The case to give them.
    CASE: Case = Key::new("case").required();
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let fields = Reshaper::new(Listed(names(section, &FIELDS)), false);
    Some(copies(CaseTransform { part, case: section.get(&CASE), fields }))
}

#[derive(Clone)]
struct CaseTransform {
    part: Part,
    case: Case,
    fields: Reshaper<Listed>,
}

impl Transform for CaseTransform {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        *datum = self.fields.apply(present(*datum)?, arena, |(), value| {
            let text = match (value, self.case) {
                (Value::Null, _) => return Ok(value),
                (Value::Utf16(_), _) => return Err(Error::record("it has half of a surrogate pair")),
                (_, Case::Lower) => scalar::text(value, arena).to_lowercase(),
                (_, Case::Upper) => scalar::text(value, arena).to_uppercase(),
            };
            Ok(Value::String(arena.alloc_str(&text)))
        })?;
        Ok(Verdict::Keep)
    }
}

/// The rule that edits these fields.
#[derive(Clone)]
struct Listed(Vec<String>);

impl Rule for Listed {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let columns = Column::all(schema).map(|column| {
            let is_edited = column.field.schema.ty == Type::String && self.0.contains(&column.field.name);
            Column { edit: is_edited.then_some(()), ..column }
        });
        Ok(Outline::like(schema, columns))
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<()>> {
        let mut draft = MapDraft::copy_of(entries);
        for name in &self.0 {
            draft.put(name, Some(()));
        }
        draft.finish()
    }
}
