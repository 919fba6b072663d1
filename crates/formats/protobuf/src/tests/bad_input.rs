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
fn is_read(reader: &Reader, bytes: &[u8]) -> bool {
    let arena = Arena::default();
    let result = reader.read(bytes, &arena);
    assert!(matches!(result, Ok(_) | Err(Error::Record(_))));
    assert!(arena.allocated_bytes() < 64 << 10, "{bytes:02x?}");
    result.is_ok()
}

#[test]
fn a_truncated_message_is_refused_unless_it_ends_with_a_field() {
    let (reader, bytes) = (reader(EVERYTHING, &[]), encoded(EVERYTHING, AN_ORDER));
    let message = first_message(EVERYTHING);
    for end in 0..bytes.len() {
        let is_whole = DynamicMessage::decode(message.clone(), &bytes[..end]).is_ok();
        assert_eq!(is_read(&reader, &bytes[..end]), is_whole, "{end} bytes");
    }
}

#[test]
fn random_and_damaged_bytes_never_panic() {
    // With wrappers kept as structs, the generated schema is the original's equal on the wire.
    let reader = reader(EVERYTHING, &["!wrapper.for.raw.primitives"]);
    let sound = encoded(EVERYTHING, AN_ORDER);
    let arena = Arena::default();
    let schema = reader.read(&sound, &arena).unwrap().schema.unwrap();
    let writer = Declared::new(schema, options(&[])).unwrap().writer;
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let noise: Vec<_> = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
        is_read(&reader, &noise);
        indexes::read(&noise, &mut Vec::new());

        let mut damaged = sound.clone();
        (0..rng.usize(1..4)).for_each(|_| damaged[rng.usize(..sound.len())] = rng.u8(..));
        if is_read(&reader, &damaged) {
            accepted += 1;
            let (arena, mut again) = (Arena::default(), Vec::new());
            let value = reader.read(&damaged, &arena).unwrap().value;
            match writer.write(&mut again, value) {
                Ok(()) => assert_eq!(shown(&reader, &again), java::text(value).to_string()),
                Err(problem) => assert_mentions(&problem, "UNKNOWN_ENUM_VALUE"),
            }
        }
    }
    assert!((1000..19_000).contains(&accepted), "{accepted} were read, which leaves one side untested");
}

#[test]
fn absurd_lengths_allocate_nothing() {
    let reader = reader(EVERYTHING, &[]);
    for length in [100, 1 << 31, 1 << 62, u64::MAX] {
        // A string, a packed list, a map, a message and an unknown field.
        for number in [2, 3, 4, 13, 15] {
            let mut bytes = vec![number << 3 | 2];
            put_varint(&mut bytes, length);
            assert!(!is_read(&reader, &bytes));
            assert_mentions(&shown(&reader, &bytes), "a length exceeds the bytes that remain");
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
        assert_mentions(&shown(&reader(EVERYTHING, &[]), &encoded(EVERYTHING, message)), words);
    }
    assert_mentions(&shown(&reader(EVERYTHING, &[]), &[0x12, 1, 0xFF]), "not valid UTF-8");
}

#[test]
fn nesting_stops_at_the_limit() {
    on_task_stack(|| {
        let reader = reader(&proto3("message M { M inner = 1; }"), &[]);
        let nested = |levels| {
            (1..levels).fold(Vec::new(), |inner, _| {
                let mut outer = Vec::new();
                put_delimited(&mut outer, 1, |out| out.extend(inner));
                outer
            })
        };
        let (arena, deepest, mut again) = (Arena::default(), nested(MAX_DEPTH), Vec::new());
        let datum = reader.read(&deepest, &arena).unwrap();
        assert!(matches!(datum.value, Value::Struct(_)));
        Declared::new(datum.schema.unwrap(), options(&[]))
            .unwrap()
            .writer
            .write(&mut again, datum.value)
            .unwrap();
        assert_eq!(again, deepest);
        for levels in [MAX_DEPTH + 1, 20_000] {
            assert_mentions(&shown(&reader, &nested(levels)), "deeper than 1000 levels");
        }
        let unclosed_groups = vec![0x13; 1 << 20];
        assert!(!is_read(&reader, &unclosed_groups));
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
            file.and_then(|file| Reader::new(&file.message(&[0]).unwrap(), None, options(&[]))).err().unwrap()
        };
        assert_mentions(&problem("M0 m = 1;", &chain(40, "@ a = 1; @ b = 2;")), "over 1000000 fields");
        assert_mentions(&problem("M0 m = 1;", &chain(1200, "@ a = 1;")), "deeper than 1000");
        assert_mentions(&problem("M600 half = 1; M0 m = 2;", &chain(1200, "@ a = 1;")), "deeper than 1000");
        assert_mentions(&problem(&"message N {".repeat(100_000), ""), "recursion limit");
        assert_mentions(&problem("int32 n = ;", ""), "schema:1:");
    });
}
