//! `KeyToValue` copies the key, or some of its fields, into the value.

use std::sync::LazyLock;

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Datum, Definition, Field, Record, Schema, Type};

use crate::memo::BySchema;
use crate::plugin::{Classes, Configured, copies, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, field_named, member, present};

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "io.aiven.kafka.connect.transforms.KeyToValue", keys: KEYS, configure }];

keys! {
    KEYS;
    /// The key's fields, or `*` for the whole key.
    KEY_FIELDS: List = Key::new("key.fields").required();
    /// Their names in the value, in the same order. An empty or missing one is the key's own, and `_key` for `*`.
    VALUE_FIELDS: Text = Key::new("value.fields");
}

fn configure(section: &Section<'_>) -> Configured {
    let mut new_names = section.get(&VALUE_FIELDS).unwrap_or_default().split(',').map(str::trim);
    let mut copied = Vec::<Copied>::new();
    for field in names(section, &KEY_FIELDS) {
        let name = match new_names.next().filter(|name| !name.is_empty()).unwrap_or(&field) {
            "*" => "_key".to_owned(),
            name => name.to_owned(),
        };
        if copied.iter().any(|earlier| earlier.name == name) {
            section.error(&VALUE_FIELDS, format_args!("two fields would be called `{name}`"));
        }
        copied.push(Copied { field: Some(field).filter(|field| field != "*"), name });
    }
    let maps = Reshaper::new(Merge { copied: copied.clone(), key: None }, false);
    Some(copies(KeyToValue { copied, maps, structs: BySchema::default() }))
}

#[derive(Clone)]
struct Copied {
    /// `None` for the whole key.
    field: Option<String>,
    name: String,
}

#[derive(Clone)]
struct KeyToValue {
    copied: Vec<Copied>,
    maps: Reshaper<Merge>,
    /// By the key's schema.
    structs: BySchema<Reshaper<Merge>>,
}

impl Transform for KeyToValue {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let (key, value) = (record.key, present(record.value)?);
        let reshaper = if value.schema.is_some() {
            let schema = schema_of(key)?;
            let merge = || Merge { copied: self.copied.clone(), key: Some(schema.clone()) };
            self.structs.get(schema, || Ok(Reshaper::new(merge(), false)))?
        } else {
            &mut self.maps
        };
        record.value = reshaper.apply(value, arena, |index, _| match &self.copied[index].field {
            Some(field) => Ok(member(key, field, false, arena).map_err(|error| error.at("the key"))?.value),
            None => Ok(key.value),
        })?;
        Ok(Verdict::Keep)
    }
}

fn schema_of(key: Datum<'_>) -> Result<&Schema, Error> {
    static SCALARS: LazyLock<[Schema; 4]> = LazyLock::new(|| {
        [Type::String, Type::Boolean, Type::Int64, Type::Float64].map(|ty| Definition::new(ty).into())
    });
    key.schema.or_else(|| SCALARS.iter().find(|scalar| scalar.ty.holds(key.value))).ok_or_else(|| {
        let found = key.value.type_name();
        Error::record(format!("the value has a schema, and the key is {found} without one"))
    })
}

/// The rule that puts each of `copied` in the place of the field of its name, or else at the end.
#[derive(Clone)]
struct Merge {
    copied: Vec<Copied>,
    /// The key's schema, for values that have one too.
    key: Option<Schema>,
}

impl Rule for Merge {
    /// An index into `copied`.
    type Edit = usize;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<usize>, Error> {
        let key = self.key.as_ref().expect("a struct has a schema");
        let mut columns = Vec::from_iter(Column::all(schema));
        for (index, Copied { field, name }) in self.copied.iter().enumerate() {
            let schema = match field {
                Some(field) => &field_named(key, field).map_err(|error| error.at("the key"))?.1.schema,
                None => key,
            };
            let added = Column::added(Field { name: name.clone(), schema: schema.clone() }, index);
            match columns.iter_mut().find(|column| column.field.name == *name) {
                Some(column) => *column = added,
                None => columns.push(added),
            }
        }
        Ok(Outline { attributes: Definition { default: None, ..Definition::clone(schema) }, columns })
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<usize>> {
        let mut draft = MapDraft::copy_of(entries);
        for (index, copied) in self.copied.iter().enumerate() {
            draft.put(&copied.name, Some(index));
        }
        draft.finish()
    }
}
