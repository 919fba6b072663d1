//! Finds the value in a header's text.

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use culvert_connector::Failure;
use culvert_record::{Decimal, Value, java};

use super::time;
use crate::MAX_DEPTH;

/// The value at the start of `text`, or else all of it as a string.
pub(super) fn value<'a>(text: &'a str, bump: &'a Bump) -> Result<Value<'a>, Failure> {
    let mut parser = Parser { rest: text, depth: 0, bump };
    match parser.value() {
        Ok(value) => Ok(value),
        Err(Stop::JustText) => Ok(Value::String(text)),
        Err(Stop::TooDeep) => Err(Failure::Record(format!(
            "the text nests deeper than {MAX_DEPTH} levels; use StringConverter to keep it as it is"
        ))),
    }
}

enum Stop {
    JustText,
    TooDeep,
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    bump: &'a Bump,
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Result<Value<'a>, Stop> {
        if self.eat('[') {
            self.nested(Self::array)
        } else if self.eat('{') {
            self.nested(Self::map)
        } else if self.depth > 0 && self.eat('"') {
            self.quoted()
        } else {
            self.bare().ok_or(Stop::JustText)
        }
    }

    fn nested(&mut self, read: fn(&mut Self) -> Result<Value<'a>, Stop>) -> Result<Value<'a>, Stop> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        self.depth += 1;
        read(self).inspect(|_| self.depth -= 1)
    }

    fn array(&mut self) -> Result<Value<'a>, Stop> {
        let mut items = BumpVec::new_in(self.bump);
        while !self.eat(']') {
            items.push(self.value()?);
            if !self.eat(',') && !trim(self.rest).starts_with(']') {
                return Err(Stop::JustText);
            }
        }
        unify(&mut items)?;
        Ok(Value::Array(items.into_bump_slice()))
    }

    /// The commas between entries are optional.
    fn map(&mut self) -> Result<Value<'a>, Stop> {
        let (mut keys, mut values) = (BumpVec::new_in(self.bump), BumpVec::new_in(self.bump));
        while !self.eat('}') {
            let key = self.value()?;
            if key == Value::Null || !self.eat(':') {
                return Err(Stop::JustText);
            }
            keys.push(key);
            values.push(self.value()?);
            self.eat(',');
        }
        unify(&mut keys)?;
        unify(&mut values)?;
        let entries = &*self.bump.alloc_slice_fill_with(keys.len(), |index| (keys[index], values[index]));
        let kept = java::distinct(entries, self.bump);
        Ok(Value::Map(self.bump.alloc_slice_fill_iter(kept.iter().map(|&index| entries[index]))))
    }

    /// Backslashes protect quotes, but stay in the string.
    fn quoted(&mut self) -> Result<Value<'a>, Stop> {
        let text = self.take_until(|byte| byte == b'"');
        if self.eat('"') { Ok(time::parse(text).unwrap_or(Value::String(text))) } else { Err(Stop::JustText) }
    }

    fn bare(&mut self) -> Option<Value<'a>> {
        let start = self.rest.trim_start_matches(is_blank);
        let word = trim(self.word());
        let stands_alone = self.depth > 0 || self.rest.is_empty();
        match word {
            "null" if stands_alone => Some(Value::Null),
            "true" if stands_alone => Some(Value::Boolean(true)),
            "false" if stands_alone => Some(Value::Boolean(false)),
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => {
                self.clock_time(start).or_else(|| time::parse(word)).or_else(|| number(word, self.bump))
            }
            _ if word.starts_with(['+', '-']) => number(word, self.bump),
            _ => None,
        }
    }

    /// Reads on over the two colons of a time, which began at `start`.
    fn clock_time(&mut self, start: &'a str) -> Option<Value<'a>> {
        let mut ahead = Parser { ..*self };
        for _ in 0..2 {
            ahead.rest = ahead.rest.strip_prefix(':')?;
            ahead.word();
        }
        time::parse(&start[..start.len() - ahead.rest.len()]).inspect(|_| self.rest = ahead.rest)
    }

    fn word(&mut self) -> &'a str {
        self.take_until(|byte| matches!(byte, b'[' | b']' | b'{' | b'}' | b':' | b',' | b'"'))
    }

    /// Takes the text up to a delimiter that no backslash protects.
    fn take_until(&mut self, is_delimiter: impl Fn(u8) -> bool) -> &'a str {
        let mut protected = false;
        let end = self.rest.bytes().position(|byte| {
            let ends = !protected && is_delimiter(byte);
            protected = !protected && byte == b'\\';
            ends
        });
        let (taken, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, delimiter: char) -> bool {
        self.rest
            .trim_start_matches(is_blank)
            .strip_prefix(delimiter)
            .inspect(|rest| self.rest = rest)
            .is_some()
    }
}

