//! The types that Cast gives, and the conversions to them.
//!
//! As in Java, an integer has no fraction and a float is the nearest. What Java would wrap or saturate is refused.

use std::ops::Range;
use std::str::FromStr;

use culvert_error::Error;
use culvert_record::{Arena, Definition, Schema, Type, Value, parse_boolean};

use crate::text::Texts;

#[derive(Clone, Copy)]
pub(super) struct CastType {
    name: &'static str,
    ty: &'static Type,
}

static CAST_TYPES: [(&str, Type); 8] = [
    ("int8", Type::Int8),
    ("int16", Type::Int16),
    ("int32", Type::Int32),
    ("int64", Type::Int64),
    ("float32", Type::Float32),
    ("float64", Type::Float64),
    ("boolean", Type::Boolean),
    ("string", Type::String),
];

impl FromStr for CastType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = CAST_TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(name, ty)| Self { name, ty }).ok_or_else(|| {
            let names = CAST_TYPES.each_ref().map(|(name, _)| *name).join(", ");
            format!("`{text}` is not a type to cast to; use one of {names}")
        })
    }
}

impl CastType {
    /// This type, with the optionality and the default of `old`.
    pub fn definition(self, old: &Schema) -> Result<Definition, Error> {
        let arena = Arena::default();
        let default = old
            .default
            .as_ref()
            .map(|default| self.cast(default.value(&arena), &mut Texts::default(), &arena));
        let default = default.transpose()?.map(Into::into);
        Ok(Definition { optional: old.optional, default, ..Definition::new(self.ty.clone()) })
    }

    pub fn cast<'a>(self, value: Value<'a>, texts: &mut Texts, arena: &'a Arena) -> Result<Value<'a>, Error> {
        let cast = match (value, self.ty) {
            (Value::Null, _) | (Value::String(_) | Value::Utf16(_), Type::String) => Some(value),
            (Value::Array(_) | Value::Map(_) | Value::Struct(_), _) => None,
            (_, Type::String) => Some(Value::String(texts.of(value, arena))),
            (Value::Bytes(_), _) => None,
            (Value::String(_) | Value::Utf16(_), _) => self.of_text(texts.of(value, arena)),
            (Value::Decimal(_), Type::Float32 | Type::Float64) => self.of_text(texts.of(value, arena)),
            (Value::Decimal(decimal), Type::Boolean) => {
                Some(Value::Boolean(decimal.unscaled.iter().any(|&byte| byte != 0)))
            }
            (Value::Decimal(decimal), _) => decimal.whole_part().and_then(|whole| self.of_integer(whole)),
            (Value::Boolean(truth), _) => self.of_integer(truth.into()),
            (Value::Int8(number), _) => self.of_integer(number.into()),
            (Value::Int16(number), _) => self.of_integer(number.into()),
            (Value::Int32(number) | Value::Date(number) | Value::Time(number), _) => {
                self.of_integer(number.into())
            }
            (Value::Int64(number) | Value::Timestamp(number), _) => self.of_integer(number),
            (Value::Float32(number), _) => self.of_float(number.into()),
            (Value::Float64(number), _) => self.of_float(number),
        };
        cast.ok_or_else(|| self.refuse(value))
    }

    fn of_integer(self, number: i64) -> Option<Value<'static>> {
        match self.ty {
            Type::Int8 => number.try_into().ok().map(Value::Int8),
            Type::Int16 => number.try_into().ok().map(Value::Int16),
            Type::Int32 => number.try_into().ok().map(Value::Int32),
            Type::Float32 => Some(Value::Float32(number as f32)),
            Type::Float64 => Some(Value::Float64(number as f64)),
            Type::Boolean => Some(Value::Boolean(number != 0)),
            _ => Some(Value::Int64(number)),
        }
    }

    fn of_float(self, number: f64) -> Option<Value<'static>> {
        const INT64: Range<f64> = i64::MIN as f64..-(i64::MIN as f64);
        match self.ty {
            Type::Float32 => {
                let narrow = number as f32;
                (narrow.is_finite() == number.is_finite()).then_some(Value::Float32(narrow))
            }
            Type::Float64 => Some(Value::Float64(number)),
            Type::Boolean if !number.is_nan() => Some(Value::Boolean(number != 0.0)),
            _ if INT64.contains(&number) => self.of_integer(number as i64),
            _ => None,
        }
    }

    fn of_text(self, text: &str) -> Option<Value<'static>> {
        match self.ty {
            Type::Int8 => text.parse().ok().map(Value::Int8),
            Type::Int16 => text.parse().ok().map(Value::Int16),
            Type::Int32 => text.parse().ok().map(Value::Int32),
            Type::Int64 => text.parse().ok().map(Value::Int64),
            Type::Float32 => parse_float(text).map(Value::Float32),
            Type::Float64 => parse_float(text).map(Value::Float64),
            _ if text.is_empty() => Some(Value::Boolean(false)),
            _ => parse_boolean(text).map(Value::Boolean),
        }
    }

    #[cold]
    fn refuse(self, value: Value<'_>) -> Error {
        let (from, to) = (value.type_name(), self.name);
        Error::record(match value {
            Value::String(_) | Value::Utf16(_) if *self.ty == Type::Boolean => {
                "the string is no boolean, such as true, no or 1; fix the producer".to_owned()
            }
            Value::String(_) | Value::Utf16(_) => {
                format!(
                    "the string is not a number that fits {to}; cast to a wider type, or fix the producer"
                )
            }
            Value::Bytes(_) => format!("cannot cast bytes to {to}; they can only become a string"),
            Value::Array(_) | Value::Map(_) | Value::Struct(_) => {
                format!("cannot cast a value of type {from}; Flatten makes nested fields reachable")
            }
            _ => format!("the {from} is out of range for {to}; cast to a wider type"),
        })
    }
}

/// Java allows blanks around a float and a letter for its type, and spells infinity in one way only.
fn parse_float<F: FromStr + Into<f64> + Copy>(text: &str) -> Option<F> {
    let text = text.trim_matches(|character| character <= ' ');
    if matches!(text.strip_prefix(['+', '-']).unwrap_or(text), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    let is_number = digits.ends_with(|last: char| last.is_ascii_digit() || last == '.');
    digits.parse().ok().filter(|&float: &F| is_number && float.into().is_finite())
}
