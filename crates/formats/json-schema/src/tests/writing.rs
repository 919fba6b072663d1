use culvert_record::{Datum, Definition, Field, Schema, Struct, Type, Value};

use super::*;
use crate::write::{declare, encode};

fn declared(schema: &Schema, switches: &[Switch]) -> Json {
    declare(schema, options(switches)).unwrap().parse().unwrap()
}

fn written(schema: &Schema, value: Value<'_>, switches: &[Switch]) -> String {
    let mut out = Vec::new();
    encode(&mut out, schema, value, options(switches))
        .err()
        .unwrap_or_else(|| String::from_utf8(out).unwrap())
}

#[test]
fn what_was_read_is_written_as_it_came_and_is_valid() {
    for sum_types in [NOT_GENERALIZED, GENERALIZED] {
        let (arena, switches) = (Arena::default(), [sum_types, NUMERIC_DECIMALS, VALIDATE]);
        let Datum { schema, value } =
            decoder(&everything(), &switches).unwrap().read(AN_ORDER.as_bytes(), &arena).unwrap();
        let schema = schema.unwrap();
        assert_eq!(written(schema, value, &switches), AN_ORDER);
        let original = read(&everything(), &switches, AN_ORDER);
        assert_eq!(read(&declared(schema, &switches), &switches, AN_ORDER), original);

        let base64 = written(schema, value, &[]);
        assert_mentions(&base64, r#""total":"BNI=""#);
        assert_eq!(read(&declared(schema, &[]), &switches, &base64), original);
    }
}

#[test]
fn a_struct_is_declared_with_indexes_and_nullable_unions() {
    let defaulted =
        Definition { default: Some(Value::Int16(7).into()), ..Definition::new(Type::Int16).optional() };
    let fields = vec![Field { name: "n".to_owned(), schema: defaulted.into() }];
    let schema =
        Schema::from(Definition { name: Some("Row".to_owned()), ..Definition::new(Type::Struct(fields)) });
    let number = json!({"type": "integer", "connect.type": "int16", "default": 7});
    let mut expected = object(json!({"n": {"oneOf": [{"type": "null"}, number]}}));
    expected["title"] = "Row".into();
    assert_eq!(declared(&schema, &[]), expected);
    expected["additionalProperties"] = false.into();
    assert_eq!(declared(&schema, &[CLOSED_OBJECTS]), expected);

    let row = Struct { schema: &schema, values: &[Value::Null] };
    assert_eq!(written(&schema, Value::Struct(&row), &[]), r#"{"n":null}"#);
    assert_eq!(written(&schema, Value::Struct(&row), &[REPLACE_NULLS]), r#"{"n":7}"#);
}

#[test]
fn a_map_with_other_keys_is_an_array_of_entries() {
    let number = Schema::from(Definition::new(Type::Int32));
    let schema = Schema::from(Definition::new(Type::Map { keys: number.clone(), values: number }));
    let payload = written(&schema, Value::Map(&[(Value::Int32(1), Value::Int32(2))]), &[]);
    assert_eq!(payload, r#"[{"key":1,"value":2}]"#);
    assert_eq!(read(&declared(&schema, &[]), &[VALIDATE], &payload), "{1=2}");
}

#[test]
fn null_needs_an_optional_schema() {
    let text = Definition::new(Type::String);
    assert_eq!(written(&text.clone().into(), Value::Null, &[]), "a required value is null");
    assert_eq!(written(&text.optional().into(), Value::Null, &[]), "null");
}

#[test]
fn a_schema_too_deep_to_read_back_is_refused() {
    let wrap = |inner: Schema, _| {
        Definition::new(Type::Struct(vec![Field { name: "f".to_owned(), schema: inner }])).optional().into()
    };
    let nested = |levels| (0..levels).fold(Definition::new(Type::Boolean).optional().into(), wrap);
    assert_eq!(read(&declared(&nested(30), &[]), &[], "{}"), "Struct{}");
    assert_eq!(declare(&nested(31), options(&[])).unwrap_err(), "it nests deeper than 30 levels");
}
