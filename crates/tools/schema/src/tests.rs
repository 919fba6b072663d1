//! Proposals for given messages, each tried on the converter's own reader.

use culvert_json::{Document, Fit, MessageReader, SchemaSource, parse_schema};
use culvert_record::{Arena, Logical, Schema, Type};

use crate::Proposal;
use crate::observed::Observed;

/// The schema, the doubts, and how many of the messages the schema refuses.
fn proposed(messages: &[impl AsRef<str>]) -> (Schema, String, usize) {
    let (mut observed, arena) = (Observed::default(), Arena::default());
    for message in messages {
        observed.add(Document::parse(message.as_ref(), &arena).unwrap().value, &arena);
    }
    let Proposal { file, doubts } = Proposal::for_messages(&observed);
    let schema = parse_schema(&file).unwrap().unwrap();
    let mut reader = MessageReader::new(SchemaSource::Fixed(schema.clone(), Fit::TypesAndMembers), false);
    let refused = messages.iter().filter(|message| reader.read(message.as_ref().as_bytes(), &arena).is_err());
    (schema, doubts.join("\n"), refused.count())
}

#[test]
fn numbers_get_a_type_that_changes_none_of_them() {
    for (numbers, ty, scale, doubt) in [
        (&["1", "-9223372036854775808"][..], Type::Int64, None, ""),
        (&["0.5", "1e300", "-0.0", "1.50", "1e0"], Type::Float64, None, ""),
        (&["1", "0.1"], Type::Float64, None, "both integers and fractions"),
        (&["9007199254740993", "0.25"], Type::Bytes, Some(2), "DECIMAL(38, 2)"),
        (&["1", "100000000000000000000"], Type::Bytes, Some(0), "integers beyond 64 bits"),
        (&["0.12345678901234567890123", "1e20"], Type::Bytes, Some(23), "DECIMAL(76, 23)"),
        (&["0.12345678901234567890123", "1e70"], Type::Float64, None, "ROUNDS"),
    ] {
        let (schema, doubts, refused) = proposed(numbers);
        assert_eq!((&schema.ty, schema.logical()), (&ty, scale.map(|scale| Logical::Decimal { scale })));
        assert!(doubts.contains(doubt) && doubts.is_empty() == doubt.is_empty(), "{numbers:?}: {doubts}");
        assert_eq!(refused, 0, "{numbers:?}");
    }
}

#[test]
fn fields_keep_their_order_and_any_name() {
    let (schema, doubts, refused) = proposed(&[r#"{"z":1,"a\"\n":true}"#, r#"{"Z":"x","z":null}"#]);
    assert!(schema.fields().iter().map(|field| &field.name).eq(["z", "a\"\n", "Z"]));
    assert!(doubts.contains(r#"`a\"\n`: not a name"#) && doubts.contains("`Z`: differs"), "{doubts}");
    assert_eq!(refused, 0);
}

#[test]
fn the_commonest_of_mixed_types_wins() {
    let (_, doubts, refused) = proposed(&[r#"{"a":[{"b":"x"},{"b":"y"}]}"#, r#"{"a":[{"b":1}]}"#]);
    assert!(doubts.starts_with("`a[].b`: mixed types (2 strings, 1 number)"), "{doubts}");
    assert_eq!(refused, 1);
}

#[test]
fn names_that_are_data_make_a_map_if_one_type_holds_their_values() {
    let is_map = |messages: &[String]| {
        let (schema, _, refused) = proposed(messages);
        assert_eq!(refused, 0);
        matches!(schema.fields()[0].schema.ty, Type::Map { .. })
    };
    let by_id = Vec::from_iter((0..200).map(|id| format!(r#"{{"m":{{"u{id}":{{"n":{id}}}}}}}"#)));
    let wide = Vec::from_iter((0..200).map(|column| format!(r#""c{column}":1"#)));
    assert!(is_map(&by_id) && is_map(&[r#"{"m":{"app/name":"x","tier":"y"}}"#.to_owned()]));
    assert!(!is_map(&by_id[..50]) && !is_map(&[r#"{"m":{"app/name":"x","tier":1}}"#.to_owned()]));
    assert!(!is_map(&[format!(r#"{{"m":{{{}}}}}"#, wide.join(","))]));
}

#[test]
fn one_doubt_is_one_line_however_many_places_it_has() {
    let members = Vec::from_iter((0..12).map(|number| format!(r#""n{number}":null"#)));
    let (_, doubts, _) = proposed(&[format!("{{{}}}", members.join(","))]);
    assert!(doubts.ends_with("`n9` and 2 more: always null; proposed as a string"), "{doubts}");
}

#[test]
fn a_message_with_its_own_schema_is_recognized() {
    let (_, doubts, _) = proposed(&[r#"{"schema":{"type":"int32"},"payload":1}"#]);
    assert!(doubts.contains("schemas.enable=true"), "{doubts}");
}
