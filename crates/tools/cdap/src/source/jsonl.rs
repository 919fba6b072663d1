//! A JSON object on each line.

use std::io::BufRead;

use culvert_record::{Arena, Schema, Struct, Value};

use super::NamedFieldsSender;
use super::text::Lines;
use culvert_job::json;

pub fn send(input: impl BufRead, output: &mut NamedFieldsSender<'_, '_>) -> anyhow::Result<()> {
    let mut lines = Lines::new(input);
    let mut arena = Arena::default();
    let mut first_fields = None;
    let is_fixed = output.schema.is_none() && output.sender.needs_fixed_fields();
    while let Some(line) = lines.next(output.sender)? {
        if line.text.trim().is_empty() {
            continue;
        }
        arena.reset();
        let parsed = json::parse(line.text, &arena).map_err(|cause| {
            output.sender.fault(line.number, format_args!("{cause}; each line must hold one JSON object"))
        })?;
        let value = match json::with_structs(parsed, &arena) {
            Value::Struct(record) if is_fixed => {
                let fields = first_fields.get_or_insert_with(|| record.schema.clone());
                let ordered = in_order(*record, fields, &arena)
                    .map_err(|cause| output.sender.fault(line.number, cause))?;
                Value::Struct(arena.alloc(ordered))
            }
            value => value,
        };
        output.send(line.number, value, &arena)?;
    }
    Ok(())
}

fn in_order<'a>(record: Struct<'a>, schema: &'a Schema, arena: &'a Arena) -> Result<Struct<'a>, String> {
    let values = arena.alloc_slice_fill_copy(schema.fields().len(), Value::Null);
    for (field, value) in record.fields() {
        let unknown = || {
            format!(
                "the first line has no `{}`, so CSV has no place for it; give the sink a `schema`",
                field.name
            )
        };
        values[schema.fields().iter().position(|known| known.name == field.name).ok_or_else(unknown)?] =
            value;
    }
    Ok(Struct { schema, values })
}
