use culvert_converters::json;
use culvert_plugin::Converter;
use culvert_record::{Arena, Datum, Value, java};
use proptest::prelude::*;
use serde_json::Value as Json;

use crate::{assert_refused, converter, json_of, on_task_stack, rewrite, seeded, to_json};

fn plain() -> Box<dyn Converter> {
    converter(&json::PLUGIN, &[("schemas.enable", "false")])
}

#[track_caller]
fn assert_rewrites(cases: &[(&str, &str)]) {
    let mut converter = plain();
    for (input, expected) in cases {
        assert_eq!(to_json(&mut *converter, input).as_deref(), Ok(*expected), "{input}");
    }
}

#[test]
fn members_come_out_in_hash_order() {
    assert_rewrites(&[
        (
            r#"{"name":"John","id":7,"address":{"city":"London","zip":null},"a":[1,2,{"z":1,"b":2}]}"#,
            r#"{"a":[1,2,{"b":2,"z":1}],"address":{"zip":null,"city":"London"},"name":"John","id":7}"#,
        ),
        (
            "{ \"spaced\" : true ,\n \"empty\" : { } , \"list\" : [ ] }",
            r#"{"spaced":true,"list":[],"empty":{}}"#,
        ),
        (r#"{"twice":1,"tw\u0069ce":2}"#, r#"{"twice":2}"#),
    ]);
}

#[test]
fn numbers_become_longs_and_doubles() {
    assert_rewrites(&[
        ("[0,-0,007,1.0,1.10,1e2,00.5,0.0001,10000000.0]", "[0,0,7,1.0,1.1,100.0,0.5,1.0E-4,1.0E7]"),
        (
            "[-0.0,-0e5,0.30000000000000004,1583020800.1234567]",
            "[0.0,0.0,0.30000000000000004,1.5830208001234567E9]",
        ),
        ("[9223372036854775807,-9223372036854775808]", "[9223372036854775807,-9223372036854775808]"),
    ]);
}

#[test]
fn numbers_that_java_wraps_or_rounds_keep_their_digits() {
    let big = "[9223372036854775808,-123456789012345678901234567890]";
    let long = "[1234567890123456.78,0.123456789012345678901,1E+400,-1E-400]";
    assert_rewrites(&[(big, big), (long, long)]);
}

#[test]
fn strings_are_escaped_as_in_java() {
    assert_rewrites(&[
        (r#""\u00e9\/\ud83d\ude42 🙂\u2028""#, "\"é/\\uD83D\\uDE42 \\uD83D\\uDE42\u{2028}\""),
        (r#""\"\\\b\t\n\f\r\u001f\u0000\u007f""#, "\"\\\"\\\\\\b\\t\\n\\f\\r\\u001F\\u0000\x7F\""),
        (r#"{"\ud800":"a\udc00\ud83d\ud83d\ude42\n"}"#, r#"{"\uD800":"a\uDC00\uD83D\uD83D\uDE42\n"}"#),
    ]);
}

#[test]
fn nothing_that_says_something_may_follow_the_value() {
    assert_rewrites(&[("\u{FEFF}1", "1"), ("{}\r\n", "{}"), ("{}\n\0", "{}")]);
    for input in ["12 monkeys", "{}\n{}", "true,"] {
        assert_refused(to_json(&mut *plain(), input), "expected nothing after the value");
    }
}

#[test]
fn nothing_and_null_are_tombstones() {
    assert_eq!(plain().read("t", None, &Arena::default()), Ok(Datum::NULL));
    for input in ["", " ", "null"] {
        assert_eq!(rewrite(&mut *plain(), input), Ok(None));
    }
    assert_eq!(json_of(Datum::NULL).as_deref(), Ok("null"));
}

#[test]
fn other_keys_than_strings_make_pairs() {
    let map = Value::Map(&[
        (Value::String("a"), Value::Bytes(&[0, 255])),
        (Value::Int8(1), Value::Float32(f32::NAN)),
    ]);
    assert_eq!(json_of(Datum::schemaless(map)).as_deref(), Ok(r#"[["a","AP8="],[1,"NaN"]]"#));
}

#[test]
fn malformed_input_is_refused_with_its_cause() {
    let cases: [(&[u8], _); 15] = [
        (b"[1,]", "at byte 3: expected a value"),
        (br#"{"a":1,}"#, "expected a name"),
        (br#"{"a" 1}"#, "expected `:`"),
        (br#"{"a":1"#, "expected `,` or `}`, but the text ends"),
        (b"truex", "expected a value"),
        (b"NaN", "use StringConverter"),
        (b"2020-01-02", "the end of the number"),
        (b"1.", "lacks a digit"),
        (b"1e99999999999", "exponent is out of range"),
        (&[b'1'; 1001], "over 1000 digits"),
        (b"\"\t\"", "control character"),
        (br#""\u+123""#, "unknown escape"),
        (b"\"open", "no closing quote"),
        (b"\"\xFF\"", "not valid UTF-8"),
        (b"\0\0\0\0\x07{}", "schema registry"),
    ];
    for (input, cause) in cases {
        assert_refused(to_json(&mut *plain(), input), cause);
    }
}

#[test]
fn nesting_ends_at_a_thousand_levels() {
    on_task_stack(|| {
        let deepest = "[{\"a\":".repeat(500) + "1" + &"}]".repeat(500);
        assert_rewrites(&[(&deepest, &deepest)]);
        assert_refused(to_json(&mut *plain(), format!("[{deepest}]")), "deeper than 1000 levels");
    });
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = || prop_oneof!["[a-z]{0,40}", "(?s).{0,20}", "[a-z]{0,35}[\"\\\\\0é🙂][a-z]{0,20}"];
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Json::from),
        (any::<i64>(), 0..64).prop_map(|(number, shift)| Json::from(number >> shift)),
        prop::num::f64::NORMAL.prop_map(Json::from),
        text().prop_map(Json::from),
    ];
    leaf.prop_recursive(3, 40, 8, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Json::from),
            prop::collection::vec((text(), inner), 0..8).prop_map(Json::from_iter),
        ]
    })
}

/// Equality that ignores how a float is spelt.
fn same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => {
            left.as_i64() == right.as_i64() && left.as_f64() == right.as_f64()
        }
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.len() == right.len() && left.iter().all(|(name, left)| same(left, &right[name]))
        }
        _ => left == right,
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_document_keeps_its_meaning(document in any_json()) {
        for text in [format!("{document}"), format!("{document:#}")] {
            let written = to_json(&mut *plain(), text).unwrap();
            prop_assert!(same(&document, &serde_json::from_str(&written).unwrap()), "{written}");
        }
    }

    #[test]
    fn a_remembered_order_is_the_computed_one(
        objects in prop::collection::vec(prop::collection::vec("(x{15}|x{128})?[a-c\0]?", 0..4), 50),
    ) {
        let (mut converter, arena) = (plain(), Arena::default());
        for names in objects.iter().flat_map(|names| [names, names]) {
            let entries: Vec<_> = names.iter().zip(0..).map(|(name, index)| (Value::String(name), Value::Int64(index))).collect();
            let text = json_of(Datum::schemaless(Value::Map(&entries))).unwrap();
            let read = converter.read("t", Some(text.as_bytes()), &arena).unwrap();
            prop_assert_eq!(read.value, Value::Map(java::hash_map(&entries, java::DEFAULT_CAPACITY, &arena)));
        }
    }

    #[test]
    fn damaged_input_is_refused_or_written_as_json(
        document in any_json(),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut bytes = document.to_string().into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
            match to_json(&mut *plain(), &bytes) {
                Ok(written) => prop_assert_eq!(to_json(&mut *plain(), &written), Ok(written)),
                Err(_) => prop_assert!(serde_json::from_slice::<Json>(&bytes).is_err()),
            }
        }
    }
}
