//! Matches the writer's type with the reader's once, by Avro's rules of resolution, so that decoding a
//! value looks nothing up.

use std::collections::HashMap;
use std::ptr;

use culvert_record::{Definition, Logical, Schema, Type};

use super::MAX_DEPTH;
use crate::vocabulary::ANYTHING;
use crate::{AvroSchema, Enum, Id, Kind, LogicalType, Record};

/// How one value is read.
#[derive(Debug)]
pub enum Step {
    Null,
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Date,
    Time,
    Timestamp,
    Float32,
    Float64,
    IntegerAsFloat32,
    IntegerAsFloat64,
    FloatAsFloat64,
    String,
    /// Bytes of a fixed size, or after their length.
    Bytes(Option<usize>),
    Decimal {
        scale: i32,
        size: Option<usize>,
    },
    /// For each of the writer's symbols, the reader's if it has one.
    Enum(Box<[Option<Box<str>>]>),
    Array(Box<Step>),
    /// A key and its value. An Avro map and an array of entries have the same bytes.
    Map(Box<[Step; 2]>),
    /// An index into [`Planner::records`].
    Record(usize),
    /// A step for each of the writer's branches.
    Union(Box<[Step]>),
    /// A value that goes into one field of the struct for a union.
    Branch {
        schema: Schema,
        position: usize,
        step: Box<Step>,
    },
    /// A struct, of which the one field that is set is the schemaless value.
    Anything(Box<Step>),
    /// The reader cannot take such a value, for this reason. Data that has none is still read.
    Refuse(Box<str>),
}

#[derive(Debug)]
pub struct RecordPlan {
    pub schema: Schema,
    pub members: Vec<Member>,
}

/// How one field is read. Positions are those in the struct.
#[derive(Debug)]
pub enum Member {
    Field {
        position: usize,
        step: Step,
    },
    /// A field of this type, which only the writer has.
    Skipped(Id),
    /// A field that only the reader has, with the bytes of its default.
    Default {
        position: usize,
        step: Step,
        bytes: Vec<u8>,
    },
}

pub struct Planner<'a> {
    writer: &'a AvroSchema,
    reader: &'a AvroSchema,
    pub records: Vec<RecordPlan>,
    /// The first reason for which some value could be refused.
    pub misfit: Option<String>,
    /// The index in `records` for a writer's record and the struct that it becomes.
    planned: HashMap<(*const Record, *const Definition), usize>,
    /// The reader's records around the present type, with their structs.
    open: Vec<(Id, &'a Schema)>,
    depth: usize,
}

impl<'a> Planner<'a> {
    pub fn new(writer: &'a AvroSchema, reader: &'a AvroSchema) -> Self {
        Self {
            writer,
            reader,
            records: Vec::new(),
            misfit: None,
            planned: HashMap::default(),
            open: Vec::new(),
            depth: 0,
        }
    }

    /// From the writer's type `from` to the reader's type `to`, whose Connect schema is `schema`.
    pub fn step(&mut self, from: Id, to: Id, schema: &'a Schema) -> Step {
        if self.depth == MAX_DEPTH {
            return self.refuse(format!("its types nest deeper than {MAX_DEPTH} levels"));
        }
        match (&self.writer[from].kind, &self.reader[to].kind) {
            (Kind::Union(all), _) => {
                Step::Union(all.iter().map(|&branch| self.step(branch, to, schema)).collect())
            }
            (_, Kind::Union(branches)) => self.branch(from, to, branches, schema),
            _ => {
                self.depth += 1;
                let step = self.plain(from, to, schema);
                self.depth -= 1;
                step.unwrap_or_else(|| self.mismatch(from, to))
            }
        }
    }

