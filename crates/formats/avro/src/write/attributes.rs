//! A Connect schema's attributes, as the JSON that an Avro schema holds.

use bumpalo::Bump;
use culvert_record::{Definition, Logical, Type, Value, java};
use serde_json::Value as Json;

use super::debezium::NativeType;
use super::decimal::DecimalType;
use super::names;
use crate::vocabulary::{DEBEZIUM_TYPE, is_plain_key, is_union, parameter};
use crate::{Options, Properties};

/// The properties of the Avro type for `schema`, in Java's order.
pub fn properties(schema: &Definition, options: Options) -> Properties {
    let mut properties = Properties::new();
    let mut put = |key: &str, value: Json| {
        if !value.is_null() {
            properties.insert(key.to_owned(), value);
        }
    };
    let logical = schema.logical();
    let decimal = DecimalType::of(schema, options);
    if let Some(decimal) = decimal {
        put("scale", decimal.scale.into());
        put("precision", decimal.precision.into());
    }
    let native = NativeType::of(schema, options);
    if let Some(NativeType::Decimal(digits)) = native {
        put("scale", digits.scale.into());
        put("precision", digits.precision.into());
    }
    if options.meta_data {
        let mut parameters = Properties::new();
        for (key, value) in schema.parameters.iter().filter(|(key, _)| key != parameter::FIELD_DEFAULT) {
            let value = decimal.and_then(|decimal| decimal.parameter(key)).unwrap_or_else(|| value.clone());
            parameters.insert(key.clone(), value.into());
        }
        put("connect.doc", schema.doc.clone().into());
        put("connect.version", schema.version.into());
        put("connect.parameters", (!parameters.is_empty()).then_some(parameters).into());
        if schema.parameter(parameter::FIELD_DEFAULT).is_none() {
            put("connect.default", default(schema, options).into());
        }
        put("connect.name", schema.name.clone().filter(|_| native.is_none()).into());
        match schema.ty {
            Type::Int8 => put("connect.type", "int8".into()),
            Type::Int16 => put("connect.type", "int16".into()),
            _ => {}
        }
    }
    let logical_type = logical.map(|logical| match logical {
        Logical::Decimal { .. } => "decimal",
        Logical::Date => "date",
        Logical::Time => "time-millis",
        Logical::Timestamp => "timestamp-millis",
    });
    put("logicalType", logical_type.or(native.map(NativeType::logical_name)).into());
    put(DEBEZIUM_TYPE, native.and(schema.name.clone()).into());
    for (key, value) in schema.parameters.iter().filter(|(key, _)| key.starts_with("avro")) {
        put(key, value.as_str().into());
    }
    properties
}

/// The schema's default, in Avro's notation, if it has one there.
pub fn default(schema: &Definition, options: Options) -> Option<Json> {
    Some(json(schema, schema.default.as_ref()?.value(&Bump::new()), options)).filter(|json| !json.is_null())
}

fn json(schema: &Definition, value: Value<'_>, options: Options) -> Json {
    let latin1 = |bytes: &[u8]| Json::String(bytes.iter().copied().map(char::from).collect());
    let float = |text: String| text.parse().map_or(Json::String(text), Json::Number);
    let bump = Bump::new();
    let value = match NativeType::of(schema, options) {
        Some(native) => native.convert(value, &bump).unwrap_or(Value::Null),
        None => value,
    };
    match (value, &schema.ty) {
        (Value::Boolean(truth), _) => truth.into(),
        (Value::Int8(number), _) => number.into(),
        (Value::Int16(number), _) => number.into(),
        (Value::Int32(number) | Value::Date(number) | Value::Time(number), _) => number.into(),
        (Value::Int64(number) | Value::Timestamp(number), _) => number.into(),
        (Value::Float32(_) | Value::Float64(_), _) => float(java::text(value).to_string()),
        (Value::String(_) | Value::Utf16(_), _) => java::text(value).to_string().into(),
        (Value::Bytes(bytes), _) => latin1(bytes),
        (Value::Decimal(decimal), _) => {
            let ty = DecimalType::of(schema, options);
            let Some(scaled) = ty.and_then(|ty| decimal.rescale(ty.scale, &bump)) else { return Json::Null };
            let mut bytes = Vec::new();
            super::encoder::sign_extend(&mut bytes, scaled.unscaled, ty.and_then(|ty| ty.size).unwrap_or(0));
            latin1(&bytes)
        }
        (Value::Array(all), Type::Array(items)) => {
            all.iter().map(|&item| json(items, item, options)).collect()
        }
        (Value::Map(all), Type::Map { keys, values }) if is_plain_key(keys, options) => all
            .iter()
            .map(|&(key, value)| (java::text(key).to_string(), json(values, value, options)))
            .collect(),
        (Value::Map(all), Type::Map { keys, values }) => all
            .iter()
            .map(|&(key, value)| vec![json(keys, key, options), json(values, value, options)])
            .collect(),
        (Value::Struct(record), _) if is_union(schema) => {
            let branch = record.fields().find(|&(_, value)| value != Value::Null);
            branch.map(|(field, value)| json(&field.schema, value, options)).into()
        }
        (Value::Struct(record), _) => record
            .fields()
            .filter_map(|(field, value)| {
                let value = match value {
                    Value::Null => default(&field.schema, options).into(),
                    _ => json(&field.schema, value, options),
                };
                Some((names::simple(&field.name, options).ok()?, value))
            })
            .collect(),
        (Value::Null | Value::Array(_) | Value::Map(_), _) => Json::Null,
    }
}
