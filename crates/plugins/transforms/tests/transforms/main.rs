//! What `tests/transforms/test_differential.py` cannot ask Java: the transforms that have no jar, the results where
//! Culvert departs from Java, and the wording of errors.

mod fuzz;
mod mistakes;
mod rulings;
mod typik;
mod vendors;

use culvert_config::{Config, Finding, Settings, Severity, class_matches};
use culvert_converters::json;
use culvert_error::Error;
use culvert_plugin::{Converter, Side, Transform};
use culvert_record::{Arena, Datum, Record};
use culvert_transforms::TRANSFORMS;
use serde_json::{Value as Json, json};

type Entries<'a> = &'a [(&'a str, &'a str)];

fn configure(class: &str, entries: Entries<'_>) -> (Option<Box<dyn Transform>>, Vec<Finding>) {
    let plugin = TRANSFORMS.iter().find(|plugin| class_matches(plugin.class, class)).unwrap();
    let config = Config::new(Settings::new("sink", entries.iter().copied()));
    config.root().declare(plugin.keys);
    let transform = (plugin.configure)(&config.root()).map(|make| make());
    (transform, config.finish())
}

fn transform(class: &str, entries: Entries<'_>) -> Box<dyn Transform> {
    let (transform, findings) = configure(class, entries);
    assert!(!findings.iter().any(Finding::is_error), "{findings:?}");
    transform.unwrap()
}

fn envelopes() -> Box<dyn Converter> {
    let config = Config::new(Settings::new("worker", [("", ""); 0]));
    (json::PLUGIN.configure)(&config.root(), Side::Value).unwrap()()
}

fn record(value: Datum<'_>) -> Record<'_> {
    Record {
        topic: "events",
        partition: 0,
        offset: 0,
        timestamp: None,
        key: Datum::NULL,
        value,
        headers: &[],
    }
}

/// The envelope of what `transform` makes of a value. Schemaless data has a null `schema`.
fn apply(transform: &mut dyn Transform, schema: &Json, payload: Json) -> Result<Json, Error> {
    let (arena, mut converter) = (Arena::default(), envelopes());
    let message = json!({"schema": schema, "payload": payload}).to_string();
    let mut record = record(converter.read("", Some(message.as_bytes()), &arena)?);
    transform.apply(&mut record, &arena)?;
    Ok(converter.write("", record.value)?.map_or(Json::Null, |bytes| serde_json::from_slice(bytes).unwrap()))
}

#[track_caller]
fn payload(transform: &mut dyn Transform, schema: &Json, payload: Json) -> Json {
    apply(transform, schema, payload).unwrap()["payload"].take()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    assert!(
        matches!(&result, Err(Error::Record(text)) if text.message().contains(words)),
        "{result:?} lacks `{words}`"
    );
}

fn optional(ty: &str) -> Json {
    json!({"type": ty, "optional": true})
}

fn with(mut schema: Json, attribute: &str, value: impl Into<Json>) -> Json {
    schema[attribute] = value.into();
    schema
}

fn struct_of<const N: usize>(fields: [(&str, Json); N]) -> Json {
    with(optional("struct"), "fields", fields.map(|(name, schema)| with(schema, "field", name)))
}
