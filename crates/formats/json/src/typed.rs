//! Reads a payload under its schema.
//!
//! Java reads what is not a number as zero and what is not a string as null, and wraps a number that is too wide.
//! Here a value of another type is converted if it still says the same, and is refused otherwise.

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::java::{self, DEFAULT_CAPACITY, Entry, MILLIS_PER_DAY};
use culvert_record::{Arena, Decimal, Literal, Logical, Schema, Struct, Type, Value, parse_boolean};

use crate::number::Number;
use crate::scanner::{Scanner, Token};
use crate::type_names::type_name;
use crate::writer::{MAX_EXPANSION, in_field, too_many_defaults};

/// The parameter with which a Decimal takes no base64, as which a string such as "1234" would pass.
const DECIMAL_FORMAT: &str = "culvert.decimal.format";
/// The limit on a Decimal's size, which is above the widest numeric type of any database.
const MAX_DECIMAL_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Typed {
    pub defaults: Defaults,
    pub fit: Fit,
}

/// Where a schema's default is filled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defaults {
    Never,
    /// For a missing member, and for a null that the schema does not allow.
    ForMissing,
    AlsoForNulls,
}

/// What must agree with the schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// A scalar may have another type, as `"12"` has for an integer.
    Convertible,
    /// Each value has its schema's type.
    Types,
    /// Each value has its schema's type, and a struct has no members besides its fields.
    TypesAndMembers,
}

impl Typed {
    pub fn value<'a>(self, scanner: &mut Scanner<'a>, schema: &'a Schema) -> Result<Value<'a>, Error> {
        let arena = scanner.arena;
        match (&schema.ty, scanner.token()?) {
            (_, Token::Null) => {
                self.absent(schema, schema.default_for_null(self.defaults == Defaults::AlsoForNulls), arena)
            }
            (Type::Array(items), Token::Array) => self.array(scanner, items).map(Value::Array),
            (Type::Map { keys, values }, token) => self.map(scanner, keys, values, token).map(Value::Map),
            (Type::Struct(_), Token::Object) => self.record(scanner, schema),
            (Type::Struct(_), _) => Err(mismatch("a struct must be an object")),
            (Type::Bytes, Token::String(_)) if schema.parameter(DECIMAL_FORMAT) == Some("numeric") => {
                Err(mismatch("this Decimal must be a number"))
            }
            (_, token) if let Some(meaning) = schema.logical() => logical(meaning, token, arena),
            (Type::Bytes, Token::String(string)) => base64(string, arena).map(Value::Bytes),
            (ty, token) => match plain(ty, token) {
                Some(value) => Ok(value),
                None => self.of_another_type(schema, token, arena),
            },
        }
    }

    #[cold]
    fn of_another_type<'a>(
        self,
        schema: &Schema,
        token: Token<'a>,
        arena: &'a Arena,
    ) -> Result<Value<'a>, Error> {
        let value = match token {
            _ if self.fit != Fit::Convertible => None,
            Token::String(Value::String("")) if schema.optional => Some(Value::Null),
            _ => converted(&schema.ty, token, arena),
        };
        value.ok_or_else(|| mismatch(&format!("the value is no {}", type_name(&schema.ty))))
    }

    /// What a null or a missing member reads as, given the `default` that applies to it.
    fn absent<'a>(
        self,
        schema: &Schema,
        default: Option<&'a Literal>,
        arena: &'a Arena,
    ) -> Result<Value<'a>, Error> {
        match default.filter(|_| self.defaults != Defaults::Never) {
            Some(_) if arena.allocated_bytes() > MAX_EXPANSION => Err(too_many_defaults()),
            Some(default) => Ok(default.value(arena)),
            None if schema.optional => Ok(Value::Null),
            None => Err(mismatch("a required value is null or missing")),
        }
    }

    fn array<'a>(self, scanner: &mut Scanner<'a>, schema: &'a Schema) -> Result<&'a [Value<'a>], Error> {
        let mut items = BumpVec::new_in(scanner.arena);
        scanner.elements(|scanner| self.value(scanner, schema).map(|item| items.push(item)))?;
        Ok(items.into_bump_slice())
    }

    fn map<'a>(
        self,
        scanner: &mut Scanner<'a>,
        keys: &'a Schema,
        values: &'a Schema,
        token: Token<'a>,
    ) -> Result<&'a [Entry<'a>], Error> {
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

    fn pair<'a>(self, scanner: &mut Scanner<'a>, schemas: [&'a Schema; 2]) -> Result<Entry<'a>, Error> {
        let Token::Array = scanner.token()? else { return Err(not_pairs()) };
        let mut pair = [Value::Null; 2];
        let mut places = pair.iter_mut().zip(schemas);
        scanner.elements(|scanner| {
            let (place, schema) = places.next().ok_or_else(not_pairs)?;
            self.value(scanner, schema).map(|value| *place = value)
        })?;
        if places.next().is_some() { Err(not_pairs()) } else { Ok(pair.into()) }
    }

    fn record<'a>(self, scanner: &mut Scanner<'a>, schema: &'a Schema) -> Result<Value<'a>, Error> {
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
            let default = field.schema.default.as_ref();
            values[index] = self.absent(&field.schema, default, arena).map_err(in_field(field))?;
        }
        Ok(Value::Struct(arena.alloc(Struct { schema, values })))
    }
}

