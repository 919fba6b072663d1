use culvert_testing::on_task_stack;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// No message here is refused after more memory than this.
const LITTLE: usize = 1 << 20;

pub fn every_type() -> Json {
    let decimal = json!({ "type": "bytes", "logicalType": "decimal", "scale": 2 });
    let fields = [
        ("flag", json!("boolean")),
        ("union", json!(["null", "int", "string", "All", decimal])),
        ("map", json!({ "type": "map", "values": array("long") })),
        ("enum", json!({ "type": "enum", "name": "E", "symbols": ["A", "B"] })),
        ("fixed", json!({ "type": "fixed", "name": "F", "size": 1 })),
        ("float", json!("float")),
    ];
    record("All", &fields)
}

pub const VALID: &[u8] = &[1, 4, 2, b'x', 2, 2, b'k', 4, 2, 0x80, 1, 0, 0, 2, 9, 0, 0, 0, 0];

/// One decoder that reads every field, and one that skips them all.
fn both_ways(schema: &Json) -> [Decoder; 2] {
    let nothing = parse(&record("Nothing", &[]));
    let wrapped = record("Wrapper", &[("it", schema.clone())]);
    [decoder(schema), Decoder::new(parse(&wrapped), Some(&nothing), None, Options::default()).unwrap()]
}

#[track_caller]
fn assert_refused_cheaply(schema: &Json, bytes: &[u8], words: &str, max_bytes: usize) {
    for decoder in both_ways(schema) {
        let arena = Arena::default();
        assert_refused(decoder.decode(bytes, &arena), words);
        assert!(arena.allocated_bytes() < max_bytes, "{} bytes", arena.allocated_bytes());
    }
}

#[test]
fn every_truncation_is_refused() {
    assert!(both_ways(&every_type()).iter().all(|decoder| to_json(decoder, VALID).is_ok()));
    for length in 0..VALID.len() {
        assert_refused_cheaply(&every_type(), &VALID[..length], "", LITTLE);
    }
}

#[test]
fn absurd_lengths_and_indexes_are_refused() {
    for number in [i64::MAX, i64::MIN, 1 << 31, -(1 << 31)] {
        let bytes = longs(&[number, 1, 1, 1]);
        assert_refused_cheaply(&json!("string"), &bytes, "a length is", LITTLE);
        assert_refused_cheaply(&json!(["null", "int"]), &bytes, "the index", LITTLE);
        for items in [json!("int"), record("Empty", &[])] {
            assert_refused_cheaply(&array(items.clone()), &bytes, "more than the message can hold", LITTLE);
            assert_refused_cheaply(&json!({ "type": "map", "values": items }), &bytes, "claims", LITTLE);
        }
    }
    assert_refused_cheaply(&json!("long"), &[0xFF; 11], "over 64 bits", LITTLE);
}

#[test]
fn a_count_that_a_large_message_could_hold_reserves_little() {
    let mut bytes = longs(&[1_000_000]);
    bytes.resize(1_000_100, 0xFF);
    assert_refused_cheaply(&array("long"), &bytes, "over 64 bits", LITTLE);
}

#[test]
fn values_that_take_no_bytes_are_limited() {
    let blocks = longs(&[5000; 100]);
    assert_refused_cheaply(&array(record("Empty", &[])), &blocks, "claims 5000 items", 4 * LITTLE);
    assert_refused_cheaply(&array(doubling(10)), &longs(&[5000, 0]), "too many fields", 40 * LITTLE);
}

/// A record of two records of two records, and so on, around nothing.
fn doubling(levels: usize) -> Json {
    (1..=levels).fold(record("R0", &[]), |inner, level| {
        record(&format!("R{level}"), &[("a", inner), ("b", json!(format!("R{}", level - 1)))])
    })
}

#[test]
fn nesting_stops_at_a_thousand_levels() {
    on_task_stack(|| {
        let list = record("List", &[("next", json!(["null", "List"]))]);
        let nested = |levels: usize| [vec![2; levels - 1], vec![0]].concat();
        assert_eq!(to_json(&decoder(&list), &nested(1000)).unwrap().matches('{').count(), 1000);
        for levels in [1001, 1_000_000] {
            assert_refused_cheaply(&list, &nested(levels), "deeper than 1000 levels", LITTLE);
        }
        assert_refused_cheaply(&record("Endless", &[("it", json!("Endless"))]), &[], "deeper than", LITTLE);
    });
}

#[test]
fn schemas_that_are_too_deep_or_too_large_are_refused() {
    on_task_stack(|| {
        assert_refused(parse(&doubling(30)).to_connect(None, Options::default()), "too large");
        let heavy = json!({ "type": "string", "connect.default": "x".repeat(100_000) });
        let heavy = doubling(10)
            .to_string()
            .replace(r#""fields":[]"#, &format!(r#""fields":[{{"name":"f","type":{heavy}}}]"#));
        assert_refused(
            AvroSchema::parse(&heavy, []).unwrap().to_connect(None, Options::default()),
            "too large",
        );
        assert_refused(AvroSchema::parse(&"[".repeat(100_000), []), "recursion limit");

        let link = |n: usize| record(&format!("R{n}"), &[("it", json!(format!("R{}", n - 1)))]).to_string();
        let chain: Vec<_> = [record("R0", &[]).to_string()].into_iter().chain((1..5000).map(link)).collect();
        let schema = AvroSchema::parse(&link(5000), chain.iter().map(String::as_str)).unwrap();
        assert_refused(schema.to_connect(None, Options::default()), "deeper than 1000 levels");
    });
}

#[test]
fn malformed_schemas_are_refused() {
    for (schema, words) in [
        (json!(5), "not a type"),
        (json!([["int"]]), "a union holds a union"),
        (json!(["int", "int"]), "`int` twice"),
        (json!({ "type": "fixed", "name": "F", "size": -1 }), "not a length"),
        (json!({ "type": "array" }), "`items` is missing"),
        (record("R", &[("a", json!("int")), ("a", json!("int"))]), "`a` twice"),
        (record("R", &[("a", record("R", &[]))]), "`R` is defined twice"),
    ] {
        assert_refused(AvroSchema::parse(&schema.to_string(), []), words);
    }
}

#[test]
fn an_error_names_its_field() {
    let schema = record("A", &[("outer", record("B", &[("inner", json!("int"))]))]);
    let read = to_json(&decoder(&schema), &longs(&[1 << 31]));
    assert_refused(read, "field `outer`: field `inner`: an int has over 32 bits");
}

#[test]
fn damaged_and_random_bytes_give_a_value_or_the_records_fault() {
    let decoders = both_ways(&every_type());
    let damaged = vec((0..VALID.len(), any::<u8>()), 1..4).prop_map(|changes| {
        let mut bytes = VALID.to_vec();
        changes.into_iter().for_each(|(index, byte)| bytes[index] = byte);
        bytes
    });
    let config = ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(bytes in prop_oneof![damaged, vec(any::<u8>(), 0..64), vec(0..8u8, 0..64)])| {
        for decoder in &decoders {
            let arena = Arena::default();
            match decoder.decode(&bytes, &arena) {
                Ok(datum) => prop_assert_eq!(culvert_json::write(&mut Vec::new(), datum), Ok(())),
                Err(error) => prop_assert!(matches!(error, Error::Record(_))),
            }
            prop_assert!(arena.allocated_bytes() < LITTLE);
        }
    });
}
