//! A file's schema, and the way from a record to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use bumpalo::Bump;
use culvert_avro::{
    self as avro, AvroSchema, Encoder as ValueEncoder, Id, Kind, Name, Translator, write_long,
};
use culvert_error::Error;
use culvert_record::{Definition, Record, Schema, Type, Value};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::file::File;
use crate::settings::Format;
use crate::shape::{MapKeys, Shape};
use crate::topic_schemas::TopicSchemas;
use crate::{Encoder, Field, Settings, parquet};

/// The index 1, as Avro writes it.
const SECOND_BRANCH: u8 = 2;

/// The schema that the rows of one file share.
pub struct Layout {
    pub(crate) shape: Shape,
    /// A field that is always null takes no bytes, and is not among these.
    parts: Vec<(Field, ValueEncoder)>,
    file: File,
    pub(crate) schema: AvroSchema,
    fingerprint: u64,
    memory_bytes: usize,
    /// Set if a Parquet column would otherwise have the null type. The layout then belongs to one topic.
    typing: Option<(Arc<TopicSchemas>, Settings)>,
}

/// One output field, or the values of a map that stands for it.
struct Member {
    field: Field,
    /// The field's schema, or `None` if it is always null.
    schema: Option<Schema>,
    ty: Id,
}

impl Layout {
    pub(crate) fn new(shape: Shape, settings: &Settings, schemas: &Arc<TopicSchemas>) -> Result<Self, Error> {
        let mut layout = Self::with_null_fields(shape, settings, &[])?;
        if matches!(layout.file, File::Parquet(_)) && layout.shape.has_untyped_side(settings) {
            layout.fingerprint = xxh3_64_with_seed(schemas.topic.as_bytes(), layout.fingerprint);
            layout.typing = Some((Arc::clone(schemas), settings.clone()));
        }
        Ok(layout)
    }

    /// The `null_fields` have schemas in `shape`, but are always null, and take no bytes in a row.
    fn with_null_fields(shape: Shape, settings: &Settings, null_fields: &[Field]) -> Result<Self, Error> {
        let mut types = Translator::new(settings.mapping);
        // The value goes first, so that no type of the same name in the key changes its packed form.
        let mut order: Vec<_> = settings.fields.iter().copied().enumerate().collect();
        // For the same reason, the null fields go last.
        order.sort_by_key(|&(_, field)| (null_fields.contains(&field), field != Field::Value));
        let mut members = BTreeMap::new();
        for (position, field) in order {
            let member = Member::new(field, &shape, &mut types).map_err(|error| error.at(field.name()))?;
            members.insert(position, member);
        }
        let members: Vec<_> = members.into_values().collect();
        let root = root(&members, &shape, settings, &mut types)?;
        let schema = types.finish(root);

        let mut parts = Vec::new();
        for member in members.iter().filter(|member| member.schema.is_some()) {
            let encoder = ValueEncoder::new(member.schema.as_ref(), &schema, member.ty, settings.mapping)?;
            parts.push((member.field, encoder));
        }
        let file = match settings.format {
            Format::Avro(codec) => File::Avro { schema: schema.to_string().into(), codec },
            Format::Parquet(mut options) => {
                options.old_lists &= !shape.null_elements;
                // As in Java, a file without headers has no column for them, unless that would leave none.
                let no_headers =
                    members.iter().find(|member| member.field == Field::Headers && member.schema.is_none());
                let omitted = no_headers.filter(|_| members.len() > 1).map(|member| member.ty);
                let mut plan = parquet::Plan::new(&schema, omitted, options).map_err(|refusal| {
                    refusal.map_message(|text| format!("{text}, or use {}=avro", settings.names.format))
                })?;
                for field in null_fields {
                    plan.fill_with_nulls(field.name());
                }
                File::Parquet(plan.into())
            }
        };
        // The schemas and the plans for them each take memory in proportion to this text.
        let description = format!("{shape:?}");
        let (fingerprint, memory_bytes) = (xxh3_64(description.as_bytes()), 8 * description.len());
        Ok(Self { shape, parts, file, schema, fingerprint, memory_bytes, typing: None })
    }

    /// Whether it is the layout that [`Self::new`] would make of these.
    pub(crate) fn is_for(&self, shape: &Shape, schemas: &Arc<TopicSchemas>) -> bool {
        self.shape == *shape && self.typing.as_ref().is_none_or(|(own, _)| Arc::ptr_eq(own, schemas))
    }

    /// A hash that is equal for layouts whose rows may share a file, whenever and wherever they were made.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Starts a file. See [`Settings::encoder_bytes`] for what that costs.
    pub fn encoder(&self) -> Box<dyn Encoder> {
        if let Some(typed) = self.typed() {
            return typed.encoder();
        }
        self.file.encoder()
    }

    /// A layout for the same rows, whose columns of nulls have the types that their topic has shown by now.
    fn typed(&self) -> Option<Self> {
        let (schemas, settings) = self.typing.as_ref()?;
        let mut shape = self.shape.clone();
        let null_fields = schemas.complete(&mut shape);
        if null_fields.is_empty() {
            return None;
        }
        Self::with_null_fields(shape, settings, &null_fields).ok()
    }

