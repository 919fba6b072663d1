//! The Avro schema for a Connect schema.

use std::collections::{HashMap, HashSet};

use culvert_error::Error;
use culvert_record::{Definition, Schema, Type};
use serde_json::Value as Json;

use super::debezium::{NativeType, UUID_BYTES};
use super::decimal::DecimalType;
use super::{attributes, names};
use crate::vocabulary::{ANYTHING, INTERNAL_TYPE, MAP_ENTRY, UNNAMED, is_plain_key, is_union, parameter};
use crate::{AvroSchema, Enum, Field, Fixed, Id, Kind, Name, Node, Options, Record};

impl AvroSchema {
    /// The Avro schema for a Connect schema, or for schemaless data.
    pub fn from_connect(schema: Option<&Schema>, options: Options) -> Result<Self, Error> {
        let mut translator = Translator::new(options);
        let root = translator.translate(schema)?;
        Ok(translator.finish(root))
    }
}

/// Builds one [`AvroSchema`] from any number of Connect schemas and hand-made nodes.
///
/// A struct with the name of an earlier or enclosing one is the same record, so the result may be recursive.
pub struct Translator {
    options: Options,
    nodes: Vec<Node>,
    /// Each named type, with the names of its Connect fields.
    named: HashMap<String, (Id, Vec<String>)>,
    /// The types that were given a name here, with what they were made from.
    unnamed: Vec<(Definition, Id)>,
}

impl Translator {
    /// An empty schema.
    pub fn new(options: Options) -> Self {
        Self { options, nodes: Vec::new(), named: HashMap::new(), unnamed: Vec::new() }
    }

    /// Adds a node as it is, such as a record around translated types.
    pub fn add(&mut self, node: impl Into<Node>) -> Id {
        self.nodes.push(node.into());
        Id(self.nodes.len() - 1)
    }

    /// Adds the type for a Connect schema, or for schemaless data.
    pub fn translate(&mut self, schema: Option<&Schema>) -> Result<Id, Error> {
        let Some(schema) = schema else { return Ok(self.anything()) };
        if is_union(schema) {
            return self.union(schema);
        }
        let required = self.required(schema)?;
        if !schema.optional {
            return Ok(required);
        }
        let null = self.add(Kind::Null);
        // A field's default must be of its union's first type.
        let default_first =
            !matches!(schema.ty, Type::Struct(_)) && attributes::default(schema, self.options).is_some();
        Ok(self.add(Kind::Union(if default_first { vec![required, null] } else { vec![null, required] })))
    }

    /// The schema whose outermost type is `root`.
    pub fn finish(self, root: Id) -> AvroSchema {
        AvroSchema::new(self.nodes, root)
    }

    fn union(&mut self, schema: &Definition) -> Result<Id, Error> {
        let mut branches = Vec::from_iter(schema.optional.then(|| self.add(Kind::Null)));
        let mut labels = HashSet::new();
        for field in schema.fields() {
            let branch = self.required(&field.schema)?;
            let label = self.nodes[branch.0].kind.label();
            if !labels.insert(label.to_owned()) {
                return Err(Error::record(format!(
                    "an Avro union cannot hold `{label}` twice; for enums, set enhanced.avro.schema.support=true"
                )));
            }
            branches.push(branch);
        }
        Ok(self.add(Kind::Union(branches)))
    }

    /// The type for `schema`, as if it were not optional.
    fn required(&mut self, schema: &Definition) -> Result<Id, Error> {
        if let Some(native) = NativeType::of(schema, self.options) {
            return Ok(self.native(schema, native));
        }
        let kind = match &schema.ty {
            Type::Boolean => Kind::Boolean,
            Type::Int8 | Type::Int16 | Type::Int32 => Kind::Int,
            Type::Int64 => Kind::Long,
            Type::Float32 => Kind::Float,
            Type::Float64 => Kind::Double,
            Type::String => match self.enumeration(schema)? {
                Some(enumeration) => {
                    return self
                        .named(schema, Some(enumeration.name.full.clone()), |_| Kind::Enum(enumeration));
                }
                None => Kind::String,
            },
            Type::Bytes => match self.fixed_size(schema) {
                Some(size) => return self.fixed(schema, size),
                None => Kind::Bytes,
            },
            Type::Array(items) => Kind::Array(self.translate(Some(items))?),
            Type::Map { keys, values } if is_plain_key(keys, self.options) => {
                Kind::Map(self.translate(Some(values))?)
            }
            Type::Map { keys, values } => Kind::Array(self.map_entry(schema, keys, values)?),
            Type::Struct(_) => return self.record(schema),
        };
        Ok(self.add(Node { kind, properties: attributes::properties(schema, self.options) }))
    }

