//! The mappings, without a registry.

mod bad_input;
mod fuzz;
mod reading;
mod writing;

use culvert_config::{Config, Settings, Severity};
use culvert_record::{Arena, java};
use serde_json::{Value as Json, json};

use crate::documents::Documents;
use crate::options::Options;
use crate::read::Reader;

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

/// The defaults, with `settings` of the form `key=value`.
fn options(settings: &[&str]) -> Options {
    let entries =
        settings.iter().map(|it| it.split_once('=').unwrap()).map(|(key, value)| (key.to_owned(), value));
    let config = Config::new(Settings::new("test", entries));
    config.root().declare(crate::options::KEYS);
    let options = Options::read(&config.root());
    assert!(config.finish().iter().all(|it| it.severity == Severity::Note), "a setting is misspelled");
    options
}

fn reader(schema: &Json, settings: &[&str]) -> Result<Reader, String> {
    Reader::new(&Documents::new(&schema.to_string(), [])?, None, options(settings))
}

/// Java's text of what `payload` reads as, or the error.
fn shown(reader: &Reader, payload: &str) -> String {
    let arena = Arena::default();
    let text = reader.read(payload.as_bytes(), &arena).map(|datum| java::text(datum.value).to_string());
    text.unwrap_or_else(|problem| problem).replace("io.confluent.connect.json.OneOf.field.", "#")
}

fn read(schema: &Json, settings: &[&str], payload: &str) -> String {
    reader(schema, settings).map_or_else(|problem| problem, |reader| shown(&reader, payload))
}

#[track_caller]
fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "`{text:.500}` lacks `{words}`");
}
