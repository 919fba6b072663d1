//! Reads the values that hold no others.
//!
//! Java reads a value of the wrong type as zero or null, and wraps a number that is too wide. Both
//! would corrupt the record, so here it fails.

use culvert_record::java::MILLIS_PER_DAY;
use culvert_record::{Arena, Decimal, Definition, Logical, Type, Value};

use super::tree::Tree;
use crate::names;

/// The limit on a Decimal's size, which is above the widest numeric type of any database.
const MAX_DECIMAL_BYTES: usize = 64 << 10;

pub(super) fn read<'a>(schema: &Definition, tree: Tree<'a>, arena: &'a Arena) -> Result<Value<'a>, String> {
    let value = match schema.logical() {
        Some(meaning) => logical(meaning, tree, arena),
        None => plain(schema, tree, arena),
    };
    value.ok_or_else(|| format!("it is {}, where its schema has {}", tree.kind(), expectation(schema)))
}

fn plain<'a>(schema: &Definition, tree: Tree<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let is_enum = || schema.parameter(names::ENUM).or(schema.parameter(names::GENERALIZED_ENUM)).is_some();
    Some(match (&schema.ty, tree) {
        (Type::String, Tree::String(text)) => Value::String(text),
        (Type::Int64, _) => Value::Int64(integer(tree, arena)?),
        (Type::Int32, _) => Value::Int32(integer(tree, arena)?),
        (Type::Int16, _) => Value::Int16(integer(tree, arena)?),
        (Type::Int8, _) => Value::Int8(integer(tree, arena)?),
        (Type::Boolean, Tree::Boolean(truth)) => Value::Boolean(truth),
        (Type::Float64, Tree::Integer(number)) => Value::Float64(number as f64),
        (Type::Float32, Tree::Integer(number)) => Value::Float32(number as f32),
        (Type::Float64, _) => Value::Float64(float_text(tree)?.parse().ok()?),
        (Type::Float32, _) => Value::Float32(float_text(tree)?.parse().ok()?),
        (Type::Bytes, Tree::String(text)) => Value::Bytes(base64(text, arena)?),
        // An enum is always a string, whatever its symbols are.
        (Type::String, Tree::Number(text)) if is_enum() => Value::String(text),
        (Type::String, Tree::Integer(number)) if is_enum() => {
            Value::String(arena.alloc_str(&number.to_string()))
        }
        (Type::String, Tree::Boolean(truth)) if is_enum() => {
            Value::String(if truth { "true" } else { "false" })
        }
        _ => return None,
    })
}

fn logical<'a>(meaning: Logical, tree: Tree<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let decimal = |decimal| Value::Decimal(arena.alloc(decimal));
    Some(match (meaning, tree) {
        (Logical::Decimal { .. }, Tree::Integer(number)) => {
            decimal(Decimal::from_bytes(arena.alloc(number.to_be_bytes()), 0))
        }
        (Logical::Decimal { .. }, Tree::Number(text)) => decimal(Decimal::parse(text, arena)?),
        (Logical::Decimal { scale }, Tree::String(text)) => {
            let bytes = base64(text, arena).filter(|bytes| (1..=MAX_DECIMAL_BYTES).contains(&bytes.len()))?;
            decimal(Decimal::from_bytes(bytes, scale))
        }
        (Logical::Decimal { .. }, _) => return None,
        (Logical::Date, _) => Value::Date(integer(tree, arena)?),
        (Logical::Time, _) => Value::Time(
            integer(tree, arena).filter(|&millis: &i32| (0..=MILLIS_PER_DAY).contains(&millis.into()))?,
        ),
        (Logical::Timestamp, _) => Value::Timestamp(integer(tree, arena)?),
    })
}

/// To JSON Schema, `1.0` is an integer too.
fn integer<T: TryFrom<i64>>(tree: Tree<'_>, arena: &Arena) -> Option<T> {
    let number = match tree {
        Tree::Integer(number) => number,
        Tree::Number(text) => Decimal::parse(text, arena)?.to_i64()?,
        _ => return None,
    };
    number.try_into().ok()
}

fn float_text(tree: Tree<'_>) -> Option<&str> {
    match tree {
        Tree::Number(text) | Tree::String(text @ ("NaN" | "Infinity" | "-Infinity")) => Some(text),
        _ => None,
    }
}

fn base64<'a>(text: &str, arena: &'a Arena) -> Option<&'a [u8]> {
    Some(base64_simd::forgiving_decode_inplace(arena.alloc_slice_copy(text.as_bytes())).ok()?)
}

fn expectation(schema: &Definition) -> &'static str {
    match (schema.logical(), &schema.ty) {
        (Some(Logical::Decimal { .. }), _) => "a Decimal, as a number or up to 64 KiB in base64",
        (Some(Logical::Time), _) => "the milliseconds within a day",
        (_, Type::Boolean) => "a boolean",
        (_, Type::Int8) => "an integer of 8 bits",
        (_, Type::Int16) => "an integer of 16 bits",
        (_, Type::Int32) => "an integer of 32 bits",
        (_, Type::Int64) => "an integer of 64 bits",
        (_, Type::Float32 | Type::Float64) => "a number",
        (_, Type::String) => "a string",
        (_, Type::Bytes) => "bytes in base64",
        (_, Type::Array(_)) => "an array",
        (_, Type::Map { .. } | Type::Struct(_)) => "an object",
    }
}
