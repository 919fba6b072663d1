//! Connect values, in Avro's binary form.

use bumpalo::Bump;
use culvert_error::Error;
use culvert_record::{Decimal, Schema, Struct, Value, java};

use super::debezium::NativeType;
use super::plan::{Member, Planner, Step};
use crate::binary::{write_bytes, write_long};
use crate::{AvroSchema, Id, Options};

/// Writes the values of one Connect schema as one Avro type.
#[derive(Clone, Debug)]
pub struct Encoder {
    root: Step,
    records: Vec<Vec<Member>>,
}

/// Boxed, so that success comes back in a register.
type Outcome = Result<(), Box<Error>>;

impl Encoder {
    /// Compiles an encoder from `schema` to the type `id` of `avro`. That is usually the schema's
    /// translation; any other type is matched by field names, and its defaults fill the gaps.
    pub fn new(schema: Option<&Schema>, avro: &AvroSchema, id: Id, options: Options) -> Result<Self, Error> {
        let mut planner = Planner::new(avro, options);
        let root = match schema {
            Some(schema) => planner.step(schema, id)?,
            None => planner.schemaless(id)?,
        };
        Ok(Self { root, records: planner.records })
    }

    /// Appends `value`. On failure `out` is as it was.
    pub fn encode(&self, value: Value<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        self.value(&self.root, &value, out).map_err(|error| {
            out.truncate(start);
            *error
        })
    }

    fn value(&self, step: &Step, value: &Value<'_>, out: &mut Vec<u8>) -> Outcome {
        match (step, *value) {
            (Step::Boolean, Value::Boolean(truth)) => out.push(truth.into()),
            (Step::Integer, Value::Int8(number)) => write_long(out, number.into()),
            (Step::Integer, Value::Int16(number)) => write_long(out, number.into()),
            (Step::Integer, Value::Int32(number) | Value::Date(number) | Value::Time(number)) => {
                write_long(out, number.into())
            }
            (Step::Integer, Value::Int64(number) | Value::Timestamp(number)) => write_long(out, number),
            (Step::Float, Value::Float32(number)) => out.extend_from_slice(&number.to_le_bytes()),
            (Step::Double, Value::Float32(number)) => out.extend_from_slice(&f64::from(number).to_le_bytes()),
            (Step::Double, Value::Float64(number)) => out.extend_from_slice(&number.to_le_bytes()),
            (Step::Sized, Value::String(text)) => write_bytes(out, text.as_bytes()),
            (Step::Sized, Value::Utf16(_)) => write_bytes(out, java::text(*value).to_string().as_bytes()),
            (Step::Sized, Value::Bytes(bytes)) => write_bytes(out, bytes),
            (Step::Fixed(size), Value::Bytes(bytes)) if bytes.len() == *size => out.extend_from_slice(bytes),
            (Step::Decimal { precision, scale, size }, Value::Decimal(number)) => {
                decimal(number, *precision, *scale, *size, out)?
            }
            (Step::Enum(symbols), Value::String(text)) => match symbols.get(text) {
                Some(&index) => write_long(out, index),
                None => return refuse("the text is not a symbol of its enum"),
            },
            (Step::Array(step), Value::Array(items)) => {
                block(items, out, |item, out| self.value(step, item, out))?
            }
            (Step::Map(step), Value::Map(entries)) => self.map(step, entries, out)?,
            (Step::Entries(steps), Value::Map(entries)) => block(entries, out, |(key, value), out| {
                self.value(&steps[0], key, out)?;
                self.value(&steps[1], value, out)
            })?,
            (Step::Record(index), Value::Struct(record)) => {
                self.record(&self.records[*index], record, out)?
            }
            (Step::Branch { null: Some(index), .. } | Step::Union { null: Some(index), .. }, Value::Null) => {
                write_long(out, *index);
            }
            (Step::Branch { index, step, .. }, _) => {
                write_long(out, *index);
                self.value(step, value, out)?;
            }
            (Step::Union { branches, .. }, Value::Struct(union)) => {
                let set = branches.iter().zip(union.values).find(|(_, value)| !matches!(value, Value::Null));
                let Some(((index, step), value)) = set else { return self.value(step, &Value::Null, out) };
                write_long(out, *index);
                self.value(step, value, out)?;
            }
            (Step::Anything, _) => self.anything(value, out)?,
            (Step::Native(native, stored), _) => self.native(*native, stored, value, out)?,
            _ => return mismatch(step, value),
        }
        Ok(())
    }

    #[inline(never)]
    fn native(&self, native: NativeType, stored: &Step, value: &Value<'_>, out: &mut Vec<u8>) -> Outcome {
        let bump = Bump::new();
        match native.convert(*value, &bump) {
            Ok(converted) => self.value(stored, &converted, out),
            Err(reason) => refuse(reason),
        }
    }

