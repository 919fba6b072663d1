//! `ReplaceField` drops and renames fields.

use std::convert::Infallible;

use culvert_config::key_type::List;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Record, Schema, Value};
use foldhash::{HashMap, HashSet};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.ReplaceField");

keys! {
    KEYS;
    /// The fields to keep; all, if it is empty.
    INCLUDE: List = Key::new("include").alias("whitelist");
    /// The fields to drop, even if `include` names them.
    EXCLUDE: List = Key::new("exclude").alias("blacklist");
    /// New names, as in `old:new,other:another`.
    RENAMES: List = Key::new("renames");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let [include, exclude] = [INCLUDE, EXCLUDE].map(|key| {
        if section.spelling(&key) != key.name {
            section.warn(&key, format_args!("honoured here, but Kafka 4 ignores it; write `{}`", key.name));
        }
        names(section, &key).into_iter().collect()
    });
    let mut renames = HashMap::default();
    for pair in section.get(&RENAMES) {
        if let Some((old, new)) = pair.split_once(':')
            && !new.is_empty()
            && !new.contains(':')
        {
            renames.insert(old.to_owned(), new.to_owned());
        } else {
            section.error(&RENAMES, format_args!("`{pair}` is not of the form `old:new`"));
        }
    }
    let fields = Reshaper::new(Selection { include, exclude, renames }, plugin::uses_defaults(section));
    Some(copies(ReplaceField { part, fields }))
}

#[derive(Clone)]
struct ReplaceField {
    part: Part,
    fields: Reshaper<Selection>,
}

impl Transform for ReplaceField {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        if !matches!(datum.value, Value::Null) {
            *datum = self.fields.rearrange(*datum, arena)?;
        }
        Ok(Verdict::Keep)
    }
}

#[derive(Clone)]
struct Selection {
    include: HashSet<String>,
    exclude: HashSet<String>,
    renames: HashMap<String, String>,
}

impl Selection {
    fn keeps(&self, name: &str) -> bool {
        !self.exclude.contains(name) && (self.include.is_empty() || self.include.contains(name))
    }
}

impl Rule for Selection {
    type Edit = Infallible;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Infallible>, Error> {
        let columns =
            Column::all(schema).filter(|column| self.keeps(&column.field.name)).map(|mut column| {
                if let Some(name) = self.renames.get(&column.field.name) {
                    column.field.name.clone_from(name);
                }
                column
            });
        Ok(Outline::like(schema, columns).required())
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Infallible>> {
        let mut draft = MapDraft::new(entries, entries.len());
        for (index, &(name, _)) in entries.iter().enumerate() {
            match name {
                Value::String(name) if self.keeps(name) => {
                    draft.carry(index, self.renames.get(name).map(String::as_str));
                }
                Value::String(_) => {}
                _ if self.include.is_empty() => draft.carry(index, None),
                _ => {}
            }
        }
        draft.finish()
    }
}
