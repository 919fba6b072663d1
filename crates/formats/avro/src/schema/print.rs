//! A schema's JSON, in Java's order of attributes: a registry tells schemas apart by this text.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Value as Json, json};

use super::{AvroSchema, Field, Id, Kind, Properties, split};

impl fmt::Display for AvroSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Printer { schema: self, defined: HashSet::new() }.node(self.root, ""))
    }
}

struct Printer<'a> {
    schema: &'a AvroSchema,
    defined: HashSet<Id>,
}

impl Printer<'_> {
    fn node(&mut self, id: Id, namespace: &str) -> Json {
        let node = &self.schema[id];
        let mut object = Properties::new();
        let mut put = |key: &str, value: Json| {
            if !value.is_null() {
                object.insert(key.to_owned(), value);
            }
        };
        put("type", node.kind.keyword().into());
        if let Some(name) = node.kind.name() {
            if !self.defined.insert(id) {
                return relative(&name.full, namespace).into();
            }
            put("name", name.simple().into());
            put("namespace", (name.namespace() != namespace).then(|| name.namespace()).into());
            put("doc", name.doc.clone().into());
        }
        match &node.kind {
            Kind::Union(branches) => return branches.iter().map(|&id| self.node(id, namespace)).collect(),
            Kind::Array(items) => put("items", self.node(*items, namespace)),
            Kind::Map(values) => put("values", self.node(*values, namespace)),
            Kind::Record(record) => {
                put(
                    "fields",
                    record.fields.iter().map(|field| self.field(field, record.name.namespace())).collect(),
                );
            }
            Kind::Enum(enumeration) => {
                put("symbols", enumeration.symbols.clone().into());
                put("default", enumeration.default.clone().into());
            }
            Kind::Fixed(fixed) => put("size", fixed.size.into()),
            primitive if node.properties.is_empty() => return primitive.keyword().into(),
            _ => {}
        }
        object.extend(node.properties.clone());
        if let Some(name) = node.kind.name().filter(|name| !name.aliases.is_empty()) {
            let aliases = name.aliases.iter().map(|alias| relative(alias, name.namespace()));
            object.insert("aliases".to_owned(), aliases.collect());
        }
        object.into()
    }

    fn field(&mut self, field: &Field, namespace: &str) -> Json {
        let mut object = json!({ "name": field.name });
        object["type"] = self.node(field.ty, namespace);
        if let Some(doc) = &field.doc {
            object["doc"] = doc.as_str().into();
        }
        if let Some(default) = &field.default {
            object["default"] = default.clone();
        }
        if !field.aliases.is_empty() {
            object["aliases"] = field.aliases.clone().into();
        }
        object
    }
}

fn relative<'a>(full: &'a str, namespace: &str) -> &'a str {
    match split(full) {
        (own, simple) if own == namespace => simple,
        _ => full,
    }
}