    /// About how much memory the layout itself takes.
    pub(crate) fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    /// About how much memory an encoder gathers for the end of a file of so many rows.
    pub(crate) fn footer_bytes(&self, rows: usize, row_bytes: usize) -> usize {
        match &self.file {
            File::Avro { .. } => 0,
            File::Parquet(plan) => plan.footer_bytes(rows, row_bytes),
        }
    }

    /// Appends a record that the shape holds, in Avro's binary form.
    #[inline]
    pub(crate) fn encode(
        &self,
        record: &Record<'_>,
        scratch: &mut Bump,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let start = out.len();
        for (field, encoder) in &self.parts {
            match field {
                Field::Key => self.encode_side(record.key.value, encoder, out),
                Field::Value => match record.value.as_packed_avro() {
                    Some(packed) => {
                        // Where there is room for tombstones, null is the first branch.
                        out.extend(self.shape.value.is_widened().then_some(SECOND_BRANCH));
                        out.extend_from_slice(packed);
                        Ok(())
                    }
                    None => self.encode_side(record.value.value, encoder, out),
                },
                Field::Offset => {
                    write_long(out, record.offset);
                    Ok(())
                }
                Field::Timestamp => encoder.encode(record.timestamp.map_or(Value::Null, Value::Int64), out),
                Field::Headers => {
                    scratch.reset();
                    self.shape.headers.encode(record.headers, encoder, scratch, out)
                }
            }
            .map_err(|error| error.at(field.name()))?;
        }
        self.file.check(&out[start..])
    }

    #[inline]
    fn encode_side(&self, value: Value<'_>, encoder: &ValueEncoder, out: &mut Vec<u8>) -> Result<(), Error> {
        let (Some(keys), Value::Map(entries)) = (&self.shape.map_keys, value) else {
            return encoder.encode(value, out);
        };
        let mut values = vec![Value::Null; keys.0.len()];
        for &(key, value) in entries {
            let position = keys.position(key).ok_or_else(|| Error::record("a map key is not text"))?;
            values[position] = value;
        }
        values.into_iter().try_for_each(|value| encoder.encode(value, out))
    }
}

impl Member {
    fn new(field: Field, shape: &Shape, types: &mut Translator) -> Result<Self, Error> {
        let long = |optional| Some(Definition { optional, ..Definition::new(Type::Int64) }.into());
        let schema = match field {
            Field::Key => shape.key.written_schema(),
            Field::Value => shape.value.written_schema(),
            Field::Offset => long(false),
            Field::Timestamp => long(shape.null_timestamps),
            Field::Headers => shape.headers.schema(),
        };
        let schema = match (schema.as_ref().map(|schema| &schema.ty), &shape.map_keys) {
            (Some(Type::Map { values, .. }), Some(_)) => Some(values.clone()),
            _ => schema,
        };
        let ty = if schema.is_some() { types.translate(schema.as_ref())? } else { types.add(Kind::Null) };
        Ok(Self { field, schema, ty })
    }

    /// Whether it can be a file's record by itself.
    fn is_record(&self, settings: &Settings) -> Result<bool, Error> {
        let Some(schema) = self.schema.as_ref().filter(|_| self.field != Field::Headers) else {
            return Ok(false);
        };
        let alone = AvroSchema::from_connect(Some(schema), settings.mapping)?;
        Ok(matches!(alone[alone.root()].kind, Kind::Record(_)))
    }
}

/// The file's record: the envelope, a bare struct, or a field for each key of a bare map.
fn root(members: &[Member], shape: &Shape, settings: &Settings, types: &mut Translator) -> Result<Id, Error> {
    let fields = match (members, &shape.map_keys) {
        ([values], Some(keys)) => map_fields(keys, values.ty, settings)?,
        ([only], None) if !settings.envelope && only.is_record(settings)? => return Ok(only.ty),
        _ => {
            let field = |member: &Member| {
                let is_map = member.field == Field::Headers && member.schema.is_some();
                let ty = if is_map { types.add(Kind::Map(member.ty)) } else { member.ty };
                avro::Field::new(member.field.name(), ty)
            };
            members.iter().map(field).collect()
        }
    };
    let name = Name::new(match settings.format {
        Format::Avro(_) => "io.aiven.avro.output.schema.connector_records",
        Format::Parquet(_) => "io.aiven.parquet.output.schema.connector_records",
    });
    Ok(types.add(Kind::Record(avro::Record { name, fields })))
}

fn map_fields(keys: &MapKeys, values: Id, settings: &Settings) -> Result<Vec<avro::Field>, Error> {
    match keys.0.iter().find(|key| !avro::is_name(key)) {
        Some(key) => Err(Error::record(format!(
            "the map key `{key}` cannot be the name of a field; set {}=true",
            settings.names.envelope
        ))),
        None => Ok(keys.0.iter().map(|key| avro::Field::new(key, values)).collect()),
    }
}
