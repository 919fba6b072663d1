//! `UnwrapTransformation` and `JsonOrRawTransformation`.

use super::*;

const UNWRAP: &str = "UnwrapTransformation$Value";

fn wrapper(ty: &str) -> Json {
    struct_of([("value", json!({"type": ty, "optional": false}))])
}

fn splitter(json: &str, raw: &str) -> Box<dyn Transform> {
    transform(
        "JsonOrRawTransformation$Value",
        &[("source", "body"), ("target.json", json), ("target.raw", raw)],
    )
}

#[test]
fn a_string_wrapper_becomes_an_optional_string() {
    let unwrap = &mut *transform(UNWRAP, &[]);
    let schema = struct_of([("nullable", wrapper("string")), ("simple", optional("string"))]);
    assert_eq!(
        apply(unwrap, &schema, json!({"nullable": {"value": "v"}, "simple": "s"})).unwrap(),
        json!({
            "schema": struct_of([("nullable", optional("string")), ("simple", optional("string"))]),
            "payload": {"nullable": "v", "simple": "s"},
        })
    );
    assert_eq!(payload(unwrap, &schema, json!({"simple": "s"})), json!({"nullable": null, "simple": "s"}));
}

#[test]
fn other_shapes_are_not_wrappers() {
    let schema = struct_of([
        ("number", wrapper("int64")),
        ("deeper", struct_of([("inner", wrapper("string"))])),
        ("pair", struct_of([("value", optional("string")), ("unit", optional("string"))])),
        ("misnamed", struct_of([("text", optional("string"))])),
        ("list", with(optional("array"), "items", wrapper("string"))),
    ]);
    let value = json!({
        "number": {"value": 1},
        "deeper": {"inner": {"value": "v"}},
        "pair": {"value": "v", "unit": "m"},
        "misnamed": {"text": "v"},
        "list": [{"value": "v"}],
    });
    assert_eq!(payload(&mut *transform(UNWRAP, &[]), &schema, value.clone()), value);
}

#[test]
fn the_other_wrappers_unwrap_on_request() {
    let unwrap = &mut *transform(UNWRAP, &[("culvert.wrappers", "all")]);
    let samples =
        json!({"boolean": true, "int32": 1, "int64": 2, "float": 0.5, "double": 1.5, "bytes": "AQ=="});
    for (ty, value) in samples.as_object().unwrap() {
        assert_eq!(
            apply(unwrap, &struct_of([("f", wrapper(ty))]), json!({"f": {"value": value}})).unwrap(),
            json!({"schema": struct_of([("f", optional(ty))]), "payload": {"f": value}})
        );
    }
}

#[test]
fn a_struct_keeps_only_its_name_and_its_nulls() {
    let named = with(struct_of([("n", with(optional("int8"), "default", 7))]), "name", "shop.Order");
    let labelled = with(with(with(named.clone(), "version", 2), "doc", "d"), "parameters", json!({"a": "b"}));
    for mut transform in [transform(UNWRAP, &[]), splitter("json", "raw")] {
        let result = apply(&mut *transform, &labelled, json!({"n": null})).unwrap();
        assert_eq!(result, json!({"schema": named, "payload": {"n": null}}));
    }
}

#[test]
fn anything_but_a_struct_passes() {
    let others = [
        (Json::Null, json!({"body": {"value": "v"}})),
        (optional("string"), json!("{}")),
        (with(struct_of([("body", wrapper("string"))]), "version", 2), Json::Null),
    ];
    for mut transform in [transform(UNWRAP, &[]), splitter("json", "raw")] {
        for (schema, value) in &others {
            let result = apply(&mut *transform, schema, value.clone()).unwrap();
            assert_eq!(result, json!({"schema": schema, "payload": value}));
        }
        assert_eq!(apply(&mut *transform, &Json::Null, Json::Null), Ok(Json::Null));
    }
}

#[test]
fn the_key_class_of_either_package_works_on_the_key_alone() {
    let message = json!({"schema": struct_of([("f", wrapper("string"))]), "payload": {"f": {"value": "v"}}});
    let (arena, message) = (Arena::default(), message.to_string());
    let datum = envelopes().read("", Some(message.as_bytes()), &arena).unwrap();
    for package in ["ru.typik.kafka.connect.transform", "ru.nspk.tpp.kafka.connect.transformations"] {
        let mut record = Record { key: datum, ..record(datum) };
        transform(&format!("{package}.UnwrapTransformation$Key"), &[]).apply(&mut record, &arena).unwrap();
        assert_eq!(culvert_record::java::text(record.key.value).to_string(), "Struct{f=v}");
        assert_eq!(record.value, datum);
    }
}

#[test]
fn text_that_starts_with_a_json_value_is_json() {
    let (split, schema) = (&mut *splitter("json", "raw"), struct_of([("body", optional("string"))]));
    for text in [r#"{"a":1}"#, " [1, 2.5e3]", "123", "-0", "null", "{} junk", "123 abc", "true story", " \n"]
    {
        assert_eq!(payload(split, &schema, json!({"body": text})), json!({"json": text, "raw": null}));
    }
    for text in
        ["", "asdf", "007", "[01]", "123abc", "2020-01-02", "NaN", "trueish", r#"{"a":1,}"#, "\"a\nb\"", "["]
    {
        assert_eq!(payload(split, &schema, json!({"body": text})), json!({"json": null, "raw": text}));
    }
}

#[test]
fn text_that_nests_without_end_is_raw() {
    let check = || {
        let (schema, text) = (struct_of([("body", optional("string"))]), "[".repeat(100_000));
        assert_eq!(payload(&mut *splitter("json", "raw"), &schema, json!({"body": text}))["raw"], text);
    };
    // A task's thread has this much.
    std::thread::Builder::new().stack_size(16 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn the_targets_take_the_sources_place_and_may_take_its_name() {
    let (number, text) = (|| optional("int8"), || optional("string"));
    let schema = struct_of([("a", number()), ("body", text()), ("z", number())]);
    assert_eq!(
        apply(&mut *splitter("json", "body"), &schema, json!({"a": 1, "body": null, "z": 2})).unwrap(),
        json!({
            "schema": struct_of([("a", number()), ("json", text()), ("body", text()), ("z", number())]),
            "payload": {"a": 1, "json": null, "body": null, "z": 2},
        })
    );
}

#[test]
fn a_source_that_is_no_string_or_a_target_that_exists_fails() {
    let split = &mut *splitter("json", "raw");
    assert_fails(apply(split, &struct_of([("body", optional("int8"))]), json!({})), "`body` is not a string");
    let schema = struct_of([("body", optional("string")), ("raw", optional("string"))]);
    assert_fails(apply(split, &schema, json!({})), "the field `raw` twice");
}
