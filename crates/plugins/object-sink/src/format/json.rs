//! json and jsonl, which differ in their punctuation alone.

use std::sync::Arc;

use culvert_error::Error;
use culvert_json as json;
use culvert_record::{Arena, Header, Packing, Record, Value};
use jiff::tz::TimeZone;

use super::lines::Punctuation;
use super::{Field, Format, Layout, Rows, write_integer};
use crate::naming::{Moment, Year};
use crate::setting_names::SettingNames;

#[derive(Clone)]
pub(super) struct Json {
    /// Each field with all the text that goes before it.
    fields: Vec<(Vec<u8>, Field)>,
    envelope: bool,
    is_verbatim: bool,
    punctuation: Punctuation,
    names: &'static SettingNames,
}

struct JsonRows {
    json: Json,
    layout: Arc<dyn Layout>,
    /// For checking a verbatim value.
    arena: Arena,
}

impl Json {
    pub fn new(
        mut fields: Vec<Field>,
        envelope: bool,
        is_verbatim: bool,
        punctuation: Punctuation,
        names: &'static SettingNames,
    ) -> Self {
        fields.sort();
        fields.dedup();
        let lead = |index, field| match (envelope, index) {
            (false, _) => punctuation.separator.to_vec(),
            (true, 0) => [punctuation.separator, b"{", member(field)].concat(),
            (true, _) => [b",", member(field)].concat(),
        };
        let fields =
            fields.into_iter().enumerate().map(|(index, field)| (lead(index, field), field)).collect();
        Self { fields, envelope, is_verbatim, punctuation, names }
    }
}

fn member(field: Field) -> &'static [u8] {
    match field {
        Field::Headers => br#""headers":"#,
        Field::Offset => br#""offset":"#,
        Field::Value => br#""value":"#,
        Field::Key => br#""key":"#,
        Field::Timestamp => br#""timestamp":"#,
    }
}

impl Format for Json {
    fn rows(&self) -> Box<dyn Rows> {
        Box::new(JsonRows { json: self.clone(), layout: Arc::new(self.punctuation), arena: Arena::default() })
    }

    fn reads_headers(&self) -> bool {
        self.fields.iter().any(|&(_, field)| field == Field::Headers)
    }

    fn value_packing(&self) -> Option<Packing> {
        (!self.is_verbatim).then_some(Packing::Json)
    }
}

impl Rows for JsonRows {
    fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<dyn Layout>, Error> {
        for (lead, field) in &self.json.fields {
            out.extend_from_slice(lead);
            match (field, record.timestamp) {
                (Field::Headers, _) => write_headers(out, record.headers)?,
                (Field::Offset, _) => write_integer(out, record.offset),
                (Field::Value, _) if self.json.is_verbatim => {
                    copy(out, record.value.value, &mut self.arena, self.json.names)?
                }
                (Field::Value, _) => json::write(out, record.value).map_err(|error| error.at("the value"))?,
                (Field::Key, _) => json::write(out, record.key).map_err(|error| error.at("the key"))?,
                (Field::Timestamp, Some(millis)) => write_instant(out, millis),
                (Field::Timestamp, None) => out.extend_from_slice(b"null"),
            }
        }
        if self.json.envelope {
            out.push(b'}');
        }
        Ok(&self.layout)
    }
}

/// Copies a value's JSON onto one line. In JSON, a line break is only ever white space.
fn copy(out: &mut Vec<u8>, value: Value<'_>, arena: &mut Arena, names: &SettingNames) -> Result<(), Error> {
    let text = match value {
        Value::Null => "null",
        Value::Bytes(bytes) => json::checked(bytes, arena).map_err(|error| error.at("the value"))?,
        _ => {
            let fix = "this needs `value.converter=org.apache.kafka.connect.converters.ByteArrayConverter`";
            return Err(Error::config(fix).at(names.verbatim));
        }
    };
    let start = out.len();
    out.extend_from_slice(text.as_bytes());
    memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).for_each(|index| out[start + index] = b' ');
    Ok(())
}

fn write_headers(out: &mut Vec<u8>, headers: &[Header<'_>]) -> Result<(), Error> {
    out.push(b'[');
    for (index, header) in headers.iter().enumerate() {
        out.extend_from_slice(if index == 0 { br#"{"key":"# } else { br#",{"key":"# });
        json::write_string(out, header.name);
        out.extend_from_slice(br#","value":"#);
        json::write(out, header.datum).map_err(|error| error.at(format_args!("header {}", header.name)))?;
        out.push(b'}');
    }
    out.push(b']');
    Ok(())
}

/// Java's `Instant.toString`, quoted. `write!` would cost as much as the rest of a record.
fn write_instant(out: &mut Vec<u8>, millis: i64) {
    let Moment { year, rest } = Moment::new(millis, &TimeZone::UTC);
    let digit = |number: i16| b'0' + (number % 10) as u8;
    out.push(b'"');
    match year {
        Year(year @ 1000..=9999) => write_integer(out, year),
        _ => out.extend_from_slice(year.to_string().as_bytes()),
    }
    let units = [rest.month(), rest.day(), rest.hour(), rest.minute(), rest.second()].map(i16::from);
    for (&lead, unit) in b"--T::".iter().zip(units) {
        out.extend_from_slice(&[lead, digit(unit / 10), digit(unit)]);
    }
    if let fraction @ 1.. = rest.millisecond() {
        out.extend_from_slice(&[b'.', digit(fraction / 100), digit(fraction / 10), digit(fraction)]);
    }
    out.extend_from_slice(b"Z\"");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_have_three_fraction_digits_or_none() {
        for (millis, expected) in [
            (0, "1970-01-01T00:00:00Z"),
            (1_577_836_801_100, "2020-01-01T00:00:01.100Z"),
            (-1, "1969-12-31T23:59:59.999Z"),
            (i64::MAX, "+292278994-08-17T07:12:55.807Z"),
        ] {
            let mut out = Vec::new();
            write_instant(&mut out, millis);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{expected:?}"));
        }
    }
}
