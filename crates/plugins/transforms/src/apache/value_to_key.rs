//! `ValueToKey` replaces the key with a struct or a map of some of the value's fields.

use std::convert::Infallible;

use culvert_config::key_type::List;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Record, Schema};

use crate::plugin::{self, Classes, Configured, copies, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, field_named, present};

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "org.apache.kafka.connect.transforms.ValueToKey", keys: KEYS, configure }];

keys! {
    KEYS;
    /// The fields of the value that make up the key.
    FIELDS: List = Key::new("fields").required();
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>) -> Configured {
    Some(copies(ValueToKey(Reshaper::new(Only(names(section, &FIELDS)), plugin::uses_defaults(section)))))
}

#[derive(Clone)]
struct ValueToKey(Reshaper<Only>);

impl Transform for ValueToKey {
    fn makes_keys(&self) -> bool {
        true
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        record.key = self.0.rearrange(present(record.value)?, arena)?;
        Ok(Verdict::Keep)
    }
}

/// The rule that keeps only these fields.
#[derive(Clone)]
struct Only(Vec<String>);

impl Rule for Only {
    type Edit = Infallible;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Infallible>, Error> {
        let columns = self.0.iter().map(|name| {
            let (index, field) = field_named(schema, name)?;
            Ok(Column { field: field.clone(), from: Some(index), edit: None })
        });
        columns.collect::<Result<Vec<_>, _>>().map(Outline::bare)
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Infallible>> {
        let mut draft = MapDraft::new(entries, self.0.len());
        for name in &self.0 {
            draft.put(name, None);
        }
        draft.finish()
    }
}
