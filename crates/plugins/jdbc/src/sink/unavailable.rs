//! Debezium's stand-in for a large value that an update has left unchanged, and that the database's log therefore lacks.
//!
//! Written to the table, it would replace the value that it stands for.

use culvert_record::Value;

const TEXT: &str = "__debezium_unavailable_value";
/// What `JsonConverter` makes of its bytes.
const BASE64: &str = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
const HSTORE: &str = r#"{"__debezium_unavailable_value":"__debezium_unavailable_value"}"#;
/// The UUID that is named by its bytes.
const UUID: &str = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

/// The places of the fields of `row` that hold it.
#[inline]
pub fn places(row: Value<'_>) -> Vec<usize> {
    let place = |(index, value)| is_stand_in(value).then_some(index);
    match row {
        Value::Struct(row) => row.values.iter().enumerate().filter_map(place).collect(),
        Value::Map(entries) => entries.iter().map(|(_, value)| value).enumerate().filter_map(place).collect(),
        _ => Vec::new(),
    }
}

#[inline]
fn is_stand_in(value: &Value<'_>) -> bool {
    match *value {
        Value::String(text) => matches!(text, TEXT | BASE64 | HSTORE),
        Value::Bytes(bytes) => bytes == TEXT.as_bytes(),
        Value::Array([Value::String(UUID)]) => true,
        Value::Array([only]) | Value::Map([(only, _)]) => is_stand_in(only),
        Value::Array(items) => items.len() == TEXT.len() && items.iter().zip(TEXT.bytes()).all(is_byte),
        _ => false,
    }
}

fn is_byte((item, byte): (&Value<'_>, u8)) -> bool {
    *item == Value::Int32(byte.into()) || *item == Value::Int64(byte.into())
}
