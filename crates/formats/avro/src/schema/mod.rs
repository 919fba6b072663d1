//! Avro's schemas, as a graph: a named type is one node however often it is used, and may hold itself.

mod default;
mod parse;
mod print;

use std::ops::Index;

use serde_json::Value as Json;

use crate::vocabulary::{DEBEZIUM_TYPE, INTERNAL_TYPE, MAP_ENTRY};

/// The attributes that Avro's grammar does not know, `logicalType` among them, in their order.
pub type Properties = serde_json::Map<String, Json>;

/// A whole schema. Index it with an [`Id`] to walk it; `to_string` gives the JSON that Java prints.
#[derive(Clone, Debug, PartialEq)]
pub struct AvroSchema {
    nodes: Vec<Node>,
    root: Id,
}

/// The place of a [`Node`] in its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub(crate) usize);

/// One type.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What its values are.
    pub kind: Kind,
    /// The type's other attributes.
    pub properties: Properties,
}

/// Avro's types.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "these are Avro's types of the same names")]
pub enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Array(Id),
    Map(Id),
    Union(Vec<Id>),
    Record(Record),
    Enum(Enum),
    Fixed(Fixed),
}

/// What records, enums and fixed types have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Name {
    /// The name with its namespace, if there is one.
    pub full: String,
    /// Other full names that the type answers to.
    pub aliases: Vec<String>,
    /// A description for people.
    pub doc: Option<String>,
}

/// A record type.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The type's name.
    pub name: Name,
    /// The fields, in the order in which they are written.
    pub fields: Vec<Field>,
}

/// A member of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Unique within its record.
    pub name: String,
    /// The field's type.
    pub ty: Id,
    /// A description for people.
    pub doc: Option<String>,
    /// What a reader takes when the writer had no such field.
    pub default: Option<Json>,
    /// Other names that the field answers to.
    pub aliases: Vec<String>,
}

/// An enum type.
#[derive(Clone, Debug, PartialEq)]
pub struct Enum {
    /// The type's name.
    pub name: Name,
    /// A value is written as its index here.
    pub symbols: Vec<String>,
    /// What a reader takes for a symbol that it lacks.
    pub default: Option<String>,
}

/// Bytes of one length.
#[derive(Clone, Debug, PartialEq)]
pub struct Fixed {
    /// The type's name.
    pub name: Name,
    /// The length.
    pub size: usize,
}

/// The logical types that Connect has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalType {
    /// On bytes or fixed. Connect allows scales that Avro does not: negative, or above the precision.
    Decimal {
        /// The most digits.
        precision: i64,
        /// The digits after the point.
        scale: i32,
    },
    /// On int.
    Date,
    /// On int.
    TimeMillis,
    /// On long.
    TimestampMillis,
}

impl AvroSchema {
    pub(crate) fn new(nodes: Vec<Node>, root: Id) -> Self {
        Self { nodes, root }
    }

    /// The outermost type.
    pub fn root(&self) -> Id {
        self.root
    }

    /// A schema for the same data, without the root's fields of the null type. They take no bytes, and Connect has no such type.
    pub fn without_null_fields(mut self) -> Self {
        if let Kind::Record(mut record) = self[self.root].kind.clone() {
            record.fields.retain(|field| self[field.ty].kind != Kind::Null);
            self.nodes[self.root.0].kind = Kind::Record(record);
        }
        self
    }

    /// Whether any of its types took the place of one of Debezium's, under [`Options`](crate::Options).
    pub fn has_native_debezium_types(&self) -> bool {
        self.nodes.iter().any(|node| node.properties.contains_key(DEBEZIUM_TYPE))
    }

    /// For a union of null and one other type, that type.
    pub fn nullable(&self, id: Id) -> Option<Id> {
        match self[id].kind {
            Kind::Union(ref branches) => match branches[..] {
                [null, other] | [other, null] if self[null].kind == Kind::Null => Some(other),
                _ => None,
            },
            _ => None,
        }
    }

    /// For a union of one type, that type.
    pub(crate) fn singleton(&self, id: Id) -> Option<Id> {
        match &self[id].kind {
            Kind::Union(branches) if branches.len() == 1 => Some(branches[0]),
            _ => None,
        }
    }

    /// For a record that stands for an entry of a Connect map, the types of its key and its value.
    pub(crate) fn map_entry(&self, id: Id) -> Option<[Id; 2]> {
        let Kind::Record(Record { name, fields }) = &self[id].kind else { return None };
        let is_marked = name.full == MAP_ENTRY || self[id].property(INTERNAL_TYPE) == Some("MapEntry");
        (is_marked && fields.iter().map(|field| &field.name).eq(["key", "value"]))
            .then(|| [fields[0].ty, fields[1].ty])
    }
}

impl Index<Id> for AvroSchema {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}

impl Node {
    /// The logical type, if Connect has it and it fits the physical one.
    pub fn logical(&self) -> Option<LogicalType> {
        let number = |name| self.properties.get(name).and_then(Json::as_i64);
        match (self.property("logicalType")?.to_ascii_lowercase().as_str(), &self.kind) {
            ("decimal", Kind::Bytes | Kind::Fixed(_)) => Some(LogicalType::Decimal {
                precision: number("precision").unwrap_or(crate::vocabulary::DEFAULT_PRECISION),
                scale: number("scale").unwrap_or(0).try_into().ok()?,
            }),
            ("date", Kind::Int) => Some(LogicalType::Date),
            ("time-millis", Kind::Int) => Some(LogicalType::TimeMillis),
            ("timestamp-millis", Kind::Long) => Some(LogicalType::TimestampMillis),
            _ => None,
        }
    }

    /// A property whose value is text.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name)?.as_str()
    }
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self { kind, properties: Properties::new() }
    }
}

impl Kind {
    /// The name of a record, enum or fixed type.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Record(Record { name, .. })
            | Self::Enum(Enum { name, .. })
            | Self::Fixed(Fixed { name, .. }) => Some(name),
            _ => None,
        }
    }

    /// Avro's word for it, such as `long` or `record`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bytes => "bytes",
            Self::String => "string",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Record(_) => "record",
            Self::Enum(_) => "enum",
            Self::Fixed(_) => "fixed",
        }
    }

    /// The full name, or else the keyword. No two branches of a union share it.
    pub fn label(&self) -> &str {
        self.name().map_or(self.keyword(), |name| &name.full)
    }
}

impl Name {
    /// A full name with no doc or aliases.
    pub fn new(full: impl Into<String>) -> Self {
        Self { full: full.into(), ..Self::default() }
    }

    /// What comes before the last dot; empty if there is none.
    pub fn namespace(&self) -> &str {
        split(&self.full).0
    }

    /// What comes after the last dot.
    pub fn simple(&self) -> &str {
        split(&self.full).1
    }
}

impl Field {
    /// A field with no doc, default or aliases.
    pub fn new(name: impl Into<String>, ty: Id) -> Self {
        Self { name: name.into(), ty, doc: None, default: None, aliases: Vec::new() }
    }
}

/// A full name's namespace, which may be empty, and its simple name.
pub(crate) fn split(full: &str) -> (&str, &str) {
    full.rsplit_once('.').unwrap_or(("", full))
}