    /// The step between two types that are not unions.
    fn plain(&mut self, from: Id, to: Id, schema: &'a Schema) -> Option<Step> {
        let (written, read) = (&self.writer[from], &self.reader[to]);
        let bytes = |size| match (schema.logical(), written.logical()) {
            // Avro would take the digits as they are, and so move the point.
            (Some(Logical::Decimal { scale }), Some(LogicalType::Decimal { scale: other, .. }))
                if scale != other && read.logical() != written.logical() =>
            {
                None
            }
            (Some(Logical::Decimal { scale }), _) => Some(Step::Decimal { scale, size }),
            _ => Some(Step::Bytes(size)),
        };
        Some(match (&written.kind, &read.kind, &schema.ty) {
            (Kind::Boolean, Kind::Boolean, _) => Step::Boolean,
            (Kind::Int, Kind::Int | Kind::Long, ty) | (Kind::Long, Kind::Long, ty) => {
                match (schema.logical(), ty) {
                    (Some(Logical::Date), _) => Step::Date,
                    (Some(Logical::Time), _) => Step::Time,
                    (Some(Logical::Timestamp), _) => Step::Timestamp,
                    (_, Type::Int8) => Step::Int8,
                    (_, Type::Int16) => Step::Int16,
                    (_, Type::Int32) => Step::Int32,
                    _ => Step::Int64,
                }
            }
            (Kind::Int | Kind::Long, Kind::Float, _) => Step::IntegerAsFloat32,
            (Kind::Int | Kind::Long, Kind::Double, _) => Step::IntegerAsFloat64,
            (Kind::Float, Kind::Float, _) => Step::Float32,
            (Kind::Float, Kind::Double, _) => Step::FloatAsFloat64,
            (Kind::Double, Kind::Double, _) => Step::Float64,
            (Kind::String | Kind::Bytes, Kind::String, _) => Step::String,
            (Kind::String | Kind::Bytes, Kind::Bytes, _) => bytes(None)?,
            (Kind::Fixed(from), Kind::Fixed(to), _) if from.size == to.size => bytes(Some(to.size))?,
            (Kind::Enum(from), Kind::Enum(to), _) => self.enumeration(from, to),
            (Kind::Array(from), Kind::Array(to), Type::Array(items)) => {
                Step::Array(self.step(*from, *to, items).into())
            }
            (Kind::Array(from), Kind::Array(to), Type::Map { keys, values }) => {
                let (from, to) = (self.writer.map_entry(*from)?, self.reader.map_entry(*to)?);
                Step::Map([self.step(from[0], to[0], keys), self.step(from[1], to[1], values)].into())
            }
            (Kind::Map(from), Kind::Map(to), Type::Map { values, .. }) => {
                Step::Map([Step::String, self.step(*from, *to, values)].into())
            }
            (Kind::Record(written), Kind::Record(read), _) => {
                let step = self.record(written, read, to, schema)?;
                let is_schemaless = to == self.reader.root() && read.name.full == ANYTHING;
                if is_schemaless { Step::Anything(step.into()) } else { step }
            }
            _ => return None,
        })
    }

    fn enumeration(&mut self, from: &Enum, to: &Enum) -> Step {
        let known: foldhash::HashSet<_> = to.symbols.iter().collect();
        let symbols = from.symbols.iter().map(|symbol| {
            let read = known.get(symbol).copied().or(to.default.as_ref());
            if read.is_none() {
                self.refuse(format!("the enum `{}` lacks `{symbol}`", to.name.full));
            }
            Some(read?.as_str().into())
        });
        Step::Enum(symbols.collect())
    }

    /// Into the best of the `branches` of the reader's union `to`.
    fn branch(&mut self, from: Id, to: Id, branches: &[Id], schema: &'a Schema) -> Step {
        let (written, reader) = (&self.writer[from].kind, self.reader);
        let fits = branches.iter().filter_map(|&id| Some((distance(written, &reader[id].kind)?, id)));
        let Some((_, branch)) = fits.min_by_key(|&(distance, _)| distance) else {
            return self.mismatch(from, to);
        };
        if *written == Kind::Null {
            return Step::Null;
        }
        if reader.nullable(to).or(reader.singleton(to)).is_some() {
            return self.step(from, branch, schema);
        }
        let with_fields = branches.iter().filter(|&&id| reader[id].kind != Kind::Null);
        let position = with_fields.take_while(|&&id| id != branch).count();
        let step = self.step(from, branch, &schema.fields()[position].schema).into();
        Step::Branch { schema: schema.clone(), position, step }
    }

