//! `ConcatFields` adds a field with the texts of others, end to end.

use bumpalo::collections::String as BumpString;
use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Definition, Field, Record, Schema, Type, Value};

use crate::plugin::{Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, present, value_or_null};
use crate::scalar;

pub(super) const CLASSES: Classes = key_and_value!("io.aiven.kafka.connect.transforms.ConcatFields");

keys! {
    KEYS;
    /// The fields to join.
    FIELDS: List = Key::new("field.names").required();
    /// The new field.
    OUTPUT: Text = Key::new("output.field.name").required();
    /// What goes between two texts.
    DELIMITER: Text = Key::new("delimiter");
    /// The text of a field that is missing or null.
    STAND_IN: Text = Key::new("field.replace.missing");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let [delimiter, stand_in] =
        [DELIMITER, STAND_IN].map(|key| section.get(&key).unwrap_or_default().to_owned());
    let fields = names(section, &FIELDS);
    let output = Reshaper::new(WithText(section.get(&OUTPUT)?.to_owned()), false);
    Some(copies(ConcatFields { part, fields, delimiter, stand_in, output }))
}

#[derive(Clone)]
struct ConcatFields {
    part: Part,
    fields: Vec<String>,
    delimiter: String,
    stand_in: String,
    output: Reshaper<WithText>,
}

impl Transform for ConcatFields {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = present(*self.part.of(record))?;
        let mut joined = BumpString::new_in(arena);
        for (index, field) in self.fields.iter().enumerate() {
            if index > 0 {
                joined.push_str(&self.delimiter);
            }
            match value_or_null(datum, field, arena)? {
                Value::Null => joined.push_str(&self.stand_in),
                value => joined.push_str(scalar::text(value, arena)),
            }
        }
        let joined = Value::String(joined.into_bump_str());
        *self.part.of(record) = self.output.apply(datum, arena, |(), _| Ok(joined))?;
        Ok(Verdict::Keep)
    }
}

/// The rule that adds a string of this name.
#[derive(Clone)]
struct WithText(String);

impl Rule for WithText {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let field = Field { name: self.0.clone(), schema: Definition::new(Type::String).optional().into() };
        Ok(Outline::bare(Column::all(schema).chain([Column::added(field, ())])))
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<()>> {
        let mut draft = MapDraft::copy_of(entries);
        draft.put(&self.0, Some(()));
        draft.finish()
    }
}