    fn native(&mut self, schema: &Definition, native: NativeType) -> Id {
        let kind = match native {
            NativeType::Date => Kind::Int,
            NativeType::Time(_) | NativeType::Timestamp(_) | NativeType::Instant => Kind::Long,
            NativeType::Decimal(_) => Kind::Bytes,
            NativeType::UuidText | NativeType::Json => Kind::String,
            NativeType::UuidBytes => {
                let make = |name| Kind::Fixed(Fixed { name, size: UUID_BYTES });
                return self.numbered(schema, "io.debezium.data.Uuid", make).0;
            }
        };
        self.add(Node { kind, properties: attributes::properties(schema, self.options) })
    }

    fn enumeration(&self, schema: &Definition) -> Result<Option<Enum>, Error> {
        let markers = [parameter::GENERALIZED_ENUM, parameter::ENUM];
        let found = markers.into_iter().find_map(|marker| Some((marker, schema.parameter(marker)?)));
        let Some((marker, full)) = found.filter(|_| self.options.enhanced || self.options.generalized) else {
            return Ok(None);
        };
        let mut name = Name::new(names::full(full, self.options)?);
        let about = |prefix| schema.parameter(&format!("{prefix}{}", name.simple())).map(str::to_owned);
        let default = about(parameter::ENUM_DEFAULT);
        name.doc = about(parameter::ENUM_DOC);
        let symbols =
            schema.parameters.iter().filter_map(|(key, _)| key.strip_prefix(marker)?.strip_prefix('.'));
        Ok(Some(Enum { name, symbols: symbols.map(str::to_owned).collect(), default }))
    }

    fn fixed_size(&self, schema: &Definition) -> Option<usize> {
        match DecimalType::of(schema, self.options) {
            Some(decimal) => decimal.size,
            None => schema.parameter(parameter::FIXED_SIZE)?.parse().ok(),
        }
    }

    fn fixed(&mut self, schema: &Definition, size: usize) -> Result<Id, Error> {
        let make = |name| Kind::Fixed(Fixed { name, size });
        match &schema.name {
            // Every Decimal has the same name, whatever its size and scale.
            Some(name) if schema.logical().is_some() => Ok(self.numbered(schema, name, make).0),
            _ => self.named(schema, schema.name.clone(), make),
        }
    }

    fn record(&mut self, schema: &Definition) -> Result<Id, Error> {
        let doc = schema.parameter(parameter::RECORD_DOC).map(str::to_owned);
        let next = Id(self.nodes.len());
        let make = |name| Kind::Record(Record { name: Name { doc, ..name }, fields: Vec::new() });
        let id = self.named(schema, schema.name.clone(), make)?;
        if id == next {
            for field in schema.fields() {
                let doc = schema.parameter(&format!("{}{}", parameter::FIELD_DOC, field.name));
                self.field(id, &field.name, &field.schema, doc)?;
            }
        }
        Ok(id)
    }

    fn map_entry(&mut self, map: &Definition, keys: &Schema, values: &Schema) -> Result<Id, Error> {
        let name = names::full(map.name.as_deref().unwrap_or(MAP_ENTRY), self.options)?;
        let make = |name| Kind::Record(Record { name, fields: Vec::new() });
        let (id, is_new) = self.numbered(&Definition::new(map.ty.clone()), &name, make);
        if is_new {
            if self.nodes[id.0].kind.label() != MAP_ENTRY {
                self.nodes[id.0].properties.insert(INTERNAL_TYPE.to_owned(), "MapEntry".into());
            }
            self.field(id, "key", keys, None)?;
            self.field(id, "value", values, None)?;
        }
        Ok(id)
    }

