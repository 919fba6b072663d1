//! A row of an object that holds one part of each record.

use bumpalo::collections::Vec as BumpVec;
use culvert_json as json;
use culvert_record::{Arena, Datum, Value};

use super::{Cell, Field, Row, Stored};
use crate::format::{BareFormat, BareSyntax};

/// Puts the row's part into `stored`. `None` if the row is not what `format` writes.
pub(super) fn parse<'a>(
    row: Row<'a>,
    format: &BareFormat,
    stored: &mut Stored<'a>,
    arena: &'a Arena,
) -> Option<()> {
    let cell = match (row, &format.syntax) {
        (Row::Line(bytes), BareSyntax::Bytes { .. }) => Cell::Flat(bytes),
        (Row::Line(line), _) => {
            let text = simdutf8::basic::from_utf8(line).ok()?;
            if format.field == Field::Headers {
                stored.headers = json_headers(text, arena)?;
                return Some(());
            }
            json::is_one_value(text, arena).then_some(Cell::Json(text))?
        }
        (Row::Table(datum), _) if format.is_wrapped() => {
            let Value::Struct(wrapper) = datum.value else { return None };
            let (field, value) = wrapper.fields().next()?;
            Cell::Datum(Datum::new(&field.schema, value))
        }
        (Row::Table(datum), _) => Cell::Datum(datum),
        (Row::Joined(_), _) => return None,
    };
    match (format.field, cell) {
        (Field::Key, _) => stored.key = cell,
        (Field::Headers, Cell::Datum(datum)) => stored.headers = table_headers(datum.value, arena)?,
        (Field::Headers, _) => return None,
        _ => stored.value = cell,
    }
    Some(())
}

fn json_headers<'a>(text: &'a str, arena: &'a Arena) -> Option<&'a [(&'a str, Cell<'a>)]> {
    let mut array = None;
    let member = |_, text| {
        array = Some(text);
        Ok(())
    };
    json::members(text, arena, member).ok()?;
    let mut headers = BumpVec::new_in(arena);
    for &(name, cell) in super::json::headers(array?, arena).ok()? {
        let Cell::Json(text) = cell else { return None };
        headers.push((name, Cell::Text(json::string(text, arena)?)));
    }
    Some(headers.into_bump_slice())
}

fn table_headers<'a>(array: Value<'a>, arena: &'a Arena) -> Option<&'a [(&'a str, Cell<'a>)]> {
    let Value::Array(entries) = array else { return None };
    let mut headers = BumpVec::new_in(arena);
    for entry in entries {
        let Value::Struct(entry) = entry else { return None };
        let [Value::String(name), Value::String(text)] = *entry.values else { return None };
        headers.push((name, Cell::Text(text)));
    }
    Some(headers.into_bump_slice())
}
