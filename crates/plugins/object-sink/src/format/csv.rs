//! Fields between commas, with base64 in place of quoting.

use std::borrow::Cow;
use std::sync::Arc;

use culvert_error::Error;
use culvert_record::{Record, Value, java};

use super::lines::LINES;
use super::{Field, Format, Layout, Rows, write_integer};
use crate::setting_names::SettingNames;

#[derive(Clone)]
pub(super) struct Csv {
    fields: Vec<Field>,
    raw_value: bool,
    names: &'static SettingNames,
}

struct CsvRows {
    csv: Csv,
    layout: Arc<dyn Layout>,
}

impl Csv {
    pub fn new(fields: Vec<Field>, raw_value: bool, names: &'static SettingNames) -> Self {
        Self { fields, raw_value, names }
    }
}

impl Format for Csv {
    fn rows(&self) -> Box<dyn Rows> {
        Box::new(CsvRows { csv: self.clone(), layout: Arc::new(LINES) })
    }

    fn reads_headers(&self) -> bool {
        self.fields.contains(&Field::Headers)
    }
}

impl Rows for CsvRows {
    fn write(&mut self, record: &Record<'_>, out: &mut Vec<u8>) -> Result<&Arc<dyn Layout>, Error> {
        let names = self.csv.names;
        for (index, field) in self.csv.fields.iter().enumerate() {
            out.push(if index == 0 { b'\n' } else { b',' });
            match field {
                Field::Key => write_base64(out, &bytes(record.key.value, "key", names)?),
                Field::Value if self.csv.raw_value => {
                    out.extend_from_slice(&bytes(record.value.value, "value", names)?)
                }
                Field::Value => write_base64(out, &bytes(record.value.value, "value", names)?),
                Field::Offset => write_integer(out, record.offset),
                Field::Timestamp => {
                    if let Some(millis) = record.timestamp {
                        write_integer(out, millis);
                    }
                }
                Field::Headers => {
                    for header in record.headers {
                        write_base64(out, header.name.as_bytes());
                        out.push(b':');
                        write_base64(out, header.raw.unwrap_or_default());
                        out.push(b';');
                    }
                }
            }
        }
        Ok(&self.layout)
    }
}

#[inline]
fn bytes<'a>(value: Value<'a>, side: &str, names: &SettingNames) -> Result<Cow<'a, [u8]>, Error> {
    match value {
        Value::Null => Ok(Cow::default()),
        Value::Bytes(bytes) => Ok(bytes.into()),
        Value::String(text) => Ok(text.as_bytes().into()),
        Value::Utf16(_) => Ok(java::text(value).to_string().into_bytes().into()),
        _ => Err(Error::wrong_type(format!(
            "csv holds bytes and strings, and the {side} is of type {}; \
             set `{side}.converter` to ByteArrayConverter, or `{}` to jsonl",
            value.type_name(),
            names.format,
        ))),
    }
}

#[inline]
fn write_base64(out: &mut Vec<u8>, bytes: &[u8]) {
    base64_simd::STANDARD.encode_append(bytes, out);
}
