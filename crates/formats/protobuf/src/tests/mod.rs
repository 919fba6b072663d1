//! The mappings, without a registry. Messages are encoded and checked by prost-reflect, which shares
//! no code with the plans.

mod bad_input;
mod fuzz;
mod reading;
mod writing;

use culvert_config::{Config, Settings, Severity};
use culvert_record::{Arena, java};
use protox::prost::Message;
use protox::prost_reflect::{DynamicMessage, MessageDescriptor};

use crate::compile::Compiled;
use crate::options::Options;
use crate::read::Reader;

/// A field of every kind.
const EVERYTHING: &str = r#"
    syntax = "proto3";
    package shop;
    import "confluent/meta.proto";
    import "confluent/type/decimal.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    import "google/type/date.proto";
    import "google/type/timeofday.proto";
    message Order {
        sint64 id = 1;
        string name = 2;
        repeated fixed32 counts = 3;
        map<string, Line> lines = 4;
        oneof payment { string card = 5; Line voucher = 6; }
        State state = 7;
        confluent.type.Decimal total = 8 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }] }];
        google.protobuf.Timestamp at = 9;
        google.type.Date day = 10;
        google.type.TimeOfDay time = 11;
        google.protobuf.StringValue note = 12;
        repeated Order parts = 13;
        int32 small = 14 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int8" }] }];
        message Line { double weight = 1; bytes code = 2; }
        enum State { NEW = 0; PAID = 3; }
    }"#;

const AN_ORDER: &str = r#"
    id: -5 name: "é" counts: [0, 4294967295] lines { key: "a" value { weight: 1.5 code: "\x01" } }
    voucher { } state: PAID total { value: "\x04\xd2" precision: 4 scale: 2 } at { seconds: -1 nanos: 5000000 }
    day { year: 2024 month: 2 day: 29 } time { hours: 23 seconds: 1 } note { } small: -128
    parts { id: 1 card: "" parts { id: 2 } }"#;

/// The defaults, with each of `switches` set. A leading `!` sets it to false, and `key=word` to that word.
fn options(switches: &[&str]) -> Options {
    let entries = switches.iter().map(|it| match it.strip_prefix('!') {
        Some(name) => (name, "false"),
        None => it.split_once('=').unwrap_or((it, "true")),
    });
    let config = Config::new(Settings::new("test", entries.map(|(key, value)| (key.to_owned(), value))));
    config.root().declare(crate::options::KEYS);
    let options = Options::read(&config.root());
    assert!(config.finish().iter().all(|it| it.severity == Severity::Note), "a switch is misspelled");
    options
}

fn proto3(declarations: &str) -> String {
    format!("syntax = \"proto3\"; {declarations}")
}

fn first_message(source: &str) -> MessageDescriptor {
    Compiled::new(source, []).unwrap().message(&[0]).unwrap()
}

fn reader(source: &str, switches: &[&str]) -> Reader {
    Reader::new(&first_message(source), None, options(switches)).unwrap()
}

/// The first message of `source`, from Protobuf's text format.
fn encoded(source: &str, message: &str) -> Vec<u8> {
    DynamicMessage::parse_text_format(first_message(source), message).unwrap().encode_to_vec()
}

/// Java's text of what `bytes` read as, or the error.
fn shown(reader: &Reader, bytes: &[u8]) -> String {
    let arena = Arena::default();
    reader
        .read(bytes, &arena)
        .map_or_else(|failure| failure.to_string(), |it| java::text(it.value).to_string())
}

#[track_caller]
fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "`{text:.500}` lacks `{words}`");
}
