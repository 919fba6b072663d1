//! An item of `add.fields` or `add.headers`: a field of the envelope that is kept with the row.

use culvert_record::{Definition, Field, Schema, Struct, Value};

use crate::reshape::field_named;

/// The envelope's field that says what has happened to the row.
pub(super) const OPERATION: &str = "op";

#[derive(Clone)]
pub(super) struct AddedField {
    /// The envelope's struct that has the field, if one does.
    block: Option<String>,
    pub field: String,
    pub new_name: String,
}

/// Where the envelopes of one schema have an [`AddedField`].
#[derive(Clone, Copy)]
pub(super) enum Place {
    Top(usize),
    InBlock(usize, usize),
}

impl AddedField {
    /// Reads `field` or `block.field`, perhaps followed by `:name`.
    pub fn parse(item: &str, prefix: &str) -> Result<Self, String> {
        let (path, name) = item.split_once(':').map_or((item, None), |(path, name)| (path, Some(name)));
        let (block, field) = match path.split_once('.') {
            Some((block, field)) => (Some(block), field),
            None => (usual_block(path), path),
        };
        if field.is_empty() || field.contains('.') || name.is_some_and(|name| name.contains(':')) {
            return Err(format!("`{item}` is not of the form `table`, `source.table` or `table:name`"));
        }
        let name = name.filter(|name| !name.is_empty()).map_or_else(|| path.replace('.', "_"), str::to_owned);
        Ok(Self {
            block: block.map(str::to_owned),
            field: field.to_owned(),
            new_name: format!("{prefix}{name}"),
        })
    }

    /// The field as it is added, unless these envelopes lack it.
    pub fn find(&self, envelope: &Schema) -> Option<(Field, Place)> {
        let in_block = self.block.as_ref().and_then(|block| {
            let (outer, block) = field_named(envelope, block).ok()?;
            let (inner, field) = field_named(&block.schema, &self.field).ok()?;
            Some((field, Place::InBlock(outer, inner)))
        });
        let at_top =
            || field_named(envelope, &self.field).ok().map(|(index, field)| (field, Place::Top(index)));
        let (Field { schema, .. }, place) = in_block.or_else(at_top)?;
        let schema = Definition { optional: true, default: None, ..Definition::clone(schema) }.into();
        Some((Field { name: self.new_name.clone(), schema }, place))
    }
}

impl Place {
    #[inline]
    pub fn value<'a>(self, envelope: &Struct<'a>) -> Value<'a> {
        match self {
            Self::Top(index) => envelope.values[index],
            Self::InBlock(outer, inner) => match envelope.values[outer] {
                Value::Struct(block) => block.values[inner],
                _ => Value::Null,
            },
        }
    }
}

fn usual_block(field: &str) -> Option<&'static str> {
    match field {
        OPERATION | "ts_ms" | "ts_us" | "ts_ns" => None,
        "id" | "total_order" | "data_collection_order" => Some("transaction"),
        _ => Some("source"),
    }
}
