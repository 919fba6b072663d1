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
    let warned: Vec<_> =
        findings.iter().filter(|it| !it.is_error()).filter_map(|it| it.key.as_deref()).collect();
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
    let flat = apply(&mut *transform("Flatten$Value", &[]), &schema, json!({"a": null})).unwrap();
    assert_eq!((&flat["schema"]["fields"][0]["default"], &flat["payload"]), (&json!(7), &json!({"a.n": 7})));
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
