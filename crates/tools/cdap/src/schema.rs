//! CDAP's schemas, and values of their types from text, from JSON and from typed files.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_record::{Arena, Decimal, Schema, Struct, Value, parse_boolean};
use serde_json::Value as Json;

use culvert_job::json::{self, record_of};

pub struct Record {
    /// The fields' names.
    pub schema: Schema,
    pub types: Vec<Type>,
}

pub enum Type {
    Null,
    Boolean,
    /// Also a date.
    Int,
    Long,
    /// A time of day or a timestamp, which counts this many microseconds at a time.
    Time(i64),
    Float,
    Double,
    /// Also a `datetime`.
    String,
    Bytes,
    Decimal {
        scale: i32,
    },
    Enum(Vec<String>),
    Array(Box<Type>),
    Map(Box<Type>),
    Record(Record),
    Union(Vec<Type>),
    /// A record that is given by its name.
    Any,
}

/// The record schema under `key`, if that is set.
pub fn read(section: &Section<'_>, key: &Key<Text>) -> Option<Record> {
    section.parse(key, |text| {
        match Type::parse(&text.parse().map_err(|error| format!("invalid JSON: {error}"))?, &mut Vec::new())?
        {
            Type::Record(record) => Ok(record),
            _ => Err("it is not a record's schema".to_owned()),
        }
    })
}

/// The value of the field with that name, or else with that name in another case.
pub fn field_of<'a>(record: &Struct<'a>, name: &str) -> Option<Value<'a>> {
    let exact = record.field(name);
    exact
        .or_else(|| record.fields().find(|(field, _)| field.name.eq_ignore_ascii_case(name)))
        .map(|(_, value)| value)
}

impl Record {
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.schema.fields().iter().map(|field| &*field.name)
    }

    /// A struct of the value that `each` makes for a field's index, name and type.
    #[inline]
    pub fn fill<'a>(
        &'a self,
        arena: &'a Arena,
        mut each: impl FnMut(usize, &str, &'a Type) -> Result<Value<'a>, String>,
    ) -> Result<Struct<'a>, String> {
        let values = self.names().zip(&self.types).enumerate().map(|(index, (name, ty))| {
            each(index, name, ty).map_err(|cause| format!("field `{name}`: {cause}"))
        });
        Ok(Struct { schema: &self.schema, values: arena.alloc_slice_try_fill_iter(values)? })
    }

    /// Takes its fields from `record`, by their names in any case.
    pub fn conform<'a>(&'a self, record: Struct<'a>, arena: &'a Arena) -> Result<Struct<'a>, String> {
        self.fill(arena, |_, name, ty| ty.conform(field_of(&record, name).unwrap_or(Value::Null), arena))
    }
}

impl Type {
    fn parse(json: &Json, records: &mut Vec<String>) -> Result<Self, String> {
        if let Json::Array(branches) = json {
            return branches
                .iter()
                .map(|branch| Self::parse(branch, records))
                .collect::<Result<_, _>>()
                .map(Self::Union);
        }
        let name = json.get("type").unwrap_or(json);
        let list = |key: &str| json[key].as_array().ok_or(format!("a schema lacks `{key}`"));
        Ok(match (name.as_str().unwrap_or_default(), json["logicalType"].as_str().unwrap_or_default()) {
            (_, "time-millis" | "timestamp-millis") => Self::Time(1000),
            (_, "time-micros" | "timestamp-micros") => Self::Time(1),
            (_, "decimal") => Self::Decimal { scale: json["scale"].as_u64().unwrap_or(0).min(1000) as i32 },
            ("null", _) => Self::Null,
            ("boolean", _) => Self::Boolean,
            ("int", _) => Self::Int,
            ("long", _) => Self::Long,
            ("float", _) => Self::Float,
            ("double", _) => Self::Double,
            ("string", _) => Self::String,
            ("bytes" | "fixed", _) => Self::Bytes,
            ("enum", _) => {
                Self::Enum(list("symbols")?.iter().filter_map(Json::as_str).map(Into::into).collect())
            }
            ("array", _) => Self::Array(Self::parse(&json["items"], records)?.into()),
            ("map", _) => Self::Map(Self::parse(&json["values"], records)?.into()),
            ("record", _) => {
                records.extend(json["name"].as_str().map(Into::into));
                let fields = list("fields")?;
                let names = fields.iter().map(|field| field["name"].as_str().ok_or("a field lacks `name`"));
                let types = fields
                    .iter()
                    .map(|field| Self::parse(&field["type"], records))
                    .collect::<Result<_, _>>()?;
                Self::Record(Record { schema: record_of(names.collect::<Result<Vec<_>, _>>()?), types })
            }
            (name, _) if records.iter().any(|record| record == name) => Self::Any,
            _ => return Err(format!("{name} is not a type")),
        })
    }

