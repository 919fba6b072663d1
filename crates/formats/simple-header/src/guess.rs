//! Finds the value in a header's text.

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Arena, Decimal, Value, is_same_number, java};

use crate::{MAX_DEPTH, time};

/// The value that all of `text` spells out, or else `text` as a string. `null` is text, since a header can
/// also have no value.
pub(crate) fn value<'a>(text: &'a str, bump: &'a Arena) -> Result<Value<'a>, Error> {
    let mut parser = Parser { rest: text, depth: 0, bump };
    match parser.value() {
        Ok(value) if value != Value::Null && trim(parser.rest).is_empty() => Ok(value),
        Ok(_) | Err(Stop::JustText) => Ok(Value::String(text)),
        Err(Stop::TooDeep) => Err(Error::record(format!(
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
    bump: &'a Arena,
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
        let value = read(self)?;
        self.depth -= 1;
        Ok(value)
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
        let has_repeated_key = java::distinct(entries, self.bump).len() < entries.len();
        if has_repeated_key { Err(Stop::JustText) } else { Ok(Value::Map(entries)) }
    }

    /// Reads what follows an opening quote. Escapes are those of JSON.
    fn quoted(&mut self) -> Result<Value<'a>, Stop> {
        let text = self.take_until(|byte| byte == b'"');
        if !self.eat('"') {
            return Err(Stop::JustText);
        }
        if !text.contains('\\') {
            return Ok(Value::String(text));
        }
        let literal = self.bump.alloc_str(&format!("\"{text}\""));
        culvert_json::string(literal, self.bump).map(Value::String).ok_or(Stop::JustText)
    }

    /// Blanks around a word are layout within an array or a map, and part of the text otherwise.
    fn bare(&mut self) -> Option<Value<'a>> {
        if self.depth == 0 {
            let all = std::mem::take(&mut self.rest);
            return scalar(all, self.bump);
        }
        let start = self.rest.trim_start_matches(is_blank);
        let word = trim(self.word());
        self.clock_time(start).or_else(|| scalar(word, self.bump))
    }

    /// Reads on over the two colons of a time, which began at `start`.
    fn clock_time(&mut self, start: &'a str) -> Option<Value<'a>> {
        let mut ahead = Parser { ..*self };
        for _ in 0..2 {
            ahead.rest = ahead.rest.strip_prefix(':')?;
            ahead.word();
        }
        let time = time::parse(&start[..start.len() - ahead.rest.len()])?;
        self.rest = ahead.rest;
        Some(time)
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
        let Some(rest) = self.rest.trim_start_matches(is_blank).strip_prefix(delimiter) else { return false };
        self.rest = rest;
        true
    }
}

fn is_blank(character: char) -> bool {
    character <= ' '
}

fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

fn scalar<'a>(word: &str, bump: &'a Arena) -> Option<Value<'a>> {
    match word {
        "null" => Some(Value::Null),
        "true" => Some(Value::Boolean(true)),
        "false" => Some(Value::Boolean(false)),
        _ if is_plain_number(word) => number(word, bump),
        _ => time::parse(word),
    }
}

/// Whether `word` is written as a program writes a number. Ids and codes only look like one: they have leading
/// zeros, a plus sign, or an `e` among hexadecimal digits.
fn is_plain_number(word: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let Some((whole, rest)) = unsigned.split_once('.') else {
        return is_digits(unsigned) && (word == "0" || !unsigned.starts_with('0'));
    };
    let has_plain_fraction = match rest.split_once(['e', 'E']) {
        Some((fraction, exponent)) => {
            whole.len() == 1
                && is_digits(fraction)
                && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        }
        None => is_digits(rest),
    };
    is_digits(whole) && (whole == "0" || !whole.starts_with('0')) && has_plain_fraction
}

/// The narrowest type that keeps the number.
fn number<'a>(word: &str, bump: &'a Arena) -> Option<Value<'a>> {
    if let Ok(integer) = word.parse() {
        return Some(narrowest(integer));
    }
    let decimal = Decimal::parse(word, bump)?;
    let (single, double) = (word.parse::<f32>().ok()?, word.parse::<f64>().ok()?);
    Some(match decimal.to_i64() {
        Some(integer) => narrowest(integer),
        None if decimal.scale != 0 && is_same_number(single, word) => Value::Float32(single),
        None if decimal.scale != 0 && is_same_number(double, word) => Value::Float64(double),
        None => Value::Decimal(bump.alloc(decimal)),
    })
}

fn narrowest(integer: i64) -> Value<'static> {
    let narrow = integer.try_into().map(Value::Int8).or_else(|_| integer.try_into().map(Value::Int16));
    narrow.or_else(|_| integer.try_into().map(Value::Int32)).unwrap_or(Value::Int64(integer))
}

/// Gives numbers their widest type, unless that would change one. Values of one type get a required schema in Java, so a null
/// among them spoils the guess.
fn unify(values: &mut [Value<'_>]) -> Result<(), Stop> {
    let present = || values.iter().filter(|value| !matches!(value, Value::Null));
    let Some(first) = present().next() else { return Ok(()) };
    let widest = present().try_fold(Width::Int8, |widest, value| Some(widest.max(Width::of(value)?)));
    let of_one_type = widest.is_some() || present().all(|value| value.type_name() == first.type_name());
    if of_one_type && present().count() < values.len() {
        return Err(Stop::JustText);
    }
    if let Some(widest) = widest
        && values.iter().all(|value| widest.widen(*value).is_some())
    {
        for value in values {
            *value = widest.widen(*value).unwrap_or(*value);
        }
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

    /// `None` if the number would be printed with other digits.
    fn widen(self, value: Value<'_>) -> Option<Value<'_>> {
        let integer: i64 = match value {
            Value::Int8(integer) => integer.into(),
            Value::Int16(integer) => integer.into(),
            Value::Int32(integer) => integer.into(),
            Value::Int64(integer) => integer,
            Value::Float32(_) if self == Self::Float64 => return None,
            _ => return Some(value),
        };
        let fits = |mantissa_bits: u32| integer.unsigned_abs() <= 1 << mantissa_bits;
        match self {
            Self::Int8 => Some(value),
            Self::Int16 => Some(Value::Int16(integer as i16)),
            Self::Int32 => Some(Value::Int32(integer as i32)),
            Self::Int64 => Some(Value::Int64(integer)),
            Self::Float32 => fits(f32::MANTISSA_DIGITS).then_some(Value::Float32(integer as f32)),
            Self::Float64 => fits(f64::MANTISSA_DIGITS).then_some(Value::Float64(integer as f64)),
        }
    }
}
