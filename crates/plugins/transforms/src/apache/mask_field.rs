//! `MaskField` overwrites fields with an empty value of their type, or with a replacement.

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::{DEFAULT_CAPACITY, Entry};
use culvert_record::{Arena, Decimal, Literal, Record, Schema, Value};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, in_hash_order, present};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.MaskField");

keys! {
    KEYS;
    /// The fields to mask. Nulls stay null.
    FIELDS: List = Key::new("fields").required();
    /// What strings and numbers become. Without it they become empty and zero, as do arrays, maps,
    /// booleans and times.
    REPLACEMENT: Text = Key::new("replacement");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let fields = names(section, &FIELDS);
    let fields = in_hash_order(&fields, DEFAULT_CAPACITY.max(fields.len() * 4 / 3 + 1), String::as_str);
    Some(copies(MaskField {
        part,
        replacement: section.parse(&REPLACEMENT, Replacement::new),
        fields: Reshaper::new(Masked(fields), plugin::uses_defaults(section)),
    }))
}

#[derive(Clone)]
struct MaskField {
    part: Part,
    replacement: Option<Replacement>,
    fields: Reshaper<Masked>,
}

impl Transform for MaskField {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        *datum = self.fields.apply(present(*datum)?, arena, |(), value| match &self.replacement {
            Some(replacement) => replacement.for_value(value, arena),
            None => emptied(value, arena),
        })?;
        Ok(Verdict::Keep)
    }
}

#[inline]
fn emptied<'a>(value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
    Ok(match value {
        Value::Null => Value::Null,
        Value::Boolean(_) => Value::Boolean(false),
        Value::Int8(_) => Value::Int8(0),
        Value::Int16(_) => Value::Int16(0),
        Value::Int32(_) => Value::Int32(0),
        Value::Int64(_) => Value::Int64(0),
        Value::Float32(_) => Value::Float32(0.0),
        Value::Float64(_) => Value::Float64(0.0),
        Value::String(_) | Value::Utf16(_) => Value::String(""),
        // Java's zero has no scale, and then fails in every converter.
        Value::Decimal(decimal) => Value::Decimal(arena.alloc(Decimal { unscaled: &[0], ..*decimal })),
        Value::Date(_) => Value::Date(0),
        Value::Time(_) => Value::Time(0),
        Value::Timestamp(_) => Value::Timestamp(0),
        Value::Array(_) => Value::Array(&[]),
        Value::Map(_) => Value::Map(&[]),
        Value::Bytes(_) | Value::Struct(_) => return Err(cannot_mask(value, "drop it with ReplaceField")),
    })
}

#[derive(Clone)]
struct Replacement {
    text: String,
    number: Option<Number>,
}

#[derive(Clone)]
struct Number {
    integer: i64,
    float: f64,
    decimal: Literal,
}

impl Replacement {
    fn new(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err("this cannot be empty; remove the key to get empty strings");
        }
        let arena = Arena::default();
        let number = Decimal::parse(text, &arena).zip(text.parse().ok()).map(|(decimal, float)| Number {
            integer: decimal.wrapping_to_i64(),
            float,
            decimal: Value::Decimal(&decimal).into(),
        });
        Ok(Self { text: text.to_owned(), number })
    }

    fn for_value<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
        let number = || {
            self.number
                .as_ref()
                .ok_or_else(|| cannot_mask(value, "make `replacement` a number, or remove it"))
        };
        Ok(match value {
            Value::Null => Value::Null,
            Value::String(_) | Value::Utf16(_) => Value::String(arena.alloc_str(&self.text)),
            Value::Int8(_) => Value::Int8(number()?.integer as i8),
            Value::Int16(_) => Value::Int16(number()?.integer as i16),
            Value::Int32(_) => Value::Int32(number()?.integer as i32),
            Value::Int64(_) => Value::Int64(number()?.integer),
            Value::Float32(_) => Value::Float32(number()?.float as f32),
            Value::Float64(_) => Value::Float64(number()?.float),
            Value::Decimal(original) => match number()?.decimal.copy_into(arena) {
                Value::Decimal(decimal) if let Some(scaled) = decimal.rescale(original.scale, arena) => {
                    Value::Decimal(arena.alloc(scaled))
                }
                finer => finer,
            },
            _ => return Err(cannot_mask(value, "`replacement` serves only strings and numbers")),
        })
    }
}

#[cold]
fn cannot_mask(value: Value<'_>, advice: &str) -> Error {
    Error::record(format!("cannot mask a value of type {}; {advice}", value.type_name()))
}

/// The rule that edits these fields.
#[derive(Clone)]
struct Masked(Vec<String>);

impl Rule for Masked {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let mark =
            |column: Column<()>| Column { edit: self.0.contains(&column.field.name).then_some(()), ..column };
        Ok(Outline::like(schema, Column::all(schema).map(mark)))
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<()>> {
        let mut draft = MapDraft::copy_of(entries);
        for name in &self.0 {
            draft.put(name, Some(()));
        }
        draft.finish()
    }
}
