use culvert_java::MILLIS_PER_DAY;
use culvert_java::hash::{fold, string_hash};
use num_bigint::Sign;

use crate::Value;

/// `hashCode`. Java's differs from run to run for bytes and structs; here they hash by content.
pub fn hash_code(value: Value<'_>) -> i32 {
    let long = |bits: i64| (bits ^ (bits >> 32)) as i32;
    match value {
        Value::Null => 0,
        Value::Boolean(true) => 1231,
        Value::Boolean(false) => 1237,
        Value::Int8(number) => number.into(),
        Value::Int16(number) => number.into(),
        Value::Int32(number) => number,
        Value::Int64(number) | Value::Timestamp(number) => long(number),
        Value::Float32(number) => number.to_bits().cast_signed(),
        Value::Float64(number) => long(number.to_bits().cast_signed()),
        Value::String(text) => string_hash(text),
        Value::Utf16(units) => fold(0, units.iter().copied()),
        Value::Bytes(bytes) => fold(1, bytes.iter().copied()),
        Value::Decimal(decimal) => {
            let (sign, words) = decimal.to_bigint().to_u32_digits();
            let magnitude = fold(0, words.into_iter().rev().map(u32::cast_signed));
            fold(if sign == Sign::Minus { magnitude.wrapping_neg() } else { magnitude }, [decimal.scale])
        }
        Value::Date(days) => long(i64::from(days) * MILLIS_PER_DAY),
        Value::Time(millis) => long(millis.into()),
        Value::Array(items) => fold(1, items.iter().copied().map(hash_code)),
        Value::Map(entries) => {
            entries.iter().map(|&(key, value)| hash_code(key) ^ hash_code(value)).fold(0, i32::wrapping_add)
        }
        Value::Struct(record) => hash_code(Value::Array(record.values)),
    }
}
