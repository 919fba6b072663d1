//! `Hash` replaces a string with its digest, in lower-case hex.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record, Struct, Value};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{entry_named, has_no_fields};
use crate::scalar;

pub(super) const CLASSES: Classes = key_and_value!("io.aiven.kafka.connect.transforms.Hash");

choices! {
    /// A hash function.
    pub(crate) enum Function { Md5 = "md5", Sha1 = "sha1", Sha256 = "sha256" }
}

keys! {
    KEYS;
    /// The field to replace. Unset, the whole key or value is replaced.
    FIELD: Text = Key::new("field.name");
    /// The hash function, which takes the string's UTF-8.
    FUNCTION: Function = Key::new("function").required();
    /// Whether a record passes if that string is missing or null. Otherwise it fails.
    SKIPS_MISSING: bool = plugin::SKIPS_MISSING;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let field = section.given(&FIELD).map(str::to_owned);
    Some(copies(Hash {
        part,
        field,
        function: section.get(&FUNCTION),
        skips_missing: section.get(&SKIPS_MISSING),
    }))
}

#[derive(Clone)]
struct Hash {
    part: Part,
    field: Option<String>,
    function: Function,
    skips_missing: bool,
}

impl Hash {
    fn digest<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Error> {
        let text = match value {
            Value::String(_) | Value::Utf16(_) => scalar::text(value, arena),
            Value::Null => return self.missing(value),
            other => {
                let found = other.type_name();
                return Err(Error::record(format!(
                    "only a string is hashed, and this is {found}; Cast it first"
                )));
            }
        };
        Ok(Value::String(arena.alloc_str(&match self.function {
            Function::Md5 => hex::encode(Md5::digest(text)),
            Function::Sha1 => hex::encode(Sha1::digest(text)),
            Function::Sha256 => hex::encode(Sha256::digest(text)),
        })))
    }

    fn missing<'a>(&self, unchanged: Value<'a>) -> Result<Value<'a>, Error> {
        if self.skips_missing {
            return Ok(unchanged);
        }
        Err(Error::record(
            "the string to hash is missing or null; `skip.missing.or.null=true` lets that pass",
        ))
    }

    fn in_struct<'a>(
        &self,
        record: &'a Struct<'a>,
        name: &str,
        arena: &'a Arena,
    ) -> Result<Value<'a>, Error> {
        let fields = record.schema.fields();
        let Some(index) = fields.iter().position(|field| field.name == name) else {
            return self.missing(Value::Struct(record));
        };
        let values = arena.alloc_slice_copy(record.values);
        // Java hashes the default in a null's place, and so runs on such a record.
        if values[index] != Value::Null || fields[index].schema.default.is_none() {
            values[index] = self.digest(values[index], arena)?;
        }
        Ok(Value::Struct(arena.alloc(Struct { values, ..*record })))
    }
}

impl Transform for Hash {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        datum.value = match (datum.value, &self.field) {
            (whole @ Value::Null, _) | (whole, None) => self.digest(whole, arena)?,
            (Value::Struct(fields), Some(name)) => self.in_struct(fields, name, arena)?,
            (Value::Map(entries), Some(name)) => match entry_named(entries, name) {
                Some(index) => {
                    let entries = arena.alloc_slice_copy(entries);
                    entries[index].1 = self.digest(entries[index].1, arena)?;
                    Value::Map(entries)
                }
                None => self.missing(datum.value)?,
            },
            _ => return Err(has_no_fields(*datum)),
        };
        Ok(Verdict::Keep)
    }
}
