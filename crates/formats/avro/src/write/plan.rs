//! Matches a Connect schema with an Avro type once, so that encoding a value looks nothing up.

use std::collections::HashMap;

use culvert_error::Error;
use culvert_record::{Definition, Logical, Type};

use super::debezium::NativeType;
use super::names;
use crate::vocabulary::{ANYTHING, is_union};
use crate::{AvroSchema, Id, Kind, LogicalType, Options, Record};

/// How one value is written.
#[derive(Clone, Debug)]
pub enum Step {
    Boolean,
    Integer,
    Float,
    Double,
    /// A string or bytes.
    Sized,
    Fixed(usize),
    Decimal {
        precision: u32,
        scale: i32,
        size: Option<usize>,
    },
    Enum(foldhash::HashMap<String, i64>),
    Array(Box<Step>),
    /// The values of an Avro map.
    Map(Box<Step>),
    /// The key and the value of an array of entries.
    Entries(Box<[Step; 2]>),
    /// An index into [`Planner::records`].
    Record(usize),
    /// A value that is null, or else always of one branch of a union.
    Branch {
        null: Option<i64>,
        index: i64,
        step: Box<Step>,
    },
    /// A struct with one field set, and for each field its branch.
    Union {
        null: Option<i64>,
        branches: Vec<(i64, Step)>,
    },
    /// A schemaless value.
    Anything,
    /// One of Debezium's types, and the step for what its values are converted to.
    Native(NativeType, Box<Step>),
}

/// How one field of an Avro record is written.
#[derive(Clone, Debug)]
pub enum Member {
    /// From the struct's field at `position`.
    Field { position: usize, step: Step, use_default: bool },
    /// The struct has no such field, so these bytes, the Avro default, stand in.
    Constant(Vec<u8>),
}

pub struct Planner<'a> {
    avro: &'a AvroSchema,
    options: Options,
    pub records: Vec<Vec<Member>>,
    /// The plans so far for each record, with the fields that they were made for.
    planned: HashMap<Id, Vec<(&'a [culvert_record::Field], usize)>>,
}

impl<'a> Planner<'a> {
    pub fn new(avro: &'a AvroSchema, options: Options) -> Self {
        Self { avro, options, records: Vec::new(), planned: HashMap::new() }
    }

    pub fn schemaless(&self, id: Id) -> Result<Step, Error> {
        match self.avro[id].kind.label() {
            ANYTHING => Ok(Step::Anything),
            other => Err(Error::record(format!("data without a schema cannot be written as Avro `{other}`"))),
        }
    }

    pub fn step(&mut self, schema: &'a Definition, id: Id) -> Result<Step, Error> {
        let node = &self.avro[id];
        if let (Some(Logical::Decimal { .. }), Some(LogicalType::Decimal { precision, scale })) =
            (schema.logical(), node.logical())
        {
            let size = if let Kind::Fixed(fixed) = &node.kind { Some(fixed.size) } else { None };
            // A registered schema may have a precision below its scale, which then says nothing.
            let precision = u32::try_from(precision).ok().filter(|_| precision >= scale.max(1).into());
            return Ok(Step::Decimal { precision: precision.unwrap_or(u32::MAX), scale, size });
        }
        Ok(match (&schema.ty, &node.kind) {
            (_, Kind::Union(branches)) => self.union(schema, branches)?,
            (_, kind) if let Some(native) = NativeType::of(schema, self.options) => {
                let stored = match kind {
                    _ if node.property("logicalType") != Some(native.logical_name()) => {
                        return Err(mismatch(kind));
                    }
                    Kind::Int | Kind::Long => Step::Integer,
                    Kind::Fixed(fixed) => Step::Fixed(fixed.size),
                    _ => Step::Sized,
                };
                Step::Native(native, stored.into())
            }
            _ if schema.logical().is_some_and(|logical| matches!(logical, Logical::Decimal { .. })) => {
                return Err(mismatch(&node.kind));
            }
            (Type::Boolean, Kind::Boolean) => Step::Boolean,
            (Type::Int8 | Type::Int16 | Type::Int32, Kind::Int | Kind::Long) | (Type::Int64, Kind::Long) => {
                Step::Integer
            }
            (Type::Float32, Kind::Float) => Step::Float,
            (Type::Float32 | Type::Float64, Kind::Double) => Step::Double,
            (Type::String, Kind::String) | (Type::Bytes, Kind::Bytes) => Step::Sized,
            (Type::Bytes, Kind::Fixed(fixed)) => Step::Fixed(fixed.size),
            (Type::String, Kind::Enum(enumeration)) => {
                Step::Enum(enumeration.symbols.iter().cloned().zip(0..).collect())
            }
            (Type::Array(items), Kind::Array(ty)) => Step::Array(self.step(items, *ty)?.into()),
            (Type::Map { keys, values }, Kind::Map(ty)) if keys.ty == Type::String => {
                Step::Map(self.step(values, *ty)?.into())
            }
            (Type::Map { keys, values }, Kind::Array(entry)) => match &self.avro[*entry].kind {
                Kind::Record(Record { fields, .. })
                    if fields.iter().map(|field| &field.name).eq(["key", "value"]) =>
                {
                    Step::Entries([self.step(keys, fields[0].ty)?, self.step(values, fields[1].ty)?].into())
                }
                _ => return Err(mismatch(&node.kind)),
            },
            (Type::Struct(fields), Kind::Record(record)) => Step::Record(self.record(fields, id, record)?),
            (_, kind) => return Err(mismatch(kind)),
        })
    }