    /// The microseconds in a step of its count, if it is a time.
    pub fn time_unit(&self) -> Option<i64> {
        match self {
            Self::Time(unit) => Some(*unit),
            Self::Union(branches) => branches.iter().find_map(Self::time_unit),
            _ => None,
        }
    }

    /// A cell of delimited text, which is null if it is empty.
    #[inline]
    pub fn read_text<'a>(&'a self, text: &'a str, arena: &'a Arena) -> Result<Value<'a>, String> {
        let value = match self {
            _ if text.is_empty() => return self.conform(Value::Null, arena),
            Self::String => Some(Value::String(text)),
            Self::Union(branches) => return first_fit(branches, |branch| branch.read_text(text, arena)),
            Self::Boolean => parse_boolean(text).map(Value::Boolean),
            Self::Int => text.parse().ok().map(Value::Int32),
            Self::Long | Self::Time(_) => text.parse().ok().map(Value::Int64),
            Self::Float => text.trim().parse().ok().map(Value::Float32),
            Self::Double => text.trim().parse().ok().map(Value::Float64),
            Self::Bytes => base64_simd::STANDARD
                .decode_to_vec(text)
                .ok()
                .map(|bytes| Value::Bytes(arena.alloc_slice_copy(&bytes))),
            Self::Decimal { scale } => {
                Decimal::parse(text, arena).and_then(|number| rescaled(number, *scale, arena))
            }
            _ => return self.conform(Value::String(text), arena),
        };
        value.ok_or_else(|| self.misfit_text(text))
    }

    /// A comma in a number is refused, since `1,500` is two different numbers in two countries.
    #[cold]
    fn misfit_text(&self, text: &str) -> String {
        let cause = self.misfit(Value::String(text));
        let has_fraction = matches!(self, Self::Float | Self::Double | Self::Decimal { .. });
        if has_fraction && text.contains(',') && text.replace([',', '.'], "").trim().parse::<f64>().is_ok() {
            return format!("{cause}; write a point for a decimal comma, and nothing between thousands");
        }
        cause
    }

    /// The same value in this type, unless that would change what it means.
    pub fn conform<'a>(&'a self, value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, String> {
        let value = json::untagged(value);
        let items = |ty: &'a Self, items: &'a [Value<'a>]| {
            arena.alloc_slice_try_fill_iter(items.iter().map(|item| ty.conform(*item, arena)))
        };
        let entry = |ty: &'a Self, key, value| ty.conform(value, arena).map(|value| (key, value));
        let fitting = match (self, value) {
            (Self::Union(branches), Value::Null)
                if branches.iter().any(|branch| matches!(branch, Self::Null)) =>
            {
                Some(value)
            }
            (Self::Union(branches), _) => return first_fit(branches, |branch| branch.conform(value, arena)),
            (Self::Any, _)
            | (Self::Null, Value::Null)
            | (Self::Boolean, Value::Boolean(_))
            | (Self::String, Value::String(_) | Value::Utf16(_))
            | (Self::Bytes, Value::Bytes(_)) => Some(value),
            (Self::Enum(symbols), Value::String(text)) => {
                symbols.iter().any(|symbol| symbol == text).then_some(value)
            }
            (Self::Time(unit), Value::Timestamp(_) | Value::Time(_)) => {
                integer(value).and_then(|millis| millis.checked_mul(1000 / unit)).map(Value::Int64)
            }
            (Self::Int, _) => integer(value).and_then(|number| number.try_into().ok()).map(Value::Int32),
            (Self::Long | Self::Time(_), _) => integer(value).map(Value::Int64),
            (Self::Float, _) => real(value).map(|number| Value::Float32(number as f32)),
            (Self::Double, _) => real(value).map(Value::Float64),
            (Self::Decimal { scale }, Value::Decimal(number)) => rescaled(*number, *scale, arena),
            (Self::Decimal { scale }, _) => integer(value).and_then(|number| {
                rescaled(Decimal::from_bytes(arena.alloc(number.to_be_bytes()), 0), *scale, arena)
            }),
            (Self::Bytes, Value::Array(numbers)) => {
                let bytes = numbers.iter().map(|number| {
                    integer(*number)
                        .filter(|byte| (-128..256).contains(byte))
                        .map(|byte| byte as u8)
                        .ok_or(())
                });
                arena.alloc_slice_try_fill_iter(bytes).ok().map(|bytes| Value::Bytes(bytes))
            }
            (Self::Array(ty), Value::Array(values)) => Some(Value::Array(items(ty, values)?)),
            (Self::Map(ty), Value::Map(entries)) => Some(Value::Map(
                arena.alloc_slice_try_fill_iter(entries.iter().map(|&(key, item)| entry(ty, key, item)))?,
            )),
            (Self::Map(ty), Value::Struct(object)) => {
                let members = object.schema.fields().iter().zip(object.values);
                Some(Value::Map(arena.alloc_slice_try_fill_iter(
                    members.map(|(field, member)| entry(ty, Value::String(&field.name), *member)),
                )?))
            }
            (Self::Record(record), Value::Struct(given)) => {
                Some(Value::Struct(arena.alloc(record.conform(*given, arena)?)))
            }
            _ => None,
        };
        fitting.ok_or_else(|| self.misfit(value))
    }

    #[cold]
    fn misfit(&self, value: Value<'_>) -> String {
        let wanted = match self {
            _ if value == Value::Null => {
                return "it is empty or missing, and its type is not nullable".to_owned();
            }
            Self::Boolean => "a boolean",
            Self::Int => "a whole number of 32 bits",
            Self::Long => "a whole number of 64 bits",
            Self::Time(_) => "a time, which is a whole number here",
            Self::Float | Self::Double => "a number",
            Self::String => "a string",
            Self::Bytes => "bytes",
            Self::Decimal { scale } => &format!("a decimal with at most {scale} digits after its point"),
            Self::Enum(symbols) => &format!("one of {}", symbols.join(", ")),
            Self::Array(_) => "an array",
            Self::Map(_) | Self::Record(_) => "an object",
            Self::Null | Self::Union(_) | Self::Any => "null",
        };
        let shown: String = culvert_record::java::text(value).to_string().chars().take(80).collect();
        format!("the {} `{}` is not {wanted}", value.type_name(), shown.escape_debug())
    }
}

