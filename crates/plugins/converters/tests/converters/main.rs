//! Every converter, through its plug-in. Unless a test says otherwise, the expected values are
//! what Kafka 4.1's converters give.

mod envelope;
mod fuzz;
mod header;
mod packed;
mod scalar;
mod schemaless;

use culvert_config::{Config, Finding, Settings, Severity};
use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Side};
use culvert_record::{Arena, Datum};
use culvert_testing::on_task_stack;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

type Entries<'a> = &'a [(&'a str, &'a str)];

/// Configures a `value.converter`, as the worker does.
fn configure(plugin: &ConverterPlugin, entries: Entries<'_>) -> (Box<dyn Converter>, Vec<String>) {
    let entries = entries.iter().map(|&(key, value)| (format!("value.converter.{key}"), value));
    let config = Config::new(Settings::new("worker", entries));
    let section = config.root().within("value.converter");
    section.declare(plugin.keys);
    let factory = (plugin.configure)(&section, Side::Value).unwrap();
    let findings = config.finish();
    (factory(), findings.iter().filter(|it| it.severity != Severity::Note).map(Finding::to_string).collect())
}

fn converter(plugin: &ConverterPlugin, entries: Entries<'_>) -> Box<dyn Converter> {
    let (converter, findings) = configure(plugin, entries);
    assert_eq!(findings, [""; 0]);
    converter
}

/// Reads `input` and writes it again.
fn rewrite(converter: &mut dyn Converter, input: impl AsRef<[u8]>) -> Result<Option<String>, Error> {
    let arena = Arena::default();
    let datum = converter.read("t", Some(input.as_ref()), &arena)?;
    Ok(converter.write("t", datum)?.map(|bytes| String::from_utf8(bytes.to_vec()).unwrap()))
}

/// Reads `input` and writes it as a sink does.
fn to_json(converter: &mut dyn Converter, input: impl AsRef<[u8]>) -> Result<String, Error> {
    json_of(converter.read("t", Some(input.as_ref()), &Arena::default())?)
}

fn json_of(datum: Datum<'_>) -> Result<String, Error> {
    let mut out = Vec::new();
    culvert_json::write(&mut out, datum).map(|()| String::from_utf8(out).unwrap())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    assert!(
        matches!(&result, Err(Error::Record(text)) if text.message().contains(words)),
        "{result:?} lacks `{words}`"
    );
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}
