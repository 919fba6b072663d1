//! The results that docs/transforms.md lists as differences, and those that JsonConverter cannot show in Java.

use super::*;

fn logical(ty: &str, name: &str) -> Json {
    with(with(optional(ty), "name", format!("org.apache.kafka.connect.data.{name}")), "version", 1)
}

fn cents() -> Json {
    with(logical("bytes", "Decimal"), "parameters", json!({"scale": "2"}))
}

#[test]
fn whitelist_and_blacklist_are_honoured_with_a_warning() {
    let (replace, findings) = configure("ReplaceField$Value", &[("whitelist", "a,b"), ("blacklist", "b")]);
    assert_eq!(
        payload(&mut *replace.unwrap(), &Json::Null, json!({"a": 1, "b": 2, "c": 3})),
        json!({"a": 1})
    );
    let warned: Vec<_> = findings
        .iter()
        .filter(|it| it.severity == Severity::Warning)
        .filter_map(|it| it.key.as_deref())
        .collect();
    assert_eq!(warned, ["whitelist", "blacklist"]);
}

#[test]
fn a_rename_takes_no_other_fields_value() {
    let (schema, value) =
        (struct_of([("a", optional("int8")), ("b", optional("int8"))]), json!({"a": 1, "b": 2}));
    let replaced = |keys| payload(&mut *transform("ReplaceField$Value", keys), &schema, value.clone());
    assert_eq!(replaced(&[("renames", "gone:b")]), value);
    assert_eq!(replaced(&[("renames", "a:b"), ("exclude", "a")]), json!({"b": 2}));
    assert_eq!(replaced(&[("renames", "a:b,b:a")]), json!({"b": 1, "a": 2}));
}

#[test]
fn a_cast_of_a_whole_logical_value_gives_the_plain_type() {
    let cast = &mut *transform("Cast$Value", &[("spec", "string")]);
    for (schema, value, text) in
        [(cents(), json!("AJY="), "1.50"), (logical("int32", "Date"), json!(-1), "1969-12-31")]
    {
        assert_eq!(
            apply(cast, &schema, value).unwrap(),
            json!({"schema": optional("string"), "payload": text})
        );
    }
}

#[test]
fn a_masked_decimal_keeps_its_scale() {
    let masked = |keys| {
        payload(&mut *transform("MaskField$Value", keys), &struct_of([("f", cents())]), json!({"f": 9.99}))
    };
    assert_eq!(masked(&[("fields", "f")]), json!({"f": "AA=="}));
    assert_eq!(masked(&[("fields", "f"), ("replacement", "1")]), json!({"f": "ZA=="}));
}

#[test]
fn times_need_no_schema_and_nulls_no_type() {
    for (target, number) in [("Date", 2), ("Time", 5), ("Timestamp", 172_800_005)] {
        let convert =
            &mut *transform("TimestampConverter$Value", &[("target.type", target), ("field", "at")]);
        assert_eq!(payload(convert, &Json::Null, json!({"at": 172_800_005})), json!({"at": number}));
        assert_eq!(
            payload(convert, &struct_of([("at", optional("boolean"))]), json!({})),
            json!({"at": null})
        );
    }
}

#[test]
fn a_date_does_not_wrap_around() {
    let convert = &mut *transform("TimestampConverter$Value", &[("target.type", "Date")]);
    assert_fails(apply(convert, &Json::Null, json!(i64::MAX)), "too far off for a Date");
}

#[test]
fn the_default_of_a_struct_is_cast_with_it() {
    let schema = |ty, default| with(struct_of([("n", optional(ty))]), "default", json!({"n": default}));
    let result =
        apply(&mut *transform("Cast$Value", &[("spec", "n:string")]), &schema("int8", json!(7)), json!({}));
    assert_eq!(result.unwrap()["schema"], schema("string", json!("7")));
}

#[test]
fn a_flattened_field_inherits_its_parents_default() {
    let schema = struct_of([("a", with(struct_of([("n", optional("int8"))]), "default", json!({"n": 7})))]);
    let flat = apply(&mut *transform("Flatten$Value", &[]), &schema, json!({})).unwrap();
    assert_eq!((&flat["schema"]["fields"][0]["default"], &flat["payload"]), (&json!(7), &json!({"a.n": 7})));
}

#[test]
fn no_transform_gives_a_null_its_default_unless_it_is_asked_to() {
    let schema = struct_of([("n", with(optional("int64"), "default", 7)), ("other", optional("string"))]);
    let cases: [(&str, Entries<'_>); 8] = [
        ("Cast$Value", &[("spec", "n:int32")]),
        ("HeaderFrom$Value", &[("fields", "other"), ("headers", "h"), ("operation", "move")]),
        ("InsertField$Value", &[("topic.field", "t")]),
        ("MaskField$Value", &[("fields", "other")]),
        ("ReplaceField$Value", &[("exclude", "other")]),
        ("SetSchemaMetadata$Value", &[("schema.name", "N")]),
        ("TimestampConverter$Value", &[("field", "n"), ("target.type", "unix")]),
        ("ExtractField$Value", &[("field", "n")]),
    ];
    for (class, keys) in cases {
        let field_n =
            |keys: Entries<'_>| match payload(&mut *transform(class, keys), &schema, json!({"n": null})) {
                Json::Object(fields) => fields["n"].clone(),
                extracted => extracted,
            };
        assert_eq!(field_n(keys), Json::Null, "{class}");
        assert_eq!(field_n(&[keys, &[("replace.null.with.default", "true")]].concat()), 7, "{class}");
    }
}

#[test]
fn a_required_field_of_a_null_is_null() {
    let schema = struct_of([("n", json!({"type": "int8", "default": 7}))]);
    assert_eq!(
        payload(&mut *transform("ExtractField$Value", &[("field", "n")]), &schema, Json::Null),
        Json::Null
    );
}

