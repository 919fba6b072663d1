//! Aiven's and Confluent's transforms, and what Debezium's do that its jars cannot show.

use culvert_plugin::Verdict;
use culvert_record::Header;

use super::*;

const AIVEN: &str = "io.aiven.kafka.connect.transforms.";
const CONFLUENT: &str = "io.confluent.connect.transforms.";
const DEBEZIUM: &str = "io.debezium.transforms.";

fn plain(payload: Json) -> Json {
    json!({"schema": null, "payload": payload})
}

fn typed(schema: &Json, payload: Json) -> Json {
    json!({"schema": schema, "payload": payload})
}

/// The record that comes of a key and a value, with its payloads, or null if it is dropped.
fn run(package: &str, class: &str, entries: Entries<'_>, [key, value]: [&Json; 2]) -> Result<Json, Error> {
    let (arena, mut converter) = (Arena::default(), envelopes());
    let messages = [key, value].map(|message| (!message.is_null()).then(|| message.to_string()));
    let mut read = |index: usize| converter.read("", messages[index].as_deref().map(str::as_bytes), &arena);
    let headers = [Header { name: "h", datum: Datum::NULL, raw: Some(b"007") }];
    let mut record = Record { key: read(0)?, headers: &headers, ..record(read(1)?) };
    if transform(&format!("{package}{class}"), entries).apply(&mut record, &arena)? == Verdict::Drop {
        return Ok(Json::Null);
    }
    let written = converter.write("", record.value)?;
    let written: Json = written.map_or(Json::Null, |bytes| serde_json::from_slice(bytes).unwrap());
    let names = Vec::from_iter(record.headers.iter().map(|header| header.name));
    let Record { topic, timestamp, .. } = record;
    Ok(json!({
        "topic": topic, "timestamp": timestamp, "headers": names, "value": written["payload"], "schema": written["schema"],
    }))
}

fn on_value(package: &str, class: &str, entries: Entries<'_>, value: &Json) -> Result<Json, Error> {
    run(package, class, entries, [&Json::Null, value])
}

fn matches_condition(condition: &str, payload: &Json) -> bool {
    let entries = [("filter.condition", condition), ("filter.type", "include")];
    !on_value(CONFLUENT, "Filter$Value", &entries, &plain(payload.clone())).unwrap().is_null()
}

#[test]
fn a_condition_is_read_in_jayways_dialect() {
    let order = json!({
        "id": 9_007_199_254_740_993_i64, "amount": 41.5, "product": "Oat Stout", "code": "7", "note": null, "paid": true,
        "tags": ["a", "b"], "shop": {"a b": 1, "limit": 50}, "lines": [{"n": 1}, {"n": 3}],
    });
    for (condition, expected) in [
        ("$[?(@.amount < 42)]", true),
        ("$.[?(@.amount>=42)]", false),
        ("$[?(@.amount < $.shop.limit && @.paid == true)]", true),
        ("$[?(@.id == 9007199254740992)]", false),
        ("$[?(@.product =~ /.*Stout/)]", true),
        ("$[?(@.product =~ /stout/i)]", false),
        ("$[?(@.product =~ /oat.*/i)]", true),
        ("$[?(@.code == 7)]", true),
        ("$[?(@.code < 8)]", false),
        ("$[?(@.note == null)]", true),
        ("$[?(@.note)]", true),
        ("$[?(@.absent == null)]", false),
        ("$[?(@.absent != 'x')]", true),
        ("$[?(!@.absent)]", true),
        ("$[?(@.paid == false || !(@.code in ['6', \"8\"]))]", true),
        ("$[?(@.paid == true || @.paid == false && @.code == 0)]", true),
        ("$[?('b' nin @.tags)]", false),
        ("$[?(@.tags[-1] == 'b')]", true),
        ("$['shop'][?(@['a b'] == 1.0)]", true),
        ("shop[?(@.limit > 50)]", false),
        ("$.lines[?(@.n > 2)]", true),
        ("$.lines[*][?(@.n > 3)]", false),
    ] {
        assert_eq!(matches_condition(condition, &order), expected, "{condition}");
    }
}

