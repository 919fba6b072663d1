use culvert_converters::json;
use culvert_error::Error;
use culvert_record::{Arena, Datum, Definition, Schema, Type, Value};
use proptest::prelude::*;

use crate::{assert_refused, configure, converter, on_task_stack, rewrite, seeded, to_json};

const EVERY_TYPE: &str = concat!(
    r#"{"schema":{"type":"struct","fields":[{"type":"int8","optional":false,"field":"i8"},"#,
    r#"{"type":"float","optional":false,"field":"f32"},{"type":"bytes","optional":false,"field":"raw"},"#,
    r#"{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal","version":1,"#,
    r#""parameters":{"scale":"2","a":"b"},"default":"AQ==","field":"price"},"#,
    r#"{"type":"int32","optional":false,"name":"org.apache.kafka.connect.data.Date","field":"day"},"#,
    r#"{"type":"array","items":{"type":"string","optional":true},"optional":false,"field":"tags"},"#,
    r#"{"type":"map","keys":{"type":"int64","optional":false},"values":{"type":"boolean","optional":false},"#,
    r#""optional":true,"field":"flags"}],"optional":false,"name":"demo.Every","version":3,"doc":"é"},"#,
    r#""payload":{"i8":-8,"f32":0.1,"raw":"AP8=","price":"BNI=","day":18322,"tags":["a",null],"flags":[[1,true]]}}"#,
);
const DECIMAL: &str =
    r#"{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}"#;
const POINT: &str = r#"{"type":"struct","fields":[{"type":"int32","field":"x"},
    {"type":"int32","optional":true,"default":3,"field":"y"}]}"#;

