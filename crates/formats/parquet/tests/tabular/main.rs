//! Rows and files. Other programs read the files in the project's outside tests.

mod files;
mod fuzz;
mod generated;
mod layouts;
mod packed;

use culvert_config::{Config, Settings as File};
use culvert_parquet::{Field, PageCodec, Settings};
use culvert_record::{Datum, Record};

fn parquet(fields: &[Field], envelope: bool, entries: &[(&str, &str)]) -> Settings {
    let config = Config::new(File::new("sink", entries.iter().copied()));
    Settings::parquet(&config.root(), fields, envelope, PageCodec::Snappy)
}

fn avro(fields: &[Field], envelope: bool) -> Settings {
    let config = Config::new(File::new("sink", [("avro.codec", "snappy")]));
    Settings::avro(&config.root(), fields, envelope)
}

fn record(value: Datum<'_>) -> Record<'_> {
    Record { topic: "t", partition: 0, offset: 7, timestamp: Some(1), key: Datum::NULL, value, headers: &[] }
}
