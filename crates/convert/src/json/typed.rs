//! Reads a payload under its schema.
//!
//! Like Java, it hardly checks plain types: what is not a number reads as zero, what is not a string
//! as null, and a number that is too wide wraps. A stricter [`Fit`] refuses those.

use bumpalo::collections::Vec as BumpVec;
use culvert_connector::Failure;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry, MILLIS_PER_DAY};
use culvert_record::{Arena, Decimal, Logical, Schema, Struct, Type, Value};

use super::number::Number;
use super::scanner::{Scanner, Token};
use super::schema::type_name;
use super::writer::{MAX_EXPANSION, in_field, too_many_defaults};

/// More than the widest numeric type of any database.
const MAX_DECIMAL_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub use_defaults: bool,
    pub fit: Fit,
}

/// What must agree with the schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    /// As little as in Java.
    Loose,
    Types,
    /// A struct has no other members either.
    TypesAndMembers,
}

impl Typed {
    pub fn value<'a>(self, scanner: &mut Scanner<'a>, schema: &'a Schema) -> Result<Value<'a>, Failure> {
        let arena = scanner.arena;
        match (&schema.ty, scanner.token()?) {
            (_, Token::Null) => self.null(schema, arena),
            (ty, token) if self.fit != Fit::Loose && schema.logical().is_none() && !fits(ty, token) => {
                Err(mismatch(&format!("the value is no {}", type_name(ty))))
            }
            (Type::Array(items), token) => self.array(scanner, items, token).map(Value::Array),
            (Type::Map { keys, values }, token) => self.map(scanner, keys, values, token).map(Value::Map),
            (Type::Struct(_), Token::Object) => self.record(scanner, schema),
            (Type::Struct(_), _) => Err(mismatch("a struct must be an object")),
            (ty, token) => {
                scanner.finish(token)?;
                let value = match schema.logical() {
                    Some(meaning) => logical(meaning, token, arena)?,
                    None => plain(ty, token, arena)?,
                };
                match value {
                    Value::Null if !schema.optional => self.null(schema, arena),
                    value => Ok(value),
                }
            }
        }
    }

    fn null<'a>(self, schema: &'a Schema, arena: &'a Arena) -> Result<Value<'a>, Failure> {
        match &schema.default {
            Some(_) if self.use_defaults && arena.allocated_bytes() > MAX_EXPANSION => {
                Err(too_many_defaults())
            }
            Some(default) if self.use_defaults => Ok(default.value(arena)),
            _ if schema.optional => Ok(Value::Null),
            _ => Err(mismatch("a required value is null, missing or of another type")),
        }
    }

    /// Java takes an object's values for elements, and finds none in a scalar.
    fn array<'a>(
        self,
        scanner: &mut Scanner<'a>,
        schema: &'a Schema,
        token: Token<'a>,
    ) -> Result<&'a [Value<'a>], Failure> {
        let mut items = BumpVec::new_in(scanner.arena);
        let mut item = |scanner: &mut Scanner<'a>| self.value(scanner, schema).map(|item| items.push(item));
        match token {
            Token::Array => scanner.elements(item)?,
            Token::Object => scanner.members(|scanner, _| item(scanner))?,
            _ => {}
        }
        Ok(items.into_bump_slice())
    }

    fn map<'a>(
        self,
        scanner: &mut Scanner<'a>,
        keys: &'a Schema,
        values: &'a Schema,
        token: Token<'a>,
    ) -> Result<&'a [Entry<'a>], Failure> {
        let mut entries = BumpVec::new_in(scanner.arena);
        match (&keys.ty, token) {
            (Type::String, Token::Object) => {
                scanner.members(|scanner, key| {
                    self.value(scanner, values).map(|value| entries.push((key, value)))
                })?;
            }
            (Type::String, _) => return Err(mismatch("a map with string keys must be an object")),
            (_, Token::Array) => {
                scanner.elements(|scanner| {
                    self.pair(scanner, [keys, values]).map(|entry| entries.push(entry))
                })?;
            }
            _ => return Err(not_pairs()),
        }
        Ok(java::hash_map(&entries, DEFAULT_CAPACITY, scanner.arena))
    }

    fn pair<'a>(self, scanner: &mut Scanner<'a>, schemas: [&'a Schema; 2]) -> Result<Entry<'a>, Failure> {
        let Token::Array = scanner.token()? else { return Err(not_pairs()) };
        let mut pair = [Value::Null; 2];
        let mut places = pair.iter_mut().zip(schemas);
        scanner.elements(|scanner| {
            let (place, schema) = places.next().ok_or_else(not_pairs)?;
            self.value(scanner, schema).map(|value| *place = value)
        })?;
        if places.next().is_some() { Err(not_pairs()) } else { Ok(pair.into()) }
    }

    fn record<'a>(self, scanner: &mut Scanner<'a>, schema: &'a Schema) -> Result<Value<'a>, Failure> {
        let (arena, fields) = (scanner.arena, schema.fields());
        if arena.allocated_bytes() > MAX_EXPANSION {
            return Err(too_many_defaults());
        }
        let values = arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        let present = arena.alloc_slice_fill_copy(fields.len(), false);
        // Members mostly come in the schema's order, so each search starts after the last hit.
        let mut next = 0;
        scanner.members(|scanner, name| {
            let mut indexes = (next..fields.len()).chain(0..next);
            let Some(index) = indexes.find(|&index| name == Value::String(&fields[index].name)) else {
                if self.fit == Fit::TypesAndMembers {
                    return Err(mismatch(&format!(
                        "the schema has no field `{:.64}`",
                        java::text(name).to_string()
                    )));
                }
                return scanner.skip().map(drop);
            };
            values[index] = self.value(scanner, &fields[index].schema).map_err(in_field(&fields[index]))?;
            present[index] = true;
            next = index + 1;
            Ok(())
        })?;
        for (index, field) in fields.iter().enumerate().filter(|&(index, _)| !present[index]) {
            values[index] = self.null(&field.schema, arena).map_err(in_field(field))?;
        }
        Ok(Value::Struct(arena.alloc(Struct { schema, values })))
    }
}

