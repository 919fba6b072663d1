//! Maps a JSON Schema to a Connect schema.

use std::collections::HashMap;
use std::{mem, ptr};

use culvert_record::{Arena, Definition, Field, Literal, Schema, Type, Value};
use serde_json::Value as Json;

use super::decode::{Decoding, Recursive};
use super::keywords::{Form, Node, Property};
use super::tree;
use crate::documents::{Documents, Links};
use crate::options::Options;
use crate::{MAX_DEPTH, names};

/// Types that use others twice can describe a struct of any size, which some output would have to spell out.
const MAX_SCHEMAS: usize = 1_000_000;

pub(super) fn map(
    documents: &Documents,
    version: Option<i32>,
    options: Options,
) -> Result<(Schema, Recursive), String> {
    let mut mapper = Mapper {
        links: documents.links(),
        options,
        structs: HashMap::new(),
        recursive: Recursive::new(),
        ids: 0,
        unions: 0,
        unfolded: 0,
        deepest: 0,
        property: None,
    };
    let root = mapper.definition(Node::from(&documents.root().content), 0).map_err(|problem| match mapper
        .property
    {
        Some(name) => format!("property `{name:.64}`: {problem}"),
        None => problem,
    })?;
    Ok((Definition { version: root.version.or(version), ..root }.into(), mapper.recursive))
}

struct Mapper<'d> {
    links: Links<'d>,
    options: Options,
    structs: HashMap<(*const Json, Option<&'d str>), Progress>,
    recursive: Recursive,
    ids: usize,
    unions: usize,
    unfolded: usize,
    /// The greatest depth within the struct that is being mapped.
    deepest: usize,
    /// The innermost one that is being mapped, for messages.
    property: Option<&'d str>,
}

enum Progress {
    /// A schema that is being mapped, with the placeholder that stands for it within itself.
    Open(Definition),
    /// A schema that has been mapped, with the size that each further use of it adds.
    Done { definition: Definition, parts: usize, levels: usize },
}

impl<'d> Mapper<'d> {
    fn definition(&mut self, node: Node<'d>, depth: usize) -> Result<Definition, String> {
        self.unfolded += 1;
        self.reach(depth)?;
        if self.unfolded > MAX_SCHEMAS {
            return Err(format!("with each `$ref` spelled out, it has over {MAX_SCHEMAS} parts"));
        }
        let depth = depth + 1;
        match self.structs.get_mut(&key(node)) {
            Some(Progress::Done { definition, parts, levels }) => {
                self.unfolded += *parts;
                let (definition, deepest) = (definition.clone(), depth + *levels);
                return self.reach(deepest).map(|()| definition);
            }
            Some(Progress::Open(placeholder)) => {
                if placeholder.parameter(names::ID).is_none() {
                    self.ids += 1;
                    placeholder.parameters.push((names::ID.to_owned(), format!("#id{}", self.ids)));
                }
                return Ok(placeholder.clone());
            }
            None => {}
        }
        match node.form(&self.links)? {
            Form::Alias(target) => self.definition(target, depth),
            Form::Union { branches, nullable }
                if branches.len() == 1 && (nullable || self.options.flatten_singletons) =>
            {
                let mut only = self.definition(branches[0], depth)?;
                only.optional |= nullable;
                if let Some(default) = node.json.get("default").filter(|_| only.default.is_none()) {
                    only.default = self.default(&only, default);
                }
                Ok(only)
            }
            Form::Union { branches, nullable } => self.union(node, &branches, nullable, depth),
            Form::Object(properties) => self.object(node, &properties, depth),
            Form::Enum(symbols) => self.annotate(self.enumeration(symbols), node),
            Form::Plain(ty) => {
                self.plain(node.json, ty, depth).and_then(|ty| self.annotate(Definition::new(ty), node))
            }
        }
    }

