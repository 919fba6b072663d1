//! Debezium's transforms, for the change events that its source connectors write.

mod added_field;
mod by_logical_table_router;
mod deletes;
mod dropped_fields;
mod extract_new_record_state;

use culvert_record::{Datum, Struct, Value};

use crate::plugin::{Classes, joined};

pub(crate) const TRANSFORMS: Classes =
    joined![by_logical_table_router::CLASSES, extract_new_record_state::CLASSES];

/// The fields of an envelope that hold the row.
const BEFORE: &str = "before";
const AFTER: &str = "after";
/// Debezium knows a change event by this end of its schema's name.
const ENVELOPE_SUFFIX: &str = ".Envelope";

/// The change event in `value`. A heartbeat, a schema change and JSON without a schema are none.
#[inline]
fn envelope<'a>(value: Datum<'a>) -> Option<&'a Struct<'a>> {
    match value.value {
        Value::Struct(envelope) if value.schema?.name.as_ref()?.ends_with(ENVELOPE_SUFFIX) => Some(envelope),
        _ => None,
    }
}
