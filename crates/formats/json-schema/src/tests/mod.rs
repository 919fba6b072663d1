//! The mappings, without a registry.

mod bad_input;
mod fuzz;
mod reading;
mod writing;

use culvert_record::{Arena, java};
use serde_json::{Value as Json, json};

use crate::documents::Documents;
use crate::options::Options;
use crate::read::Decoder;

/// A property of every kind.
fn everything() -> Json {
    let logical = |name: &str, ty, width| json!({"title": format!("org.apache.kafka.connect.data.{name}"), "type": ty, "connect.type": width});
    let mut total = logical("Decimal", "number", "bytes");
    total["connect.parameters"] = json!({"scale": "2"});
    object(json!({
        "id": {"type": "integer"},
        "name": {"type": ["null", "string"]},
        "weights": {"type": "array", "items": {"type": "number"}},
        "flags": {"type": "object", "connect.type": "map", "additionalProperties": {"type": "boolean"}},
        "payment": {"oneOf": [{"type": "string"}, object(json!({"code": {"type": "string", "connect.type": "bytes"}}))]},
        "state": {"enum": ["NEW", "PAID"]},
        "total": total,
        "at": logical("Timestamp", "integer", "int64"),
        "next": {"oneOf": [{"type": "null"}, {"$ref": "#"}]},
    }))
}

const AN_ORDER: &str = concat!(
    r#"{"id":-5,"name":"é\n","weights":[1.5,2.0],"flags":{"a":true},"payment":{"code":"AQ=="},"state":"PAID","#,
    r#""total":12.34,"at":1000,"next":{"id":1,"name":null,"weights":[],"flags":{},"payment":"card","#,
    r#""state":"NEW","total":-0.10,"at":0,"next":null}}"#
);

/// An object whose properties keep their order.
fn object(mut properties: Json) -> Json {
    for (index, property) in properties.as_object_mut().unwrap().values_mut().enumerate() {
        property["connect.index"] = index.into();
    }
    json!({"type": "object", "properties": properties})
}

/// A change to the default options.
type Switch = fn(&mut Options);

const NUMERIC_DECIMALS: Switch = |options| options.numeric_decimals = true;
const REPLACE_NULLS: Switch = |options| options.replaces_nulls = true;
const OPTIONAL_FOR_NONREQUIRED: Switch = |options| options.optional_for_nonrequired = true;
const NOT_GENERALIZED: Switch = |options| options.generalized_sum_types = false;
const GENERALIZED: Switch = |options| options.generalized_sum_types = true;
const KEEP_SINGLETONS: Switch = |options| options.flatten_singletons = false;
const VALIDATE: Switch = |options| options.validate = true;
const CLOSED_OBJECTS: Switch = |options| options.additional_properties = false;

fn options(switches: &[Switch]) -> Options {
    let mut options = Options::default();
    for switch in switches {
        switch(&mut options);
    }
    options
}

fn decoder(schema: &Json, switches: &[Switch]) -> Result<Decoder, String> {
    Decoder::new(&Documents::new(&schema.to_string(), [])?, None, options(switches))
}

/// Java's text of what `payload` reads as, or the error.
fn shown(decoder: &Decoder, payload: &str) -> String {
    let arena = Arena::default();
    let text = decoder.read(payload.as_bytes(), &arena).map(|datum| java::text(datum.value).to_string());
    text.unwrap_or_else(|problem| problem).replace("io.confluent.connect.json.OneOf.field.", "#")
}

fn read(schema: &Json, switches: &[Switch], payload: &str) -> String {
    decoder(schema, switches).map_or_else(|problem| problem, |decoder| shown(&decoder, payload))
}

#[track_caller]
fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "`{text:.500}` lacks `{words}`");
}
