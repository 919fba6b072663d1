use culvert_record::{Definition, Schema, Type, Value};

use super::*;

fn schema_of(schema: &Json, switches: &[Switch], payload: &str) -> Schema {
    decoder(schema, switches)
        .unwrap()
        .read(payload.as_bytes(), &Arena::default())
        .unwrap()
        .schema
        .unwrap()
        .clone()
}

#[test]
fn every_kind_of_property_is_read() {
    assert_eq!(
        read(&everything(), &[], AN_ORDER),
        "Struct{id=-5,name=é\n,weights=[1.5, 2.0],flags={a=true},payment=Struct{#1=Struct{code=01}},state=PAID,\
         total=12.34,at=Thu Jan 01 00:00:01 UTC 1970,next=Struct{id=1,weights=[],flags={},\
         payment=Struct{#0=card},state=NEW,total=-0.10,at=Thu Jan 01 00:00:00 UTC 1970}}"
    );
}

#[test]
fn annotations_become_attributes() {
    let annotated = json!({
        "enum": ["a"], "title": "T", "description": "D", "default": "a",
        "connect.version": 4, "connect.parameters": {"p": "v"},
    });
    let schema = schema_of(&annotated, &[], "null");
    assert_eq!(
        (schema.name.as_deref(), schema.doc.as_deref(), schema.version),
        (Some("T"), Some("D"), Some(4))
    );
    assert_eq!(schema.default, Some(Value::String("a").into()));
    assert_eq!(
        (schema.parameter("p"), schema.parameter("io.confluent.connect.json.Enum.a")),
        (Some("v"), Some("a"))
    );
}

#[test]
fn of_what_stands_beside_a_list_of_types_only_the_default_counts() {
    let schema =
        schema_of(&json!({"type": ["string", "null"], "enum": ["a", null], "default": "a"}), &[], "null");
    let default = Some(Value::String("a").into());
    assert_eq!(*schema, Definition { default, ..Definition::new(Type::String).optional() });
}

