//! What the keywords of one JSON Schema say about its type. Those that only constrain values are passed over.

use std::collections::HashSet;
use std::ptr;

use bumpalo::Bump;
use culvert_record::Value;
use culvert_record::java::{self, DEFAULT_CAPACITY};
use serde_json::Value as Json;

use crate::documents::Links;

/// A schema, perhaps narrowed to one of the types that it lists.
#[derive(Clone, Copy)]
pub(super) struct Node<'d> {
    pub json: &'d Json,
    pub only: Option<&'d str>,
}

pub(super) enum Form<'d> {
    /// It only points to another schema.
    Alias(Node<'d>),
    Union {
        branches: Vec<Node<'d>>,
        nullable: bool,
    },
    Object(Vec<Property<'d>>),
    Enum(&'d [Json]),
    /// Any other value of `type`.
    Plain(&'d str),
}

pub(super) struct Property<'d> {
    pub name: &'d str,
    pub json: &'d Json,
    pub required: bool,
}

impl<'d> From<&'d Json> for Node<'d> {
    fn from(json: &'d Json) -> Self {
        Self { json, only: None }
    }
}

impl<'d> Node<'d> {
    pub fn form(self, links: &Links<'d>) -> Result<Form<'d>, String> {
        let json = self.json;
        if json["$ref"].is_string() && !json["properties"].is_object() {
            return target(json, links).map(|target| Form::Alias(target.into()));
        }
        let alternatives = json["oneOf"].as_array().or(json["anyOf"].as_array());
        let ty = match (self.only.or(json["type"].as_str()), json["type"].as_array()) {
            (None, Some(types)) if alternatives.is_none() || json["properties"].is_object() => {
                return Ok(union(
                    types.iter().filter_map(Json::as_str).map(|only| Self { json, only: Some(only) }),
                ));
            }
            (ty, _) => ty,
        };
        let properties =
            if matches!(ty, None | Some("object")) { properties(json, links)? } else { Vec::new() };
        // Beside a type, alternatives often just constrain it.
        let alternatives = alternatives.filter(|all| ty.is_none() || all.iter().all(says_type));
        let constant = json.get("const").filter(|_| ty.is_none()).map(std::slice::from_ref);
        let symbols = json["enum"].as_array().map(Vec::as_slice).or(constant);
        let part = json["allOf"].as_array().and_then(|parts| parts.iter().find(|part| says_type(part)));
        Ok(match (ty, alternatives, symbols, part) {
            (Some(ty @ "object"), ..) if json["connect.type"] == "map" => Form::Plain(ty),
            _ if !properties.is_empty() => Form::Object(properties),
            (_, Some(alternatives), ..) => union(alternatives.iter().map(Self::from)),
            (None | Some("string"), _, Some(symbols), _) if self.only.is_none() => Form::Enum(symbols),
            (None, _, _, Some(part)) => Form::Alias(part.into()),
            (Some("object"), ..) => Form::Object(properties),
            (Some(ty), ..) => Form::Plain(ty),
            _ if json["properties"].is_object() => Form::Object(properties),
            _ if json.get("items").is_some() => Form::Plain("array"),
            _ => return Err("it allows any type, which Connect cannot hold; give it a `type`".to_owned()),
        })
    }
}

fn says_type(json: &Json) -> bool {
    let keywords = ["type", "$ref", "properties", "items", "enum", "const", "oneOf", "anyOf", "allOf"];
    keywords.iter().any(|keyword| json.get(keyword).is_some())
}

fn union<'d>(all: impl Iterator<Item = Node<'d>>) -> Form<'d> {
    let (nulls, branches): (Vec<_>, _) =
        all.partition(|node| node.only.or(node.json["type"].as_str()) == Some("null"));
    Form::Union { branches, nullable: !nulls.is_empty() }
}

fn target<'d>(json: &Json, links: &Links<'d>) -> Result<&'d Json, String> {
    let reference = json["$ref"].as_str().unwrap_or_default();
    links.follow(json, reference).ok_or_else(|| {
        format!(
            "`$ref` `{reference:.200}` leads nowhere; register that schema, and name it among the references"
        )
    })
}

/// A schema's own properties, after those that it takes in by `allOf` and `$ref`. A repeated name keeps its
/// first place and its last schema.
fn properties<'d>(json: &'d Json, links: &Links<'d>) -> Result<Vec<Property<'d>>, String> {
    let (mut all, mut required) = (Vec::<Property<'_>>::new(), HashSet::new());
    let (mut seen, mut pending) = (HashSet::new(), vec![(json, false)]);
    while let Some((part, is_expanded)) = pending.pop() {
        if is_expanded {
            required.extend(part["required"].as_array().into_iter().flatten().filter_map(Json::as_str));
            let inherited = all.len();
            for (name, json) in own_properties(part) {
                match all[..inherited].iter_mut().find(|property| property.name == name) {
                    Some(property) => property.json = json,
                    None => all.push(Property { name, json, required: false }),
                }
            }
        } else if seen.insert(ptr::from_ref(part)) {
            pending.push((part, true));
            pending.extend(
                part["allOf"].as_array().into_iter().flatten().rev().map(|included| (included, false)),
            );
            if part["$ref"].is_string() {
                pending.push((target(part, links)?, false));
            }
        }
    }
    all.iter_mut().for_each(|property| property.required = required.contains(property.name));
    Ok(all)
}

/// A schema's own properties, by `connect.index`, and otherwise in the order of Java's `HashMap`.
fn own_properties(json: &Json) -> Vec<(&str, &Json)> {
    let declared: Vec<_> = json["properties"].as_object().into_iter().flatten().collect();
    let names: Vec<_> = declared.iter().map(|(name, _)| (Value::String(name), Value::Null)).collect();
    let bump = Bump::new();
    let order = java::iteration_order(&names, DEFAULT_CAPACITY, &bump);
    let mut properties: Vec<_> =
        order.iter().map(|&index| (declared[index].0.as_str(), declared[index].1)).collect();
    properties.sort_by_key(|(_, json)| json["connect.index"].as_u64().unwrap_or(u64::MAX));
    properties
}