/// Whether the value that `token` starts is read as what it says.
fn fits(ty: &Type, token: Token<'_>) -> bool {
    match (ty, token) {
        (Type::Int8, Token::Number(Number::Integer(number))) => i8::try_from(number).is_ok(),
        (Type::Int16, Token::Number(Number::Integer(number))) => i16::try_from(number).is_ok(),
        (Type::Int32, Token::Number(Number::Integer(number))) => i32::try_from(number).is_ok(),
        (Type::Float32, Token::Number(number)) => number.to_f32().is_finite(),
        (Type::Float64, Token::Number(number)) => number.to_f64().is_finite(),
        (Type::Float32 | Type::Float64, _) => not_finite(token).is_some(),
        (Type::Int64, Token::Number(Number::Integer(_)))
        | (Type::Boolean, Token::Boolean(_))
        | (Type::String | Type::Bytes, Token::String(_))
        | (Type::Array(_), Token::Array)
        // These two check for themselves.
        | (Type::Map { .. } | Type::Struct(_), _) => true,
        _ => false,
    }
}

fn plain<'a>(ty: &Type, token: Token<'a>, arena: &'a Arena) -> Result<Value<'a>, Failure> {
    let number = if let Token::Number(number) = token { number } else { Number::Integer(0) };
    Ok(match (ty, token) {
        (Type::Boolean, _) => Value::Boolean(matches!(token, Token::Boolean(true))),
        (Type::Int8, _) => Value::Int8(number.wrapping_to_i64(arena) as i8),
        (Type::Int16, _) => Value::Int16(number.wrapping_to_i64(arena) as i16),
        (Type::Int32, _) => Value::Int32(number.wrapping_to_i64(arena) as i32),
        (Type::Int64, _) => Value::Int64(number.wrapping_to_i64(arena)),
        (Type::Float32, _) => {
            Value::Float32(not_finite(token).map_or_else(|| number.to_f32(), |it| it as f32))
        }
        (Type::Float64, _) => Value::Float64(not_finite(token).unwrap_or_else(|| number.to_f64())),
        (Type::String, Token::String(string)) => string,
        (Type::Bytes, Token::String(string)) => Value::Bytes(base64(string, arena)?),
        _ => Value::Null,
    })
}

/// Java writes these words too, but reads them as zero.
fn not_finite(token: Token<'_>) -> Option<f64> {
    match token {
        Token::String(Value::String(word @ ("NaN" | "Infinity" | "-Infinity"))) => word.parse().ok(),
        _ => None,
    }
}

fn logical<'a>(meaning: Logical, token: Token<'a>, arena: &'a Arena) -> Result<Value<'a>, Failure> {
    let integer = if let Token::Number(Number::Integer(number)) = token { Some(number) } else { None };
    match (meaning, token) {
        (Logical::Decimal { .. }, Token::Number(number)) => {
            Ok(Value::Decimal(arena.alloc(number.to_decimal(arena))))
        }
        (Logical::Decimal { scale }, Token::String(string)) => match base64(string, arena)? {
            bytes if (1..=MAX_DECIMAL_BYTES).contains(&bytes.len()) => {
                Ok(Value::Decimal(arena.alloc(Decimal::from_bytes(bytes, scale))))
            }
            _ => Err(mismatch("a Decimal must have from 1 byte to 64 KiB")),
        },
        (Logical::Decimal { .. }, _) => Err(mismatch("a Decimal must be a number or base64")),
        (Logical::Date, _) => integer
            .and_then(|days| days.try_into().ok())
            .map(Value::Date)
            .ok_or_else(|| mismatch("a Date must be a 32-bit integer of days")),
        (Logical::Time, _) => integer
            .filter(|millis| (0..=MILLIS_PER_DAY).contains(millis))
            .map(|millis| Value::Time(millis as i32))
            .ok_or_else(|| mismatch("a Time must be an integer of milliseconds within a day")),
        (Logical::Timestamp, _) => integer
            .map(Value::Timestamp)
            .ok_or_else(|| mismatch("a Timestamp must be a 64-bit integer of milliseconds")),
    }
}

fn base64<'a>(string: Value<'_>, arena: &'a Arena) -> Result<&'a [u8], Failure> {
    let invalid = || mismatch("bytes must be base64, with padding");
    let Value::String(text) = string else { return Err(invalid()) };
    if text.bytes().filter(|byte| !byte.is_ascii_whitespace()).count() % 4 != 0 {
        return Err(invalid());
    }
    Ok(base64_simd::forgiving_decode_inplace(arena.alloc_slice_copy(text.as_bytes()))
        .map_err(|_| invalid())?)
}

fn not_pairs() -> Failure {
    mismatch("a map whose keys are not strings must be an array of [key, value] pairs")
}

#[cold]
fn mismatch(rule: &str) -> Failure {
    Failure::Record(format!("{rule}; make the producer's payload agree with its schema"))
}
