use culvert_record::{Logical, Schema, Type, Value};

use super::*;
use crate::{bundled, indexes};

fn read(source: &str, switches: &[Switch], message: &str) -> String {
    shown(&decoder(source, switches), &encoded(source, message))
}

fn schema(source: &str, switches: &[Switch]) -> Schema {
    decoder(source, switches).read(&[], &Arena::default()).unwrap().schema.unwrap().clone()
}

fn field(schema: &Schema, name: &str) -> Schema {
    schema.fields().iter().find(|field| field.name == name).unwrap().schema.clone()
}

fn parameters(schema: &Schema) -> String {
    let pairs = schema.parameters.iter().map(|(key, value)| format!("{key}={value}"));
    pairs.collect::<Vec<_>>().join(" ").replace("io.confluent.connect.protobuf", "P")
}

#[test]
fn every_kind_of_field_is_read() {
    let (arena, bytes) = (Arena::default(), encoded(EVERYTHING, AN_ORDER));
    let Value::Struct(order) = decoder(EVERYTHING, &[]).read(&bytes, &arena).unwrap().value else { panic!() };
    let fields: Vec<_> =
        order.fields().map(|(it, value)| format!("{}={}", it.name, java::text(value))).collect();
    let rest = "name=,counts=[],lines={},state=NEW";
    assert_eq!(
        fields,
        [
            "payment_0=Struct{voucher=Struct{weight=0.0,code=}}",
            "id=-5",
            "name=é",
            "counts=[0, 4294967295]",
            "lines={a=Struct{weight=1.5,code=01}}",
            "state=PAID",
            "total=12.34",
            "at=Wed Dec 31 23:59:59 UTC 1969",
            "day=Thu Feb 29 00:00:00 UTC 2024",
            "time=Thu Jan 01 23:00:01 UTC 1970",
            "note=",
            &format!(
                "parts=[Struct{{payment_0=Struct{{card=}},id=1,{rest},parts=[Struct{{id=2,{rest},parts=[],small=0}}],small=0}}]"
            ),
            "small=-128",
        ]
    );
    assert_eq!((order.values[7], order.values[12]), (Value::Timestamp(-995), Value::Int8(-128)));
}

#[test]
fn the_schema_remembers_its_origin() {
    let order = schema(EVERYTHING, &[]);
    assert_eq!(order.name.as_deref(), Some("Order"));
    assert!(order.fields().iter().all(|field| field.schema.optional));
    assert_eq!(parameters(&field(&order, "id")), "P.Type=sint64 P.Tag=1");
    assert_eq!(parameters(&field(&order, "state")), "P.Enum=State P.Enum.NEW=0 P.Enum.PAID=3 P.Tag=7");
    assert_eq!(field(&order, "total").logical(), Some(Logical::Decimal { scale: 2 }));
    assert_eq!(field(&order, "lines").name.as_deref(), Some("lines"));
    assert_eq!(
        field(&order, "payment_0").name.as_deref(),
        Some("io.confluent.connect.protobuf.Union.payment")
    );

    let order = schema(EVERYTHING, &[FULL_NAMES, GENERALIZED]);
    assert_eq!(field(&order, "state").name.as_deref(), Some("shop.Order.State"));
    assert_eq!(parameters(&field(&order, "payment_0")), "org.apache.kafka.connect.data.Union=payment");
    assert_eq!(field(&order, "state").parameter("org.apache.kafka.connect.data.Enum.PAID"), Some("3"));
}

#[test]
fn integers_keep_their_whole_range() {
    let source = proto3(
        "message M { int32 a = 1; sint32 b = 2; sfixed32 c = 3; uint32 d = 4; sfixed64 e = 5; uint64 f = 6; }",
    );
    let low = "-2147483648";
    assert_eq!(
        read(
            &source,
            &[],
            &format!("a: {low} b: {low} c: {low} d: {} e: {} f: {}", u32::MAX, i64::MIN, i64::MAX)
        ),
        format!(
            "Struct{{a={low},b={low},c={low},d=4294967295,e=-9223372036854775808,f=9223372036854775807}}"
        )
    );
}