#[test]
fn flatten_keeps_nulls_and_drops_no_value() {
    let flatten = &mut *transform("Flatten$Value", &[]);
    let inner = struct_of([
        ("n", json!({"type": "int8", "default": 7})),
        ("m", with(optional("int8"), "default", 8)),
    ]);
    let schema = struct_of([("a", inner)]);
    assert_eq!(payload(flatten, &schema, json!({"a": null})), json!({"a.n": null, "a.m": null}));
    assert_eq!(payload(flatten, &schema, json!({"a": {"m": null}})), json!({"a.n": 7, "a.m": null}));
    assert_fails(apply(flatten, &Json::Null, json!({"a": {"b": 1}, "a.b": 2})), "the same name");
}

#[test]
fn a_cast_gives_no_other_value() {
    let cast = |spec, value| apply(&mut *transform("Cast$Value", &[("spec", spec)]), &Json::Null, value);
    for (spec, value, expected) in [
        ("int8", json!(-128.9), json!(-128)),
        ("boolean", json!("yes"), json!(true)),
        ("boolean", json!("0"), json!(false)),
        ("boolean", json!(0.5), json!(true)),
    ] {
        assert_eq!(cast(spec, value).unwrap()["payload"], expected);
    }
    for (spec, value) in [
        ("int32", json!(3_000_000_000_i64)),
        ("int8", json!(128.0)),
        ("int64", json!(u64::MAX)),
        ("int64", json!(1e19)),
        ("float32", json!(1e39)),
    ] {
        assert_fails(cast(spec, value), "out of range");
    }
    assert_fails(cast("float64", json!("1e400")), "not a number that fits");
    assert_fails(cast("boolean", json!("maybe")), "no boolean");
}

/// What TimestampConverter makes of a text or of milliseconds, under `pattern`.
fn converted(pattern: &str, value: impl Into<Json>) -> Result<Json, Error> {
    let value = value.into();
    let keys = [("format", pattern), ("target.type", if value.is_string() { "unix" } else { "string" })];
    Ok(apply(&mut *transform("TimestampConverter$Value", &keys), &Json::Null, value)?["payload"].take())
}

#[test]
fn the_digits_behind_the_seconds_are_a_fraction() {
    for (pattern, text, millis) in [
        ("ss.SSSSSS", "01.250000", 1250),
        ("ss,SSSSSSSSS", "01,005000000", 1005),
        ("ssSSSSSSmm", "0125000002", 121_250),
        ("ss.SSS", "01.050", 1050),
        ("ss.S", "01.005", 1005),
        ("ss.S", "01.0", 1000),
        ("s's' S'ms'", "1s 5ms", 1005),
    ] {
        assert_eq!(converted(pattern, text), Ok(millis.into()), "{pattern}");
        assert_eq!(converted(pattern, millis), Ok(text.into()), "{pattern}");
    }
    for (pattern, text) in
        [("ss.SSS", "01.25"), ("ss.SSS", "01.250999"), ("ss:SSS", "01:250000"), ("ss.SSSSSS", "01.250")]
    {
        assert_eq!(converted(pattern, text), Ok(1250.into()), "{text}");
    }
}

#[test]
fn letters_mean_what_their_pattern_shows() {
    const DAY: i64 = 86_400_000;
    assert_eq!(converted("YYYY-MM-dd", 364 * DAY), Ok("1970-12-31".into()));
    assert_eq!(converted("YYYY-MM-dd", "1970-02-01"), Ok((31 * DAY).into()));
    assert_eq!(converted("YYYY-ww", 364 * DAY), Ok("1971-01".into()));
    assert_eq!(converted("hh:mm", "12:00"), Ok((DAY / 2).into()));
    assert_eq!(converted("hh:mm a", "12:00 AM"), Ok(0.into()));
}

#[test]
fn a_text_is_not_read_as_another_moment() {
    for (pattern, text) in [
        ("y-M-d", "2020-13-01"),
        ("y-M-d", "2021-02-29"),
        ("y-M-d", "0000-00-00"),
        ("y.D", "2021.366"),
        ("H:m", "1:60"),
    ] {
        assert_fails(converted(pattern, text), "no real moment");
    }
    for (pattern, text) in
        [("H:m", "10:00:05.5+02:00"), ("H:m", "10:00 PST"), ("h:m", "1:00 pm"), ("H:mX", "1:00+05:30")]
    {
        assert_fails(converted(pattern, text), "does not read");
    }
    for (pattern, text) in [
        ("H:m", "0:00:05.5Z"),
        ("H:m", "0:00+00:00"),
        ("H:mX", "1:00+01:00"),
        ("y-M-d", "1970-01-01T05:00+02:00"),
    ] {
        assert_eq!(converted(pattern, text), Ok(0.into()), "{text}");
    }
    let keys = [("target.type", "unix"), ("unix.precision", "nanoseconds"), ("format", "y")];
    assert_fails(
        apply(&mut *transform("TimestampConverter$Value", &keys), &Json::Null, json!("9999")),
        "too far off",
    );
}

#[test]
fn plans_stay_right_when_there_are_more_shapes_than_are_remembered() {
    let mask = &mut *transform("MaskField$Value", &[("fields", "secret")]);
    for number in (0..300).chain(0..300) {
        let name = format!("f{number}");
        for schema in [Json::Null, struct_of([(&name, optional("int64")), ("secret", optional("int64"))])] {
            assert_eq!(
                payload(mask, &schema, json!({&name: 1, "secret": 2})),
                json!({&name: 1, "secret": 0})
            );
        }
    }
}
