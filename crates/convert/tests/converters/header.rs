use culvert_connector::Converter;
use culvert_convert::simple_header;
use culvert_record::{Arena, Datum, Definition, Field, Logical, Schema, Struct, Type, Value};
use proptest::prelude::*;

use crate::{assert_refused, converter, on_task_stack, rewrite, seeded, to_json};

fn simple() -> Box<dyn Converter> {
    converter(&simple_header::PLUGIN, &[])
}

#[test]
fn types_are_guessed() {
    let arena = Arena::default();
    for (text, ty, rendered, json) in [
        (" true", "boolean", "true", "true"),
        ("007", "int8", "7", "7"),
        ("+5", "int8", "5", "5"),
        ("1.0", "int8", "1", "1"),
        ("12:30", "int8", "12", "12"),
        ("1e3", "int16", "1000", "1000"),
        ("-70000", "int32", "-70000", "-70000"),
        ("1e18", "int64", "1000000000000000000", "1000000000000000000"),
        ("1.50", "float32", "1.5", "1.5"),
        ("0.1234567890123", "float32", "0.12345679", "0.12345679"),
        ("1e39", "float64", "1.0E39", "1.0E39"),
        ("9223372036854775808", "Decimal", "9223372036854775808", r#""AIAAAAAAAAAA""#),
        ("1e400", "Decimal", "1E+400", r#""AQ==""#),
        ("2020-01-02", "Date", "2020-01-02", "18263"),
        ("2020-13-45", "Date", "2021-02-14", "18672"),
        ("2020-01-0x", "Date", "2019-12-31", "18261"),
        ("1970-01-01", "Date", "00:00:00.000Z", "0"),
        ("10:11:12.123Z", "Time", "10:11:12.123Z", "36672123"),
        (r"10\:11\:12.123Z", "Time", "10:11:12.123Z", "36672123"),
        ("2020-01-02T10:11:12.123Z", "Timestamp", "2020-01-02T10:11:12.123Z", "1577959872123"),
        ("2020-01-02T00:00:00.000Z", "Timestamp", "2020-01-02", "1577923200000"),
        ("[1, 300]", "array", "[1,300]", "[1,300]"),
        ("[1,2.5,] x", "array", "[1.0,2.5]", "[1.0,2.5]"),
        (r#"[1,null,"a\"b"]"#, "array", r#"[1,null,"a\\\"b"]"#, r#"[1,null,"a\\\"b"]"#),
        (r#"["2020-01-02"]"#, "array", "[2020-01-02]", "[18263]"),
        (r#"{"b": 1 "a": {}, "b": 2}"#, "map", r#"{"b":2,"a":{}}"#, r#"{"b":2,"a":{}}"#),
        ("{1:true}", "map", "{1:true}", "[[1,true]]"),
    ] {
        assert_eq!(simple_header::parse(text, &arena).unwrap().value.type_name(), ty, "{text}");
        assert_eq!(rewrite(&mut *simple(), text), Ok(Some(rendered.into())));
        assert_eq!(to_json(&mut *simple(), text).as_deref(), Ok(json));
    }
}

#[test]
fn other_text_stays_a_string() {
    let (arena, string) = (Arena::default(), Schema::from(Definition::new(Type::String)));
    for text in [
        "",
        " a ",
        "True",
        "true,",
        "\"5\"",
        "5 x",
        ".5",
        "1_0",
        "NaN",
        "-inf",
        "[a,b]",
        "[1 2]",
        "[1",
        "[1,null]",
        "{a:1}",
        "{null:1}",
        "2020-1-2",
        "2020-01-02T10:11:12Z",
    ] {
        assert_eq!(simple_header::parse(text, &arena), Ok(Datum::new(&string, Value::String(text))));
    }
    assert_eq!(rewrite(&mut *simple(), b"a\xFF"), Ok(Some("a\u{FFFD}".into())));
}

#[test]
fn null_has_no_schema_and_no_text() {
    assert_eq!(simple().read("t", None, &Arena::default()), Ok(Datum::NULL));
    assert_eq!(rewrite(&mut *simple(), "null"), Ok(None));
}

#[test]
fn only_uniform_containers_have_a_schema() {
    let arena = Arena::default();
    let ty = |text| simple_header::parse(text, &arena).unwrap().schema.map(|schema| schema.ty.clone());
    assert_eq!(ty("[1,300]"), Some(Type::Array(Definition::new(Type::Int16).into())));
    assert_eq!(ty("[2020-01-02]"), Some(Type::Array(Definition::from(Logical::Date).into())));
    assert_eq!(["[]", "[1,true]", "[[1],[300]]"].map(ty), [None, None, None]);
}

#[test]
fn structs_and_bytes_are_rendered() {
    let field = |name: &str, definition: Definition| Field { name: name.into(), schema: definition.into() };
    let with_default = Definition { default: Some(Value::Int8(3).into()), ..Definition::new(Type::Int8) };
    let fields = vec![field("a", Definition::new(Type::Bytes)), field("b", with_default)];
    let schema = Schema::from(Definition::new(Type::Struct(fields)));
    let record = Struct { schema: &schema, values: &[Value::Bytes(&[0, 255]), Value::Null] };
    for (value, text) in [(record.values[0], "AP8="), (Value::Struct(&record), r#"{"a":"AP8=","b":3}"#)] {
        assert_eq!(simple().write("t", Datum::schemaless(value)), Ok(Some(text.as_bytes())));
    }
}

#[test]
fn moments_before_1970_keep_the_day_that_java_loses() {
    for text in ["1969-12-31", "1500-02-29", "1969-12-31T23:59:59.999Z"] {
        assert_eq!(rewrite(&mut *simple(), text), Ok(Some(text.into())));
    }
}

#[test]
fn nesting_ends_at_a_thousand_levels() {
    on_task_stack(|| {
        let deepest = "[".repeat(1000) + "1" + &"]".repeat(1000);
        assert_refused(rewrite(&mut *simple(), format!("[{deepest}]")), "deeper than 1000 levels");
        assert_eq!(rewrite(&mut *simple(), &deepest), Ok(Some(deepest)));
    });
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_header_can_be_written_as_json(
        bytes in prop_oneof![
            any::<Vec<u8>>(),
            r#"([\[\]{}:,"\\ é.e-]|[0-9]{1,12}|null|true|2020-01-02|10:11:12\.123Z){0,8}"#.prop_map(String::into_bytes),
        ],
    ) {
        let json = to_json(&mut *simple(), bytes).unwrap();
        prop_assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{json}");
    }
}