fn is_blank(character: char) -> bool {
    character <= ' '
}

fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// The narrowest type that has the range for the number, though perhaps not the precision.
fn number<'a>(word: &str, bump: &'a Bump) -> Option<Value<'a>> {
    if let Ok(integer) = word.parse() {
        return Some(narrowest(integer));
    }
    let decimal = Decimal::parse(word, bump)?;
    let (single, double) = (word.parse::<f32>().ok()?, word.parse::<f64>().ok()?);
    Some(match decimal.to_i64() {
        Some(integer) => narrowest(integer),
        None if decimal.scale != 0 && single.is_finite() => Value::Float32(single),
        None if decimal.scale != 0 && double.is_finite() => Value::Float64(double),
        None => Value::Decimal(bump.alloc(decimal)),
    })
}

fn narrowest(integer: i64) -> Value<'static> {
    let narrow = integer.try_into().map(Value::Int8).or_else(|_| integer.try_into().map(Value::Int16));
    narrow.or_else(|_| integer.try_into().map(Value::Int32)).unwrap_or(Value::Int64(integer))
}

/// Gives numbers their widest type. Values of one type get a required schema in Java, so a null
/// among them spoils the guess.
fn unify(values: &mut [Value<'_>]) -> Result<(), Stop> {
    let present = || values.iter().filter(|value| !matches!(value, Value::Null));
    let Some(first) = present().next() else { return Ok(()) };
    let widest = present().try_fold(Width::Int8, |widest, value| Some(widest.max(Width::of(value)?)));
    let of_one_type = widest.is_some() || present().all(|value| value.type_name() == first.type_name());
    if of_one_type && present().count() < values.len() {
        return Err(Stop::JustText);
    }
    if let Some(widest) = widest {
        values.iter_mut().for_each(|value| *value = widest.widen(*value));
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
}

impl Width {
    fn of(value: &Value<'_>) -> Option<Self> {
        Some(match value {
            Value::Int8(_) => Self::Int8,
            Value::Int16(_) => Self::Int16,
            Value::Int32(_) => Self::Int32,
            Value::Int64(_) => Self::Int64,
            Value::Float32(_) => Self::Float32,
            Value::Float64(_) => Self::Float64,
            _ => return None,
        })
    }

    fn widen(self, value: Value<'_>) -> Value<'_> {
        let integer = match value {
            Value::Int8(integer) => integer.into(),
            Value::Int16(integer) => integer.into(),
            Value::Int32(integer) => integer.into(),
            Value::Int64(integer) => integer,
            Value::Float32(float) if self == Self::Float64 => return Value::Float64(float.into()),
            _ => return value,
        };
        match self {
            Self::Int8 => value,
            Self::Int16 => Value::Int16(integer as i16),
            Self::Int32 => Value::Int32(integer as i32),
            Self::Int64 => Value::Int64(integer),
            Self::Float32 => Value::Float32(integer as f32),
            Self::Float64 => Value::Float64(integer as f64),
        }
    }
}
