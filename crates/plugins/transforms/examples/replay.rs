//! Culvert's half of `tests/transforms/test_differential.py`: reads a case on each line, and answers each on a line.
//!
//! `tests/support/differential/Oracle.java` does the same with Apache's jars, and describes the format.

use std::io::stdin;

use culvert_config::key_type::Text;
use culvert_config::{Config, Key, Section, Settings};
use culvert_converters::{json, simple_header, string};
use culvert_error::Error;
use culvert_plugin::{Converter, Plugin, Predicate, Side, Transform, Verdict};
use culvert_record::{Arena, Datum, Header, Record};
use culvert_transforms::{PREDICATES, TRANSFORMS};
use serde_json::{Value as Json, json};

const TYPE: Key<Text> = Key::new("type");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in stdin().lines() {
        let case: Json = serde_json::from_str(&line?)?;
        let answer = match Pipeline::new(&case) {
            Ok(mut pipeline) => items(&case["records"])
                .map(|record| pipeline.run(record).unwrap_or_else(|it| json!({"failed": it.to_string()})))
                .collect(),
            Err(reason) => json!({"refused": reason}),
        };
        println!("{answer}");
    }
    Ok(())
}

enum Step {
    Transform(Box<dyn Transform>),
    Predicate(Box<dyn Predicate>),
}

struct Pipeline {
    reader: Box<dyn Converter>,
    writer: Box<dyn Converter>,
    steps: Vec<Step>,
}

impl Pipeline {
    fn new(case: &Json) -> Result<Self, String> {
        let converter = |settings| {
            let classes = [&json::PLUGIN, &string::PLUGIN, &simple_header::PLUGIN];
            configured(&classes, settings, |configure, section| {
                configure(section, Side::Value).map(|it| it())
            })
        };
        let step = |settings: &Json| {
            if text(&settings["type"]).contains(".predicates.") {
                configured(PREDICATES, settings, |make, section| {
                    make(section).map(|it| Step::Predicate(it()))
                })
            } else {
                configured(TRANSFORMS, settings, |make, section| {
                    make(section).map(|it| Step::Transform(it()))
                })
            }
        };
        let steps = items(&case["steps"]).map(step).collect::<Result<_, _>>()?;
        Ok(Self { reader: converter(&case["reader"])?, writer: converter(&case["writer"])?, steps })
    }

    fn run(&mut self, input: &Json) -> Result<Json, Error> {
        let arena = &Arena::default();
        let mut record = self.read(input, arena)?;
        for step in &mut self.steps {
            let is_kept = match step {
                Step::Transform(transform) => transform.apply(&mut record, arena)? == Verdict::Keep,
                Step::Predicate(predicate) => predicate.test(&record),
            };
            if !is_kept {
                return Ok(Json::Null);
            }
        }
        let (key, value) = (self.write(record.key)?, self.write(record.value)?);
        let headers = record.headers.iter().map(|it| Ok(json!([it.name, self.write(it.datum)?])));
        let headers = headers.collect::<Result<Json, Error>>()?;
        Ok(json!({"topic": record.topic, "key": key, "value": value, "headers": headers}))
    }

    fn read<'a>(&mut self, input: &'a Json, arena: &'a Arena) -> Result<Record<'a>, Error> {
        let topic = text(&input["topic"]);
        let header = |pair: &'a Json| {
            let datum =
                pair[1].as_str().map_or(Ok(Datum::NULL), |it| culvert_simple_header::parse(it, arena))?;
            Ok(Header { name: text(&pair[0]), datum, raw: pair[1].as_str().map(str::as_bytes) })
        };
        let headers = items(&input["headers"]).map(header).collect::<Result<Vec<_>, Error>>()?;
        Ok(Record {
            topic,
            partition: 3,
            offset: 5_000_000_000,
            timestamp: input["timestamp"].as_i64(),
            key: self.reader.read(topic, input["key"].as_str().map(str::as_bytes), arena)?,
            value: self.reader.read(topic, input["value"].as_str().map(str::as_bytes), arena)?,
            headers: arena.alloc_slice_copy(&headers),
        })
    }

    fn write(&mut self, datum: Datum<'_>) -> Result<Json, Error> {
        Ok(self.writer.write("", datum)?.map(String::from_utf8_lossy).into())
    }
}

/// What `build` makes of the class and the keys in `settings`, or else the errors that `check` would report.
fn configured<Configure, T>(
    plugins: &[&'static Plugin<Configure>],
    settings: &Json,
    build: impl FnOnce(&Configure, &Section<'_>) -> Option<T>,
) -> Result<T, String> {
    let entries = settings.as_object().into_iter().flatten().map(|(key, value)| (key, text(value)));
    let config = Config::new(Settings::new("case", entries));
    let section = config.root();
    let built = Plugin::select(plugins, &section, &TYPE).and_then(|plugin| {
        section.declare(plugin.keys);
        build(&plugin.configure, &section)
    });
    let errors: Vec<_> = config.finish().iter().filter(|it| it.is_error()).map(|it| it.to_string()).collect();
    built.filter(|_| errors.is_empty()).ok_or_else(|| errors.join("; "))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn text(json: &Json) -> &str {
    json.as_str().expect("the case has a string here")
}
