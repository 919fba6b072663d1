//! Debezium's logical types as Avro's own.

use culvert_avro::{AvroSchema, DecimalDigits, Decoder, Encoder, Options};
use culvert_error::Error;
use culvert_json::{parse_as, parse_schema};
use culvert_record::Arena;
use serde_json::{Value as Json, json};

use crate::{assert_refused, to_json};

fn options(is_for_parquet: bool) -> Options {
    let native_debezium_types = Some(DecimalDigits { precision: 5, scale: 2 });
    Options { is_for_parquet, native_debezium_types, ..Options::default() }
}

fn typed(name: &str, ty: &str) -> Json {
    json!({ "type": ty, "name": format!("io.debezium.{name}") })
}

fn variable_decimal() -> Json {
    let mut schema = typed("data.VariableScaleDecimal", "struct");
    schema["fields"] = json!([{ "field": "scale", "type": "int32" }, { "field": "value", "type": "bytes" }]);
    schema
}

/// The Avro schema, and the value that a reader finds under it, for Parquet.
fn written(schema: &Json, value: Json) -> Result<(Json, Json), Error> {
    let (schema, arena, text) =
        (parse_schema(&schema.to_string())?.unwrap(), Arena::default(), value.to_string());
    let (avro, mut bytes) = (AvroSchema::from_connect(Some(&schema), options(true))?, Vec::new());
    assert!(avro.has_native_debezium_types());
    Encoder::new(Some(&schema), &avro, avro.root(), options(true))?
        .encode(parse_as(&text, &schema, &arena)?, &mut bytes)?;
    let decoder = Decoder::new(AvroSchema::parse(&avro.to_string(), [])?, None, None, Options::default())?;
    Ok((avro.to_string().parse().unwrap(), to_json(&decoder, &bytes)?.parse().unwrap()))
}

#[test]
fn an_instant_is_counted_in_utc_to_the_microsecond() {
    let zoned = typed("time.ZonedTimestamp", "string");
    for (text, micros) in [
        ("1970-01-01T05:30:00.000001+05:30", 1),
        ("1970-01-01T00:01Z", 60_000_000),
        ("1969-12-31T23:59:59.9999999Z", -1),
        ("0001-01-01T00:00:00Z", -62_135_596_800_000_000),
        ("9999-12-31T23:59:59.999999Z", 253_402_300_799_999_999),
        ("infinity", i64::MAX),
        ("-infinity", -i64::MAX),
    ] {
        assert_eq!(written(&zoned, text.into()).unwrap().1, micros, "{text}");
    }
    for text in ["", "2026-03-01", "2026-03-01T12:00:00", "2026-02-30T00:00:00Z", "+10000-01-01T00:00:00Z"] {
        assert_refused(written(&zoned, text.into()), "ISO 8601");
    }
}

#[test]
fn a_time_must_be_within_a_day() {
    for (name, ty, day, last) in [
        ("time.Time", "int32", 86_400_000_i64, 86_399_999_000_i64),
        ("time.MicroTime", "int64", 86_400_000_000, 86_399_999_999),
        ("time.NanoTime", "int64", 86_400_000_000_000, 86_399_999_999_999),
    ] {
        assert_eq!(written(&typed(name, ty), (day - 1).into()).unwrap().1, last);
        assert_refused(written(&typed(name, ty), day.into()), "time of day");
        assert_refused(written(&typed(name, ty), (-1).into()), "time of day");
    }
}

#[test]
fn a_variable_decimal_is_never_rounded() {
    let stored =
        |scale: i32, base64: &str| written(&variable_decimal(), json!({ "scale": scale, "value": base64 }));
    // The unscaled 10 is 100 at a scale of 2, whose base64 is `ZA==`.
    assert_eq!(stored(1, "Cg==").unwrap().1, "ZA==");
    assert_eq!(stored(3, "Cg==").unwrap().1, "AQ==");
    for scale in [4, -2, i32::MAX, i32::MIN] {
        assert_refused(stored(scale, "Cg=="), "does not fit DECIMAL(5, 2)");
    }
    assert_refused(stored(0, ""), "lacks");
}

#[test]
fn text_that_a_reader_would_stumble_on_is_refused() {
    assert_refused(written(&typed("data.Uuid", "string"), "123".into()), "hexadecimal");
    assert_refused(written(&typed("data.Json", "string"), "{".into()), "not JSON");
    let (_, placeholder) =
        written(&typed("data.Json", "string"), "__debezium_unavailable_value".into()).unwrap();
    assert_eq!(placeholder, r#""__debezium_unavailable_value""#);
}

#[test]
fn a_default_is_converted_with_its_type_or_left_out() {
    for (mut field, default, converted) in [
        (typed("time.ZonedTimestamp", "string"), json!("1970-01-01T00:00:01Z"), json!(1_000_000)),
        (typed("time.Time", "int32"), json!(5), json!(5000)),
        (typed("time.Time", "int32"), json!(-5), Json::Null),
        (typed("data.Uuid", "string"), json!("41414141-4141-4141-4141-414141414141"), json!("A".repeat(16))),
        (variable_decimal(), json!({ "scale": 0, "value": "AQ==" }), json!("d")),
    ] {
        field["field"] = "it".into();
        field["default"] = default.clone();
        let row = |field: &Json| json!({ "type": "struct", "fields": [field] });
        let schema = parse_schema(&row(&field).to_string()).unwrap();
        let avro: Json =
            AvroSchema::from_connect(schema.as_ref(), options(true)).unwrap().to_string().parse().unwrap();
        assert_eq!(avro["fields"][0]["default"], converted, "{default}");
        field["optional"] = true.into();
        assert_eq!(written(&row(&field), json!({ "it": null })).unwrap().1, json!({ "it": null }));
    }
}

#[test]
fn a_stored_schema_tells_that_its_types_were_converted() {
    let stored = r#"{"type":"int","logicalType":"date","culvert.debezium.type":"io.debezium.time.Date"}"#;
    assert!(AvroSchema::parse(stored, []).unwrap().has_native_debezium_types());
    assert_eq!(written(&typed("time.Date", "int32"), 1.into()).unwrap().0.to_string(), stored);
}

#[test]
fn other_types_stay_as_they_are() {
    // The last is what `Cast` leaves of a time.
    for (name, ty) in [("data.Json", "string"), ("data.Enum", "string"), ("time.MicroTime", "string")] {
        let schema = parse_schema(&typed(name, ty).to_string()).unwrap();
        let under = |options| AvroSchema::from_connect(schema.as_ref(), options).unwrap();
        assert_eq!(under(options(false)), under(Options::default()));
    }
}
