use culvert_converters::{boolean, bytes, number, string};
use culvert_record::{Arena, Datum, Value};

use crate::{assert_refused, configure, converter};

#[test]
fn each_type_goes_both_ways_under_an_optional_schema() {
    let arena = Arena::default();
    let cases: [(_, &[u8], _); 9] = [
        (&bytes::PLUGIN, &[0xFF, 0], Value::Bytes(&[0xFF, 0])),
        (&bytes::PLUGIN, &[], Value::Bytes(&[])),
        (&string::PLUGIN, "\u{FEFF}é".as_bytes(), Value::String("\u{FEFF}é")),
        (&boolean::PLUGIN, &[1], Value::Boolean(true)),
        (&number::SHORT, &[0xFF, 0xFE], Value::Int16(-2)),
        (&number::INTEGER, &[0, 0, 1, 2], Value::Int32(258)),
        (&number::LONG, &[0, 0, 1, 0, 0, 0, 0, 0], Value::Int64(1 << 40)),
        (&number::FLOAT, &[0x3F, 0xC0, 0, 0], Value::Float32(1.5)),
        (&number::DOUBLE, &[0x3F, 0xF8, 0, 0, 0, 0, 0, 0], Value::Float64(1.5)),
    ];
    for (plugin, bytes, value) in cases {
        let mut converter = converter(plugin, &[]);
        for (bytes, expected) in [(Some(bytes), value), (None, Value::Null)] {
            let datum = converter.read("t", bytes, &arena).unwrap();
            assert_eq!(datum.value, expected);
            assert!(datum.schema.is_some_and(|schema| schema.optional && schema.ty.holds(value)));
            assert_eq!(converter.write("t", datum), Ok(bytes));
        }
    }
}

#[test]
fn wrong_lengths_and_types_are_refused() {
    let arena = Arena::default();
    let read = |plugin, bytes| converter(plugin, &[]).read("t", Some(bytes), &arena);
    assert_refused(read(&number::LONG, &[0; 4]), "LongConverter needs a length of 8, and this has 4 bytes");
    assert_refused(read(&boolean::PLUGIN, &[]), "needs a length of 1");
    assert_refused(read(&boolean::PLUGIN, &[2]), "needs the byte 0 or 1");
    for plugin in [&number::LONG, &boolean::PLUGIN, &bytes::PLUGIN] {
        assert_refused(
            converter(plugin, &[]).write("t", Datum::schemaless(Value::Int32(1))),
            "of type int32",
        );
    }
}

#[test]
fn any_value_is_written_as_java_prints_it() {
    let map = Value::Map(&[(Value::String("a"), Value::Array(&[Value::Int8(1), Value::Float64(1e7)]))]);
    assert_eq!(
        converter(&string::PLUGIN, &[]).write("t", Datum::schemaless(map)),
        Ok(Some(&b"{a=[1, 1.0E7]}"[..]))
    );
}

#[test]
fn charsets_mean_what_they_do_in_java() {
    let arena = Arena::default();
    let cases: [(_, &[u8], _, &[u8]); 7] = [
        ("UTF8", b"a\xFF", "a\u{FFFD}", "é€".as_bytes()),
        ("US-ASCII", b"a\xE9", "a\u{FFFD}", b"??"),
        ("ISO-8859-1", b"\xE9\x80", "é\u{80}", b"\xE9?"),
        ("windows-1252", b"\xE9\x80", "é€", b"\xE9\x80"),
        ("Shift_JIS", b"\x82\xA0", "あ", b"??"),
        ("UTF-16", b"\xFF\xFEa\0", "a", b"\xFE\xFF\0\xE9\x20\xAC"),
        ("UTF-16LE", b"a\0", "a", b"\xE9\0\xAC\x20"),
    ];
    for (charset, input, text, written) in cases {
        let mut converter = converter(&string::PLUGIN, &[("converter.encoding", charset)]);
        assert_eq!(converter.read("t", Some(input), &arena).unwrap().value, Value::String(text), "{charset}");
        assert_eq!(
            converter.write("t", Datum::schemaless(Value::String("é€"))),
            Ok(Some(written)),
            "{charset}"
        );
    }
}

#[test]
fn only_a_charset_for_the_same_side_overrides() {
    let entries = [("value.deserializer.encoding", "latin1"), ("key.serializer.encoding", "UTF-16")];
    assert_eq!(crate::rewrite(&mut *converter(&string::PLUGIN, &entries), b"\xE9"), Ok(Some("é".into())));
}

#[test]
fn charsets_that_will_not_work_are_reported() {
    let (_, findings) =
        configure(&string::PLUGIN, &[("converter.encoding", "EBCDIC"), ("serializer.encoding", "UTF-16")]);
    assert!(findings[0].contains("serializer.encoding: has no effect"), "{findings:?}");
    assert!(findings[1].contains("`EBCDIC` is not supported"), "{findings:?}");
}
