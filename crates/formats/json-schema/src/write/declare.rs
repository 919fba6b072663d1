//! Declares a Connect schema as a JSON Schema.

use bumpalo::Bump;
use culvert_record::{Definition, Logical, Schema, Type};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value as Json, json};

use super::encode;
use crate::names;
use crate::options::Options;

/// Each level takes up to four levels of JSON, of which a schema's parser allows 128.
const MAX_NESTING: usize = 30;
const ESCAPED_IN_FRAGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'~');

/// The text of the JSON Schema. An error says why `schema` has none.
pub fn declare(schema: &Schema, options: Options) -> Result<String, String> {
    let place = Place { pointer: "#".to_owned(), depth: 0 };
    Declarer { options, structs: Vec::new() }.schema(schema, &place).map(|json| json.to_string())
}

struct Declarer<'s> {
    options: Options,
    /// The structs declared so far, each with the `$ref` that leads to it.
    structs: Vec<(&'s Definition, String)>,
}

struct Place {
    pointer: String,
    depth: usize,
}

impl Place {
    fn join(&self, path: &str, levels: usize) -> Self {
        Self { pointer: format!("{}/{path}", self.pointer), depth: self.depth + levels }
    }

    fn property(&self, name: &str) -> Self {
        let name = name.replace('~', "~0").replace('/', "~1");
        self.join(&format!("properties/{}", utf8_percent_encode(&name, ESCAPED_IN_FRAGMENT)), 1)
    }
}

impl<'s> Declarer<'s> {
    fn schema(&mut self, schema: &'s Schema, place: &Place) -> Result<Json, String> {
        // A union lists null among its own branches.
        if !schema.optional || names::is_union(schema) {
            return self.required(schema, place);
        }
        Ok(json!({"oneOf": [{"type": "null"}, self.required(schema, &place.join("oneOf/1", 0))?]}))
    }

    fn required(&mut self, schema: &'s Schema, place: &Place) -> Result<Json, String> {
        if place.depth > MAX_NESTING {
            return Err(format!("it nests deeper than {MAX_NESTING} levels"));
        }
        let number = |ty, width| json!({"type": ty, "connect.type": width});
        let mut json = match &schema.ty {
            Type::Boolean => json!({"type": "boolean"}),
            Type::Int8 => number("integer", "int8"),
            Type::Int16 => number("integer", "int16"),
            Type::Int32 => number("integer", "int32"),
            Type::Int64 => number("integer", "int64"),
            Type::Float32 => number("number", "float32"),
            Type::Float64 => number("number", "float64"),
            Type::String => string(schema),
            Type::Bytes
                if self.options.numeric_decimals
                    && matches!(schema.logical(), Some(Logical::Decimal { .. })) =>
            {
                number("number", "bytes")
            }
            Type::Bytes => json!({"type": "string", "connect.type": "bytes"}),
            Type::Array(items) => {
                json!({"type": "array", "items": self.schema(items, &place.join("items", 1))?})
            }
            Type::Map { keys, values } if names::are_names(keys) => {
                let values = self.schema(values, &place.join("additionalProperties", 1))?;
                json!({"type": "object", "connect.type": "map", "additionalProperties": values})
            }
            Type::Map { keys, values } => {
                let entry =
                    self.object([("key", keys), ("value", values)].into_iter(), &place.join("items", 1))?;
                json!({"type": "array", "connect.type": "map", "items": entry})
            }
            Type::Struct(fields) => {
                if let Some(pointer) = self.target(schema) {
                    return Ok(json!({"$ref": pointer}));
                }
                self.structs.push((schema, place.pointer.clone()));
                if names::is_union(schema) {
                    return self.union(schema, place);
                }
                let mut json =
                    self.object(fields.iter().map(|field| (field.name.as_str(), &field.schema)), place)?;
                if !self.options.additional_properties {
                    json["additionalProperties"] = false.into();
                }
                json
            }
        };
        self.annotate(&mut json, schema).map(|()| json)
    }

    /// A struct without fields marks the place where a recursive type comes back to itself.
    fn target(&self, schema: &Definition) -> Option<&str> {
        let id = schema.parameter(names::ID);
        let is_target = |other: &Definition| match id {
            Some(_) => other.parameter(names::ID) == id,
            None => schema.name.is_some() && other.name == schema.name,
        };
        let mut earlier = self.structs.iter().rev().filter(|_| schema.fields().is_empty());
        earlier
            .find(|(other, _)| !other.fields().is_empty() && is_target(other))
            .map(|(_, pointer)| pointer.as_str())
    }

    fn object(
        &mut self,
        members: impl Iterator<Item = (&'s str, &'s Schema)>,
        place: &Place,
    ) -> Result<Json, String> {
        let mut properties = Map::new();
        for (index, (name, schema)) in members.enumerate() {
            let mut property = self.schema(schema, &place.property(name))?;
            property["connect.index"] = index.into();
            properties.insert(name.to_owned(), property);
        }
        Ok(json!({"type": "object", "properties": properties}))
    }

    fn union(&mut self, schema: &'s Schema, place: &Place) -> Result<Json, String> {
        let mut branches = Vec::from_iter(schema.optional.then(|| json!({"type": "null"})));
        for (index, field) in schema.fields().iter().enumerate() {
            let mut branch =
                self.required(&field.schema, &place.join(&format!("oneOf/{}", branches.len()), 1))?;
            branch["connect.index"] = index.into();
            branches.push(branch);
        }
        Ok(json!({"oneOf": branches}))
    }

    fn annotate(&self, json: &mut Json, schema: &Schema) -> Result<(), String> {
        let foreign = schema.parameters.iter().filter(|(name, _)| !name.starts_with(names::NAMESPACE));
        let parameters: Map<_, _> =
            foreign.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        let default = schema.default.as_ref().map(|default| {
            let mut text = Vec::new();
            encode(&mut text, schema, default.value(&Bump::new()), self.options)?;
            serde_json::from_slice(&text).map_err(|error| format!("a default is not valid JSON: {error}"))
        });
        let keywords = [
            ("title", schema.name.as_deref().map(Json::from)),
            ("description", schema.doc.as_deref().map(Json::from)),
            ("default", default.transpose()?),
            ("connect.version", schema.version.map(Json::from)),
            ("connect.parameters", (!parameters.is_empty()).then(|| parameters.into())),
        ];
        for (keyword, value) in keywords.into_iter().filter_map(|(keyword, value)| Some((keyword, value?))) {
            json[keyword] = value;
        }
        Ok(())
    }
}

fn string(schema: &Definition) -> Json {
    let Some(parameter) =
        [names::GENERALIZED_ENUM, names::ENUM].into_iter().find(|marker| schema.parameter(marker).is_some())
    else {
        return json!({"type": "string"});
    };
    let symbols =
        schema.parameters.iter().filter_map(|(name, _)| name.strip_prefix(parameter)?.strip_prefix('.'));
    // Were null among the symbols, it would fit both branches of the `oneOf` around an optional enum.
    json!({"enum": symbols.filter(|&symbol| symbol != names::NULL_SYMBOL).collect::<Vec<_>>()})
}
