//! Which records can share a file.
//!
//! Java derives a file's schema from its first record, and fails or drops data when a later one has a
//! null or other headers. Here the first record gives the same schema, and such a later one widens it.

use culvert_error::Error;
use culvert_record::{Datum, Definition, Record, Schema, Type, Value, java};
use indexmap::IndexSet;

use crate::headers::HeaderType;
use crate::settings::Format;
use crate::{Field, SettingNames, Settings};

/// All that a file's schema depends on, besides the settings.
///
/// A layout's fingerprint is the hash of this type's `Debug` text, so the names of the types and fields count.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub key: Side,
    pub value: Side,
    pub null_timestamps: bool,
    /// Whether Parquet's lists need three levels, whatever the settings say. The old form holds no null element.
    pub null_elements: bool,
    pub headers: HeaderType,
    /// Without the envelope, a map's keys become the file's fields.
    pub map_keys: Option<MapKeys>,
}

/// The keys or the values of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Side {
    /// Their schema, or `None` if all are null.
    schema: Option<Schema>,
    /// Whether there is room for nulls, even if `schema` has none.
    widened: bool,
}

#[derive(Clone, Debug)]
pub struct MapKeys(pub IndexSet<String, foldhash::fast::RandomState>);

impl Shape {
    /// The shape of a file that starts with `record`, and follows a file of the shape `previous`.
    pub fn new(record: &Record<'_>, previous: Option<&Self>, settings: &Settings) -> Result<Self, Error> {
        let mut shape = previous.cloned().unwrap_or_default();
        for (field, side, datum) in
            [(Field::Key, &mut shape.key, &record.key), (Field::Value, &mut shape.value, &record.value)]
        {
            side.schema = datum.schema.cloned().or(side.schema.take());
            if settings.fields.contains(&field) {
                check(field, datum, settings)?;
                side.widened |= needs_widening(datum);
                shape.map_keys = MapKeys::of(datum).filter(|_| !settings.envelope);
            }
        }
        shape.null_timestamps |= settings.fields.contains(&Field::Timestamp) && record.timestamp.is_none();
        if settings.fields.contains(&Field::Headers) {
            shape.headers = shape.headers.widened_for(record.headers);
        }
        Ok(shape)
    }

    /// The shapes to try, in this order, for a record that cannot be written in this one.
    pub fn alternatives(&self, record: &Record<'_>, settings: &Settings) -> Vec<Self> {
        let has_old_lists = matches!(settings.format, Format::Parquet(options) if options.old_lists);
        let mut shapes = vec![self.clone()];
        // The type of headers is often a guess, which is no reason to fail a record.
        if self.headers.is_uniform() {
            shapes.push(Self { headers: HeaderType::raw(record.headers), ..self.clone() });
        }
        if has_old_lists && !self.null_elements {
            let widened = shapes.clone().into_iter().map(|shape| Self { null_elements: true, ..shape });
            shapes = shapes.into_iter().zip(widened).flat_map(<[Self; 2]>::from).collect();
        }
        shapes.split_off(1)
    }

    /// Whether the key or the value is written, and has only nulls without a schema.
    pub fn has_untyped_side(&self, settings: &Settings) -> bool {
        let is_untyped = |field, side: &Side| settings.fields.contains(&field) && side.schema.is_none();
        is_untyped(Field::Key, &self.key) || is_untyped(Field::Value, &self.value)
    }

    /// As in Java, a new schema ends a file even if its field is not written.
    #[inline]
    pub fn holds(&self, record: &Record<'_>, settings: &Settings) -> bool {
        let side_holds = |side: &Side, datum: &Datum<'_>| {
            side.holds(datum, settings) && self.map_keys.as_ref().is_none_or(|keys| keys.hold(datum))
        };
        !self.key.differs_from(&record.key)
            && !self.value.differs_from(&record.value)
            && settings.fields.iter().all(|field| match field {
                Field::Key => side_holds(&self.key, &record.key),
                Field::Value => side_holds(&self.value, &record.value),
                Field::Offset => true,
                Field::Timestamp => self.null_timestamps || record.timestamp.is_some(),
                Field::Headers => self.headers.holds(record.headers),
            })
    }
}

impl Side {
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Gives a side that has only nulls a schema, with room for them.
    pub fn assume(&mut self, schema: Schema) {
        *self = Self { schema: Some(schema), widened: true };
    }

    /// The schema of what is written; `None` if that is only nulls.
    pub fn written_schema(&self) -> Option<Schema> {
        let schema = self.schema.as_ref()?;
        Some(if self.widened { Definition::clone(schema).optional().into() } else { schema.clone() })
    }

    #[inline]
    pub fn is_widened(&self) -> bool {
        self.widened
    }

    #[inline]
    fn differs_from(&self, datum: &Datum<'_>) -> bool {
        self.schema.as_ref().zip(datum.schema).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// Whether there is room for `datum`, whose schema is this side's if both have one.
    #[inline]
    fn holds(&self, datum: &Datum<'_>, settings: &Settings) -> bool {
        if needs_widening(datum) {
            settings.envelope && (self.widened || self.schema.as_ref().is_some_and(|schema| schema.optional))
        } else {
            self.schema.is_some() && datum.schema.is_some()
        }
    }
}

/// Whether it is a null that no schema of its own allows.
#[inline]
fn needs_widening(datum: &Datum<'_>) -> bool {
    matches!(datum.value, Value::Null) && !datum.schema.is_some_and(|schema| schema.optional)
}

fn check(field: Field, datum: &Datum<'_>, settings: &Settings) -> Result<(), Error> {
    let name = field.name();
    let SettingNames { format, envelope } = settings.names;
    if needs_widening(datum) && !settings.envelope {
        return Err(Error::record(format!(
            "the {name} is null, which only the envelope can hold; set {envelope}=true, \
             or drop such records with a Filter transform"
        )));
    }
    if datum.schema.is_none() && !matches!(datum.value, Value::Null) {
        return Err(Error::wrong_type(format!(
            "the {name} has no schema, and Parquet and Avro files need one; use a {name}.converter that gives \
             one, or {format}=jsonl"
        )));
    }
    Ok(())
}

impl MapKeys {
    /// The keys of a required map, if they are required strings.
    fn of(datum: &Datum<'_>) -> Option<Self> {
        let (schema, Value::Map(entries)) = (datum.schema?, datum.value) else { return None };
        let Type::Map { keys, .. } = &schema.ty else { return None };
        (!schema.optional && keys.ty == Type::String && !keys.optional)
            .then(|| Self(entries.iter().map(|&(key, _)| java::text(key).to_string()).collect()))
    }

    pub fn position(&self, key: Value<'_>) -> Option<usize> {
        let Value::String(key) = key else { return None };
        self.0.get_index_of(key)
    }

    /// A map may lack keys only if null can stand in.
    fn hold(&self, datum: &Datum<'_>) -> bool {
        let (Some(Type::Map { values, .. }), Value::Map(entries)) =
            (datum.schema.map(|schema| &schema.ty), datum.value)
        else {
            return false;
        };
        (values.optional || entries.len() == self.0.len())
            && entries.iter().all(|&(key, _)| self.position(key).is_some())
    }
}

/// Unlike a set's own equality, this minds the order, which is that of the columns.
impl PartialEq for MapKeys {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_slice() == other.0.as_slice()
    }
}
