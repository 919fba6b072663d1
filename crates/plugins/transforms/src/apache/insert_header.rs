//! `InsertHeader` appends a fixed header.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Datum, Header, Literal, Record, Schema};
use culvert_simple_header as simple_header;

use crate::plugin::{Classes, Configured, copies};
use crate::text::Texts;

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "org.apache.kafka.connect.transforms.InsertHeader", keys: KEYS, configure }];

keys! {
    KEYS;
    /// The header's name.
    HEADER: Text = Key::new("header").required();
    /// The header's value, whose type is guessed as SimpleHeaderConverter does. It must be set, and may be empty.
    LITERAL: Text = Key::new("value.literal");
}

fn configure(section: &Section<'_>) -> Configured {
    if !section.is_set(&LITERAL) {
        section.error(&LITERAL, "this key is required");
    }
    let arena = Arena::default();
    let datum = section.parse(&LITERAL, |text| simple_header::parse(text, &arena))?;
    let header = Texts::default().header(section.get(&HEADER)?, datum, &arena);
    Some(copies(InsertHeader {
        name: header.name.into(),
        schema: datum.schema.cloned(),
        value: datum.value.into(),
        raw: header.raw.map(Box::from),
    }))
}

#[derive(Clone)]
struct InsertHeader {
    name: Box<str>,
    schema: Option<Schema>,
    value: Literal,
    raw: Option<Box<[u8]>>,
}

impl Transform for InsertHeader {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let schema = self.schema.clone().map(|schema| arena.keep(schema));
        let header = Header {
            name: arena.alloc_str(&self.name),
            datum: Datum { schema, value: self.value.copy_into(arena) },
            raw: self.raw.as_deref().map(|raw| &*arena.alloc_slice_copy(raw)),
        };
        let headers = arena.alloc_slice_fill_copy(record.headers.len() + 1, header);
        headers[..record.headers.len()].copy_from_slice(record.headers);
        record.headers = headers;
        Ok(Verdict::Keep)
    }
}
