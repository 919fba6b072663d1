//! Turns a parsed payload into a value of its Connect schema.

use std::collections::HashMap;
use std::fmt::{self, Display};

use bumpalo::collections::Vec as BumpVec;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry};
use culvert_record::{Arena, Field, Literal, Schema, Struct, Type, Value};

use super::scalar;
use super::tree::Tree;
use crate::{MAX_DEPTH, names};

/// `{}` can stand for a struct with a thousand defaults. That stops at this many bytes.
const MAX_EXPANSION: usize = 256 << 20;

/// The structs that contain themselves, by their parameter [`names::ID`].
pub(super) type Recursive = HashMap<String, Schema>;

type Members<'a> = &'a [(&'a str, Tree<'a>)];

/// Why a value does not fit its schema.
pub(super) struct Misfit {
    /// The innermost one, which is enough to find the place.
    property: Option<String>,
    problem: String,
}

pub(super) struct Decoding<'r, 'a> {
    pub recursive: &'r Recursive,
    pub replaces_nulls: bool,
    pub arena: &'a Arena,
}

impl<'a> Decoding<'_, 'a> {
    pub fn value(&self, schema: &'a Schema, tree: Tree<'a>, depth: usize) -> Result<Value<'a>, Misfit> {
        match (&schema.ty, tree) {
            (_, Tree::Null) => self
                .absent(schema, schema.default_for_null(self.replaces_nulls))
                .ok_or_else(|| "it is null, which its schema does not allow".into()),
            (Type::Array(schema), Tree::Array(items)) => {
                let items = items.iter().map(|&item| self.value(schema, item, depth + 1));
                self.arena.alloc_slice_try_fill_iter(items).map(|items| Value::Array(items))
            }
            (Type::Map { keys, values }, _) => self.map(keys, values, tree, depth + 1).map(Value::Map),
            (Type::Struct(_), _) => self.record(self.in_full(schema), tree, depth + 1),
            _ => scalar::read(schema, tree, self.arena).map_err(Misfit::from),
        }
    }

    /// What a null or a missing property reads as, given the `default` that applies to it.
    fn absent(&self, schema: &Schema, default: Option<&'a Literal>) -> Option<Value<'a>> {
        default.map(|default| default.value(self.arena)).or(schema.optional.then_some(Value::Null))
    }

    /// Swaps a placeholder for the struct that it stands for.
    fn in_full(&self, schema: &'a Schema) -> &'a Schema {
        let id = schema.parameter(names::ID).filter(|_| schema.fields().is_empty());
        id.and_then(|id| self.recursive.get(id)).map_or(schema, |full| self.arena.keep(full.clone()))
    }

    fn map(
        &self,
        keys: &'a Schema,
        values: &'a Schema,
        tree: Tree<'a>,
        depth: usize,
    ) -> Result<&'a [Entry<'a>], Misfit> {
        let mut entries = BumpVec::new_in(self.arena);
        match tree {
            Tree::Object(members) if keys.ty == Type::String => {
                for &(name, value) in members {
                    entries.push((Value::String(name), self.value(values, value, depth)?));
                }
            }
            Tree::Array(items) => {
                for &item in items {
                    let Tree::Object(&[("key", key), ("value", value)] | &[("value", value), ("key", key)]) =
                        item
                    else {
                        return Err("a map's entry must be an object with `key` and `value`".into());
                    };
                    entries.push((self.value(keys, key, depth)?, self.value(values, value, depth)?));
                }
            }
            _ => return Err(format!("it is {}, where its schema has a map", tree.kind()).into()),
        }
        Ok(java::hash_map(&entries, DEFAULT_CAPACITY, self.arena))
    }

    fn record(&self, schema: &'a Schema, tree: Tree<'a>, depth: usize) -> Result<Value<'a>, Misfit> {
        // Unions add levels that the payload does not show.
        if depth > MAX_DEPTH {
            return Err(format!("it nests deeper than {MAX_DEPTH} levels").into());
        }
        if self.arena.allocated_bytes() > MAX_EXPANSION {
            return Err(format!(
                "with its absent properties filled in, it exceeds {} MiB",
                MAX_EXPANSION >> 20
            )
            .into());
        }
        let fields = schema.fields();
        let values = self.arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        match tree {
            _ if names::is_union(schema) => {
                let branch = self
                    .branch(fields, tree)
                    .ok_or_else(|| format!("it is {}, and fits no branch", tree.kind()))?;
                values[branch] = self.value(&fields[branch].schema, tree, depth)?;
            }
            Tree::Object(members) => self.properties(fields, members, values, depth)?,
            _ => return Err(format!("it is {}, where its schema has an object", tree.kind()).into()),
        }
        Ok(Value::Struct(self.arena.alloc(Struct { schema, values })))
    }

    fn properties(
        &self,
        fields: &'a [Field],
        members: Members<'a>,
        values: &mut [Value<'a>],
        depth: usize,
    ) -> Result<(), Misfit> {
        // Members often come in the schema's order, so each search starts after the last hit.
        let mut next = 0;
        for &(name, tree) in members {
            if let Some(index) = (next..fields.len()).chain(0..next).find(|&index| fields[index].name == name)
            {
                values[index] =
                    self.value(&fields[index].schema, tree, depth).map_err(|misfit| misfit.within(name))?;
                next = index + 1;
            }
        }
        for (field, value) in fields.iter().zip(values).filter(|(_, value)| matches!(value, Value::Null)) {
            let default = field.schema.default.as_ref();
            if default.is_some() && members.iter().any(|&(name, _)| name == field.name) {
                continue;
            }
            // As in Java, the outermost struct may have gaps: a transform may yet drop the field.
            *value = self.absent(&field.schema, default).or((depth == 1).then_some(Value::Null)).ok_or_else(
                || {
                    Misfit::from(
                        "it is missing, which takes a nullable type or `use.optional.for.nonrequired=true`",
                    )
                    .within(&field.name)
                },
            )?;
        }
        Ok(())
    }

    /// The first branch of the value's kind that is no struct, or else the struct that knows most of its names.
    fn branch(&self, branches: &'a [Field], tree: Tree<'a>) -> Option<usize> {
        let schemas = || branches.iter().map(|branch| &branch.schema);
        let best_struct = || {
            let scores = schemas().map(|schema| self.shared_names(schema, tree));
            let best = scores.enumerate().rev().max_by_key(|&(_, score)| score);
            best.filter(|&(_, score)| score > 0).map(|(index, _)| index)
        };
        // Java gives up after the first two.
        let last_resort = || {
            schemas().position(|schema| match (&schema.ty, tree) {
                (Type::Struct(inner), _) if names::is_union(schema) => self.branch(inner, tree).is_some(),
                (Type::Struct(_), Tree::Object(_)) => true,
                _ => scalar::read(schema, tree, self.arena).is_ok(),
            })
        };
        schemas().position(|schema| is_of_kind(schema, tree)).or_else(best_struct).or_else(last_resort)
    }

    fn shared_names(&self, schema: &'a Schema, tree: Tree<'a>) -> usize {
        let Tree::Object(members) = tree else { return 0 };
        let fields = self.in_full(schema).fields();
        let score = |&(name, value): &(&str, Tree<'a>)| {
            let field = fields.iter().find(|field| field.name == name);
            field.map_or(0, |field| 1 + self.shared_names(&field.schema, value))
        };
        members.iter().map(score).sum()
    }
}

fn is_of_kind(schema: &Schema, tree: Tree<'_>) -> bool {
    match (&schema.ty, tree) {
        (Type::Map { keys, .. }, Tree::Object(_)) => names::are_names(keys),
        (Type::Map { keys, .. }, Tree::Array(_)) => !names::are_names(keys),
        (Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64, Tree::Integer(_))
        | (Type::Float32 | Type::Float64, Tree::Integer(_) | Tree::Number(_))
        | (Type::Boolean, Tree::Boolean(_))
        | (Type::String, Tree::String(_))
        | (Type::Bytes, Tree::Number(_))
        | (Type::Array(_), Tree::Array(_)) => true,
        _ => false,
    }
}

impl Misfit {
    fn within(mut self, property: &str) -> Self {
        self.property.get_or_insert_with(|| property.to_owned());
        self
    }
}

impl<T: Into<String>> From<T> for Misfit {
    fn from(problem: T) -> Self {
        Self { property: None, problem: problem.into() }
    }
}

impl Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.property {
            Some(property) => write!(f, "property `{property:.64}`: {}", self.problem),
            None => write!(f, "the payload: {}", self.problem),
        }
    }
}
