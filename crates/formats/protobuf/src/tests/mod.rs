//! The mappings, without a registry. Messages are encoded and checked by prost-reflect, which shares
//! no code with the plans.

mod bad_input;
mod fuzz;
mod reading;
mod writing;

use culvert_record::{Arena, java};
use protox::prost::Message;
use protox::prost_reflect::{DynamicMessage, MessageDescriptor};

use crate::compile::Compiled;
use crate::options::{Options, Uint64};
use crate::read::Decoder;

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

/// A change to the default options.
type Switch = fn(&mut Options);

const FULL_NAMES: Switch = |options| options.full_names = true;
const GENERALIZED: Switch = |options| options.generalized_sum_types = true;
const DECIMAL_UINT64: Switch = |options| options.uint64 = Uint64::Decimal;
const WRAPPED_UINT64: Switch = |options| options.uint64 = Uint64::Wrapped;
const WRAPPER_FOR_NULLABLES: Switch = |options| options.wrapper_for_nullables = true;
const WRAPPERS_AS_STRUCTS: Switch = |options| options.wrapper_for_raw_primitives = false;
const STRUCT_FOR_NULLS: Switch = |options| options.struct_for_nulls = true;
const OPTIONAL_FOR_NULLABLES: Switch = |options| {
    options.optional_for_nullables = true;
    options.labels_nullables = false;
};
const NULLS_AS_ZEROS: Switch = |options| options.labels_nullables = false;
const NO_UNION_INDEX: Switch = |options| options.index_for_unions = false;
const FLATTEN_UNIONS: Switch = |options| options.flatten_unions = true;
const INT_FOR_ENUMS: Switch = |options| options.int_for_enums = true;
const PROTO2_DEFAULTS: Switch = |options| options.optional_for_proto2 = false;
const REPLACE_NULLS: Switch = |options| options.replaces_nulls = true;
const SCRUB_NAMES: Switch = |options| options.scrub_names = true;

fn options(switches: &[Switch]) -> Options {
    let mut options = Options::default();
    for switch in switches {
        switch(&mut options);
    }
    options
}

fn proto3(declarations: &str) -> String {
    format!("syntax = \"proto3\"; {declarations}")
}

fn first_message(source: &str) -> MessageDescriptor {
    Compiled::new(source, []).unwrap().message(&[0]).unwrap()
}

fn decoder(source: &str, switches: &[Switch]) -> Decoder {
    Decoder::new(&first_message(source), None, options(switches)).unwrap()
}

/// The first message of `source`, from Protobuf's text format.
fn encoded(source: &str, message: &str) -> Vec<u8> {
    DynamicMessage::parse_text_format(first_message(source), message).unwrap().encode_to_vec()
}

/// Java's text of what `bytes` read as, or the error.
fn shown(decoder: &Decoder, bytes: &[u8]) -> String {
    let arena = Arena::default();
    decoder.read(bytes, &arena).map_or_else(|error| error.to_string(), |it| java::text(it.value).to_string())
}

#[track_caller]
fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "`{text:.500}` lacks `{words}`");
}
