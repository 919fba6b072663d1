//! Encodes a value by its plan.

use bumpalo::Bump;
use culvert_record::{Type, Value};

use super::plan::{Encoder, Field, Kind, Message};
use crate::logical;
use crate::scalar::Scalar;
use crate::wire::{self, Raw, WireType};

impl Encoder {
    /// Appends the message. An error says what does not fit.
    pub fn write(&self, out: &mut Vec<u8>, value: Value<'_>) -> Result<(), String> {
        self.content(out, &self.root, value)
    }

    /// Appends the fields of a message, without tag or length.
    fn content(&self, out: &mut Vec<u8>, kind: &Kind, value: Value<'_>) -> Result<(), String> {
        match (kind, value) {
            (Kind::Message(index), Value::Struct(record)) => {
                let message = &self.messages[*index];
                if !matches!(message.schema.ty, Type::Struct(_))
                    || record.schema.fields() != message.schema.fields()
                {
                    return Err(format!("a struct has other fields than `{}`", message.full_name));
                }
                self.fields(out, message, record.values)
            }
            (Kind::Wrapper(scalar), _) => plain_fields(out, &[(*scalar, value)]),
            (Kind::Logical(meaning), _) => {
                plain_fields(out, &logical::split(*meaning, value).ok_or_else(|| misfit(value))?)
            }
            _ => Err(misfit(value)),
        }
    }

    fn fields(&self, out: &mut Vec<u8>, message: &Message, values: &[Value<'_>]) -> Result<(), String> {
        for field in &message.fields {
            let written = match (field.branch, values[field.position], &field.default) {
                (_, Value::Null, Some(default)) => self.field(out, field, default.value(&Bump::new())),
                (Some(branch), Value::Struct(union), _) => {
                    let chosen = union.values.iter().position(|value| *value != Value::Null);
                    if chosen == Some(branch) { self.field(out, field, union.values[branch]) } else { Ok(()) }
                }
                (_, value, _) => self.field(out, field, value),
            };
            written.map_err(|problem| format!("field `{}`: {problem}", field.name))?;
        }
        Ok(())
    }

    fn field(&self, out: &mut Vec<u8>, field: &Field, value: Value<'_>) -> Result<(), String> {
        let Field { number, ref kind, .. } = *field;
        let is_packed = match kind {
            Kind::Scalar(scalar) => scalar.wire_type() != WireType::Delimited,
            other => matches!(other, Kind::Enum(_)),
        };
        match (value, kind) {
            (Value::Null, _) if field.is_required => {
                Err("it is null, and its message requires it".to_owned())
            }
            (Value::Null, _) | (Value::Array([]) | Value::Map([]), Kind::Missing) => Ok(()),
            (_, Kind::Missing) => {
                Err("the registered message has no such field; add it there, or drop it".to_owned())
            }
            _ if !field.is_repeated => self.single(out, field, value, field.has_presence),
            (Value::Array([]), _) => Ok(()),
            (Value::Array(items), _) if is_packed => wire::put_delimited(out, number, |out| {
                items.iter().try_for_each(|&item| raw(kind, item).map(|raw| put_content(out, raw)))
            }),
            (Value::Array(items), _) => {
                items.iter().try_for_each(|&item| self.single(out, field, item, true))
            }
            (Value::Map(entries), Kind::Message(index))
                if matches!(self.messages[*index].schema.ty, Type::Map { .. }) =>
            {
                entries.iter().try_for_each(|&(key, value)| {
                    wire::put_delimited(out, number, |out| {
                        self.fields(out, &self.messages[*index], &[key, value])
                    })
                })
            }
            _ => Err(misfit(value)),
        }
    }

    fn single(
        &self,
        out: &mut Vec<u8>,
        field: &Field,
        value: Value<'_>,
        even_zero: bool,
    ) -> Result<(), String> {
        match &field.kind {
            Kind::Scalar(_) | Kind::Enum(_) => {
                raw(&field.kind, value).map(|raw| put(out, field.number, raw, even_zero))
            }
            message => wire::put_delimited(out, field.number, |out| self.content(out, message, value)),
        }
    }
}

fn raw<'a>(kind: &Kind, value: Value<'a>) -> Result<Raw<'a>, String> {
    let raw = match (kind, value) {
        (Kind::Scalar(scalar), _) => scalar.raw(value),
        (Kind::Enum(numbers), Value::String(symbol)) => {
            let number =
                numbers.get(symbol).ok_or_else(|| format!("its enum has no symbol `{symbol:.64}`"))?;
            Scalar::Int32.raw(Value::Int32(*number))
        }
        _ => Scalar::Int32.raw(value),
    };
    raw.ok_or_else(|| misfit(value))
}

/// Appends fields that are numbered from 1.
fn plain_fields(out: &mut Vec<u8>, fields: &[(Scalar, Value<'_>)]) -> Result<(), String> {
    for (number, &(scalar, value)) in (1..).zip(fields) {
        put(out, number, scalar.raw(value).ok_or_else(|| misfit(value))?, false);
    }
    Ok(())
}

fn put(out: &mut Vec<u8>, number: u32, raw: Raw<'_>, even_zero: bool) {
    if even_zero || raw.bits != 0 || !raw.bytes.is_empty() {
        wire::put_tag(out, number, raw.wire_type);
        put_content(out, raw);
    }
}

fn put_content(out: &mut Vec<u8>, raw: Raw<'_>) {
    match raw.wire_type {
        WireType::Varint => wire::put_varint(out, raw.bits),
        WireType::Fixed32 => out.extend((raw.bits as u32).to_le_bytes()),
        WireType::Fixed64 => out.extend(raw.bits.to_le_bytes()),
        _ => {
            wire::put_varint(out, raw.bytes.len() as u64);
            out.extend_from_slice(raw.bytes);
        }
    }
}

#[cold]
fn misfit(value: Value<'_>) -> String {
    match value {
        Value::Null => "an array holds a null".to_owned(),
        Value::Utf16(_) => "a string holds half of a surrogate pair".to_owned(),
        _ => format!("this {} is out of its field's range, or of another type", value.type_name()),
    }
}