fn envelope(schema: &str, payload: &str) -> String {
    format!(r#"{{"schema":{schema},"payload":{payload}}}"#)
}

fn payload_as_json(schema: &str, payload: &str) -> Result<String, Error> {
    to_json(&mut *converter(&json::PLUGIN, &[]), envelope(schema, payload))
}

#[test]
fn envelopes_survive_a_round_trip_whatever_the_cache_holds() {
    let optional = envelope(r#"{"type":"string","optional":true}"#, "null");
    let schemaless = envelope("null", "[1.5]");
    for size in ["0", "1000"] {
        let mut converter = converter(&json::PLUGIN, &[("schemas.cache.size", size)]);
        for message in [EVERY_TYPE, EVERY_TYPE, &optional, EVERY_TYPE, &schemaless, &schemaless, &optional] {
            assert_eq!(rewrite(&mut *converter, message), Ok(Some(message.into())));
        }
        assert_eq!(rewrite(&mut *converter, envelope("null", "null")), Ok(None));
    }
}

#[test]
fn members_may_come_in_any_order() {
    let message = format!(r#"{{ "payload": {{"y": 2, "extra": [{{}}], "x": 1}}, "schema": {POINT} }}"#);
    assert_eq!(to_json(&mut *converter(&json::PLUGIN, &[]), message).as_deref(), Ok(r#"{"x":1,"y":2}"#));
}

#[test]
fn plain_json_is_told_which_key_to_set() {
    for input in
        ["", "null", "[1]", r#"{"id":1}"#, r#"{"payload":1}"#, r#"{"schema":null,"payload":1,"x":1}"#]
    {
        assert_refused(
            to_json(&mut *converter(&json::PLUGIN, &[]), input),
            "`value.converter.schemas.enable=false`",
        );
    }
}

#[test]
fn a_value_of_another_type_is_converted_if_it_says_the_same() {
    for (ty, payload, expected) in [
        (r#""int32""#, r#""12""#, "12"),
        (r#""int8""#, "1.0e2", "100"),
        (r#""int64","optional":true"#, r#""""#, "null"),
        (r#""float""#, "1.00000005960464477539062500001", "1.0000001"),
        (r#""double""#, r#""5.25""#, "5.25"),
        (r#""boolean""#, "1", "true"),
        (r#""boolean""#, r#""true""#, "true"),
        (r#""string","optional":true"#, "1.50", r#""1.50""#),
        (r#""int32","default":"none""#, "1", "1"),
        (r#""bytes""#, r#""AAAA\nAP8= ""#, r#""AAAAAP8=""#),
        (
            r#""map","keys":{"type":"string"},"values":{"type":"int8"}"#,
            r#"{"b":1,"a":2}"#,
            r#"{"a":2,"b":1}"#,
        ),
        (
            r#""map","keys":{"type":"double"},"values":{"type":"int8"}"#,
            "[[1.5,1],[0.1,2],[1.5,3]]",
            "[[0.1,2],[1.5,3]]",
        ),
    ] {
        assert_eq!(payload_as_json(&format!(r#"{{"type":{ty}}}"#), payload).as_deref(), Ok(expected), "{ty}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let int_map = r#"{"type":"map","keys":{"type":"int8"},"values":{"type":"int8"}}"#;
    for (schema, payload, cause) in [
        (POINT, "{}", "field `x`: a required value is null"),
        (POINT, "1", "a struct must be an object"),
        (POINT, r#"{"x":1.9}"#, "field `x`: the value is no int32"),
        (POINT, r#"{"x":1,"y":"many"}"#, "field `y`: the value is no int32"),
        (r#"{"type":"int8"}"#, "300", "no int8"),
        (r#"{"type":"int64"}"#, "99999999999999999999", "no int64"),
        (r#"{"type":"float"}"#, "1e39", "no float"),
        (r#"{"type":"boolean"}"#, "2", "no boolean"),
        (r#"{"type":"string","optional":true}"#, "[1]", "no string"),
        (r#"{"type":"array","items":{"type":"int8"}}"#, r#"{"a":1}"#, "no array"),
        (int_map, "[[1]]", "[key, value] pairs"),
        (int_map, "[[1,2,3]]", "[key, value] pairs"),
        (DECIMAL, r#""""#, "from 1 byte"),
        (r#"{"type":"bytes"}"#, r#""AP8""#, "base64"),
        (r#"{"type":"int32","name":"org.apache.kafka.connect.data.Date"}"#, "1.0", "a Date must be"),
        (r#"{"type":"int32","name":"org.apache.kafka.connect.data.Time"}"#, "-1", "a Time must be"),
        (r#"{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal"}"#, "1", "the parameter `scale`"),
        (r#"{"type":"object"}"#, "{}", "the type `object` is not one of"),
        (r#"{"type":"array"}"#, "[]", "an array needs `items`"),
        (
            r#"{"type":"struct","fields":[{"type":"int8","field":"a"},{"type":"int8","field":"a"}]}"#,
            "{}",
            "twice",
        ),
    ] {
        assert_refused(payload_as_json(schema, payload), cause);
    }
}

#[test]
fn a_null_stays_null_and_a_missing_member_gets_its_default() {
    let message = envelope(POINT, r#"{"x":1,"y":null}"#);
    let rewritten = rewrite(&mut *converter(&json::PLUGIN, &[]), &message).unwrap().unwrap();
    assert!(rewritten.ends_with(r#"{"x":1,"y":null}}"#), "{rewritten}");
    assert_eq!(payload_as_json(POINT, r#"{"x":1,"y":null}"#).as_deref(), Ok(r#"{"x":1,"y":null}"#));
    assert_eq!(payload_as_json(POINT, r#"{"x":1}"#).as_deref(), Ok(r#"{"x":1,"y":3}"#));
    assert_eq!(payload_as_json(r#"{"type":"int8","default":3}"#, "null").as_deref(), Ok("3"));
}

#[test]
fn javas_setting_replaces_nulls_in_both_directions() {
    let (message, arena) = (envelope(POINT, r#"{"x":1,"y":null}"#), Arena::default());
    let mut replacing = converter(&json::PLUGIN, &[("replace.null.with.default", "true")]);
    assert_eq!(to_json(&mut *replacing, &message).as_deref(), Ok(r#"{"x":1,"y":3}"#));
    let with_null = converter(&json::PLUGIN, &[]).read("t", Some(message.as_bytes()), &arena).unwrap();
    assert!(replacing.write("t", with_null).unwrap().unwrap().ends_with(br#"{"x":1,"y":3}}"#));
}

#[test]
fn decimals_are_read_in_either_format() {
    let mut numeric = converter(&json::PLUGIN, &[("decimal.format", "numeric")]);
    for (payload, written) in [(r#""BNI=""#, "12.34}"), ("1.50", "1.50}"), ("0.00000001", "1E-8}")] {
        assert!(rewrite(&mut *numeric, envelope(DECIMAL, payload)).unwrap().unwrap().ends_with(written));
    }
    assert_eq!(payload_as_json(DECIMAL, "12.34").as_deref(), Ok(r#""BNI=""#));
}

#[test]
fn a_decimal_that_java_refuses_for_its_scale_is_written_if_exact() {
    assert_eq!(payload_as_json(DECIMAL, "1").as_deref(), Ok(r#""ZA==""#));
    assert_refused(payload_as_json(DECIMAL, "1.505"), "scale 3 does not fit its schema's scale of 2");
}

#[test]
fn a_fixed_schema_reads_bare_payloads() {
    let mut fixed = converter(&json::PLUGIN, &[("schema.content", POINT)]);
    assert_eq!(to_json(&mut *fixed, r#"{"x":1}"#).as_deref(), Ok(r#"{"x":1,"y":3}"#));
    let (_, findings) = configure(&json::PLUGIN, &[("schema.content", "{}")]);
    assert!(findings[0].contains("schema.content: bad schema: a schema needs a `type`"), "{findings:?}");
}

#[test]
fn a_failed_write_leaves_nothing_behind() {
    let schema = Schema::from(Definition::new(Type::Array(Definition::new(Type::Int8).into())));
    for (item, cause) in [(Value::Null, "a required value is null"), (Value::Int64(1), "schema of type int8")]
    {
        let mut out = b"before".to_vec();
        assert_refused(
            culvert_json::write(&mut out, Datum::new(&schema, Value::Array(&[Value::Int8(1), item]))),
            cause,
        );
        assert_eq!(out, b"before");
    }
}

#[test]
fn the_deepest_schema_fits_the_stack() {
    on_task_stack(|| {
        let innermost = r#"{"type":"int8","optional":false}"#;
        let schema =
            r#"{"type":"array","items":"#.repeat(998) + innermost + &r#","optional":false}"#.repeat(998);
        let message = envelope(&schema, &("[".repeat(998) + &"]".repeat(998)));
        assert_eq!(rewrite(&mut *converter(&json::PLUGIN, &[]), &message), Ok(Some(message)));
    });
}

#[test]
fn defaults_cannot_fill_the_memory() {
    let default = ["0"; 10_000].join(",");
    let schema = format!(
        r#"{{"type":"array","items":{{"type":"array","items":{{"type":"int8"}},"default":[{default}]}}}}"#
    );
    let huge = envelope(&schema, &format!("[{}]", ["null"; 10_000].join(",")));
    let (mut converter, mut arena) = (converter(&json::PLUGIN, &[]), Arena::default());
    assert_refused(converter.read("t", Some(huge.as_bytes()), &arena), "exceeds 256 MiB");
    arena.reset();
    assert!(converter.read("t", Some(EVERY_TYPE.as_bytes()), &arena).is_ok());
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_envelope_is_refused_or_settles(place in 0..EVERY_TYPE.len(), byte in 0..128_u8) {
        let mut converter = converter(&json::PLUGIN, &[]);
        let mut bytes = EVERY_TYPE.as_bytes().to_vec();
        bytes[place] = byte;
        if let Ok(Some(written)) = rewrite(&mut *converter, bytes) {
            prop_assert_eq!(rewrite(&mut *converter, &written), Ok(Some(written)));
        }
    }
}
