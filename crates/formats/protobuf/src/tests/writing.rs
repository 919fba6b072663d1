use culvert_record::{Datum, Definition, Field, Schema, Struct, Type, Value};

use super::*;
use crate::write::{Declared, Encoder};

fn optional(ty: Type) -> Schema {
    Definition::new(ty).optional().into()
}

fn record(name: Option<&str>, fields: &[(&str, Schema)]) -> Schema {
    let fields =
        fields.iter().map(|(name, schema)| Field { name: (*name).to_owned(), schema: schema.clone() });
    Definition { name: name.map(str::to_owned), ..Definition::new(Type::Struct(fields.collect())) }.into()
}

/// What prost-reflect makes of the bytes under `source`, in the text format; or the error.
fn written(encoder: &Encoder, source: &str, value: Value<'_>) -> String {
    let mut bytes = Vec::new();
    let message = Compiled::new(source, []).unwrap().message(&encoder.indexes).unwrap();
    encoder
        .write(&mut bytes, value)
        .err()
        .unwrap_or_else(|| DynamicMessage::decode(message, &bytes[..]).unwrap().to_text_format())
}

fn generated(schema: &Schema, values: &[Value<'_>], switches: &[Switch]) -> String {
    let declared = Declared::new(schema, options(switches));
    declared.map_or_else(
        |problem| problem,
        |it| written(&it.encoder, &it.text, Value::Struct(&Struct { schema, values })),
    )
}

fn fitted(schema: &Schema, values: &[Value<'_>], source: &str, strict: bool) -> String {
    let encoder = Encoder::fit(schema, "M", &Compiled::new(source, []).unwrap(), strict, options(&[]));
    encoder
        .map_or_else(|problem| problem, |it| written(&it, source, Value::Struct(&Struct { schema, values })))
}

#[test]
fn what_was_read_is_written_as_it_came() {
    let bytes = encoded(EVERYTHING, AN_ORDER);
    let sets: [&[Switch]; 4] = [
        &[WRAPPERS_AS_STRUCTS],
        &[WRAPPERS_AS_STRUCTS, FULL_NAMES, GENERALIZED],
        &[WRAPPER_FOR_NULLABLES, INT_FOR_ENUMS],
        &[OPTIONAL_FOR_NULLABLES],
    ];
    for switches in sets {
        let arena = Arena::default();
        let Datum { schema, value } = decoder(EVERYTHING, switches).read(&bytes, &arena).unwrap();
        let (schema, options) = (schema.unwrap(), options(switches));
        let declared = Declared::new(schema, options).unwrap();
        let original = Compiled::new(EVERYTHING, []).unwrap();
        let fitted = Encoder::fit(schema, "shop.Order", &original, true, options).unwrap();
        let expected =
            DynamicMessage::decode(first_message(EVERYTHING), &bytes[..]).unwrap().to_text_format();
        assert_eq!(written(&fitted, EVERYTHING, value), expected, "{options:?}");

        let mut again = Vec::new();
        declared.encoder.write(&mut again, value).unwrap();
        let under_original = shown(&decoder(EVERYTHING, switches), &bytes);
        assert_eq!(shown(&decoder(&declared.text, switches), &again), under_original, "{options:?}");
    }
}

#[test]
fn a_schema_is_declared_in_proto3() {
    let text = optional(Type::String);
    let schema = record(
        Some("a.b.Row"),
        &[
            ("small", optional(Type::Int16)),
            ("Inner", record(Some("Inner"), &[("n", optional(Type::Int64))])),
            ("tags", optional(Type::Map { keys: text.clone(), values: text })),
        ],
    );
    let declared = Declared::new(&schema, options(&[])).unwrap();
    assert_eq!(declared.name, "a.b.Row");
    assert_eq!(
        declared.text,
        r#"syntax = "proto3";
package a.b;

import "confluent/meta.proto";

message Row {
  optional int32 small = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int16" }] }];
  InnerMessage Inner = 2;
  repeated ConnectDefault1Entry tags = 3;

  message InnerMessage {
    optional int64 n = 1;
  }
  message ConnectDefault1Entry {
    string key = 1;
    string value = 2;
  }
}
"#
    );
}

#[test]
fn null_and_zero_stay_apart() {
    let schema = record(None, &[("a", optional(Type::Int32)), ("b", optional(Type::Int32))]);
    let values = [Value::Int32(0), Value::Null];
    assert_eq!(generated(&schema, &values, &[]), "a:0");
    assert_eq!(generated(&schema, &values, &[NULLS_AS_ZEROS]), "");
    assert_eq!(generated(&schema, &values, &[OPTIONAL_FOR_NULLABLES]), "a:0");
    assert_eq!(generated(&schema, &values, &[WRAPPER_FOR_NULLABLES]), "a{}");

    let (keys, values) = (optional(Type::Int32), optional(Type::Int32));
    let schema = record(None, &[("m", optional(Type::Map { keys, values }))]);
    let text = Declared::new(&schema, options(&[OPTIONAL_FOR_NULLABLES])).unwrap().text;
    assert!(!text.contains("optional"), "a map's entries take no label: {text}");
}

#[test]
fn a_null_gives_way_to_its_default_only_on_request() {
    let defaulted =
        Definition { default: Some(Value::Int32(7).into()), ..Definition::new(Type::Int32).optional() };
    let schema = record(None, &[("n", defaulted.into())]);
    assert_eq!(generated(&schema, &[Value::Null], &[]), "");
    assert_eq!(generated(&schema, &[Value::Null], &[REPLACE_NULLS]), "n:7");
}

#[test]
fn bad_names_are_refused_or_scrubbed() {
    let schema = record(None, &[("1st é", optional(Type::Int32))]);
    assert_mentions(&generated(&schema, &[Value::Int32(1)], &[]), "scrub.invalid.names=true");
    assert_eq!(generated(&schema, &[Value::Int32(1)], &[SCRUB_NAMES]), "x1st__C3_A9:1");
}

#[test]
fn a_primitive_is_written_as_its_wrapper() {
    let declared = Declared::new(&optional(Type::String), options(&[])).unwrap();
    assert_eq!((&*declared.name, &*declared.encoder.indexes), ("google.protobuf.StringValue", &[7][..]));
    assert_eq!(written(&declared.encoder, &declared.text, Value::String("v")), r#"value:"v""#);
}

#[test]
fn what_protobuf_cannot_hold_is_refused() {
    let list = optional(Type::Array(optional(Type::Int32)));
    assert_mentions(&generated(&list, &[], &[]), "HoistField");
    let nested = record(None, &[("n", optional(Type::Array(list.clone())))]);
    assert_mentions(&generated(&nested, &[Value::Null], &[]), "array of arrays");
    let flat = record(None, &[("n", list)]);
    assert_eq!(generated(&flat, &[Value::Array(&[Value::Null])], &[]), "field `n`: an array holds a null");
}

#[test]
fn a_registered_message_decides_numbers_and_types() {
    let schema = record(None, &[("n", optional(Type::Int64)), ("e", optional(Type::String))]);
    let source = proto3(
        "message Other {} message M { E e = 1; sint32 n = 9; bool more = 2; } enum E { X = 0; Y = 4; }",
    );
    let write =
        |number, symbol| fitted(&schema, &[Value::Int64(number), Value::String(symbol)], &source, true);
    assert_eq!(write(-3, "Y"), "e:Y,n:-3");
    assert_mentions(&write(1 << 31, "Y"), "field `n`: this int64 is out of its field's range");
    assert_mentions(&write(1, "Z"), "no symbol `Z`");
}

#[test]
fn no_value_is_lost_to_a_registered_message() {
    let schema = record(None, &[("n", optional(Type::Int32)), ("extra", optional(Type::String))]);
    let (unset, set) = ([Value::Int32(1), Value::Null], [Value::Int32(1), Value::String("x")]);
    let narrow = proto3("message M { int32 n = 1; }");
    assert_eq!(fitted(&schema, &unset, &narrow, true), "`M` has no field `extra`");
    assert_eq!(fitted(&schema, &unset, &narrow, false), "n:1");
    assert_mentions(
        &fitted(&schema, &set, &narrow, false),
        "field `extra`: the registered message has no such field",
    );
    assert_eq!(
        fitted(&schema, &unset, &proto3("message M { string n = 1; }"), false),
        "`M.n` has another type"
    );

    let proto2 = |name| {
        format!("syntax = 'proto2'; message M {{ optional int32 n = 1; required string {name} = 2; }}")
    };
    assert_mentions(&fitted(&schema, &unset, &proto2("extra"), true), "its message requires it");
    assert_mentions(&fitted(&schema, &unset, &proto2("id"), false), "lacks the required field `M.id`");
}
