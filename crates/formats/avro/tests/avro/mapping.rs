use culvert_avro::Encoder;
use culvert_json::{MessageWriter, Style};
use culvert_record::{Datum, Decimal, Value};

use super::*;

fn encode(datum: Datum<'_>, options: Options) -> (AvroSchema, Vec<u8>) {
    let avro = AvroSchema::from_connect(datum.schema, options).unwrap();
    let mut bytes = Vec::new();
    Encoder::new(datum.schema, &avro, avro.root(), options).unwrap().encode(datum.value, &mut bytes).unwrap();
    (avro, bytes)
}

/// Each line has a generated schema and datum, what Confluent's converter read (in `JsonConverter`'s
/// envelope), and the schema and datum that it wrote for that.
#[test]
fn both_directions_agree_with_a_recording_of_java() {
    let mut envelopes = MessageWriter::enveloped(Style { numeric_decimals: false, replaces_nulls: true });
    for line in include_str!("recorded.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let settings = &case["settings"];
        let options = Options {
            meta_data: settings["connect.meta.data"] != "false",
            enhanced: settings["enhanced.avro.schema.support"] == "true",
            generalized: settings["generalized.sum.type.support"] == "true",
            ..Options::default()
        };
        let keeps_nulls = settings["ignore.default.for.nullables"] == "true";
        let (data, arena) = (hex::decode(case["data"].as_str().unwrap()).unwrap(), Arena::default());

        let decoder = Decoder::new(parse(&case["schema"]), None, Some(1), options).unwrap();
        let datum = decoder.decode(&data, &arena).unwrap();
        let mut read = Vec::new();
        envelopes.write(&mut read, datum).unwrap();
        assert_eq!(String::from_utf8(read).unwrap(), case["read"].to_string());

        let (schema, data) = encode(datum, Options { replaces_nulls: !keeps_nulls, ..options });
        assert_eq!(schema.to_string(), case["written schema"].to_string());
        assert_eq!(hex::encode(data), case["written data"]);
    }
}

#[test]
fn records_that_hold_each_other_are_read_and_written_whole() {
    let edge = record("Edge", &[("to", json!(["null", "Node"]))]);
    let mut node = record("Node", &[("id", json!("int")), ("edges", array(edge))]);
    node["fields"][1]["default"] = json!([]);
    let bytes = longs(&[1, 2, 1, 2, 1, 1, 3, 0, 0, 0, 0]);
    let expected = r#"{"id":1,"edges":[{"to":{"id":2,"edges":[{"to":{"id":3,"edges":[]}}]}},{"to":null}]}"#;
    assert_eq!(to_json(&decoder(&node), &bytes).unwrap(), expected);

    let arena = Arena::default();
    let (schema, written) = encode(decoder(&node).decode(&bytes, &arena).unwrap(), Options::default());
    assert_eq!(written, bytes);
    assert_eq!(to_json(&decoder(&schema.to_string().parse().unwrap()), &written).unwrap(), expected);
}

#[test]
fn schemaless_data_comes_back_schemaless() {
    let items = [Value::Int64(1), Value::Null, Value::String("a")];
    let entries = [(Value::String("k"), Value::Array(&items))];
    let datum = Datum::schemaless(Value::Map(&entries));
    let (schema, bytes) = encode(datum, Options::default());
    let decoder = decoder(&schema.to_string().parse().unwrap());
    assert_eq!(decoder.decode(&bytes, &Arena::default()), Ok(datum));
}

#[test]
fn an_array_of_entries_is_a_map() {
    let entry =
        record("io.confluent.connect.avro.MapEntry", &[("key", json!("int")), ("value", json!("long"))]);
    assert_eq!(to_json(&decoder(&array(entry)), &longs(&[2, 7, 8, 7, 9, 0])).unwrap(), "[[7,9]]");
}

#[test]
fn blocks_may_state_their_size() {
    assert_eq!(to_json(&decoder(&array("int")), &longs(&[-2, 2, 5, 6, 1, 7, 0])).unwrap(), "[5,6,7]");
}

#[test]
fn a_fixed_decimal_loses_its_padding_and_gets_it_back() {
    let schema = json!({ "type": "fixed", "name": "F", "size": 3, "logicalType": "decimal", "precision": 6, "scale": 1 });
    let arena = Arena::default();
    let datum = decoder(&schema).decode(&[0xFF, 0xFF, 0xF1], &arena).unwrap();
    assert!(matches!(datum.value, Value::Decimal(it) if it.to_string() == "-1.5" && it.unscaled == [0xF1]));
    assert_eq!(encode(datum, Options::default()).1, [0xFF, 0xFF, 0xF1]);
}

#[test]
fn a_null_gives_way_to_its_default_only_on_request() {
    let schema = record("R", &[("n", json!([{ "type": "int", "connect.default": 7 }, "null"]))]);
    let (null, arena) = (longs(&[1]), Arena::default());
    let replacing = Options { replaces_nulls: true, ..Options::default() };
    assert_eq!(to_json(&decoder(&schema), &null).unwrap(), r#"{"n":null}"#);
    assert_eq!(
        to_json(&Decoder::new(parse(&schema), None, None, replacing).unwrap(), &null).unwrap(),
        r#"{"n":7}"#
    );

    let datum = decoder(&schema).decode(&null, &arena).unwrap();
    assert_eq!(encode(datum, Options::default()).1, null);
    assert_eq!(encode(datum, replacing).1, longs(&[0, 7]));
}

#[test]
fn a_default_of_bytes_is_not_taken_from_base64() {
    let decimal = json!({ "type": "bytes", "logicalType": "decimal", "scale": 2, "connect.default": "AA==" });
    let mut schema = record("R", &[("tip", json!([decimal, "null"]))]);
    schema["fields"][0]["default"] = "\0".into();
    let connect = parse(&schema).to_connect(None, Options::default()).unwrap();
    let zero = Value::Decimal(&Decimal { unscaled: &[0], scale: 2 });
    assert_eq!(connect.fields()[0].schema.default, Some(zero.into()));
}

#[test]
fn a_number_beyond_its_connect_type_is_refused() {
    let narrow = decoder(&json!({ "type": "int", "connect.type": "int8" }));
    assert_eq!(to_json(&narrow, &longs(&[-128])).unwrap(), "-128");
    assert_refused(to_json(&narrow, &longs(&[300])), "300 is out of range");
}

#[test]
fn names_resolve_in_their_namespace_and_then_in_references() {
    let import = record("a.Inner", &[("n", json!("int"))]).to_string();
    let text = record("a.Outer", &[("x", json!("Inner")), ("y", json!({ "type": "a.Inner" }))]).to_string();
    let schema = AvroSchema::parse(&text, [import.as_str()]).unwrap();
    let decoder = Decoder::new(schema, None, None, Options::default()).unwrap();
    assert_eq!(to_json(&decoder, &longs(&[1, 2])).unwrap(), r#"{"x":{"n":1},"y":{"n":2}}"#);
    assert_refused(AvroSchema::parse(&text, []), "field `x`: `Inner` is not defined");
}

#[test]
fn what_connect_cannot_hold_is_refused() {
    let map = |schema| parse(&schema).to_connect(None, Options::default());
    assert_refused(map(record("R", &[("f", json!("null"))])), "field `f`: Connect has no type for null");
    assert_refused(map(json!([record("a.R", &[]), record("b.R", &[])])), "enhanced.avro.schema.support");
}