    fn union(&mut self, schema: &'a Definition, ids: &[Id]) -> Result<Step, Error> {
        let numbered = || (0..).zip(ids.iter().copied());
        let null = numbered().find(|&(_, id)| self.avro[id].kind == Kind::Null).map(|(index, _)| index);
        let others: Vec<_> = numbered().filter(|&(index, _)| Some(index) != null).collect();
        if !is_union(schema) {
            let (index, step) = self.branch(schema, &others)?;
            return Ok(Step::Branch { null, index, step: step.into() });
        }
        let branches = schema.fields().iter().enumerate().map(|(position, field)| {
            // The branch in the field's own place is tried first.
            let mut others = others.clone();
            let own = position.min(others.len());
            others.rotate_left(own);
            self.branch(&field.schema, &others)
        });
        Ok(Step::Union { null, branches: branches.collect::<Result<_, _>>()? })
    }

    /// The branch of the schema's name, or else the first that can hold its values.
    fn branch(&mut self, schema: &'a Definition, branches: &[(i64, Id)]) -> Result<(i64, Step), Error> {
        let is_namesake = |id: Id| schema.name.as_deref() == Some(self.avro[id].kind.label());
        let namesake = branches.iter().find(|&&(_, id)| is_namesake(id));
        let mut outcome = Err(mismatch(&Kind::Null));
        for &(index, id) in namesake.map_or(branches, std::slice::from_ref) {
            outcome = self.step(schema, id).map(|step| (index, step));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn record(
        &mut self,
        fields: &'a [culvert_record::Field],
        id: Id,
        record: &Record,
    ) -> Result<usize, Error> {
        let planned = self.planned.entry(id).or_default();
        let same_names = |known: &[culvert_record::Field]| {
            known.iter().map(|field| &field.name).eq(fields.iter().map(|field| &field.name))
        };
        if let Some(&(_, index)) = planned.iter().find(|(known, _)| fields.is_empty() || same_names(known)) {
            return Ok(index);
        }
        let index = self.records.len();
        planned.push((fields, index));
        self.records.push(Vec::new());
        self.records[index] = self.members(fields, record).inspect_err(|_| {
            // Another branch may be tried next, and must not find plans that lead to this one.
            self.planned.values_mut().for_each(|plans| plans.retain(|&(_, known)| known < index));
        })?;
        Ok(index)
    }

    fn members(
        &mut self,
        fields: &'a [culvert_record::Field],
        record: &Record,
    ) -> Result<Vec<Member>, Error> {
        let names = fields.iter().map(|field| names::simple(&field.name, self.options));
        let names = names.collect::<Result<Vec<_>, _>>()?;
        if let Some(extra) = names.iter().find(|name| record.fields.iter().all(|field| field.name != **name))
        {
            return Err(Error::record(format!("Avro `{}` has no field `{extra}`", record.name.full)));
        }
        let member = |field: &crate::Field| {
            let Some(position) = names.iter().position(|name| *name == field.name) else {
                let bytes = field.default.as_ref().and_then(|json| self.avro.encode_default(field.ty, json));
                return bytes.map(Member::Constant).ok_or_else(|| {
                    Error::record(format!("Avro `{}` needs a field `{}`", record.name.full, field.name))
                });
            };
            let schema = &fields[position].schema;
            let step = self
                .step(schema, field.ty)
                .map_err(|error| error.at(format_args!("field `{}`", field.name)))?;
            Ok(Member::Field {
                position,
                step,
                use_default: schema.default_for_null(self.options.replaces_nulls).is_some(),
            })
        };
        record.fields.iter().map(member).collect()
    }
}

fn mismatch(kind: &Kind) -> Error {
    Error::record(format!("its Connect type cannot be written as Avro `{}`", kind.label()))
}