#[test]
fn a_uint64_turns_negative_only_on_request() {
    let source = proto3(
        r#"import "google/protobuf/wrappers.proto";
        message M { uint64 a = 1; repeated fixed64 b = 2; google.protobuf.UInt64Value c = 3; uint64 unset = 4; }"#,
    );
    let most = u64::MAX;
    let members = [format!("a: {most}"), format!("b: [{most}]"), format!("c {{ value: {most} }}")];
    for member in &members {
        assert_mentions(&read(&source, &[], member), "set the converter's `culvert.uint64=decimal`");
    }
    let all = members.join(" ");
    assert_eq!(
        read(&source, &[DECIMAL_UINT64], &all),
        format!("Struct{{a={most},b=[{most}],c={most},unset=0}}")
    );
    assert_eq!(read(&source, &[WRAPPED_UINT64], &all), "Struct{a=-1,b=[-1],c=-1,unset=0}");
    let wrapper = field(&schema(&source, &[DECIMAL_UINT64]), "c");
    assert_eq!(wrapper.logical(), Some(Logical::Decimal { scale: 0 }));
    assert_eq!(wrapper.parameter("connect.decimal.precision"), Some("20"));
}

#[test]
fn switches_decide_what_is_null() {
    let source = proto3(
        r#"import "google/protobuf/wrappers.proto";
        message M { int32 plain = 1; optional int32 marked = 2; google.protobuf.Int32Value wrapped = 3; }"#,
    );
    assert_eq!(read(&source, &[], ""), "Struct{plain=0}");
    assert_eq!(read(&source, &[], "marked: 0 wrapped {}"), "Struct{plain=0,marked=0,wrapped=0}");
    assert_eq!(
        read(&source, &[WRAPPER_FOR_NULLABLES, WRAPPERS_AS_STRUCTS], "wrapped { value: 7 }"),
        "Struct{plain=0,wrapped=7}"
    );
    assert_eq!(read(&source, &[STRUCT_FOR_NULLS], ""), "Struct{plain=0,marked=0,wrapped=0}");

    let as_structs = [WRAPPERS_AS_STRUCTS];
    assert_eq!(read(&source, &as_structs, "wrapped {}"), "Struct{plain=0,wrapped=Struct{value=0}}");

    let optional =
        |switch| Vec::from_iter(schema(&source, &[switch]).fields().iter().map(|it| it.schema.optional));
    assert_eq!(optional(OPTIONAL_FOR_NULLABLES), [false, true, true]);
    assert!(matches!(optional(WRAPPER_FOR_NULLABLES)[..], [false, _, true]));
}

#[test]
fn switches_shape_unions_and_enums() {
    let source =
        proto3("message M { E e = 1; oneof o { int32 a = 2; string b = 3; } } enum E { X = 0; Y = 1; }");
    assert_eq!(read(&source, &[], "e: Y a: 0"), "Struct{o_0=Struct{a=0},e=Y}");
    assert_eq!(read(&source, &[NO_UNION_INDEX], "a: 0"), "Struct{o=Struct{a=0},e=X}");
    assert_eq!(read(&source, &[FLATTEN_UNIONS, INT_FOR_ENUMS], "e: Y a: 0"), "Struct{a=0,e=1}");
    assert_eq!(shown(&decoder(&source, &[]), &[8, 9]), "Struct{e=UNKNOWN_ENUM_VALUE_E_9}");
}

#[test]
fn a_wrapper_at_the_root_is_a_primitive() {
    let source = proto3("package google.protobuf; message StringValue { string value = 1; }");
    assert_eq!(read(&source, &[], "value: 'v'"), "v");
    assert_eq!(schema(&source, &[]).ty, Type::String);
    assert_eq!(read(&source, &[WRAPPERS_AS_STRUCTS], "value: 'v'"), "Struct{value=v}");
}

