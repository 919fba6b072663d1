use std::fmt::Write;

use culvert_error::Error;
use culvert_record::Value;
use culvert_testing::on_task_stack;
use fastrand::Rng;

use super::*;
use crate::wire::{put_delimited, put_varint};
use crate::write::Declared;
use crate::{MAX_DEPTH, indexes};

/// Whether `bytes` are read. Either way, it takes little memory.
fn is_read(decoder: &Decoder, bytes: &[u8]) -> bool {
    let arena = Arena::default();
    let result = decoder.read(bytes, &arena);
    assert!(matches!(result, Ok(_) | Err(Error::Record(_))));
    assert!(arena.allocated_bytes() < 64 << 10, "{bytes:02x?}");
    result.is_ok()
}

#[test]
fn a_truncated_message_is_refused_unless_it_ends_with_a_field() {
    let (decoder, bytes) = (decoder(EVERYTHING, &[]), encoded(EVERYTHING, AN_ORDER));
    let message = first_message(EVERYTHING);
    for end in 0..bytes.len() {
        let is_whole = DynamicMessage::decode(message.clone(), &bytes[..end]).is_ok();
        assert_eq!(is_read(&decoder, &bytes[..end]), is_whole, "{end} bytes");
    }
}

#[test]
fn random_and_damaged_bytes_never_panic() {
    // With wrappers kept as structs, the generated schema is the original's equal on the wire.
    let decoder = decoder(EVERYTHING, &[WRAPPERS_AS_STRUCTS]);
    let sound = encoded(EVERYTHING, AN_ORDER);
    let arena = Arena::default();
    let schema = decoder.read(&sound, &arena).unwrap().schema.unwrap();
    let encoder = Declared::new(schema, options(&[])).unwrap().encoder;
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let noise: Vec<_> = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
        is_read(&decoder, &noise);
        indexes::read(&noise, &mut Vec::new());

        let mut damaged = sound.clone();
        (0..rng.usize(1..4)).for_each(|_| damaged[rng.usize(..sound.len())] = rng.u8(..));
        if is_read(&decoder, &damaged) {
            accepted += 1;
            let (arena, mut again) = (Arena::default(), Vec::new());
            let value = decoder.read(&damaged, &arena).unwrap().value;
            match encoder.write(&mut again, value) {
                Ok(()) => assert_eq!(shown(&decoder, &again), java::text(value).to_string()),
                Err(problem) => assert_mentions(&problem, "UNKNOWN_ENUM_VALUE"),
            }
        }
    }
    assert!((1000..19_000).contains(&accepted), "{accepted} were read, which leaves one side untested");
}

#[test]
fn absurd_lengths_allocate_nothing() {
    let decoder = decoder(EVERYTHING, &[]);
    for length in [100, 1 << 31, 1 << 62, u64::MAX] {
        // A string, a packed list, a map, a message and an unknown field.
        for number in [2, 3, 4, 13, 15] {
            let mut bytes = vec![number << 3 | 2];
            put_varint(&mut bytes, length);
            assert!(!is_read(&decoder, &bytes));
            assert_mentions(&shown(&decoder, &bytes), "a length exceeds the bytes that remain");
        }
        let (mut bytes, mut path) = (Vec::new(), Vec::new());
        put_varint(&mut bytes, length);
        assert_eq!((indexes::read(&bytes, &mut path), path.capacity()), (None, 0));
    }
}

#[test]
fn values_outside_their_types_are_refused() {
    for (message, words) in [
        ("day { year: 2023 month: 2 day: 29 }", "a day of the calendar"),
        ("day { year: 2147483647 month: 2147483647 day: -2147483648 }", "a day of the calendar"),
        ("time { hours: 24 }", "TimeOfDay"),
        ("at { seconds: 9223372036854775807 }", "the years 1 to 9999"),
        ("small: 128", "`shop.Order.small`: 128 is out of range"),
    ] {
        assert_mentions(&shown(&decoder(EVERYTHING, &[]), &encoded(EVERYTHING, message)), words);
    }
    assert_mentions(&shown(&decoder(EVERYTHING, &[]), &[0x12, 1, 0xFF]), "not valid UTF-8");
}

#[test]
fn nesting_stops_at_the_limit() {
    on_task_stack(|| {
        let decoder = decoder(&proto3("message M { M inner = 1; }"), &[]);
        let nested = |levels| {
            (1..levels).fold(Vec::new(), |inner, _| {
                let mut outer = Vec::new();
                put_delimited(&mut outer, 1, |out| out.extend(inner));
                outer
            })
        };
        let (arena, deepest, mut again) = (Arena::default(), nested(MAX_DEPTH), Vec::new());
        let datum = decoder.read(&deepest, &arena).unwrap();
        assert!(matches!(datum.value, Value::Struct(_)));
        Declared::new(datum.schema.unwrap(), options(&[]))
            .unwrap()
            .encoder
            .write(&mut again, datum.value)
            .unwrap();
        assert_eq!(again, deepest);
        for levels in [MAX_DEPTH + 1, 20_000] {
            assert_mentions(&shown(&decoder, &nested(levels)), "deeper than 1000 levels");
        }
        let unclosed_groups = vec![0x13; 1 << 20];
        assert!(!is_read(&decoder, &unclosed_groups));
    });
}

#[test]
fn absurd_schemas_are_refused() {
    on_task_stack(|| {
        let chain = |length, fields: &str| {
            (0..length).fold(format!("message M{length} {{}}"), |mut text, n| {
                write!(text, "message M{n} {{ {} }}", fields.replace('@', &format!("M{}", n + 1))).unwrap();
                text
            })
        };
        let problem = |root: &str, others: &str| {
            let file = Compiled::new(&proto3(&format!("message Root {{ {root} }} {others}")), []);
            file.and_then(|file| Decoder::new(&file.message(&[0]).unwrap(), None, options(&[])))
                .err()
                .unwrap()
        };
        assert_mentions(&problem("M0 m = 1;", &chain(40, "@ a = 1; @ b = 2;")), "over 1000000 fields");
        assert_mentions(&problem("M0 m = 1;", &chain(1200, "@ a = 1;")), "deeper than 1000");
        assert_mentions(&problem("M600 half = 1; M0 m = 2;", &chain(1200, "@ a = 1;")), "deeper than 1000");
        assert_mentions(&problem(&"message N {".repeat(100_000), ""), "recursion limit");
        assert_mentions(&problem("int32 n = ;", ""), "schema:1:");
    });
}
