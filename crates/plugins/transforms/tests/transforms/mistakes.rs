//! Bad configs and bad records get errors that name the cause.

use super::*;

#[track_caller]
fn assert_reported(class: &str, entries: Entries<'_>, words: &str) {
    let (_, findings) = configure(class, entries);
    let is_found = findings.iter().any(|it| it.is_error() && it.to_string().contains(words));
    assert!(is_found, "{entries:?}: {findings:?} lacks `{words}`");
}

#[test]
fn a_transform_without_keys_is_built_or_refused_with_a_reason() {
    for plugin in TRANSFORMS {
        let (transform, findings) = configure(plugin.class, &[]);
        assert!(transform.is_some() || findings.iter().any(Finding::is_error), "{}", plugin.class);
    }
}

#[test]
fn bad_keys_are_named() {
    let cases: [(&str, Entries<'_>, &str); 11] = [
        ("Cast$Value", &[("spec", "a:int")], "spec: `int` is not a type to cast to"),
        ("Cast$Value", &[("spec", "int8,a:int8")], "spec: `int8` is not of the form `field:type`"),
        ("ExtractField$Key", &[("field", "`a.b"), ("field.syntax.version", "V2")], "field: a backtick"),
        (
            "HeaderFrom$Key",
            &[("fields", "a,b"), ("headers", "h"), ("operation", "copy")],
            "headers: give one",
        ),
        ("InsertField$Key", &[("static.field", "a")], "static.value: this key is required"),
        ("InsertHeader", &[("header", "h")], "value.literal: this key is required"),
        ("MaskField$Key", &[("fields", ",")], "fields: list at least one name"),
        ("ReplaceField$Key", &[("renames", "a")], "renames: `a` is not of the form `old:new`"),
        ("TimestampConverter$Key", &[("target.type", "string")], "format: this key is required"),
        ("TimestampRouter", &[("timestamp.format", "yyyy'")], "timestamp.format: a quote is not closed"),
        (
            "JsonOrRawTransformation$Key",
            &[("source", "s"), ("target.json", "a"), ("target.raw", "a")],
            "must differ",
        ),
    ];
    for (class, entries, words) in cases {
        assert_reported(class, entries, words);
    }
}

#[test]
fn expressions_that_java_would_run_differently_are_refused() {
    let (groups, classes) = ("(".repeat(100_000), "[".repeat(100_000));
    for (regex, words) in [
        (r"\G", r"`\G` is not supported"),
        (r"\p{InGreek}", r"`\p{InGreek}` is not supported"),
        ("(?P<n>a)", "`(?P` is not supported"),
        ("(?<a_b>a)", "a group's name"),
        ("a{", "needs a count"),
        ("a{2,1}", "runs backwards"),
        ("(a*)*", "at least one character"),
        ("(?:ab)++", "a possessive repeat"),
        ("(?=(a))a", "capturing within"),
        (&groups, "not a regular expression"),
        (&classes, "shorten it"),
    ] {
        assert_reported("RegexRouter", &[("regex", regex), ("replacement", "b")], words);
    }
}

#[test]
fn everyday_expressions_route_as_in_java() {
    let arena = Arena::default();
    for (regex, replacement, topic, routed) in [
        (".*", "all", "a.b", "all"),
        (r"([^.]+)\.([^.]+)\.([^.]+)", "$3_$1", "db.shop.orders", "orders_db"),
        (r"(?:\w+\.)*(?<last>\w+)", "${last}0", "db.shop.orders", "orders0"),
        (r"^(?!internal)(.*?)(-v\d+)?$", "$10", "orders-v2", "orders0"),
        (r"^(?!internal)(.*)", "x$1", "internal-log", "internal-log"),
        ("[[:alpha:]]", "x", "z", "z"),
    ] {
        let mut record = Record { topic, ..record(Datum::NULL) };
        transform("RegexRouter", &[("regex", regex), ("replacement", replacement)])
            .apply(&mut record, &arena)
            .unwrap();
        assert_eq!(record.topic, routed, "{regex}");
    }
}

#[test]
fn a_record_that_does_not_fit_gets_the_likely_fix() {
    let extract = &mut *transform("ExtractField$Value", &[("field", "nmae")]);
    assert_fails(
        apply(extract, &struct_of([("name", optional("string"))]), json!({})),
        "did you mean `name`?",
    );
    assert_fails(apply(extract, &optional("string"), json!("{}")), "choose the converter");
    let mask = &mut *transform("MaskField$Value", &[("fields", "a")]);
    assert_fails(apply(mask, &Json::Null, Json::Null), "negated RecordIsTombstone");
    let cast = &mut *transform("Cast$Value", &[("spec", "a:int8")]);
    assert_fails(
        apply(cast, &Json::Null, json!({"a": "300"})),
        "field `a`: the string is not a number that fits",
    );
}

#[test]
fn flattening_cannot_fill_the_memory_with_names() {
    let leaves: Json = (0..1000).map(|number| (number.to_string(), 0)).collect();
    let value = json!({"n".repeat(40_000): leaves});
    assert_fails(apply(&mut *transform("Flatten$Value", &[]), &Json::Null, value), "exceed 16 MiB");
}

#[test]
fn extreme_moments_and_numbers_cause_no_panic() {
    let every_letter = "G y Y M L w W D d F E u a H k K h m s S z Z X";
    let write =
        &mut *transform("TimestampConverter$Value", &[("target.type", "string"), ("format", every_letter)]);
    for millis in [i64::MIN, i64::MAX] {
        assert!(payload(write, &Json::Null, json!(millis)).is_string());
    }
    for format in ["y M d H m s S", "Y w u H m s S", "y D d H m s S"] {
        let read =
            &mut *transform("TimestampConverter$Value", &[("target.type", "unix"), ("format", format)]);
        for number in [i32::MIN, i32::MAX] {
            assert_fails(apply(read, &Json::Null, json!(format!("{number} ").repeat(7))), "no real moment");
        }
        assert_fails(apply(read, &Json::Null, json!("1 é")), "departs from `format` at byte 2");
    }
}

#[test]
fn a_letter_of_the_wrong_case_in_a_date_pattern_gets_a_warning() {
    let findings = |pattern| {
        let (_, findings) = configure("TimestampRouter", &[("timestamp.format", pattern)]);
        findings.iter().map(ToString::to_string).collect::<String>()
    };
    assert!(findings("yyyy-MM-DD").contains("`D` is the day of the year"));
    assert!(findings("yyyy-mm-dd").contains("`m` is the minute"));
    assert_eq!(findings("yyyy-MM-dd-HH-mm"), "");
    assert_eq!(findings("yyyy-DDD"), "");
}