    fn field(&mut self, record: Id, name: &str, schema: &Schema, doc: Option<&str>) -> Result<(), Error> {
        let ty = self.translate(Some(schema)).map_err(|error| error.at(format_args!("field `{name}`")))?;
        let default = match attributes::default(schema, self.options) {
            // Null comes first in an optional struct's union, so no other default would be valid.
            Some(_) if schema.optional && matches!(schema.ty, Type::Struct(_)) => None,
            default => default.or(schema.optional.then_some(Json::Null)),
        };
        let name = names::simple(name, self.options)?;
        let fields = self.fields(record);
        if fields.iter().any(|field| field.name == name) {
            return Err(Error::record(format!("two fields have the Avro name `{name}`; rename one")));
        }
        fields.push(Field { doc: doc.map(str::to_owned), default, ..Field::new(name, ty) });
        Ok(())
    }

    fn fields(&mut self, record: Id) -> &mut Vec<Field> {
        match &mut self.nodes[record.0].kind {
            Kind::Record(record) => &mut record.fields,
            _ => unreachable!("only records are given fields"),
        }
    }

    /// The type of this name, which is made if it is new.
    fn named(
        &mut self,
        schema: &Definition,
        name: Option<String>,
        make: impl FnOnce(Name) -> Kind,
    ) -> Result<Id, Error> {
        let Some(name) = name else { return Ok(self.numbered(schema, UNNAMED, make).0) };
        let name = names::full(&name, self.options)?;
        let fields: Vec<_> = schema.fields().iter().map(|field| field.name.clone()).collect();
        match self.named.get(&name) {
            // A struct without fields marks the place where a recursive type comes back to itself.
            Some((id, known)) if fields.is_empty() || *known == fields => Ok(*id),
            Some(_) => Err(Error::record(format!("two different structs are named `{name}`; rename one"))),
            None => Ok(self.define(schema, make(Name::new(name)), fields)),
        }
    }

    /// The type that an equal schema was given, or a new one, called `stem` or `stem2` and so on.
    fn numbered(&mut self, schema: &Definition, stem: &str, make: impl FnOnce(Name) -> Kind) -> (Id, bool) {
        let schema = Definition { optional: false, ..schema.clone() };
        if let Some((_, id)) = self.unnamed.iter().find(|(known, _)| *known == schema) {
            return (*id, false);
        }
        let (mut name, mut number) = (stem.to_owned(), 1);
        while self.named.contains_key(&name) {
            number += 1;
            name = format!("{stem}{number}");
        }
        let id = self.define(&schema, make(Name::new(name)), Vec::new());
        self.unnamed.push((schema, id));
        (id, true)
    }

    fn define(&mut self, schema: &Definition, kind: Kind, fields: Vec<String>) -> Id {
        let name = kind.label().to_owned();
        let id = self.add(Node { kind, properties: attributes::properties(schema, self.options) });
        self.named.insert(name, (id, fields));
        id
    }

    /// The record with a nullable field for each kind of schemaless value.
    fn anything(&mut self) -> Id {
        if let Some((id, _)) = self.named.get(ANYTHING) {
            return *id;
        }
        let plain = Definition::new(Type::Struct(Vec::new()));
        let record = Kind::Record(Record { name: Name::new(ANYTHING), fields: Vec::new() });
        let anything = self.define(&plain, record, Vec::new());
        let fields = vec![Field::new("key", anything), Field::new("value", anything)];
        let entries = Definition::new(Type::Array(plain.into()));
        let (entry, _) = self.numbered(&entries, MAP_ENTRY, |name| Kind::Record(Record { name, fields }));
        let null = self.add(Kind::Null);
        let scalars =
            [Kind::Boolean, Kind::Bytes, Kind::Double, Kind::Float, Kind::Int, Kind::Long, Kind::String];
        let containers = [("array", Kind::Array(anything)), ("map", Kind::Array(entry))];
        for (name, kind) in scalars.into_iter().map(|kind| (kind.keyword(), kind)).chain(containers) {
            let ty = self.add(kind);
            let ty = self.add(Kind::Union(vec![null, ty]));
            self.fields(anything).push(Field { default: Some(Json::Null), ..Field::new(name, ty) });
        }
        anything
    }
}
