//! The Connect schema for an Avro schema.

use std::collections::HashSet;

use culvert_error::Error;
use culvert_record::{Arena, Definition, Field, Logical, Schema, Type};
use serde_json::Value as Json;

use super::decoding::default_of;
use super::{MAX_DEPTH, MAX_NAMED_DEPTH};
use crate::vocabulary::{DEFAULT_PRECISION, UNION, UNNAMED, parameter};
use crate::{AvroSchema, Enum, Id, Kind, LogicalType, Node, Options, Record};

/// A named type is spelled out at each use, so a short schema can stand for a vast one.
const MAX_BYTES: usize = 32 << 20;

impl AvroSchema {
    /// The Connect schema. `version` is the root's, unless the schema has one of its own.
    ///
    /// Where a record holds itself, there is a struct of its name without fields. The values in that
    /// place carry the whole schema.
    pub fn to_connect(&self, version: Option<i32>, options: Options) -> Result<Schema, Error> {
        let mut mapper =
            Mapper { avro: self, options, open: Vec::new(), depth: 0, unions: 0, bytes_left: MAX_BYTES };
        mapper.schema(self.root(), Place { version, ..Place::default() })
    }
}

struct Mapper<'a> {
    avro: &'a AvroSchema,
    options: Options,
    /// The records around the present type.
    open: Vec<Id>,
    depth: usize,
    unions: usize,
    bytes_left: usize,
}

/// What a type takes from the place where it is used.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    optional: bool,
    field_default: Option<&'a Json>,
    version: Option<i32>,
}

impl Place<'_> {
    const OPTIONAL: Self = Self { optional: true, field_default: None, version: None };
}

