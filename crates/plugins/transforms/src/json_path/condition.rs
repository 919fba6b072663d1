//! What stands between `[?(` and `)]`.

use std::cmp::Ordering;

use culvert_error::Error;
use culvert_java::JavaRegex;
use culvert_record::{Literal, Value};

use super::{Scope, Step, follow};
use crate::scalar::{self, Number};

#[derive(Clone)]
pub(super) enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    /// A null exists.
    Exists(Operand),
    Equals(Operand, Operand),
    /// The first lies to the second as the function asks.
    Orders(Operand, fn(Ordering) -> bool, Operand),
    Matches(Operand, Box<JavaRegex>),
    /// The second is an array that has the first.
    IsIn(Operand, Operand),
}

#[derive(Clone)]
pub(super) enum Operand {
    /// Definite steps from `@`.
    Relative(Vec<Step>),
    /// Definite steps from `$`.
    Absolute(Vec<Step>),
    Literal(Literal),
}

impl Condition {
    pub fn holds<'a>(&self, item: Value<'a>, scope: Scope<'a>) -> Result<bool, Error> {
        let both = |left: &Operand, right: &Operand| left.value(item, scope).zip(right.value(item, scope));
        Ok(match self {
            Self::Any(parts) => has_outcome(parts, true, item, scope)?,
            Self::All(parts) => !has_outcome(parts, false, item, scope)?,
            Self::Not(inner) => !inner.holds(item, scope)?,
            Self::Exists(operand) => operand.value(item, scope).is_some(),
            Self::Equals(left, right) => {
                both(left, right).is_some_and(|(left, right)| are_equal(left, right))
            }
            Self::Orders(left, is_wanted, right) => {
                both(left, right).and_then(|(left, right)| order(left, right)).is_some_and(is_wanted)
            }
            Self::Matches(operand, regex) => match operand.value(item, scope) {
                Some(Value::Array(items)) => matches_any(regex, items, scope)?,
                other => matches_any(regex, &[other.unwrap_or(Value::Null)], scope)?,
            },
            Self::IsIn(left, right) => match both(left, right) {
                Some((wanted, Value::Array(items))) => items.iter().any(|&item| are_equal(wanted, item)),
                _ => false,
            },
        })
    }
}

impl Operand {
    fn value<'a>(&self, item: Value<'a>, scope: Scope<'a>) -> Option<Value<'a>> {
        match self {
            Self::Relative(steps) => follow(steps, item),
            Self::Absolute(steps) => follow(steps, scope.root),
            Self::Literal(literal) => Some(literal.copy_into(scope.arena)),
        }
    }
}

fn has_outcome<'a>(
    parts: &[Condition],
    outcome: bool,
    item: Value<'a>,
    scope: Scope<'a>,
) -> Result<bool, Error> {
    for part in parts {
        if part.holds(item, scope)? == outcome {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A number equals the text that spells it.
fn are_equal(left: Value<'_>, right: Value<'_>) -> bool {
    match (left, right) {
        (Value::String(left), Value::String(right)) => left == right,
        (Value::String(text), other) | (other, Value::String(text)) => {
            Number::of(other).is_some_and(|number| Number::parse(text) == Some(number))
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| are_equal(left, right))
        }
        _ => left == right || order(left, right) == Some(Ordering::Equal),
    }
}

/// Only two numbers, or two texts, have one.
fn order(left: Value<'_>, right: Value<'_>) -> Option<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(left.encode_utf16().cmp(right.encode_utf16())),
        _ => Number::of(left)?.partial_cmp(&Number::of(right)?),
    }
}

fn matches_any<'a>(regex: &JavaRegex, values: &[Value<'a>], scope: Scope<'a>) -> Result<bool, Error> {
    for &value in values {
        let text = match value {
            Value::Null | Value::Array(_) | Value::Map(_) | Value::Struct(_) => "",
            _ => scalar::text(value, scope.arena),
        };
        if regex.matches(text).map_err(scalar::too_costly)? {
            return Ok(true);
        }
    }
    Ok(false)
}
