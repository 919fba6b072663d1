//! Debezium's placeholder for a large value that an update has left unchanged, and that the database's log therefore lacks.
//!
//! Written over a row, it would replace the value that it stands for.

use culvert_record::Value;
use md5::{Digest, Md5};

use crate::column_kind::ColumnKind;

/// The placeholder, in each form that a column's type gives it.
pub struct Placeholder {
    bytes: Vec<u8>,
    /// Its text, the JSON of an `hstore`, and its bytes in each notation of `binary.handling.mode`.
    texts: [String; 5],
    /// The UUID that is named by its bytes.
    uuid: String,
}

impl Placeholder {
    /// From the value of the source's `unavailable.value.placeholder`.
    pub fn parse(setting: &str) -> Result<Self, String> {
        let bytes = match setting.strip_prefix("hex:") {
            Some(digits) => hex::decode(digits).map_err(|error| error.to_string())?,
            None => setting.as_bytes().to_vec(),
        };
        if bytes.is_empty() {
            return Err("an empty placeholder cannot be told from an empty value".to_owned());
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let hstore = serde_json::json!({ &text: &text }).to_string();
        let uuid = uuid::Builder::from_md5_bytes(Md5::digest(&bytes).into()).into_uuid().to_string();
        let [base64, url_safe] =
            [base64_simd::STANDARD, base64_simd::URL_SAFE].map(|it| it.encode_to_string(&bytes));
        Ok(Self { texts: [text, hstore, base64, url_safe, hex::encode(&bytes)], uuid, bytes })
    }

    /// The places of the fields of `row` that hold it.
    #[inline]
    pub fn places(&self, row: Value<'_>) -> Vec<usize> {
        let place = |(index, value)| self.is(value).then_some(index);
        match row {
            Value::Struct(row) => row.values.iter().enumerate().filter_map(place).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(_, value)| value).enumerate().filter_map(place).collect()
            }
            _ => Vec::new(),
        }
    }

    #[inline]
    fn is(&self, value: &Value<'_>) -> bool {
        match *value {
            Value::String(text) => self.texts.iter().any(|form| form == text),
            Value::Bytes(bytes) => bytes == self.bytes,
            Value::Array([Value::String(text)]) if *text == self.uuid => true,
            Value::Array([only @ (Value::String(_) | Value::Bytes(_))]) | Value::Map([(only, _)]) => {
                self.is(only)
            }
            Value::Array(items) => {
                items.len() == self.bytes.len() && items.iter().zip(&self.bytes).all(is_byte)
            }
            _ => false,
        }
    }
}

/// Whether a column of this kind takes the placeholder. A new row then shows that its value is missing.
pub fn fits(kind: &ColumnKind) -> bool {
    use ColumnKind::{Array, Bytes, Hstore, Integer, Json, Text, TextOrJson, TimeOr, Untyped, Utf8Text};
    match kind {
        Text { .. } | TextOrJson { .. } | Utf8Text { .. } | Bytes { .. } | Json | Hstore | Untyped => true,
        Array { element, .. } => matches!(**element, Integer(_)) || fits(element),
        TimeOr(other) => fits(other),
        _ => false,
    }
}

fn is_byte((item, &byte): (&Value<'_>, &u8)) -> bool {
    *item == Value::Int32(byte.into()) || *item == Value::Int64(byte.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_has_the_forms_that_debezium_sends() {
        let placeholder = Placeholder::parse(culvert_record::debezium::UNAVAILABLE_VALUE).unwrap();
        for text in [
            "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",
            r#"{"__debezium_unavailable_value":"__debezium_unavailable_value"}"#,
        ] {
            assert!(placeholder.is(&Value::String(text)));
        }
        assert!(placeholder.is(&Value::String(&hex::encode("__debezium_unavailable_value"))));
        let uuid = Value::String("b68a35a7-17ad-35b3-af2a-ae46edb4545a");
        assert!(placeholder.is(&Value::Array(&[uuid])) && !placeholder.is(&uuid));
        assert!(Placeholder::parse("hex:00ff").unwrap().is(&Value::Bytes(&[0, 255])));
    }
}
