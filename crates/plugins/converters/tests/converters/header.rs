use culvert_converters::simple_header;
use culvert_plugin::Converter;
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
        ("true", "boolean", "true", "true"),
        ("0", "int8", "0", "0"),
        ("1.0", "int8", "1", "1"),
        ("1.0E3", "int16", "1000", "1000"),
        ("-70000", "int32", "-70000", "-70000"),
        ("3000000000", "int64", "3000000000", "3000000000"),
        ("1.50", "float32", "1.5", "1.5"),
        ("0.1234567890123", "float64", "0.1234567890123", "0.1234567890123"),
        ("1.0E39", "float64", "1.0E39", "1.0E39"),
        ("9223372036854775808", "Decimal", "9223372036854775808", "9223372036854775808"),
        ("1234567890123456.78", "Decimal", "1234567890123456.78", "1234567890123456.78"),
        ("2020-01-02", "Date", "2020-01-02", "18263"),
        ("1970-01-01", "Date", "1970-01-01", "0"),
        ("10:11:12.123Z", "Time", "10:11:12.123Z", "36672123"),
        (r"10\:11\:12.123Z", "Time", "10:11:12.123Z", "36672123"),
        ("2020-01-02T10:11:12.123Z", "Timestamp", "2020-01-02T10:11:12.123Z", "1577959872123"),
        ("2020-01-02T00:00:00.000Z", "Timestamp", "2020-01-02", "1577923200000"),
        ("[1, 300]", "array", "[1,300]", "[1,300]"),
        ("[1,2.5,] ", "array", "[1.0,2.5]", "[1.0,2.5]"),
        ("[16777217,0.1]", "array", "[16777217,0.1]", "[16777217,0.1]"),
        ("[0.1,0.1234567890123]", "array", "[0.1,0.1234567890123]", "[0.1,0.1234567890123]"),
        (r#"[1,null,"a\"b"]"#, "array", r#"[1,null,"a\"b"]"#, r#"[1,null,"a\"b"]"#),
        (r#"["2020-01-02"]"#, "array", r#"["2020-01-02"]"#, r#"["2020-01-02"]"#),
        (r#"{"b": 1 "a": {}}"#, "map", r#"{"b":1,"a":{}}"#, r#"{"b":1,"a":{}}"#),
        ("{1:true}", "map", "{1:true}", "[[1,true]]"),
    ] {
        assert_eq!(culvert_simple_header::parse(text, &arena).unwrap().value.type_name(), ty, "{text}");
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
        assert_eq!(culvert_simple_header::parse(text, &arena), Ok(Datum::new(&string, Value::String(text))));
    }
}

#[test]
fn text_that_javas_guess_would_change_stays_a_string() {
    let arena = Arena::default();
    let numbers =
        ["007", "-0", "00.5", "+358401234567", "69203120e780", "1e3", "5.", " 7", "7 ", "12:30", "1,5"];
    let times = ["2020-13-45", "2021-02-29", "2020-01-0x", "0001-01-01", "25:00:00.000Z", "10:11:12.1Zxx"];
    let others = [" true", "null", "[1] x", "[007]", r#"{"a":1,"a":2}"#, r#"["\q"]"#];
    for text in numbers.into_iter().chain(times).chain(others) {
        assert_eq!(culvert_simple_header::parse(text, &arena).unwrap().value, Value::String(text));
    }
}

#[test]
fn what_is_not_text_is_bytes() {
    assert_eq!(simple().read("t", Some(b"a\xFF"), &Arena::default()).unwrap().value, Value::Bytes(b"a\xFF"));
    assert_eq!(to_json(&mut *simple(), b"a\xFF").as_deref(), Ok(r#""Yf8=""#));
}

#[test]
fn null_has_no_schema_and_no_text() {
    assert_eq!(simple().read("t", None, &Arena::default()), Ok(Datum::NULL));
    assert_eq!(simple().write("t", Datum::NULL), Ok(None));
}

#[test]
fn only_uniform_containers_have_a_schema() {
    let arena = Arena::default();
    let ty =
        |text| culvert_simple_header::parse(text, &arena).unwrap().schema.map(|schema| schema.ty.clone());
    assert_eq!(ty("[1,300]"), Some(Type::Array(Definition::new(Type::Int16).into())));
    assert_eq!(ty("[2020-01-02]"), Some(Type::Array(Definition::from(Logical::Date).into())));
    assert_eq!(["[]", "[1,true]", "[[1],[300]]"].map(ty), [None, None, None]);
}

#[test]
fn structs_and_bytes_are_rendered() {
    let field = |name: &str, definition: Definition| Field { name: name.into(), schema: definition.into() };
    let with_default = Definition { default: Some(Value::Int8(3).into()), ..Definition::new(Type::Int8) };
    let fields = vec![field("a", Definition::new(Type::Bytes)), field("b", with_default.optional())];
    let schema = Schema::from(Definition::new(Type::Struct(fields)));
    let record = Struct { schema: &schema, values: &[Value::Bytes(&[0, 255]), Value::Null] };
    for (value, text) in [(record.values[0], "AP8="), (Value::Struct(&record), r#"{"a":"AP8=","b":null}"#)] {
        assert_eq!(simple().write("t", Datum::schemaless(value)), Ok(Some(text.as_bytes())));
    }
}

#[test]
fn early_moments_keep_the_day_that_java_loses() {
    for text in ["1969-12-31", "1969-12-31T23:59:59.999Z", "1970-01-01T00:00:00.001Z"] {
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
