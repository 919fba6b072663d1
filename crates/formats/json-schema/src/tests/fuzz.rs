use culvert_testing::{fuzz, joined, split};

use super::*;
use crate::write::{declare, encode};

/// What is read is written as a source would.
#[test]
fn schemas_and_payloads() {
    let combined = json!({"allOf": [object(json!({"a": {"const": 1}})), object(json!({"b": {"default": "x", "type": "string"}}))]});
    let seeds =
        [joined([&everything().to_string()], AN_ORDER), joined([&combined.to_string()], r#"{"a":1}"#)];
    let options = options(&[NUMERIC_DECIMALS]);
    fuzz(&seeds, |input| {
        let (([text], payload), arena) = (split(input)?, Arena::default());
        let decoder = Decoder::new(&Documents::new(text, []).ok()?, None, options).ok()?;
        let datum = decoder.read(payload, &arena).ok()?;
        declare(datum.schema?, options).ok()?;
        encode(&mut Vec::new(), datum.schema?, datum.value, options).ok()
    });
}