    fn record(&mut self, written: &Record, read: &Record, to: Id, schema: &'a Schema) -> Option<Step> {
        let schema = match schema.fields().len() == read.fields.len() {
            true => schema,
            false => self.open.iter().rfind(|(open, _)| *open == to)?.1,
        };
        let key = (ptr::from_ref(written), ptr::from_ref::<Definition>(schema));
        if let Some(&index) = self.planned.get(&key) {
            return Some(Step::Record(index));
        }
        let sources: Vec<_> = read.fields.iter().map(|field| source(field, written)).collect();
        let mut defaults = Vec::new();
        for (position, field) in
            read.fields.iter().enumerate().filter(|&(position, _)| sources[position].is_none())
        {
            let Some(bytes) =
                field.default.as_ref().and_then(|default| self.reader.encode_default(field.ty, default))
            else {
                let (record, field) = (&read.name.full, &field.name);
                return Some(
                    self.refuse(format!("`{record}` needs a field `{field}`, which has no default")),
                );
            };
            defaults.push((position, field.ty, bytes));
        }

        let index = self.records.len();
        self.planned.insert(key, index);
        self.records.push(RecordPlan { schema: schema.clone(), members: Vec::new() });
        self.open.push((to, schema));
        let mut members: Vec<_> = written.fields.iter().map(|field| Member::Skipped(field.ty)).collect();
        for (position, source) in sources.into_iter().enumerate() {
            let Some(source) = source else { continue };
            let (from, to) = (written.fields[source].ty, read.fields[position].ty);
            let step = self.step(from, to, &schema.fields()[position].schema);
            members[source] = Member::Field { position, step };
        }
        let writer = std::mem::replace(&mut self.writer, self.reader);
        for (position, ty, bytes) in defaults {
            let step = self.step(ty, ty, &schema.fields()[position].schema);
            members.push(Member::Default { position, step, bytes });
        }
        self.writer = writer;
        self.open.pop();
        self.records[index].members = members;
        Some(Step::Record(index))
    }

    fn mismatch(&mut self, from: Id, to: Id) -> Step {
        let (written, read) = (describe(self.writer, from), describe(self.reader, to));
        self.refuse(format!("{written} cannot be read as {read}"))
    }

    fn refuse(&mut self, reason: String) -> Step {
        self.misfit.get_or_insert_with(|| reason.clone());
        Step::Refuse(reason.into())
    }
}

/// The index of the writer's field that fills the reader's `field`.
fn source(field: &crate::Field, written: &Record) -> Option<usize> {
    let mut names = std::iter::once(&field.name).chain(&field.aliases);
    names.find_map(|name| written.fields.iter().position(|candidate| candidate.name == *name))
}

/// How well a branch of the reader's union suits what was written, if it does. Less is better.
fn distance(written: &Kind, branch: &Kind) -> Option<u8> {
    use Kind::{Bytes, Double, Float, Int, Long, String};
    match (written, branch) {
        (Int, Long) | (Int | Long, Float) | (Int | Long | Float, Double) => Some(2),
        (String, Bytes) | (Bytes, String) => Some(2),
        _ if written.keyword() != branch.keyword() => None,
        _ if written.label() == branch.label() => Some(0),
        _ => {
            let (written, read) = (written.name()?, branch.name()?);
            (read.aliases.contains(&written.full) || written.simple() == read.simple()).then_some(1)
        }
    }
}

fn describe(avro: &AvroSchema, id: Id) -> String {
    match (&avro[id].kind, avro[id].logical()) {
        (_, Some(LogicalType::Decimal { scale, .. })) => format!("a decimal of scale {scale}"),
        (Kind::Union(all), _) => Vec::from_iter(all.iter().map(|&id| describe(avro, id))).join(" or "),
        (kind, _) => format!("`{}`", kind.label()),
    }
}