/// The error is that of the first branch that is not null.
fn first_fit<'a>(
    branches: &'a [Type],
    fit: impl Fn(&'a Type) -> Result<Value<'a>, String>,
) -> Result<Value<'a>, String> {
    let mut outcomes = branches.iter().filter(|branch| !matches!(branch, Type::Null)).map(fit);
    outcomes
        .next()
        .unwrap_or(Err("it must be null".to_owned()))
        .or_else(|first| outcomes.find_map(Result::ok).ok_or(first))
}

fn rescaled<'a>(number: Decimal<'a>, scale: i32, arena: &'a Arena) -> Option<Value<'a>> {
    Some(Value::Decimal(arena.alloc(number.rescale(scale, arena)?)))
}

fn integer(value: Value<'_>) -> Option<i64> {
    match value {
        Value::Int8(number) => Some(number.into()),
        Value::Int16(number) => Some(number.into()),
        Value::Int32(number) | Value::Date(number) | Value::Time(number) => Some(number.into()),
        Value::Int64(number) | Value::Timestamp(number) => Some(number),
        Value::Decimal(number) => number.to_i64(),
        _ => None,
    }
}

fn real(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Float32(number) => Some(number.into()),
        Value::Float64(number) => Some(number),
        Value::Decimal(number) => number.to_string().parse().ok(),
        _ => integer(value).map(|number| number as f64),
    }
}