#[test]
fn a_condition_that_cannot_be_honoured_is_refused() {
    let deep = format!("$[?({}@.a{})]", "(".repeat(10_000), ")".repeat(10_000));
    for (condition, words) in [
        ("$..a", "`..` is not supported"),
        ("$[?(@.a.length() > 1)]", "functions such as `length()`"),
        ("$[?(@.a size 1)]", "expected `==`"),
        ("$[?(@.a = 1)]", "expected `==`"),
        ("$[?(@.a === 1)]", "expected a value"),
        ("$[?(@.a == open)]", "put text in quotes"),
        ("$[?(@.a == 'open)]", "is not closed"),
        ("$[?(@.a[*] == 1)]", "within a condition"),
        ("$[0:2]", "expected `]`"),
        (&deep, "nests deeper"),
    ] {
        let entries = [("filter.condition", condition), ("filter.type", "include")];
        let (_, findings) = configure(&format!("{CONFLUENT}Filter$Value"), &entries);
        assert!(findings.iter().any(|it| it.is_error() && it.to_string().contains(words)), "{words}");
    }
}

#[test]
fn a_record_that_a_condition_cannot_test_is_not_dropped_unasked() {
    let filter = |on_missing, value: &Json| {
        let entries = [
            ("filter.condition", "$.shop[?(@.id == 1)]"),
            ("filter.type", "exclude"),
            ("missing.or.null.behavior", on_missing),
        ];
        on_value(CONFLUENT, "Filter$Value", &entries, value)
    };
    for value in [Json::Null, plain(json!({"shop": null})), plain(json!({}))] {
        assert_fails(filter("fail", &value), "missing.or.null.behavior");
        assert!(
            filter("exclude", &value).unwrap().is_null() && !filter("include", &value).unwrap().is_null()
        );
    }
    let unparsed = plain(json!(r#"{"shop":{"id":2}}"#));
    assert_fails(filter("exclude", &unparsed), "choose the converter");
    let schema = struct_of([("shop", struct_of([("id", optional("int8"))]))]);
    let kept = |id| !filter("fail", &typed(&schema, json!({"shop": {"id": id}}))).unwrap().is_null();
    assert_eq!([1, 2].map(kept), [false, true]);
}

#[test]
fn a_topic_comes_from_a_value_a_field_a_path_or_a_header() {
    let order = plain(json!({"region": "eu", "n": 5, "blank": " ", "shop": {"id": "s1"}}));
    let topic = |package, class, entries: Entries<'_>, value| {
        on_value(package, class, entries, value).map(|record| record["topic"].clone())
    };
    let whole = plain(json!("all"));
    assert_eq!(topic(CONFLUENT, "ExtractTopic$Value", &[], &whole).unwrap(), "all");
    assert_eq!(topic(CONFLUENT, "ExtractTopic$Value", &[("field", "region")], &order).unwrap(), "eu");
    assert_eq!(topic(AIVEN, "ExtractTopic$Value", &[("field.name", "n")], &order).unwrap(), "5");
    assert_eq!(topic(CONFLUENT, "ExtractTopic$Header", &[("field", "h")], &order).unwrap(), "007");
    let path = [("field", r#"$["shop"]["id"]"#), ("field.format", "JSON_PATH")];
    assert_eq!(topic(CONFLUENT, "ExtractTopic$Value", &path, &order).unwrap(), "s1");

    assert_fails(topic(AIVEN, "ExtractTopic$Value", &[("field.name", "shop")], &order), "and not map");
    for (name, value) in [("blank", &order), ("absent", &order), ("region", &Json::Null)] {
        assert_fails(
            topic(AIVEN, "ExtractTopic$Value", &[("field.name", name)], value),
            "missing, null or blank",
        );
        let skipping = [("field.name", name), ("skip.missing.or.null", "true")];
        assert_eq!(topic(AIVEN, "ExtractTopic$Value", &skipping, value).unwrap(), "events");
    }
}

#[test]
fn a_topic_comes_from_a_time_in_the_value_or_from_its_schema() {
    let dated = |entries: Entries<'_>, payload| {
        let entries = [entries, &[("message.timestamp.keys", "at,time")]].concat();
        on_value(CONFLUENT, "MessageTimestampRouter", &entries, &plain(payload)).map(|it| it["topic"].clone())
    };
    assert_eq!(dated(&[], json!({"at": null, "time": "2019-08-06"})).unwrap(), "events-2019.08.06");
    let patterns = [
        ("message.timestamp.format", "EEE MMM dd HH:mm:ss zzz yyyy"),
        ("topic.timestamp.format", "YYYY-MM-dd"),
    ];
    assert_eq!(dated(&patterns, json!({"at": "Tue Dec 31 23:00:00 GMT 2024"})).unwrap(), "events-2024-12-31");
    assert_fails(dated(&patterns, json!({"at": "soon"})), "departs from `message.timestamp.format`");
    assert_fails(dated(&[], json!({"at": 5})), "TimestampConverter");
    assert_fails(dated(&[], json!({})), "none of the fields");

    let order = typed(&with(struct_of([]), "name", "shop.Order"), json!({}));
    let named = |entries| {
        on_value(AIVEN, "ExtractTopicFromSchemaName$Value", entries, &order).unwrap()["topic"].take()
    };
    assert_eq!(named(&[]), "shop.Order");
    assert_eq!(named(&[("schema.name.topic-map", "a:b, shop.Order:orders")]), "orders");
    assert_eq!(named(&[("schema.name.regex", "(?:[.]|^)([^.]*)$")]), "Order");
}

#[test]
fn values_become_tombstones_and_tombstones_are_handled() {
    let required = typed(&json!({"type": "int32"}), json!(1));
    let schema = |behavior| {
        on_value(CONFLUENT, "Drop$Value", &[("schema.behavior", behavior)], &required)
            .map(|it| it["schema"].clone())
    };
    assert_eq!(schema("nullify").unwrap(), Json::Null);
    assert_eq!(schema("force_optional").unwrap(), optional("int32"));
    assert_fails(schema("validate"), "not optional");
    assert_eq!(on_value(AIVEN, "MakeTombstone", &[], &required).unwrap()["value"], Json::Null);

    for (package, behavior) in
        [(AIVEN, "drop_silent"), (AIVEN, "drop_warn"), (CONFLUENT, "ignore"), (CONFLUENT, "warn")]
    {
        let handle = |value| on_value(package, "TombstoneHandler", &[("behavior", behavior)], value).unwrap();
        assert_eq!([handle(&Json::Null), handle(&required)["value"].take()], [Json::Null, json!(1)]);
    }
    assert_fails(on_value(AIVEN, "TombstoneHandler", &[("behavior", "fail")], &Json::Null), "tombstone");
}

#[test]
fn a_hash_replaces_a_string_and_never_lets_one_past() {
    let hash = |function, skips, value: &Json| {
        let entries = [("field.name", "mail"), ("function", function), ("skip.missing.or.null", skips)];
        on_value(AIVEN, "Hash$Value", &entries, value).map(|record| record["value"]["mail"].clone())
    };
    let schema = struct_of([("mail", with(optional("string"), "default", "none"))]);
    for value in [plain(json!({"mail": "abc"})), typed(&schema, json!({"mail": "abc"}))] {
        assert_eq!(hash("md5", "false", &value).unwrap(), "900150983cd24fb0d6963f7d28e17f72");
        assert_eq!(hash("sha1", "false", &value).unwrap(), "a9993e364706816aba3e25717850c26c9cd0d89d");
        assert!(hash("sha256", "false", &value).unwrap().as_str().unwrap().starts_with("ba7816bf8f01cfea"));
    }
    assert_eq!(hash("md5", "false", &typed(&schema, json!({"mail": null}))).unwrap(), Json::Null);
    assert_fails(hash("md5", "false", &plain(json!({}))), "missing or null");
    assert_eq!(hash("md5", "true", &Json::Null).unwrap(), Json::Null);
    assert_fails(hash("md5", "true", &plain(json!({"mail": 5}))), "only a string");
    assert_fails(hash("md5", "true", &plain(json!(r#"{"mail":"abc"}"#))), "choose the converter");
}

#[test]
fn a_filter_by_value_compares_numbers_of_any_width() {
    let kept = |entries: Entries<'_>, member: Json| {
        let entries = [entries, &[("field.name", "n")]].concat();
        !on_value(AIVEN, "FilterByFieldValue$Value", &entries, &plain(json!({"n": member})))
            .unwrap()
            .is_null()
    };
    let members = || [json!(5), json!(5.0), json!("5"), json!(15), json!(null)];
    assert_eq!(
        members().map(|member| kept(&[("field.value", "5")], member)),
        [true, true, true, false, false]
    );
    let unlike = [("field.value.pattern", "^1"), ("field.value.matches", "false")];
    assert_eq!(members().map(|member| kept(&unlike, member)), [true, true, true, false, true]);
}

#[test]
fn fields_are_joined_recased_copied_from_the_key_and_made_the_timestamp() {
    let schema =
        struct_of([("a", optional("string")), ("n", optional("int64")), ("none", optional("string"))]);
    let payload = json!({"a": "Straße", "n": 1500, "none": null});
    let key = typed(&struct_of([("id", optional("int32"))]), json!({"id": 9}));
    for value in [plain(payload.clone()), typed(&schema, payload)] {
        let after = |class, entries: Entries<'_>| run(AIVEN, class, entries, [&key, &value]).unwrap();
        let joining = [
            ("field.names", "a,none,n,x"),
            ("output.field.name", "all"),
            ("delimiter", "-"),
            ("field.replace.missing", "*"),
        ];
        assert_eq!(after("ConcatFields$Value", &joining)["value"]["all"], "Straße-*-1500-*");
        assert_eq!(
            after("CaseTransform$Value", &[("field.names", "a,none"), ("case", "upper")])["value"]["a"],
            "STRASSE"
        );
        let seconds = [("field.name", "n"), ("timestamp.resolution", "seconds")];
        assert_eq!(after("ExtractTimestamp$Value", &seconds)["timestamp"], 1_500_000);
        assert_eq!(
            after("KeyToValue", &[("key.fields", "id,*,id"), ("value.fields", ",,n")])["value"],
            json!({"a": "Straße", "n": 9, "none": null, "id": 9, "_key": {"id": 9}})
        );
    }
}

fn change_event(operation: &str, before: Json, after: Json) -> Json {
    let row = struct_of([("label", with(optional("string"), "default", "none"))]);
    let source = struct_of([("table", optional("string"))]);
    let fields = [("before", row.clone()), ("after", row), ("source", source), ("op", optional("string"))];
    let payload = json!({"before": before, "after": after, "source": {"table": "t"}, "op": operation});
    typed(&with(struct_of(fields), "name", "t.Envelope"), payload)
}

#[test]
fn debeziums_oldest_keys_are_honoured() {
    let row = || json!({"label": "a"});
    let entries = [("add.source.fields", "table"), ("operation.header", "true"), ("drop.deletes", "false")];
    let unwrap = |event| on_value(DEBEZIUM, "UnwrapFromEnvelope", &entries, &event).unwrap();
    let created = unwrap(change_event("c", Json::Null, row()));
    assert_eq!(created["value"], json!({"label": "a", "__table": "t"}));
    assert_eq!(created["headers"], json!(["h", "__debezium-operation"]));
    let deleted = unwrap(change_event("d", row(), Json::Null));
    assert!(!deleted.is_null() && deleted["value"].is_null());
}

#[test]
fn a_change_event_keeps_its_nulls_and_its_deletes() {
    let event = change_event("c", Json::Null, json!({"label": null}));
    let rewrite = [("delete.tombstone.handling.mode", "rewrite"), ("add.fields", "transaction.id")];
    let unwrapped = on_value(DEBEZIUM, "ExtractNewRecordState", &rewrite, &event).unwrap();
    assert_eq!(unwrapped["value"], json!({"label": null, "__deleted": "false"}));
    let route = [("topic.regex", ".*"), ("topic.replacement", "all")];
    let routed = on_value(DEBEZIUM, "ByLogicalTableRouter", &route, &event).unwrap();
    assert_eq!(routed["value"]["after"], json!({"label": null}));

    let is_dropped = |operation| {
        let event = change_event(operation, Json::Null, Json::Null);
        on_value(DEBEZIUM, "ExtractNewRecordState", &[], &event).unwrap().is_null()
    };
    assert_eq!(["d", "t"].map(is_dropped), [false, true]);
}
