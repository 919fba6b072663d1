//! From a message straight to the bytes that an [`Encoder`](crate::Encoder) would write for its decoded value.
//!
//! The two are mostly the same, so a message is checked and borrowed, and copied only where it needs
//! a change. Whatever is rare or wrong is left to the [`Decoder`](super::Decoder).

use std::ops::RangeInclusive;

use bumpalo::collections::Vec as BumpVec;
use culvert_record::{Arena, Datum, Decimal, Schema, Value, java};

use super::plan::{Member, RecordPlan, Step as Read};
use crate::binary::{write_bytes, write_long};
use crate::{AvroSchema, Id, Kind, LogicalType, Options};

/// Also what stops a recursive type.
const MAX_DEPTH: usize = 64;
/// Named types can be used again, so a short schema can stand for any number of steps.
const MAX_STEPS: usize = 50_000;

/// Makes [packed](Datum::packed_avro) values of the messages of one schema.
#[derive(Debug)]
pub struct Packer {
    schema: Schema,
    root: Step,
}

/// How one value is copied. Each step takes at least one byte, so a message bounds the work.
#[derive(Debug)]
enum Step {
    Boolean,
    Integer(RangeInclusive<i64>),
    /// Any bytes of this length.
    Fixed(usize),
    Bytes,
    String,
    Decimal {
        precision: u32,
        size: Option<usize>,
    },
    Array(Box<Step>),
    Map(Box<Step>),
    Record(Box<[Step]>),
    /// An enum or a union, by the writer's index. `None` is left to the decoder.
    Choice(Box<[Option<Choice>]>),
}

#[derive(Debug)]
struct Choice {
    /// What stands in the place of the index, unless that is the index itself.
    replacement: Option<Vec<u8>>,
    then: Option<Step>,
}

impl Packer {
    /// The packer for a decoder's plan, if its values are required structs.
    pub(super) fn new(root: &Read, records: &[RecordPlan]) -> Option<Self> {
        let &Read::Record(index) = root else { return None };
        let schema = records[index].schema.clone();
        // A Decimal that Parquet would rescale then has another scale in the target, and so gets no step.
        let options = Options { is_for_parquet: true, ..Options::default() };
        let target = AvroSchema::from_connect(Some(&schema), options).ok()?;
        let root = Planner { records, target: &target, steps: 0 }.step(root, target.root(), 0)?;
        Some(Self { schema, root })
    }

    /// The message as a packed value, or `None` if it takes the decoder.
    #[inline]
    pub fn pack<'a>(&self, message: &'a [u8], arena: &'a Arena) -> Option<Datum<'a>> {
        let mut run = Run { rest: message, uncopied: message, out: BumpVec::new_in(arena), arena };
        run.step(&self.root)?;
        let packed = if run.uncopied.len() == message.len() {
            &message[..message.len() - run.rest.len()]
        } else {
            run.copy_until(run.rest);
            run.out.into_bump_slice()
        };
        Some(Datum::packed_avro(arena.keep(self.schema.clone()), packed))
    }
}

struct Planner<'a> {
    records: &'a [RecordPlan],
    target: &'a AvroSchema,
    steps: usize,
}