impl Mapper<'_> {
    fn schema(&mut self, id: Id, place: Place<'_>) -> Result<Schema, Error> {
        if let Some(only) = self.avro.nullable(id) {
            return self
                .schema(only, Place { field_default: self.default_within(only, place), ..Place::OPTIONAL });
        }
        if let Some(only) = self.avro.singleton(id) {
            return self
                .schema(only, Place { field_default: self.default_within(only, place), ..Place::default() });
        }
        if self.depth == MAX_DEPTH {
            return Err(Error::record(format!("its types nest deeper than {MAX_DEPTH} levels")));
        }
        let node = &self.avro[id];
        let mut schema = if self.open.contains(&id) {
            let name = node.property("connect.name").unwrap_or(node.kind.label());
            Definition { name: Some(name.to_owned()), ..Definition::new(Type::Struct(Vec::new())) }
        } else {
            self.depth += 1;
            let mut schema = self.bare(id)?;
            self.depth -= 1;
            self.annotate(&mut schema, id, place)?;
            schema
        };
        schema.optional |= place.optional;
        self.bytes_left = self
            .bytes_left
            .checked_sub(weight(&schema))
            .ok_or_else(|| Error::record("it is too large, once each use of a named type is spelled out"))?;
        Ok(schema.into())
    }

    /// The field's default, for the one type of its union. As in Java, that type has a default only by its
    /// `connect.default`. But older converters wrote bytes there in base64, which only the field's own default shows.
    fn default_within<'p>(&self, only: Id, field: Place<'p>) -> Option<&'p Json> {
        let node = &self.avro[only];
        let is_bytes = matches!(node.kind, Kind::Bytes | Kind::Fixed(_));
        field.field_default.filter(|default| {
            is_bytes && default.is_string() && node.properties.contains_key("connect.default")
        })
    }

    /// The schema, without what the `connect.*` properties and the place add.
    fn bare(&mut self, id: Id) -> Result<Definition, Error> {
        let node = &self.avro[id];
        let mut schema = match (node.logical(), &node.kind) {
            (Some(logical), _) => logical_type(logical),
            (_, Kind::Null) => return Err(Error::record("Connect has no type for null alone")),
            (_, Kind::Boolean) => Definition::new(Type::Boolean),
            (_, Kind::Int) => Definition::new(match node.property("connect.type") {
                Some("int8") => Type::Int8,
                Some("int16") => Type::Int16,
                _ => Type::Int32,
            }),
            (_, Kind::Long) => Definition::new(Type::Int64),
            (_, Kind::Float) => Definition::new(Type::Float32),
            (_, Kind::Double) => Definition::new(Type::Float64),
            (_, Kind::Bytes | Kind::Fixed(_)) => Definition::new(Type::Bytes),
            (_, Kind::String) => Definition::new(Type::String),
            (_, Kind::Enum(enumeration)) => self.enumeration(enumeration),
            (_, Kind::Array(items)) => Definition::new(match self.avro.map_entry(*items) {
                Some([keys, values]) => self.map(Some(keys), values)?,
                None => Type::Array(self.schema(*items, Place::default())?),
            }),
            (_, Kind::Map(values)) => Definition::new(self.map(None, *values)?),
            (_, Kind::Union(branches)) => self.union(branches)?,
            (_, Kind::Record(record)) => self.record(id, record)?,
        };
        if let Kind::Fixed(fixed) = &node.kind {
            put(&mut schema, parameter::FIXED_SIZE, fixed.size);
        }
        Ok(schema)
    }

    fn map(&mut self, keys: Option<Id>, values: Id) -> Result<Type, Error> {
        let keys = match keys {
            Some(keys) => self.schema(keys, Place::default())?,
            None => Definition::new(Type::String).into(),
        };
        Ok(Type::Map { keys, values: self.schema(values, Place::default())? })
    }

    fn enumeration(&self, enumeration: &Enum) -> Definition {
        let mut parameters = Vec::new();
        for (prefix, text) in
            [(parameter::ENUM_DOC, &enumeration.name.doc), (parameter::ENUM_DEFAULT, &enumeration.default)]
        {
            let text = text.clone().filter(|_| self.options.meta_data);
            parameters.extend(text.map(|text| (format!("{prefix}{}", enumeration.name.simple()), text)));
        }
        let marker = if self.options.generalized { parameter::GENERALIZED_ENUM } else { parameter::ENUM };
        parameters.push((marker.to_owned(), enumeration.name.full.clone()));
        parameters.extend(enumeration.symbols.iter().enumerate().map(|(index, symbol)| {
            (
                format!("{marker}.{symbol}"),
                if self.options.generalized { index.to_string() } else { symbol.clone() },
            )
        }));
        Definition { parameters, ..Definition::new(Type::String) }
    }

    fn union(&mut self, branches: &[Id]) -> Result<Definition, Error> {
        let mut schema = Definition { name: Some(UNION.to_owned()), ..Definition::new(Type::Boolean) };
        if self.options.generalized {
            let name = format!("connect_union_{}", self.unions);
            self.unions += 1;
            put(&mut schema, parameter::GENERALIZED_UNION, &name);
            schema.name = Some(name);
        }
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for (index, &branch) in branches.iter().enumerate() {
            let name = match &self.avro[branch].kind {
                Kind::Null => {
                    schema.optional = true;
                    continue;
                }
                _ if self.options.generalized => format!("connect_union_field_{index}"),
                kind if self.options.enhanced => kind.label().to_owned(),
                kind => kind.name().map_or(kind.keyword(), |name| name.simple()).to_owned(),
            };
            if !names.insert(name.clone()) {
                return Err(Error::record(format!(
                    "two types of a union are called `{name}`; set enhanced.avro.schema.support=true"
                )));
            }
            fields.push(Field { name, schema: self.schema(branch, Place::OPTIONAL)? });
        }
        Ok(Definition { ty: Type::Struct(fields), ..schema })
    }

    fn record(&mut self, id: Id, record: &Record) -> Result<Definition, Error> {
        self.open.push(id);
        let is_named = self.depth <= MAX_NAMED_DEPTH;
        let mut fields = Vec::new();
        for field in &record.fields {
            let place = Place { field_default: field.default.as_ref(), ..Place::default() };
            let schema = self.schema(field.ty, place).map_err(|error| match is_named {
                true => error.at(format_args!("field `{}`", field.name)),
                false => error,
            })?;
            fields.push(Field { name: field.name.clone(), schema });
        }
        self.open.pop();
        let mut schema = Definition::new(Type::Struct(fields));
        if self.options.meta_data {
            let own = record.name.doc.clone().map(|doc| (parameter::RECORD_DOC.to_owned(), doc));
            let of_fields = record.fields.iter().filter_map(|field| {
                let doc = field.doc.clone()?;
                Some((format!("{}{}", parameter::FIELD_DOC, field.name), doc))
            });
            schema.parameters.extend(own.into_iter().chain(of_fields));
        }
        Ok(schema)
    }

    fn annotate(&mut self, schema: &mut Definition, id: Id, place: Place<'_>) -> Result<(), Error> {
        let node @ Node { properties, .. } = &self.avro[id];
        let name = node.property("connect.name").or(node.kind.name().map(|name| name.full.as_str()));
        let name = name.filter(|name| !name.starts_with(UNNAMED)).map(str::to_owned);
        schema.name = schema.name.take().or(name);
        let version = properties.get("connect.version").and_then(|version| version.as_i64()?.try_into().ok());
        schema.version = schema.version.or(version).or(place.version);
        if self.options.meta_data {
            schema.doc = node.property("connect.doc").map(str::to_owned);
        }
        let declared = properties.get("connect.parameters").and_then(Json::as_object);
        let declared = declared.filter(|_| self.options.meta_data).into_iter().flatten();
        for (key, value) in declared.chain(properties.iter().filter(|(key, _)| key.starts_with("avro"))) {
            put(schema, key, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        if schema.lacks_scale() {
            return Err(Error::record("a Decimal has no scale"));
        }
        let own_default = properties.get("connect.default");
        if self.options.meta_data && place.field_default.is_some() && own_default.is_none() {
            put(schema, parameter::FIELD_DEFAULT, true);
        }
        // As in Java, a default that does not fit its type is ignored.
        let default = place.field_default.or(own_default);
        if let Some(bytes) = default.and_then(|json| self.avro.encode_default(id, json)) {
            let arena = Arena::default();
            schema.optional |= place.optional;
            schema.default = default_of(self.avro, id, &schema.clone().into(), &bytes, &arena);
            self.bytes_left = self.bytes_left.saturating_sub(bytes.len() + arena.allocated_bytes());
        }
        Ok(())
    }
}

fn logical_type(logical: LogicalType) -> Definition {
    match logical {
        LogicalType::Date => Logical::Date.into(),
        LogicalType::TimeMillis => Logical::Time.into(),
        LogicalType::TimestampMillis => Logical::Timestamp.into(),
        LogicalType::Decimal { precision, scale } => {
            let mut schema = Logical::Decimal { scale }.into();
            if precision != DEFAULT_PRECISION {
                put(&mut schema, parameter::PRECISION, precision);
            }
            schema
        }
    }
}

/// Sets a parameter. One that is there already keeps its place.
fn put(schema: &mut Definition, key: &str, value: impl ToString) {
    match schema.parameters.iter_mut().find(|(known, _)| known == key) {
        Some((_, known)) => *known = value.to_string(),
        None => schema.parameters.push((key.to_owned(), value.to_string())),
    }
}

/// About the memory that a schema takes, without the schemas inside it.
fn weight(schema: &Definition) -> usize {
    let parameters = schema.parameters.iter().flat_map(|(key, value)| [key, value]);
    let texts = parameters
        .chain(schema.fields().iter().map(|field| &field.name))
        .chain(&schema.name)
        .chain(&schema.doc);
    size_of::<Definition>() + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
}
