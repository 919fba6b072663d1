use culvert_testing::on_task_stack;
use fastrand::Rng;
use serde_json::Map;

use super::*;
use crate::MAX_DEPTH;

const VALIDATING: &[Switch] = &[VALIDATE];

/// Whether `payload` is read. Either way, it takes little memory.
fn is_read(decoder: &Decoder, payload: &[u8]) -> bool {
    let arena = Arena::default();
    let is_read = decoder.read(payload, &arena).is_ok();
    assert!(arena.allocated_bytes() < 256 << 10, "{:.200}", String::from_utf8_lossy(payload));
    is_read
}

#[test]
fn a_truncated_payload_is_refused() {
    let decoder = decoder(&everything(), &[]).unwrap();
    assert!(is_read(&decoder, AN_ORDER.as_bytes()));
    assert!((0..AN_ORDER.len()).all(|end| !is_read(&decoder, &AN_ORDER.as_bytes()[..end])));
    assert_mentions(&shown(&decoder, &format!("{AN_ORDER}x")), "trailing characters");
}

#[test]
fn random_and_damaged_bytes_never_panic() {
    const SYNTAX: &[u8] = br#"{}[]",:-+.eE0123456789\u tfn"#;
    for switches in [&[], VALIDATING] {
        let decoder = decoder(&everything(), switches).unwrap();
        let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
        for _ in 0..10_000 {
            is_read(&decoder, &Vec::from_iter((0..rng.usize(..40)).map(|_| rng.u8(..))));
            let mut damaged = AN_ORDER.as_bytes().to_vec();
            (0..rng.usize(1..3))
                .for_each(|_| damaged[rng.usize(..AN_ORDER.len())] = *rng.choice(SYNTAX).unwrap());
            if is_read(&decoder, &damaged) {
                accepted += 1;
                assert!(serde_json::from_slice::<Json>(&damaged).is_ok());
            }
        }
        assert!((300..9000).contains(&accepted), "{accepted} were read, which leaves one side untested");
    }
}

#[test]
fn absurd_numbers_are_refused_without_being_spelled_out() {
    let digits = "9".repeat(50_000);
    for switches in [&[], VALIDATING] {
        let mut schema = everything();
        for (property, number) in
            [("id", "1e999999999"), ("id", &digits), ("total", &digits), ("total", "1e99999999999")]
        {
            schema["properties"][property]["minimum"] = 0.into();
            schema["properties"][property]["multipleOf"] = 1.into();
            let payload = format!(r#"{{"{property}":{number}}}"#);
            assert!(!is_read(&decoder(&schema, switches).unwrap(), payload.as_bytes()), "{payload:.40}");
        }
    }
}

#[test]
fn nesting_stops_at_the_limit() {
    on_task_stack(|| {
        let schema = object(json!({"n": {"oneOf": [{"type": "null"}, {"$ref": "#"}]}}));
        let nested = |levels| format!("{}null{}", r#"{"n":"#.repeat(levels), "}".repeat(levels));
        assert_eq!(read(&schema, &[], &nested(MAX_DEPTH)).matches("Struct").count(), MAX_DEPTH);
        assert_eq!(read(&schema, VALIDATING, &nested(127)).matches("Struct").count(), 127);
        assert_mentions(&read(&schema, VALIDATING, &nested(128)), "recursion limit");
        let decoder = decoder(&schema, &[]).unwrap();
        for payload in [nested(MAX_DEPTH + 1), nested(1 << 20), "[".repeat(1 << 20)] {
            assert!(!is_read(&decoder, payload.as_bytes()));
            assert_mentions(&shown(&decoder, &payload), "deeper than 1000 levels");
        }
    });
}

#[test]
fn absurd_schemas_are_refused() {
    on_task_stack(|| {
        let link = |n: usize| json!({"$ref": format!("#/definitions/{n}")});
        let chain = |root: Json, length: usize, names: &[&str]| {
            let step = |n| object(names.iter().map(|&name| (name, link(n + 1))).collect());
            let mut definitions: Map<_, _> = (0..length).map(|n| (n.to_string(), step(n))).collect();
            definitions.insert(length.to_string(), json!({"type": "string"}));
            let mut schema = object(root);
            schema["definitions"] = definitions.into();
            read(&schema, &[], "{}")
        };
        assert_mentions(&chain(json!({"p": link(0)}), 40, &["a", "b"]), "over 1000000 parts");
        assert_mentions(&chain(json!({"p": link(0)}), 700, &["a"]), "deeper than 1000");
        assert_mentions(&chain(json!({"half": link(350), "p": link(0)}), 700, &["a"]), "deeper than 1000");
        assert_mentions(&read(&json!({"$ref": "#"}), &[], "1"), "contains itself");
        assert_mentions(
            &read(&json!({"oneOf": [{"$ref": "#"}, {"type": "string"}]}), &[], "1"),
            "the payload",
        );
        assert_mentions(&Documents::new(&"[".repeat(1 << 20), []).err().unwrap(), "recursion limit");
    });
}