#[test]
fn a_null_stays_null_and_a_missing_property_gets_its_default() {
    for nullable in [
        json!({"oneOf": [{"type": "null"}, {"type": "integer", "default": 7}]}),
        json!({"type": ["integer", "null"], "default": 7}),
    ] {
        let schema = object(json!({"n": nullable}));
        assert_eq!(read(&schema, &[], r#"{"n":null}"#), "Struct{}");
        assert_eq!(read(&schema, &[], "{}"), "Struct{n=7}");
        assert_eq!(read(&schema, &[REPLACE_NULLS], r#"{"n":null}"#), "Struct{n=7}");
    }
}

#[test]
fn properties_come_in_hash_order_and_undeclared_ones_are_dropped() {
    let number = json!({"type": "integer"});
    let schema = json!({"properties": {"zeta": number, "alpha": number, "id": number, "name": number}});
    let payload = r#"{"id":3,"other":[{}],"name":4,"alpha":2,"zeta":1}"#;
    assert_eq!(read(&schema, &[], payload), "Struct{zeta=1,alpha=2,name=4,id=3}");
}

#[test]
fn a_property_is_required_unless_it_is_nullable_or_the_switch_is_set() {
    let mut inner = object(json!({"a": {"type": "integer"}, "b": {"type": "integer"}}));
    inner["required"] = json!(["a"]);
    let schema = object(json!({"inner": inner}));
    let switch = [OPTIONAL_FOR_NONREQUIRED];
    assert_mentions(&read(&schema, &[], r#"{"inner":{"a":1}}"#), "property `b`: it is missing");
    assert_mentions(&read(&schema, &[], r#"{"inner":null}"#), "property `inner`: it is null");
    assert_eq!(read(&schema, &switch, r#"{"inner":{"a":1}}"#), "Struct{inner=Struct{a=1}}");
    assert_mentions(&read(&schema, &switch, r#"{"inner":{"b":1}}"#), "property `a`: it is missing");
}

#[test]
fn a_union_takes_the_branch_of_the_kind_or_with_most_names() {
    let text = json!({"type": "string"});
    let (cat, dog) = (object(json!({"name": text})), object(json!({"name": text, "breed": text})));
    let schema = json!({"anyOf": [{"type": "null"}, cat, {"type": "integer"}, dog, {"type": "number"}]});
    for (payload, expected) in [
        ("null", "null"),
        ("1", "Struct{#1=1}"),
        ("1.5", "Struct{#3=1.5}"),
        (r#"{"name":"n"}"#, "Struct{#0=Struct{name=n}}"),
        (r#"{"name":"n","breed":"b"}"#, "Struct{#2=Struct{name=n,breed=b}}"),
        ("[]", "the payload: it is an array, and fits no branch"),
    ] {
        assert_eq!(read(&schema, &[], payload), expected);
    }
    let generalized = [GENERALIZED];
    assert_eq!(read(&schema, &generalized, "1"), "Struct{connect_union_field_1=1}");
    assert_eq!(schema_of(&schema, &generalized, "1").name.as_deref(), Some("connect_union_0"));

    let single = json!({"oneOf": [text]});
    assert_eq!(read(&single, &[], r#""v""#), "v");
    assert_eq!(read(&single, &[KEEP_SINGLETONS], r#""v""#), "Struct{#0=v}");
}

#[test]
fn references_lead_within_and_between_documents() {
    let schema = json!({
        "$id": "https://example.com/order.json",
        "allOf": [{"$ref": "base.json"}, object(json!({"n": {"$ref": "#/definitions/a~1b"}}))],
        "definitions": {"a/b": {"type": "integer"}},
    });
    let mut base = object(json!({"id": {"$ref": "#/$defs/id"}}));
    base["$defs"] = json!({"id": {"type": "string", "minLength": 2}});
    let documents = Documents::new(&schema.to_string(), [("base.json", &*base.to_string())]).unwrap();
    let decoder = Decoder::new(&documents, None, options(&[VALIDATE])).unwrap();
    assert_eq!(shown(&decoder, r#"{"n":1,"id":"ab"}"#), "Struct{id=ab,n=1}");
    assert_mentions(&shown(&decoder, r#"{"n":1,"id":"a"}"#), "not valid at `#/id`");
    assert_mentions(&read(&schema, &[], "{}"), "`base.json` leads nowhere");
}

#[test]
fn constraints_count_only_under_validation() {
    let schema = json!({"type": "integer", "maximum": 5});
    assert_eq!(read(&schema, &[], "6"), "6");
    assert_mentions(&read(&schema, &[VALIDATE], "6"), "must be <=5");
}

#[test]
fn a_reference_never_reads_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"{"type": "string"}"#).unwrap();
    let reference = json!({"$ref": url::Url::from_file_path(&file).unwrap().as_str()});
    assert_mentions(&read(&reference, &[], r#""v""#), "leads nowhere");
    let only_validated = json!({"type": "integer", "not": reference});
    assert_mentions(&read(&only_validated, &[VALIDATE], "1"), "it cannot validate");
}

#[test]
fn no_value_is_bent_to_fit() {
    let byte = json!({"type": "integer", "connect.type": "int8"});
    assert_eq!(read(&byte, &[], "1.0e2"), "100");
    for payload in ["128", "1.5", r#""1""#, "true", "18446744073709551617"] {
        assert_mentions(&read(&byte, &[], payload), "where its schema has an integer of 8 bits");
    }
    assert_mentions(&read(&json!({"type": "string"}), &[], "1"), "where its schema has a string");
}

#[test]
fn what_connect_cannot_hold_is_refused() {
    assert_mentions(
        &read(&object(json!({"p": {"type": "array"}})), &[], "{}"),
        "property `p`: it needs one schema",
    );
    assert_mentions(&read(&json!({}), &[], "{}"), "give it a `type`");
}
