//! `TimestampConverter` moves a moment between text, a Unix number and Connect's three time types.

use bumpalo::collections::String as BumpString;
use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_java::date_pattern::SimpleDateFormat;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::{Entry, MILLIS_PER_DAY};
use culvert_record::{Arena, Datum, Definition, Logical, Record, Schema, Type, Value};

use crate::date_pattern;
use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.TimestampConverter");

choices! {
    /// What a moment becomes.
    pub(crate) enum TargetType {
        String = "string",
        Unix = "unix",
        Date = "Date",
        Time = "Time",
        Timestamp = "Timestamp",
    }
}

choices! {
    /// The unit of a Unix number.
    pub(crate) enum Precision {
        Seconds = "seconds",
        Millis = "milliseconds",
        Micros = "microseconds",
        Nanos = "nanoseconds",
    }
}

keys! {
    KEYS;
    /// The field that holds the moment; if it is empty, the whole key or value.
    FIELD: Text = Key::new("field");
    /// What the moment becomes.
    TARGET: TargetType = Key::new("target.type").required();
    /// A `SimpleDateFormat` pattern, for reading and for writing strings.
    FORMAT: Text = Key::new("format");
    /// The unit of an int64, for reading and for writing. What is finer than a millisecond is lost.
    PRECISION: Precision = Key::new("unix.precision").default("milliseconds");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

const NANOS_PER_MILLI: i64 = 1_000_000;

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let has_format = section.is_given(&FORMAT);
    let pattern = has_format.then(|| date_pattern::read(section, &FORMAT)).flatten();
    let unit_nanos = match section.get(&PRECISION) {
        Precision::Seconds => 1000 * NANOS_PER_MILLI,
        Precision::Millis => NANOS_PER_MILLI,
        Precision::Micros => 1000,
        Precision::Nanos => 1,
    };
    let use_defaults = plugin::uses_defaults(section);
    let (output, definition) = match section.try_get(&TARGET)? {
        TargetType::String => {
            if !has_format {
                section.error(&FORMAT, "this key is required when `target.type` is `string`");
            }
            (Output::Text(pattern.clone()?), Definition::new(Type::String))
        }
        TargetType::Unix => (Output::Unix, Definition::new(Type::Int64)),
        TargetType::Date => (Output::Date, Logical::Date.into()),
        TargetType::Time => (Output::Time, Logical::Time.into()),
        TargetType::Timestamp => (Output::Timestamp, Logical::Timestamp.into()),
    };
    // With any other target, the pattern can only be meant for reading.
    if pattern.as_ref().is_some_and(|pattern| !pattern.can_parse()) && !matches!(output, Output::Text(_)) {
        section.error(&FORMAT, date_pattern::UNCLEAR_DAY);
    }
    let scope = match section.get(&FIELD).unwrap_or_default() {
        "" => Scope::Whole { required: definition.clone().into(), optional: definition.optional().into() },
        name => Scope::Field(Box::new(Reshaper::new(
            Converted { name: name.to_owned(), definition },
            use_defaults,
        ))),
    };
    Some(copies(TimestampConverter { part, scope, conversion: Conversion { output, pattern, unit_nanos } }))
}

#[derive(Clone)]
struct TimestampConverter {
    part: Part,
    scope: Scope,
    conversion: Conversion,
}

#[derive(Clone)]
enum Scope {
    Whole { required: Schema, optional: Schema },
    Field(Box<Reshaper<Converted>>),
}

impl Transform for TimestampConverter {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        let convert = |(), value| self.conversion.apply(value, arena);
        *datum = match &mut self.scope {
            _ if *datum == Datum::NULL => Datum::NULL,
            Scope::Field(field) => field.apply(*datum, arena, convert)?,
            Scope::Whole { required, optional } => Datum {
                schema: datum
                    .schema
                    .map(|old| arena.keep(if old.optional { optional } else { required }.clone())),
                value: convert((), datum.value)?,
            },
        };
        Ok(Verdict::Keep)
    }
}

/// A [`TargetType`], with what it takes to write it.
#[derive(Clone)]
enum Output {
    Text(SimpleDateFormat),
    Unix,
    Date,
    Time,
    Timestamp,
}

#[derive(Clone)]
struct Conversion {
    output: Output,
    pattern: Option<SimpleDateFormat>,
    unit_nanos: i64,
}

impl Conversion {
    fn apply<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
        let millis = match (value, &self.pattern) {
            (Value::Null, _) => return Ok(value),
            (Value::Date(days), _) => i64::from(days) * MILLIS_PER_DAY,
            (Value::Time(millis), _) => millis.into(),
            (Value::Timestamp(millis), _) => millis,
            (Value::Int64(count), _) => change_unit(count, self.unit_nanos, NANOS_PER_MILLI)?,
            (Value::String(text), Some(pattern)) => {
                pattern.parse(text).map_err(|error| date_pattern::unreadable(error, "format"))?
            }
            (Value::String(_), None) => {
                return Err(Error::wrong_schema("set `format` to read a string"));
            }
            _ => {
                let found = value.type_name();
                return Err(Error::record(format!(
                    "a {found} is not a time; if it is a number, Cast it to int64"
                )));
            }
        };
        Ok(match &self.output {
            Output::Text(pattern) => {
                let mut text = BumpString::with_capacity_in(32, arena);
                pattern.format(millis, &mut text);
                Value::String(text.into_bump_str())
            }
            Output::Unix => Value::Int64(change_unit(millis, NANOS_PER_MILLI, self.unit_nanos)?),
            Output::Date => Value::Date(millis.div_euclid(MILLIS_PER_DAY).try_into().map_err(|_| {
                Error::record("the moment is too far off for a Date; check `unix.precision`")
            })?),
            Output::Time => Value::Time(millis.rem_euclid(MILLIS_PER_DAY) as i32),
            Output::Timestamp => Value::Timestamp(millis),
        })
    }
}

/// Converts between two units, given in nanoseconds. It rounds towards zero, as Java's `TimeUnit` does, and fails where
/// that saturates.
fn change_unit(count: i64, from: i64, to: i64) -> Result<i64, Error> {
    if from < to {
        return Ok(count / (to / from));
    }
    count
        .checked_mul(from / to)
        .ok_or_else(|| Error::record("the moment is too far off for 64 bits; check `unix.precision`"))
}

/// The rule that gives one field a new type.
#[derive(Clone)]
struct Converted {
    name: String,
    definition: Definition,
}

impl Rule for Converted {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let columns = Column::all(schema).map(|column| {
            if column.field.name != self.name {
                return column;
            }
            let optional = column.field.schema.optional;
            column.edited((), Definition { optional, ..self.definition.clone() })
        });
        Ok(Outline::like(schema, columns))
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<()>> {
        let mut draft = MapDraft::copy_of(entries);
        draft.put(&self.name, Some(()));
        draft.finish()
    }
}
