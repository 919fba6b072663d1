//! `JsonOrRawTransformation` moves a text field to one field if it is JSON, and to another if not.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_json as json;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Definition, Field, Record, Schema, Type, Value};

use crate::plugin::{Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{Column, Outline, Reshaper, Rule};
use crate::text::Texts;

pub(super) const CLASSES: Classes = key_and_value!(
    "ru.typik.kafka.connect.transform.JsonOrRawTransformation",
    "ru.nspk.tpp.kafka.connect.transformations.JsonOrRawTransformation"
);

keys! {
    KEYS;
    /// The string field to replace. A struct without it gets no new fields.
    SOURCE: Text = Key::new("source").required();
    /// The field for text that starts with a complete JSON value. It may have the source's name.
    JSON: Text = Key::new("target.json").required();
    /// The field for any other text. It may have the source's name.
    RAW: Text = Key::new("target.raw").required();
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let [source, json, raw] = [SOURCE, JSON, RAW].map(|key| section.get(&key).map(str::to_owned));
    let split = Split { source: source?, json: json?, raw: raw? };
    if split.json == split.raw {
        section.error(&RAW, "this must differ from `target.json`");
    }
    Some(copies(JsonOrRaw { part, structs: Reshaper::new(split, false), texts: Texts::default() }))
}

#[derive(Clone)]
struct JsonOrRaw {
    part: Part,
    structs: Reshaper<Split>,
    texts: Texts,
}

impl Transform for JsonOrRaw {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        if matches!(datum.value, Value::Struct(_)) {
            let mut found = None;
            *datum = self.structs.apply(*datum, arena, |kind, value| {
                let takes_it = value != Value::Null
                    && kind == *found.get_or_insert_with(|| TextKind::of(self.texts.of(value, arena), arena));
                Ok(if takes_it { value } else { Value::Null })
            })?;
        }
        Ok(Verdict::Keep)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    Json,
    Raw,
}

impl TextKind {
    /// As in the original, blanks alone count as JSON, although empty text does not.
    fn of(text: &str, arena: &Arena) -> Self {
        let is_blank = !text.is_empty() && text.trim_start_matches([' ', '\t', '\n', '\r']).is_empty();
        if is_blank || json::starts_with_value(text, arena) { Self::Json } else { Self::Raw }
    }
}

#[derive(Clone)]
struct Split {
    source: String,
    json: String,
    raw: String,
}

impl Rule for Split {
    type Edit = TextKind;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<TextKind>, Error> {
        let mut columns: Vec<_> = Column::all(schema).collect();
        if let Some(index) = columns.iter().position(|column| column.field.name == self.source) {
            if columns[index].field.schema.ty != Type::String {
                let source = &self.source;
                return Err(Error::wrong_schema(format!(
                    "the field `{source}` is not a string; Cast it first"
                )));
            }
            let targets =
                [(&self.json, TextKind::Json), (&self.raw, TextKind::Raw)].map(|(name, kind)| Column {
                    field: Field {
                        name: name.clone(),
                        schema: Definition::new(Type::String).optional().into(),
                    },
                    from: Some(index),
                    edit: Some(kind),
                });
            columns.splice(index..=index, targets);
        }
        Ok(Outline::named_like(schema, columns))
    }
}
