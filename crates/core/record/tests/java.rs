//! Java's text forms and map order. The expected values are what Java 25 prints.

use culvert_record::java::{self, DEFAULT_CAPACITY};
use culvert_record::{Arena, Decimal, Definition, Field, Schema, Struct, Type, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn text(value: Value<'_>) -> String {
    java::text(value).to_string()
}

/// The map from each name to its index.
fn map_of(names: &[&str], capacity: usize) -> String {
    let entries: Vec<_> =
        names.iter().zip(0..).map(|(name, index)| (Value::String(name), Value::Int32(index))).collect();
    text(Value::Map(java::hash_map(&entries, capacity, &Arena::default())))
}

#[test]
fn floats_switch_to_an_exponent_where_java_does() {
    for expected in [
        "0.0",
        "-0.0",
        "100.0",
        "0.001",
        "9.99E-4",
        "1.0E-4",
        "9999999.0",
        "1.0E7",
        "-1.23456789125E8",
        "2.0E23",
        "1.5E300",
        "4.9E-324",
        "9.9E-324",
        "NaN",
        "Infinity",
        "-Infinity",
    ] {
        assert_eq!(text(Value::Float64(expected.parse().unwrap())), expected);
    }
    for expected in ["0.1", "0.001", "0.12345679", "1.2345679E8", "3.4028235E38", "1.4E-45", "2.8E-45"] {
        assert_eq!(text(Value::Float32(expected.parse().unwrap())), expected);
    }
}

#[test]
fn containers_print_as_in_java() {
    let field = |name: &str, ty| Field { name: name.into(), schema: Definition::new(ty).optional().into() };
    let fields = vec![field("id", Type::Int32), field("gone", Type::Int32), field("s", Type::String)];
    let schema = Schema::from(Definition::new(Type::Struct(fields)));
    let record = Struct { schema: &schema, values: &[Value::Int32(1), Value::Null, Value::String("x")] };
    assert_eq!(text(Value::Struct(&record)), "Struct{id=1,s=x}");

    let list = Value::Array(&[Value::Int8(1), Value::Null, Value::Boolean(true)]);
    let entries = [(Value::String("a"), list), (Value::Utf16(&[0x62, 0xD800]), Value::Bytes(&[0, 0xAB]))];
    assert_eq!(text(Value::Map(&entries)), "{a=[1, null, true], b?=00ab}");
}

#[test]
fn dates_print_in_utc_and_are_julian_before_1582() {
    assert_eq!(text(Value::Time(3_600_500)), "Thu Jan 01 01:00:00 UTC 1970");
    assert_eq!(text(Value::Timestamp(-1)), "Wed Dec 31 23:59:59 UTC 1969");
    assert_eq!(text(Value::Date(-141_427)), "Fri Oct 15 00:00:00 UTC 1582");
    assert_eq!(text(Value::Date(-141_428)), "Thu Oct 04 00:00:00 UTC 1582");
    assert_eq!(text(Value::Date(-800_000)), "Sat Sep 08 00:00:00 UTC 222");
    assert_eq!(text(Value::Timestamp(i64::MAX)), "Sun Aug 17 07:12:55 UTC 292278994");
    assert_eq!(text(Value::Timestamp(i64::MIN)), "Sun Dec 02 16:47:04 UTC 292269055");
}

#[test]
fn maps_iterate_by_bucket_and_then_by_insertion() {
    assert_eq!(map_of(&["zeta", "alpha", "id", "name"], DEFAULT_CAPACITY), "{zeta=0, alpha=1, name=3, id=2}");
    assert_eq!(map_of(&["BB", "Aa", "BB"], DEFAULT_CAPACITY), "{BB=2, Aa=1}");

    let keys = [Value::Int32(17), Value::Int32(2), Value::Int32(1), Value::Null, Value::Int32(-1)];
    let entries = keys.map(|key| (key, Value::Null));
    assert_eq!(java::iteration_order(&entries, DEFAULT_CAPACITY, &Arena::default()), [3, 4, 0, 2, 1]);
}

#[test]
fn a_presized_map_has_its_own_order() {
    assert_eq!(map_of(&["a", "d"], DEFAULT_CAPACITY), "{a=0, d=1}");
    assert_eq!(map_of(&["a", "d"], 2), "{d=1, a=0}");
    assert_eq!(map_of(&["a", "d"], 0), "{d=1, a=0}");
}

#[test]
fn a_ninth_entry_in_a_bucket_doubles_a_small_table() {
    let order = |count| {
        let entries: Vec<_> = (0..count).map(|index| (Value::Int32(16 * index), Value::Null)).collect();
        java::iteration_order(&entries, DEFAULT_CAPACITY, &Arena::default()).to_vec()
    };
    assert_eq!(order(8), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(order(9), [0, 2, 4, 6, 8, 1, 3, 5, 7]);
}

#[test]
fn decimals_keep_their_scale() {
    let arena = Arena::default();
    for (written, printed) in [
        ("1.50", "1.50"),
        ("-012", "-12"),
        ("+.5", "0.5"),
        ("-0.00", "0.00"),
        ("1e-6", "0.000001"),
        ("0.00000001", "1E-8"),
        ("1.5e400", "1.5E+400"),
    ] {
        assert_eq!(Decimal::parse(written, &arena).unwrap().to_string(), printed);
    }
    for refused in ["", ".", "--1", "1_0", "1e", "1.2.3", "1e9999999999", &"1".repeat(1001)] {
        assert_eq!(Decimal::parse(refused, &arena), None, "{refused}");
    }
    assert_eq!(Decimal::parse("12.34", &arena), Some(Decimal::from_bytes(&[0, 0, 0x04, 0xD2], 2)));
    assert_eq!(Decimal::from_bytes(&[0xFF, 0xFF, 0x7F], 0).unscaled, [0xFF, 0x7F]);
}

#[test]
fn decimals_rescale_exactly_or_not_at_all() {
    let arena = Arena::default();
    let parse = |text| Decimal::parse(text, &arena).unwrap();
    assert_eq!(parse("1.5").rescale(2, &arena), Some(parse("1.50")));
    assert_eq!(parse("1.500").rescale(2, &arena), Some(parse("1.50")));
    assert_eq!(parse("1.505").rescale(2, &arena), None);
    assert_eq!(parse("1e999999999").rescale(2, &arena), None);
    assert_eq!(["1e18", "1e19", "1.5"].map(|text| parse(text).to_i64()), [Some(10_i64.pow(18)), None, None]);
    assert_eq!(
        ["-300.7", "-1e30", "1e999999999", "1e-999999999"].map(|text| parse(text).wrapping_to_i64()),
        [-300, -5_076_944_270_305_263_616, 0, 0]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn floats_read_back(double in any::<f64>(), single in any::<f32>()) {
        prop_assert_eq!(text(Value::Float64(double)).parse(), Ok(double));
        prop_assert_eq!(text(Value::Float32(single)).parse(), Ok(single));
    }

    #[test]
    fn decimals_read_back(unscaled in any::<i128>(), scale in -50..50) {
        let (arena, bytes) = (Arena::default(), unscaled.to_be_bytes());
        let decimal = Decimal::from_bytes(&bytes, scale);
        prop_assert_eq!(Decimal::parse(&decimal.to_string(), &arena), Some(decimal));
    }
}