impl Planner<'_> {
    /// From what `read` reads to the target's type `to`.
    fn step(&mut self, read: &Read, to: Id, depth: usize) -> Option<Step> {
        self.steps += 1;
        if depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return None;
        }
        let node = &self.target[to];
        let decimal = |read_scale, size| match node.logical()? {
            LogicalType::Decimal { precision, scale } if scale == read_scale => {
                Some(Step::Decimal { precision: precision.try_into().ok()?, size })
            }
            _ => None,
        };
        Some(match (read, &node.kind) {
            (Read::Boolean, Kind::Boolean) => Step::Boolean,
            (Read::Int8, Kind::Int) => Step::Integer(i8::MIN.into()..=i8::MAX.into()),
            (Read::Int16, Kind::Int) => Step::Integer(i16::MIN.into()..=i16::MAX.into()),
            (Read::Int32 | Read::Date, Kind::Int) => Step::Integer(i32::MIN.into()..=i32::MAX.into()),
            (Read::Time, Kind::Int) => Step::Integer(0..=java::MILLIS_PER_DAY),
            (Read::Int64 | Read::Timestamp, Kind::Long) => Step::Integer(i64::MIN..=i64::MAX),
            (Read::Float32, Kind::Float) => Step::Fixed(4),
            (Read::Float64, Kind::Double) => Step::Fixed(8),
            (Read::String, Kind::String) => Step::String,
            (Read::Bytes(None), Kind::Bytes) => Step::Bytes,
            (&Read::Bytes(Some(size @ 1..)), Kind::Fixed(fixed)) if size == fixed.size => Step::Fixed(size),
            (&Read::Decimal { scale, size: None }, Kind::Bytes) => decimal(scale, None)?,
            (&Read::Decimal { scale, size: Some(size @ 1..) }, Kind::Fixed(fixed)) if size == fixed.size => {
                decimal(scale, Some(size))?
            }
            (Read::Enum(symbols), Kind::String) => {
                Step::Choice(symbols.iter().map(|symbol| symbol.as_deref().map(Choice::symbol)).collect())
            }
            (Read::Array(item), Kind::Array(to)) => Step::Array(self.step(item, *to, depth + 1)?.into()),
            (Read::Map(entry), Kind::Map(to)) if matches!(entry[0], Read::String) => {
                Step::Map(self.step(&entry[1], *to, depth + 1)?.into())
            }
            (Read::Record(index), Kind::Record(record)) => {
                self.record(&self.records[*index], record, depth + 1)?
            }
            (Read::Union(reads), Kind::Union(branches)) => self.union(reads, branches, depth + 1)?,
            _ => return None,
        })
    }

    fn record(&mut self, plan: &RecordPlan, record: &crate::Record, depth: usize) -> Option<Step> {
        if record.fields.is_empty() || record.fields.len() != plan.members.len() {
            return None;
        }
        let steps = plan.members.iter().enumerate().map(|(place, member)| match member {
            Member::Field { position, step } if *position == place => {
                self.step(step, record.fields[place].ty, depth)
            }
            _ => None,
        });
        steps.collect::<Option<_>>().map(Step::Record)
    }

    fn union(&mut self, reads: &[Read], branches: &[Id], depth: usize) -> Option<Step> {
        let (null, others): (Vec<_>, Vec<_>) =
            (0..branches.len()).partition(|&index| self.target[branches[index]].kind == Kind::Null);
        let mut choices = Vec::new();
        for (from, read) in reads.iter().enumerate() {
            let (to, read) = match (read, &others[..]) {
                (Read::Null, _) => (*null.first()?, None),
                (Read::Branch { position, step, .. }, _) => (*others.get(*position)?, Some(&**step)),
                (_, &[only]) => (only, Some(read)),
                _ => return None,
            };
            let then = match read {
                Some(read) => Some(self.step(read, branches[to], depth)?),
                None => None,
            };
            let replacement = (to != from).then(|| encoded(|out| write_long(out, to as i64)));
            choices.push(Some(Choice { replacement, then }));
        }
        Some(Step::Choice(choices.into()))
    }
}

impl Choice {
    fn symbol(text: &str) -> Self {
        Self { replacement: Some(encoded(|out| write_bytes(out, text.as_bytes()))), then: None }
    }
}

fn encoded(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out);
    out
}

/// The packing of one message. The result so far is `out`, and then `uncopied` up to `rest`.
struct Run<'a> {
    rest: &'a [u8],
    uncopied: &'a [u8],
    out: BumpVec<'a, u8>,
    arena: &'a Arena,
}

impl<'a> Run<'a> {
    /// Takes the most common steps in the caller's loop, without a call.
    #[inline(always)]
    fn step(&mut self, step: &Step) -> Option<()> {
        match step {
            Step::Boolean => (*self.rest.split_off_first()? <= 1).then_some(()),
            Step::Integer(range) => range.contains(&self.long()?).then_some(()),
            Step::Fixed(size) => self.rest.split_off(..*size).map(drop),
            Step::String => {
                let text = self.sized()?;
                (text.is_ascii() || simdutf8::basic::from_utf8(text).is_ok()).then_some(())
            }
            _ => self.other(step),
        }
    }

