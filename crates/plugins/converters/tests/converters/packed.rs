//! Packed JSON is the text that the general way writes, or fails with the same error.

use culvert_converters::json;
use culvert_plugin::Converter;
use culvert_record::{Arena, Datum, Packing};
use proptest::prelude::*;

use crate::{converter, on_task_stack, seeded, to_json};

/// A converter that packs, and one that does not. Each remembers the messages that it has read.
pub struct BothWays([Box<dyn Converter>; 2]);

impl BothWays {
    pub fn new() -> Self {
        let mut converters = [(); 2].map(|()| converter(&json::PLUGIN, &[("schemas.enable", "false")]));
        converters[0].allow_packed(Packing::Json);
        Self(converters)
    }

    /// Returns whether the message was JSON.
    #[track_caller]
    pub fn assert_agree(&mut self, message: &[u8]) -> bool {
        let [packed, general] = self.0.each_mut().map(|converter| to_json(&mut **converter, message));
        assert_eq!(packed, general, "{}", message.escape_ascii());
        general.is_ok()
    }
}

fn any_number() -> impl Strategy<Value = String> {
    prop_oneof![
        "-?0{0,2}[0-9]{1,21}",
        "-?[0-9]{1,8}\\.0{0,4}[0-9]{1,9}",
        "-?(0|9{1,8}|10{0,8})\\.(0{1,4}|0{0,4}1|9{1,17}|[1-9][0-9]{5,16})",
        "-?[0-9]{1,3}(\\.[0-9]{1,3})?[eE][-+]?[0-9]{1,3}",
    ]
}

fn any_string() -> impl Strategy<Value = String> {
    let escape = r#"\\["\\/bfnrt]|\\u00(41|1f|1F|e9)|\\ud83d|\\uDE00|\\uD83D\\uDE00"#;
    let mixed =
        prop::string::string_regex(&format!("\"([a-z]{{0,20}}|é|\u{7F}|🙂|{escape}){{0,4}}\"")).unwrap();
    prop_oneof![4 => "\"[a-z]{0,70}\"", 1 => mixed]
}

/// Names are few, so that they repeat within an object, and shapes repeat between objects.
fn any_name() -> impl Strategy<Value = String> {
    prop_oneof![30 => "\"(x{28})?(a|b|ab|abc|\\\\u0061|\\\\n)?\"", 1 => any_string()]
}

/// JSON with white space anywhere.
fn any_text() -> impl Strategy<Value = String> {
    fn spaced(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
        let space = || prop_oneof![9 => Just(""), 1 => Just(" "), 1 => Just("\r\n\t")];
        (space(), text, space()).prop_map(|(before, text, after)| format!("{before}{text}{after}"))
    }
    spaced(prop_oneof!["null|true|false", any_number(), any_string()]).prop_recursive(4, 60, 6, |inner| {
        let member = (spaced(any_name()), inner.clone()).prop_map(|(name, value)| format!("{name}:{value}"));
        spaced(prop_oneof![
            1 => prop::collection::vec(inner, 0..5).prop_map(|elements| format!("[{}]", elements.join(","))),
            3 => prop::collection::vec(member, 0..5).prop_map(|members| format!("{{{}}}", members.join(","))),
        ])
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    /// The first message sets the templates. The others fit them, differ in one place, or have nothing in common.
    #[test]
    fn any_message_comes_out_the_same_after_any_other(
        first in any_text(),
        other in any_text(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), "[-0-9.eE\",:{}\\[\\] a\\\\]?"), 30),
    ) {
        let mut variants = vec![first.clone().into_bytes(), other.into_bytes()];
        for (place, text) in changes {
            let (before, after) = first.as_bytes().split_at(place.index(first.len()));
            variants.push(before.to_vec());
            variants.push([before, text.as_bytes(), after].concat());
            variants.push([before, text.as_bytes(), &after[1..]].concat());
        }
        for variant in variants {
            let mut both = BothWays::new();
            prop_assert!(both.assert_agree(first.as_bytes()));
            both.assert_agree(&variant);
            both.assert_agree(first.as_bytes());
        }
    }

    #[test]
    fn any_number_comes_out_the_same(numbers in prop::collection::vec(any_number(), 100)) {
        let message = format!("[{}]", numbers.join(","));
        prop_assert!(BothWays::new().assert_agree(message.as_bytes()));
    }
}

#[test]
fn an_object_may_have_more_or_fewer_members_than_its_template() {
    for first in [0, 1, 3, 12, 13, 256, 257] {
        let mut both = BothWays::new();
        for count in [first, first + 1, first.max(1) - 1, 0, first] {
            let members = Vec::from_iter((0..count).map(|number| format!("\"name {number}\":{number}")));
            assert!(both.assert_agree(format!("{{{}}}", members.join(",")).as_bytes()));
        }
    }
}

#[test]
fn deep_nesting_and_many_objects_come_out_the_same() {
    on_task_stack(|| {
        for levels in (1..12).chain([500, 501]) {
            let nested = format!("{}0.50{}", r#"{"b":1,"a":["#.repeat(levels), "]}".repeat(levels));
            assert_eq!(BothWays::new().assert_agree(nested.as_bytes()), levels <= 500);
        }
        let objects = Vec::from_iter((0..100).map(|number| format!(r#"{{"b":1,"{}":{{}}}}"#, number % 3)));
        assert!(BothWays::new().assert_agree(format!("[{}]", objects.join(",")).as_bytes()));
    });
}

#[test]
fn only_schemaless_values_other_than_null_are_packed() {
    let arena = Arena::default();
    let read = |has_schemas, packing, message: &'static str| {
        let mut converter = converter(&json::PLUGIN, &[("schemas.enable", has_schemas)]);
        converter.allow_packed(packing);
        converter.read("t", Some(message.as_bytes()), &arena).unwrap()
    };
    assert_eq!(
        read("false", Packing::Json, r#"{"b": 1, "a": 2}"#).as_packed_json(),
        Some(&br#"{"a":2,"b":1}"#[..])
    );
    assert_eq!(read("false", Packing::Json, " null "), Datum::NULL);
    assert_eq!(read("false", Packing::Json, ""), Datum::NULL);
    assert_eq!(read("false", Packing::Avro, "{}").as_packed_json(), None);
    assert_eq!(read("true", Packing::Json, r#"{"schema":null,"payload":{}}"#).as_packed_json(), None);
}
