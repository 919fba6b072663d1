//! JSON paths in the dialect of Jayway's library, which Confluent's transforms take.
//!
//! The crates for JSON paths follow RFC 9535, where `$[?(@.a)]` tests an object's members. Here it tests the object.

mod condition;
mod parser;

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Arena, Value};

use self::condition::Condition;
use crate::reshape::entry_named;

#[derive(Clone)]
pub(crate) struct JsonPath(Vec<Step>);

#[derive(Clone)]
enum Step {
    Member(String),
    /// A negative index counts from the end.
    Element(isize),
    Every,
    Filter(Condition),
}

/// The message that a path is followed in.
#[derive(Clone, Copy)]
struct Scope<'a> {
    root: Value<'a>,
    arena: &'a Arena,
}

impl JsonPath {
    /// It refuses the parts of the dialect that are not supported.
    pub fn parse(text: &str) -> Result<Self, String> {
        parser::path(text)
    }

    /// The values that the path leads to. `None` if something on the way to its first filter or `*` is missing or null.
    pub fn select<'a>(&self, root: Value<'a>, arena: &'a Arena) -> Result<Option<&'a [Value<'a>]>, Error> {
        let (definite, rest) = self.0.split_at(self.0.iter().take_while(|step| step.is_definite()).count());
        if !definite.is_empty() {
            check_has_parts(root)?;
        }
        let Some(start) = follow(definite, root).filter(|start| *start != Value::Null) else {
            return Ok(None);
        };
        if !rest.is_empty() {
            check_has_parts(start)?;
        }
        let mut values = bumpalo::vec![in arena; start];
        for step in rest {
            let mut next = BumpVec::new_in(arena);
            for &value in &values {
                step.take(value, Scope { root, arena }, &mut next)?;
            }
            values = next;
        }
        Ok(Some(values.into_bump_slice()))
    }
}

impl Step {
    /// Whether it leads to one value at most.
    fn is_definite(&self) -> bool {
        matches!(self, Self::Member(_) | Self::Element(_))
    }

    /// Where a definite step leads.
    fn child<'a>(&self, parent: Value<'a>) -> Option<Value<'a>> {
        match (self, parent) {
            (Self::Member(name), Value::Map(entries)) => Some(entries[entry_named(entries, name)?].1),
            (Self::Member(name), Value::Struct(record)) => record.field(name).map(|(_, value)| value),
            (&Self::Element(index @ 0..), Value::Array(items)) => items.get(index.unsigned_abs()).copied(),
            (&Self::Element(index), Value::Array(items)) => {
                Some(items[items.len().checked_add_signed(index)?])
            }
            _ => None,
        }
    }

    fn take<'a>(
        &self,
        from: Value<'a>,
        scope: Scope<'a>,
        out: &mut BumpVec<'a, Value<'a>>,
    ) -> Result<(), Error> {
        match (self, from) {
            (Self::Every, Value::Array(items)) => out.extend_from_slice(items),
            (Self::Every, Value::Struct(record)) => out.extend_from_slice(record.values),
            (Self::Every, Value::Map(entries)) => out.extend(entries.iter().map(|&(_, value)| value)),
            (Self::Filter(condition), Value::Array(items)) => {
                for &item in items {
                    out.extend(condition.holds(item, scope)?.then_some(item));
                }
            }
            (Self::Filter(condition), Value::Map(_) | Value::Struct(_)) => {
                out.extend(condition.holds(from, scope)?.then_some(from));
            }
            _ => out.extend(self.child(from)),
        }
        Ok(())
    }
}

/// Under the wrong converter nothing would match, and a filter would drop every record.
fn check_has_parts(value: Value<'_>) -> Result<(), Error> {
    match value {
        Value::Null | Value::Array(_) | Value::Map(_) | Value::Struct(_) => Ok(()),
        _ => Err(Error::record(format!(
            "the path looks into {}; if that holds JSON or Avro, choose the converter for that",
            value.type_name()
        ))),
    }
}

fn follow<'a>(definite_steps: &[Step], from: Value<'a>) -> Option<Value<'a>> {
    definite_steps.iter().try_fold(from, |value, step| step.child(value))
}