    fn reach(&mut self, depth: usize) -> Result<(), String> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(format!(
                "it nests deeper than {MAX_DEPTH} levels, or contains itself with no object between"
            ));
        }
        Ok(())
    }

    fn plain(&mut self, json: &'d Json, ty: &str, depth: usize) -> Result<Type, String> {
        let mut inner = |json: &'d Json, what: &str| match json {
            Json::Object(_) => self.definition(json.into(), depth).map(Schema::from),
            _ => Err(format!("it needs one schema as its {what}")),
        };
        Ok(match (ty, json["connect.type"].as_str()) {
            ("boolean", _) => Type::Boolean,
            ("string" | "integer" | "number", Some("bytes")) => Type::Bytes,
            ("string", _) => Type::String,
            ("integer" | "number", Some("int8")) => Type::Int8,
            ("integer" | "number", Some("int16")) => Type::Int16,
            ("integer" | "number", Some("int32")) => Type::Int32,
            ("integer", None) | ("integer" | "number", Some("int64")) => Type::Int64,
            ("integer" | "number", Some("float32")) => Type::Float32,
            ("number", None) | ("integer" | "number", Some("float64")) => Type::Float64,
            ("integer" | "number", Some(other)) => {
                return Err(format!("`{other:.64}` is no `connect.type` of a number"));
            }
            ("array", Some("map")) => {
                let entry = &json["items"]["properties"];
                Type::Map { keys: inner(&entry["key"], "`key`")?, values: inner(&entry["value"], "`value`")? }
            }
            ("array", _) => Type::Array(inner(&json["items"], "`items`")?),
            ("object", _) => Type::Map {
                keys: Definition::new(Type::String).into(),
                values: inner(&json["additionalProperties"], "`additionalProperties`")?,
            },
            _ => return Err(format!("Connect has nothing for the type `{ty:.64}`")),
        })
    }

    fn enumeration(&self, symbols: &[Json]) -> Definition {
        let generalized = self.options.generalized_sum_types;
        let parameter = if generalized { names::GENERALIZED_ENUM } else { names::ENUM };
        let mut parameters = vec![(parameter.to_owned(), String::new())];
        for (index, symbol) in symbols.iter().enumerate() {
            let symbol = match symbol {
                Json::Null => names::NULL_SYMBOL.to_owned(),
                Json::String(text) => text.clone(),
                other => other.to_string(),
            };
            parameters.push((
                format!("{parameter}.{symbol}"),
                if generalized { index.to_string() } else { symbol },
            ));
        }
        Definition { optional: symbols.contains(&Json::Null), parameters, ..Definition::new(Type::String) }
    }

    fn object(
        &mut self,
        node: Node<'d>,
        properties: &[Property<'d>],
        depth: usize,
    ) -> Result<Definition, String> {
        let name = node.json["title"].as_str().filter(|_| node.only.is_none()).map(str::to_owned);
        self.record(node, Definition { name, ..Definition::new(Type::Struct(Vec::new())) }, depth, |mapper| {
            let (outer, mut fields) = (mapper.property, Vec::new());
            for property in properties {
                mapper.property = Some(property.name);
                let mut definition = mapper.definition(property.json.into(), depth)?;
                definition.optional |= mapper.options.optional_for_nonrequired && !property.required;
                fields.push(Field { name: property.name.to_owned(), schema: definition.into() });
            }
            mapper.property = outer;
            Ok(fields)
        })
    }

    fn union(
        &mut self,
        node: Node<'d>,
        branches: &[Node<'d>],
        nullable: bool,
        depth: usize,
    ) -> Result<Definition, String> {
        let mut empty = Definition { optional: nullable, ..Definition::new(Type::Struct(Vec::new())) };
        let (name, prefix) = if self.options.generalized_sum_types {
            let name = format!("connect_union_{}", self.unions);
            self.unions += 1;
            empty.parameters.push((names::GENERALIZED_UNION.to_owned(), name.clone()));
            (name, "connect_union_field_".to_owned())
        } else {
            (names::ONE_OF.to_owned(), format!("{}.field.", names::ONE_OF))
        };
        self.record(node, Definition { name: Some(name), ..empty }, depth, |mapper| {
            let field = |(index, &branch)| {
                let schema = mapper.definition(branch, depth)?.optional().into();
                Ok(Field { name: format!("{prefix}{index}"), schema })
            };
            branches.iter().enumerate().map(field).collect()
        })
    }

    /// Gives `empty` its fields. Meanwhile it stands for the struct, wherever that comes back to itself.
    fn record(
        &mut self,
        node: Node<'d>,
        empty: Definition,
        depth: usize,
        fields: impl FnOnce(&mut Self) -> Result<Vec<Field>, String>,
    ) -> Result<Definition, String> {
        let (before, outside) = (self.unfolded, mem::replace(&mut self.deepest, depth));
        self.structs.insert(key(node), Progress::Open(empty));
        let ty = Type::Struct(fields(self)?);
        let Some(Progress::Open(empty)) = self.structs.remove(&key(node)) else {
            unreachable!("it was opened above")
        };
        let definition = self.annotate(Definition { ty, ..empty }, node)?;
        if let Some(id) = definition.parameter(names::ID) {
            self.recursive.insert(id.to_owned(), definition.clone().into());
        }
        let (parts, levels) = (self.unfolded - before, self.deepest - depth);
        self.structs.insert(key(node), Progress::Done { definition: definition.clone(), parts, levels });
        self.reach(outside).map(|()| definition)
    }

    /// As in Java, what stands beside a list of types does not reach the single types.
    fn annotate(
        &self,
        mut definition: Definition,
        Node { json, only }: Node<'d>,
    ) -> Result<Definition, String> {
        if only.is_some() {
            return Ok(definition);
        }
        let text = |keyword| json.get(keyword)?.as_str().map(str::to_owned);
        definition.name = definition.name.or_else(|| text("title"));
        definition.doc = text("description");
        definition.version = json["connect.version"].as_i64().and_then(|version| version.try_into().ok());
        for (name, value) in json["connect.parameters"].as_object().into_iter().flatten() {
            if definition.parameter(name).is_none() {
                let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                definition.parameters.push((name.clone(), value));
            }
        }
        if definition.lacks_scale() {
            return Err("a Decimal needs a `scale` in `connect.parameters`".to_owned());
        }
        definition.default = json.get("default").and_then(|default| self.default(&definition, default));
        Ok(definition)
    }

    /// JSON Schema does not require a default to be valid, so one that is not counts as none.
    fn default(&self, definition: &Definition, default: &Json) -> Option<Literal> {
        let (arena, text) = (Arena::default(), default.to_string());
        let tree = tree::parse(text.as_bytes(), &arena).ok()?;
        let decoder = Decoding { recursive: &self.recursive, replaces_nulls: false, arena: &arena };
        let value = decoder.value(arena.keep(definition.clone().into()), tree, 1).ok()?;
        (value != Value::Null).then(|| value.into())
    }
}

/// Schemas are told apart by their place, and not by their content.
fn key(node: Node<'_>) -> (*const Json, Option<&str>) {
    (ptr::from_ref(node.json), node.only)
}
