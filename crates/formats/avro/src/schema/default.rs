//! Default values, from the JSON of a schema to Avro's binary form, so that they are read like any data.

use serde_json::Value as Json;

use super::{AvroSchema, Id, Kind};
use crate::binary::{write_bytes, write_long};

/// Defaults may refer to defaults, without end or with exponential growth.
const MAX_VALUES: usize = 10_000;
const MAX_DEPTH: usize = 64;

impl AvroSchema {
    /// The binary form of `default` as a value of type `id`, if it is one.
    pub(crate) fn encode_default(&self, id: Id, default: &Json) -> Option<Vec<u8>> {
        let mut encoder = DefaultEncoder { schema: self, out: Vec::new(), values_left: MAX_VALUES };
        encoder.value(id, default, 0)?;
        Some(encoder.out)
    }
}

struct DefaultEncoder<'a> {
    schema: &'a AvroSchema,
    out: Vec<u8>,
    values_left: usize,
}

impl DefaultEncoder<'_> {
    fn value(&mut self, id: Id, json: &Json, depth: usize) -> Option<()> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let out = &mut self.out;
        match (&self.schema[id].kind, json) {
            (Kind::Null, Json::Null) => {}
            (Kind::Boolean, Json::Bool(truth)) => out.push(u8::from(*truth)),
            (Kind::Int, _) => write_long(out, i32::try_from(json.as_i64()?).ok()?.into()),
            (Kind::Long, _) => write_long(out, json.as_i64()?),
            (Kind::Float, _) => out.extend((float(json)? as f32).to_le_bytes()),
            (Kind::Double, _) => out.extend(float(json)?.to_le_bytes()),
            (Kind::String, Json::String(text)) => write_bytes(out, text.as_bytes()),
            (Kind::Bytes, Json::String(text)) => write_bytes(out, &latin1(text)?),
            (Kind::Fixed(fixed), Json::String(text)) => {
                out.extend(latin1(text).filter(|all| all.len() == fixed.size)?)
            }
            (Kind::Enum(enumeration), Json::String(text)) => {
                write_long(out, enumeration.symbols.iter().position(|symbol| symbol == text)? as i64);
            }
            (Kind::Array(ty), Json::Array(items)) => {
                for item in items {
                    write_long(&mut self.out, 1);
                    self.value(*ty, item, depth + 1)?;
                }
                self.out.push(0);
            }
            (Kind::Map(ty), Json::Object(entries)) => {
                for (key, value) in entries {
                    write_long(&mut self.out, 1);
                    write_bytes(&mut self.out, key.as_bytes());
                    self.value(*ty, value, depth + 1)?;
                }
                self.out.push(0);
            }
            (Kind::Record(record), Json::Object(members)) => {
                for field in &record.fields {
                    self.value(field.ty, members.get(&field.name).or(field.default.as_ref())?, depth + 1)?;
                }
            }
            // Connect writes the entries of a map with other keys than strings as pairs.
            (Kind::Record(record), Json::Array(pair)) if pair.len() == 2 && record.fields.len() == 2 => {
                for (field, value) in record.fields.iter().zip(pair) {
                    self.value(field.ty, value, depth + 1)?;
                }
            }
            (Kind::Union(branches), _) => {
                let start = out.len();
                return (0..).zip(branches).find_map(|(index, &branch)| {
                    self.out.truncate(start);
                    write_long(&mut self.out, index);
                    self.value(branch, json, depth + 1)
                });
            }
            _ => return None,
        }
        Some(())
    }
}

/// JSON has no NaN or infinity, so those are quoted.
fn float(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.parse().ok())
}

fn latin1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|char| u8::try_from(char).ok()).collect()
}