    fn other(&mut self, step: &Step) -> Option<()> {
        match step {
            Step::Record(steps) => steps.iter().try_for_each(|step| self.step(step)),
            Step::Choice(choices) => {
                let start = self.rest;
                let choice = choices.get(self.size()?)?.as_ref()?;
                if let Some(replacement) = &choice.replacement {
                    self.copy_until(start);
                    self.out.extend_from_slice_copy(replacement);
                    self.uncopied = self.rest;
                }
                choice.then.as_ref().map_or(Some(()), |step| self.step(step))
            }
            Step::Bytes => self.sized().map(drop),
            Step::Decimal { precision, size: None } => {
                let digits = self.sized().filter(|digits| !digits.is_empty())?;
                let decimal = Decimal::from_bytes(digits, 0);
                (decimal.unscaled.len() == digits.len() && decimal.fits_precision(*precision)).then_some(())
            }
            Step::Decimal { precision, size: Some(size) } => {
                Decimal::from_bytes(self.rest.split_off(..*size)?, 0).fits_precision(*precision).then_some(())
            }
            Step::Array(item) => self.block(|run, count| (0..count).try_for_each(|_| run.step(item))),
            Step::Map(value) => self.block(|run, count| run.entries(count, value)),
            _ => unreachable!("`step` takes the others"),
        }
    }

    /// The items of an array or a map, if they come in one block.
    fn block(&mut self, items: impl FnOnce(&mut Self, usize) -> Option<()>) -> Option<()> {
        match self.size()? {
            0 => Some(()),
            count => items(self, count).filter(|()| self.size() == Some(0)),
        }
    }

    /// Puts a map's entries in the order of Java's `HashMap`.
    fn entries(&mut self, count: usize, value: &Step) -> Option<()> {
        self.copy_until(self.rest);
        let start = self.out.len();
        let (mut keys, mut places) = (BumpVec::new_in(self.arena), BumpVec::new_in(self.arena));
        for _ in 0..count {
            let before = self.out.len() - start;
            keys.push((Value::String(str::from_utf8(self.sized()?).ok()?), Value::Null));
            self.step(value)?;
            self.copy_until(self.rest);
            places.push(before..self.out.len() - start);
        }
        let order = java::iteration_order(&keys, java::DEFAULT_CAPACITY, self.arena);
        let entries = self.arena.alloc_slice_copy(&self.out[start..]);
        self.out.truncate(start);
        order.iter().for_each(|&index| self.out.extend_from_slice_copy(&entries[places[index].clone()]));
        // Otherwise a key is repeated.
        (order.len() == count).then_some(())
    }

    /// Moves what comes before `end`, which is a tail of the message, to `out`.
    fn copy_until(&mut self, end: &'a [u8]) {
        self.out.extend_from_slice_copy(&self.uncopied[..self.uncopied.len() - end.len()]);
        self.uncopied = end;
    }

    /// A number, if it is in its shortest form.
    #[inline(always)]
    fn long(&mut self) -> Option<i64> {
        let (mut byte, mut shift) = (*self.rest.split_off_first()?, 0);
        let mut zigzag = u64::from(byte & 0x7F);
        while byte >= 0x80 {
            (byte, shift) = (*self.rest.split_off_first()?, shift + 7);
            if byte == 0 || (shift == 63 && byte > 1) {
                return None;
            }
            zigzag |= u64::from(byte & 0x7F) << shift;
        }
        Some((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    /// A length, count or index.
    #[inline(always)]
    fn size(&mut self) -> Option<usize> {
        self.long()?.try_into().ok()
    }

    #[inline(always)]
    fn sized(&mut self) -> Option<&'a [u8]> {
        let size = self.size()?;
        self.rest.split_off(..size)
    }
}
