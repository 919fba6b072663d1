//! A row's key from its record's headers.

use culvert_error::Error;
use culvert_record::{Definition, Field, Header, Schema, Type, Value};

/// Keeps the schema for as long as the headers' names and types stay the same.
#[derive(Default)]
pub struct HeaderKeys {
    schema: Option<Schema>,
}

impl HeaderKeys {
    /// The schema and the values of a struct of the `listed` headers, or of all. Of two with one name, the last counts.
    pub fn of<'a>(
        &mut self,
        headers: &[Header<'a>],
        listed: &[String],
    ) -> Result<(Schema, Vec<Value<'a>>), Error> {
        let has = |name: &str, headers: &[Header<'_>]| headers.iter().any(|header| header.name == name);
        if let Some(name) = listed.iter().find(|name| !has(name, headers)) {
            return Err(Error::record(format!(
                "the record has no header `{name}`, which is part of the key"
            )));
        }
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for (index, Header { name, datum, .. }) in headers.iter().enumerate() {
            let is_listed = listed.is_empty() || listed.iter().any(|listed| listed == name);
            if !is_listed || has(name, &headers[index + 1..]) {
                continue;
            }
            let Some(schema) = datum.schema.filter(|_| datum.value != Value::Null) else {
                return Err(Error::record(format!("the header `{name}` is null, or has no schema")));
            };
            fields.push(Field { name: (*name).to_owned(), schema: schema.clone() });
            values.push(datum.value);
        }
        let known = self.schema.take().filter(|known| known.fields() == fields);
        let schema = known.unwrap_or_else(|| Definition::new(Type::Struct(fields)).into());
        Ok((self.schema.insert(schema).clone(), values))
    }
}