/// The scalar that `token` is, if it is of this type and within its range.
#[inline]
fn plain<'a>(ty: &Type, token: Token<'a>) -> Option<Value<'a>> {
    match (ty, token) {
        (Type::String, Token::String(string)) => Some(string),
        (Type::Int64, Token::Number(Number::Integer(number))) => Some(Value::Int64(number)),
        (Type::Int32, Token::Number(Number::Integer(number))) => number.try_into().ok().map(Value::Int32),
        (Type::Int16, Token::Number(Number::Integer(number))) => number.try_into().ok().map(Value::Int16),
        (Type::Int8, Token::Number(Number::Integer(number))) => number.try_into().ok().map(Value::Int8),
        (Type::Boolean, Token::Boolean(truth)) => Some(Value::Boolean(truth)),
        (Type::Float64, Token::Number(number)) => {
            Some(number.to_f64()).filter(|float| float.is_finite()).map(Value::Float64)
        }
        (Type::Float32, Token::Number(number)) => {
            Some(number.to_f32()).filter(|float| float.is_finite()).map(Value::Float32)
        }
        (Type::Float64, _) => not_finite(token).map(Value::Float64),
        (Type::Float32, _) => not_finite(token).map(|float| Value::Float32(float as f32)),
        _ => None,
    }
}

/// The value of this type that says the same as a scalar of another.
fn converted<'a>(ty: &Type, token: Token<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let text = match token {
        Token::String(Value::String(text)) | Token::Number(Number::Big(text) | Number::Real(text)) => text,
        Token::Number(Number::Integer(number)) => arena.alloc_str(itoa::Buffer::new().format(number)),
        Token::Boolean(true) => "true",
        Token::Boolean(false) => "false",
        _ => return None,
    };
    let number =
        Number::read(text).ok().filter(|&(_, length)| length == text.len()).map(|(number, _)| number);
    match ty {
        Type::String => Some(Value::String(text)),
        Type::Boolean => parse_boolean(text).map(Value::Boolean),
        Type::Float32 | Type::Float64 => plain(ty, Token::Number(number?)),
        _ => plain(ty, Token::Number(Number::Integer(number?.to_i64(arena)?))),
    }
}

/// Java writes these words too, but reads them as zero.
fn not_finite(token: Token<'_>) -> Option<f64> {
    match token {
        Token::String(Value::String(word @ ("NaN" | "Infinity" | "-Infinity"))) => word.parse().ok(),
        _ => None,
    }
}

fn logical<'a>(meaning: Logical, token: Token<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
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

fn base64<'a>(string: Value<'_>, arena: &'a Arena) -> Result<&'a [u8], Error> {
    let invalid = || mismatch("bytes must be base64, with padding");
    let Value::String(text) = string else { return Err(invalid()) };
    if text.bytes().filter(|byte| !byte.is_ascii_whitespace()).count() % 4 != 0 {
        return Err(invalid());
    }
    Ok(base64_simd::forgiving_decode_inplace(arena.alloc_slice_copy(text.as_bytes()))
        .map_err(|_| invalid())?)
}

fn not_pairs() -> Error {
    mismatch("a map whose keys are not strings must be an array of [key, value] pairs")
}

#[cold]
fn mismatch(rule: &str) -> Error {
    Error::record(format!("{rule}; make the producer's payload agree with its schema"))
}
