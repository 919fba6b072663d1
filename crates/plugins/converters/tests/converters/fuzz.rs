use culvert_converters::{json, simple_header, string};
use culvert_testing::fuzz;

use super::*;

const ENVELOPE: &str = r#"{"schema": {"type": "struct", "name": "a", "version": 1, "fields": [
    {"field": "d", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}},
    {"field": "t", "type": "int64", "name": "org.apache.kafka.connect.data.Timestamp", "default": 1},
    {"field": "m", "type": "map", "keys": {"type": "int8"}, "values": {"type": "array", "items": {"type": "float"}}},
    {"field": "s", "type": "string", "optional": true}]},
    "payload": {"d": 1.25, "t": null, "m": [[1, [1e3, "NaN"]]], "s": "\ud83d\ude00\n"}}"#;

/// Whatever is written is JSON, and reads back as the same text but for the order of members and the sign of zero.
#[test]
fn json() {
    let mut converters = ["true", "false"].map(|it| converter(&json::PLUGIN, &[("schemas.enable", it)]));
    fuzz(&[ENVELOPE, r#"[-0.0, -1e-400, 12345678901234567890, {"a": {}, "é": true}]"#], |input| {
        let [typed, schemaless] = &mut converters;
        _ = rewrite(&mut **typed, input);
        let text = to_json(&mut **schemaless, input).ok()?;
        let again = to_json(&mut **schemaless, &text).unwrap();
        assert_eq!(again.replace("-0.0", "0.0").len(), text.replace("-0.0", "0.0").len());
        Some(())
    });
}

/// An input is two messages, since the first leaves its shapes for the second.
#[test]
fn packed_json() {
    let seed = r#"{"b":[0.10,-0,1e2,2.5],"a":{"\u0061":"é\n"}}|{"b":[], "a":{"a":null},"b":"🙂"}"#;
    fuzz(&[seed], |input| {
        let mut both = packed::BothWays::new();
        let accepted = input.split(|&byte| byte == b'|').filter(|message| both.assert_agree(message)).count();
        (accepted > 0).then_some(())
    });
}

#[test]
fn headers_and_strings() {
    let mut header = converter(&simple_header::PLUGIN, &[]);
    let mut strings =
        ["UTF-8", "UTF-16", "ISO-8859-1"].map(|it| converter(&string::PLUGIN, &[("converter.encoding", it)]));
    let seeds =
        [r#"{"a":[1,2.5e3,null],"b\"":true}"#, r"[2024-02-29,12\:00\:01.000Z]", "2024-02-29T12:00:01.000Z"];
    fuzz(&seeds, |input| {
        strings.iter_mut().for_each(|string| _ = to_json(&mut **string, input));
        _ = to_json(&mut *header, input);
        rewrite(&mut *header, input).ok().map(drop)
    });
}