#[test]
fn proto2_has_required_fields_defaults_and_groups() {
    let source = "syntax = 'proto2'; message M {
        required int32 id = 1; optional string s = 2 [default = 'none']; repeated group G = 3 { optional int32 n = 4; }
    }";
    assert_eq!(shown(&decoder(source, &[]), &[8, 1, 0x1B, 0x20, 2, 0x1C]), "Struct{id=1,g=[Struct{n=2}]}");
    assert_eq!(read(source, &[PROTO2_DEFAULTS], "id: 1"), "Struct{id=1,s=none,g=[]}");
    assert_mentions(&read(source, &[], ""), "`M.id`: this required field is missing");
}

#[test]
fn concatenated_messages_merge() {
    let source = proto3(
        "message M { int32 n = 1; repeated int32 list = 2; M inner = 3; oneof o { int32 a = 4; int32 b = 5; } }",
    );
    let (first, second) = ("n: 1 list: 1 inner { n: 5 } b: 1", "n: 2 list: 2 inner { list: 6 } a: 2");
    let (unpacked, unknown) = (vec![0x10, 3], vec![0x78, 1]);
    let bytes = [encoded(&source, first), unknown, encoded(&source, second), unpacked].concat();
    assert_eq!(
        shown(&decoder(&source, &[]), &bytes),
        "Struct{o_0=Struct{a=2},n=2,list=[1, 2, 3],inner=Struct{n=5,list=[6]}}"
    );
}

#[test]
fn references_are_imported_and_a_missing_one_is_named() {
    let source = proto3(r#"import "a/b.proto"; message M { a.B b = 1; }"#);
    let compiled = Compiled::new(&source, [("a/b.proto", &*proto3("package a; message B { int32 n = 1; }"))]);
    let decoder = Decoder::new(&compiled.unwrap().message(&[0]).unwrap(), Some(3), options(&[])).unwrap();
    assert_eq!(shown(&decoder, &[0x0A, 2, 8, 7]), "Struct{b=Struct{n=7}}");
    assert_eq!(decoder.read(&[], &Arena::default()).unwrap().schema.unwrap().version, Some(3));
    assert_mentions(&Compiled::new(&source, []).err().unwrap(), "a/b.proto");
}

#[test]
fn every_bundled_file_compiles() {
    let imports: String = bundled::FILES.iter().flat_map(|(path, _)| ["import '", path, "';"]).collect();
    let source = proto3(&format!("{imports} message M {{ google.type.Money price = 1; }}"));
    assert_eq!(
        read(&source, &[], "price { units: 3 }"),
        "Struct{price=Struct{currency_code=,units=3,nanos=0}}"
    );
}

#[test]
fn what_only_confluents_parser_allows_is_accepted() {
    let source = proto3(
        r#"package io.confluent.x; option (unknown) = 1;
        message M {
            int32 n = 1 [default = 4, (other.option) = true];
            int32 b = 2 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int16" }] }];
        }"#,
    );
    assert_eq!(shown(&decoder(&source, &[]), &[8, 1]), "Struct{n=1,b=0}");
    assert_eq!(field(&schema(&source, &[]), "b").ty, Type::Int16);
}

#[test]
fn editions_are_refused_by_name() {
    assert_mentions(&Compiled::new("edition = '2023'; message M {}", []).err().unwrap(), "edition");
}

#[test]
fn indexes_lead_through_nested_messages() {
    let source = proto3("message A {} message B { map<int32, int32> m = 1; enum E { X = 0; } message C {} }");
    let file = Compiled::new(&source, []).unwrap();
    for (bytes, name) in [(&[0][..], "A"), (&[2, 2], "B"), (&[4, 2, 0], "B.C")] {
        let (mut path, mut written) = (Vec::new(), Vec::new());
        assert_eq!(indexes::read(&[bytes, b"rest"].concat(), &mut path), Some(&b"rest"[..]));
        assert_eq!(file.message(&path).unwrap().full_name(), name);
        indexes::write(&mut written, &file.named(name).unwrap().1);
        assert_eq!(written, bytes);
    }
    assert!(file.message(&[1, 1]).is_none());
}
