//! The parts of a name that come from a record's data, written as Hive writes a partition's value.

use std::fmt::Write;

use culvert_record::{Record, Value, debezium, java};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use super::clock::{LocalTime, Unit};
use super::path;

/// Query engines read this directory as null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// Query engines read these texts as null, in any case, unless a letter is escaped.
const NULL_WORDS: [&str; 2] = [NULL, "null"];
const ESCAPED: &str = "\"#%'*/:=?\\{[]^";

pub(crate) struct DataVariable {
    origin: Origin,
    /// If there is one, the data is a time.
    pattern: Option<Vec<Step>>,
    /// Whether only data stands before it in its segment, which must not be empty.
    starts_segment: bool,
}

enum Origin {
    ValueField(String),
    KeyField(String),
    Header(String),
}

enum Step {
    Unit(Unit),
    Separator(char),
}

impl DataVariable {
    /// From what stands around the colon in `{{field:name=a.b,unit=yyyy-MM}}`. `None` for another kind of variable.
    pub fn parse(kind: &str, parameters: &str) -> Option<Result<Self, &'static str>> {
        let origin = match kind {
            "field" => Origin::ValueField,
            "key_field" => Origin::KeyField,
            "header" => Origin::Header,
            _ => return None,
        };
        Some(Self::with(origin, parameters))
    }

    fn with(origin: fn(String) -> Origin, parameters: &str) -> Result<Self, &'static str> {
        const FORM: &str =
            "needs a `name`, and for a time a `unit`, as in {{field:name=created,unit=yyyy-MM-dd}}";
        let (mut name, mut pattern) = (None, None);
        for parameter in parameters.split(',') {
            match parameter.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                Some(("name", value)) if !value.is_empty() => name = Some(value.to_owned()),
                Some(("unit", value)) if !value.is_empty() => pattern = Some(steps(value)?),
                _ => return Err(FORM),
            }
        }
        Ok(Self { origin: origin(name.ok_or(FORM)?), pattern, starts_segment: false })
    }

    pub fn at_start_of_segment(self, starts_segment: bool) -> Self {
        Self { starts_segment, ..self }
    }

    pub fn reads_headers(&self) -> bool {
        matches!(self.origin, Origin::Header(_))
    }

    pub fn reads_value(&self) -> bool {
        matches!(self.origin, Origin::ValueField(_))
    }

    /// Appends its text for a record, which holds no control character.
    pub fn write(&self, record: &Record<'_>, zone: &TimeZone, out: &mut String) -> Result<(), String> {
        let member = |parent, name| member(parent, name, self.pattern.is_some());
        let value = match &self.origin {
            Origin::ValueField(path) => path.split('.').try_fold(record.value.value, member)?,
            Origin::KeyField(path) => path.split('.').try_fold(record.key.value, member)?,
            Origin::Header(name) => {
                let header = record.headers.iter().rfind(|header| header.name == name);
                header.map_or(Value::Null, |header| header.raw.map_or(header.datum.value, Value::Bytes))
            }
        };
        let value = match value {
            Value::Bytes(bytes) => Value::String(str::from_utf8(bytes).or(Err("its bytes are not text"))?),
            other => other,
        };
        match (value, &self.pattern) {
            (Value::Null, _) => out.push_str(NULL),
            (_, Some(pattern)) => write_time(time_of(value, zone)?, pattern, out),
            (Value::Date(_), None) => write_time(time_of(value, zone)?, &steps("yyyy-MM-dd")?, out),
            (Value::String(""), None) if self.starts_segment => out.push_str(path::EMPTY),
            (Value::String(text), None) => escape(text, out),
            (Value::Timestamp(_), None) => return Err("it is a time, and so needs a `unit`".to_owned()),
            (Value::Time(_) | Value::Array(_) | Value::Map(_) | Value::Struct(_), None) => {
                return Err(format!("a value of type {} cannot be part of a name", value.type_name()));
            }
            (_, None) => escape(&java::text(value).to_string(), out),
        }
        Ok(())
    }

    /// What stands for it in a sample of a name.
    pub fn sample(&self, time: LocalTime, out: &mut String) {
        match &self.pattern {
            Some(pattern) => write_time(time, pattern, out),
            None => out.push_str("value"),
        }
    }
}

fn steps(mut pattern: &str) -> Result<Vec<Step>, &'static str> {
    let mut steps = Vec::new();
    while let Some(first) = pattern.chars().next() {
        let (step, length) = match Unit::NAMES.into_iter().find(|(name, _)| pattern.starts_with(name)) {
            Some((name, unit)) => (Step::Unit(unit), name.len()),
            None if "-_T".contains(first) => (Step::Separator(first), 1),
            None => return Err("needs a unit made of yyyy, MM, dd, HH and mm, with -, _ or T between them"),
        };
        steps.push(step);
        pattern = &pattern[length..];
    }
    Ok(steps)
}

/// The field `name` of a map or a struct. One that is missing is null. `is_time` has Debezium's numbers read as times.
fn member<'a>(parent: Value<'a>, name: &str, is_time: bool) -> Result<Value<'a>, String> {
    let found = match parent {
        Value::Null => None,
        Value::Map(entries) => {
            entries.iter().find(|(key, _)| *key == Value::String(name)).map(|(_, value)| *value)
        }
        Value::Struct(record) => {
            let found = record.field(name);
            found.map(
                |(field, value)| {
                    if is_time { debezium::as_connect_time(&field.schema, value) } else { value }
                },
            )
        }
        other => return Err(format!("a value of type {} has no field `{name}`", other.type_name())),
    };
    Ok(found.unwrap_or(Value::Null))
}

/// A date, or a text without an offset, is not moved into the zone.
fn time_of(value: Value<'_>, zone: &TimeZone) -> Result<LocalTime, String> {
    let of_text = |text: &str| {
        let millis = text.parse().ok().or_else(|| text.parse().ok().map(Timestamp::as_millisecond));
        let local = || text.parse::<civil::DateTime>().ok().map(LocalTime::from);
        millis.map(|millis| LocalTime::at(millis, zone)).or_else(local)
    };
    let time = match value {
        Value::Timestamp(millis) | Value::Int64(millis) => Some(LocalTime::at(millis, zone)),
        Value::Date(days) => Some(LocalTime::at(i64::from(days) * java::MILLIS_PER_DAY, &TimeZone::UTC)),
        Value::String(text) => of_text(text),
        _ => None,
    };
    time.ok_or_else(|| {
        format!("its {} is neither milliseconds since 1970 nor an ISO 8601 time", value.type_name())
    })
}

fn write_time(time: LocalTime, pattern: &[Step], out: &mut String) {
    for step in pattern {
        match step {
            Step::Unit(unit) => _ = time.write(*unit, out),
            Step::Separator(character) => out.push(*character),
        }
    }
}

/// Hive's escapes, and those without which a text would be a segment of dots, or be read as null.
fn escape(text: &str, out: &mut String) {
    let is_ambiguous =
        matches!(text, "." | "..") || NULL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    for (index, character) in text.char_indices() {
        if character.is_ascii_control() || ESCAPED.contains(character) || (is_ambiguous && index == 0) {
            _ = write!(out, "%{:02X}", character as u8);
        } else {
            out.push(character);
        }
    }
}
