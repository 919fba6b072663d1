//! Reading into another schema than the writer's, as `use.latest.version` does.

use super::*;

fn resolving(writer: &Json, reader: &Json) -> Decoder {
    Decoder::new(parse(writer), Some(&parse(reader)), None, Options::default()).unwrap()
}

#[test]
fn fields_are_dropped_renamed_reordered_and_added() {
    let dropped = json!({ "type": "map", "values": ["null", array("string")] });
    let writer = record("R", &[("a", json!("int")), ("gone", dropped), ("old", json!("int"))]);
    let reader = json!({ "type": "record", "name": "R", "fields": [
        { "name": "new", "aliases": ["old"], "type": "long" },
        { "name": "note", "type": ["string", "null"], "default": "none" },
        { "name": "inner", "type": record("I", &[("n", json!("int"))]), "default": { "n": 4 } },
        { "name": "a", "type": ["null", "double"] },
    ] });
    let decoder = resolving(&writer, &reader);
    let bytes = longs(&[1, 1, 0, 1, 1, 0, 0, 0, 2]);
    assert_eq!(to_json(&decoder, &bytes).unwrap(), r#"{"new":2,"note":"none","inner":{"n":4},"a":1.0}"#);
    assert_eq!(decoder.misfit(), None);
}

#[test]
fn a_recursive_record_evolves_at_every_level() {
    let writer = record("L", &[("next", json!(["null", "L"]))]);
    let mut reader = record("L", &[("next", json!(["L", "null"])), ("n", json!("int"))]);
    reader["fields"][1]["default"] = json!(7);
    let read = to_json(&resolving(&writer, &reader), &longs(&[1, 0]));
    assert_eq!(read.unwrap(), r#"{"next":{"next":null,"n":7},"n":7}"#);
}

#[test]
fn a_union_takes_the_same_type_before_a_wider_one() {
    let read = to_json(&resolving(&json!("int"), &json!(["long", "null", "int"])), &longs(&[3]));
    assert_eq!(read.unwrap(), r#"{"long":null,"int":3}"#);
}

#[test]
fn only_the_values_that_do_not_fit_are_refused() {
    let decoder = resolving(&json!(["null", "int"]), &json!("long"));
    assert_eq!(to_json(&decoder, &longs(&[1, 5])).unwrap(), "5");
    assert_refused(to_json(&decoder, &longs(&[0])), "`null` cannot be read as `long`");
    assert!(decoder.misfit().is_some());
}

#[test]
fn an_unknown_symbol_needs_the_enums_default() {
    let writer = json!({ "type": "enum", "name": "E", "symbols": ["A", "B"] });
    let mut reader = json!({ "type": "enum", "name": "E", "symbols": ["OTHER", "A"] });
    assert_eq!(to_json(&resolving(&writer, &reader), &[0]).unwrap(), r#""A""#);
    assert_refused(to_json(&resolving(&writer, &reader), &[2]), "lacks the symbol");
    reader["default"] = json!("OTHER");
    assert_eq!(to_json(&resolving(&writer, &reader), &[2]).unwrap(), r#""OTHER""#);
}

#[test]
fn nothing_is_made_up() {
    let decoder = resolving(&record("R", &[]), &record("R", &[("n", json!("int"))]));
    assert_refused(to_json(&decoder, &[]), "`R` needs a field `n`, which has no default");

    let decimal =
        |scale| json!({ "type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale });
    assert_refused(to_json(&resolving(&decimal(2), &decimal(3)), &[2, 1]), "scale 2 cannot be read as");
}
