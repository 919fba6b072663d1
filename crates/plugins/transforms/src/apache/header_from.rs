//! `HeaderFrom` copies or moves fields into headers.

use std::convert::Infallible;

use bumpalo::collections::Vec as BumpVec;
use culvert_config::key_type::List;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Record, Schema};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, entry_named, member, present};
use crate::text::Texts;

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.HeaderFrom");

choices! {
    /// What becomes of the fields.
    pub(crate) enum Operation { Move = "move", Copy = "copy" }
}

keys! {
    KEYS;
    /// The fields whose values become headers.
    FIELDS: List = Key::new("fields").required();
    /// A header name for each of `fields`.
    HEADERS: List = Key::new("headers").required();
    /// Whether the fields are removed (`move`) or stay (`copy`).
    OPERATION: Operation = Key::new("operation").required();
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let fields = names(section, &FIELDS);
    let headers = names(section, &HEADERS);
    if fields.len() != headers.len() && !fields.is_empty() && !headers.is_empty() {
        section.error(&HEADERS, format_args!("give one name for each of the {} `fields`", fields.len()));
    }
    let moves = match section.get(&OPERATION) {
        Operation::Move => true,
        Operation::Copy => false,
    };
    let use_defaults = plugin::uses_defaults(section);
    let rest = Reshaper::new(Without(if moves { fields.clone() } else { Vec::new() }), use_defaults);
    Some(copies(HeaderFrom { part, fields, headers, moves, use_defaults, rest, texts: Texts::default() }))
}

#[derive(Clone)]
struct HeaderFrom {
    part: Part,
    fields: Vec<String>,
    headers: Vec<String>,
    moves: bool,
    use_defaults: bool,
    rest: Reshaper<Without>,
    texts: Texts,
}

impl Transform for HeaderFrom {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = present(*self.part.of(record))?;
        let mut headers = BumpVec::with_capacity_in(record.headers.len() + self.headers.len(), arena);
        headers.extend_from_slice(record.headers);
        for (field, header) in self.fields.iter().zip(&self.headers) {
            headers.push(self.texts.header(header, member(datum, field, self.use_defaults, arena)?, arena));
        }
        record.headers = headers.into_bump_slice();
        // Java rebuilds a map even when it only copies, which can change the order.
        if self.moves || datum.schema.is_none() {
            *self.part.of(record) = self.rest.rearrange(datum, arena)?;
        }
        Ok(Verdict::Keep)
    }
}

/// The rule that keeps every field but these.
#[derive(Clone)]
struct Without(Vec<String>);

impl Rule for Without {
    type Edit = Infallible;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Infallible>, Error> {
        let kept = Column::all(schema).filter(|column| !self.0.contains(&column.field.name));
        Ok(Outline::like(schema, kept).required())
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Infallible>> {
        let moved: Vec<_> = self.0.iter().map(|name| entry_named(entries, name)).collect();
        let mut slots = MapDraft::copy_of(entries).finish();
        slots.retain(|slot| !moved.contains(&slot.from));
        slots
    }
}