    /// Java copies the entries into a new `HashMap` first, which changes their order.
    fn map(&self, step: &Step, entries: &[java::Entry<'_>], out: &mut Vec<u8>) -> Outcome {
        let bump = Bump::new();
        let ordered = match entries {
            [] | [_] => entries,
            _ => java::hash_map(entries, java::DEFAULT_CAPACITY, &bump),
        };
        block(ordered, out, |(key, value), out| {
            self.value(&Step::Sized, key, out)?;
            self.value(step, value, out)
        })
    }

    fn record(&self, members: &[Member], record: &Struct<'_>, out: &mut Vec<u8>) -> Outcome {
        for member in members {
            match member {
                Member::Constant(bytes) => out.extend_from_slice(bytes),
                Member::Field { position, step, use_default } => {
                    let (Some(field), Some(value)) =
                        (record.schema.fields().get(*position), record.values.get(*position))
                    else {
                        return refuse("the struct does not have the fields of its schema");
                    };
                    match (value, &field.schema.default) {
                        (Value::Null, Some(default)) if *use_default => {
                            self.value(step, &default.value(&Bump::new()), out)
                        }
                        _ => self.value(step, value, out),
                    }
                    .map_err(|error| error.at(format_args!("field `{}`", field.name)))?;
                }
            }
        }
        Ok(())
    }

    /// Nine nullable fields, of which at most one is set.
    fn anything(&self, value: &Value<'_>, out: &mut Vec<u8>) -> Outcome {
        const NULLS: [u8; 9] = [0; 9];
        let (position, step) = match value {
            Value::Null => {
                out.extend_from_slice(&NULLS);
                return Ok(());
            }
            Value::Boolean(_) => (0, Step::Boolean),
            Value::Bytes(_) => (1, Step::Sized),
            Value::Float64(_) => (2, Step::Double),
            Value::Float32(_) => (3, Step::Float),
            Value::Int8(_) | Value::Int16(_) | Value::Int32(_) => (4, Step::Integer),
            Value::Int64(_) => (5, Step::Integer),
            Value::String(_) | Value::Utf16(_) => (6, Step::Sized),
            Value::Array(_) => (7, Step::Array(Step::Anything.into())),
            Value::Map(_) => (8, Step::Entries([Step::Anything, Step::Anything].into())),
            _ => return refuse(format!("a {} needs a schema", value.type_name())),
        };
        out.extend_from_slice(&NULLS[..position]);
        write_long(out, 1);
        self.value(&step, value, out)?;
        out.extend_from_slice(&NULLS[position + 1..]);
        Ok(())
    }
}

#[inline]
fn block<T>(items: &[T], out: &mut Vec<u8>, mut write: impl FnMut(&T, &mut Vec<u8>) -> Outcome) -> Outcome {
    if !items.is_empty() {
        write_long(out, items.len() as i64);
        items.iter().try_for_each(|item| write(item, out))?;
    }
    out.push(0);
    Ok(())
}

fn decimal(
    decimal: &Decimal<'_>,
    precision: u32,
    scale: i32,
    size: Option<usize>,
    out: &mut Vec<u8>,
) -> Outcome {
    let bump = Bump::new();
    let Some(scaled) = decimal.rescale(scale, &bump) else {
        return refuse(format!(
            "the Decimal has more than {scale} digits after its point; round it, or Cast it to a string"
        ));
    };
    let scaled @ Decimal { unscaled, .. } = Decimal::from_bytes(scaled.unscaled, scale);
    if !scaled.fits_precision(precision) {
        return refuse(format!(
            "the Decimal has more digits than its precision of {precision}; raise that in its schema, or Cast it to a string"
        ));
    }
    match size {
        None => write_bytes(out, unscaled),
        Some(size) if unscaled.len() <= size => sign_extend(out, unscaled, size),
        Some(size) => return refuse(format!("the Decimal does not fit {size} bytes")),
    }
    Ok(())
}

/// Appends a big-endian two's-complement integer, in at least `size` bytes.
pub fn sign_extend(out: &mut Vec<u8>, integer: &[u8], size: usize) {
    let sign = if let [0x80..=0xFF, ..] = integer { 0xFF } else { 0 };
    out.resize(out.len() + size.saturating_sub(integer.len()), sign);
    out.extend_from_slice(integer);
}

#[cold]
fn mismatch(step: &Step, value: &Value<'_>) -> Outcome {
    refuse(match (step, value) {
        (_, Value::Null) => "null, but the schema is not optional".to_owned(),
        (Step::Fixed(size), Value::Bytes(bytes)) => {
            format!("{} bytes, but the fixed size is {size}", bytes.len())
        }
        _ => format!("a value of type {} does not fit the schema", value.type_name()),
    })
}

#[cold]
fn refuse(reason: impl Into<String>) -> Outcome {
    Err(Error::record(reason.into()).into())
}
