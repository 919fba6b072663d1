//! Java's strings and objects as text.

use jni::objects::{JObject, JString};
use jni::{Env, jni_str};
use serde_json::Value as Json;

use super::bindings::{Arrays, Objects, SqlArray, SqlStruct};
use super::exception::{JavaError, JavaResult};

/// For a name or a message. Null is empty.
pub fn lossy(env: &Env<'_>, text: &JString<'_>) -> JavaResult<String> {
    if text.is_null() { Ok(String::new()) } else { Ok(text.try_to_string(env)?) }
}

/// Hands `take` a value's text, which must not be null.
pub fn exact<T>(env: &Env<'_>, text: &JString<'_>, take: impl FnOnce(&str) -> T) -> JavaResult<T> {
    let characters = text.mutf8_chars(env)?;
    let decoded = simd_cesu8::mutf8::decode(characters.to_bytes())
        .map_err(|_| JavaError::new("the text has half of a surrogate pair"))?;
    Ok(take(&decoded))
}

/// What the object's `toString` gives.
pub fn of_object(env: &mut Env<'_>, object: &JObject<'_>) -> JavaResult<String> {
    let text = Objects::text_of(env, object)?;
    lossy(env, &text)
}

/// An array or a struct as a JSON array of its members. What is neither a number nor a boolean becomes its text.
pub fn nested(env: &mut Env<'_>, object: &JObject<'_>) -> JavaResult<Json> {
    if object.is_null() {
        return Ok(Json::Null);
    }
    if let Ok(array) = env.as_cast::<SqlArray>(object) {
        let members = array.get_array(env)?;
        return members_of(env, &members);
    }
    if let Ok(record) = env.as_cast::<SqlStruct>(object) {
        let members = record.get_attributes(env)?;
        return members_of(env, &members);
    }
    if env.is_instance_of(object, jni_str!("[Ljava/lang/Object;"))? {
        return members_of(env, object);
    }
    if let Ok(bytes) = env.as_cast::<jni::objects::JByteArray>(object) {
        return Ok(base64_simd::STANDARD.encode_to_string(env.convert_byte_array(&*bytes)?).into());
    }
    if env.is_instance_of(object, jni_str!("java/sql/Blob"))?
        || env.is_instance_of(object, jni_str!("java/sql/Clob"))?
    {
        return Err(JavaError::new("the value holds a large object; select that by itself in a view"));
    }
    let text = of_object(env, object)?;
    let is_bare = env.is_instance_of(object, jni_str!("java/lang/Number"))?
        || env.is_instance_of(object, jni_str!("java/lang/Boolean"))?;
    let bare = if is_bare { text.parse().ok() } else { None };
    Ok(bare.unwrap_or(Json::String(text)))
}

fn members_of(env: &mut Env<'_>, array: &JObject<'_>) -> JavaResult<Json> {
    let mut members = Vec::new();
    for index in 0..Arrays::get_length(env, array)? {
        members.push(env.with_local_frame(16, |env| {
            let member = Arrays::get(env, array, index)?;
            nested(env, &member)
        })?);
    }
    Ok(members.into())
}
