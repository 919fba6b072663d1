//! The keys of Confluent's [`ExtractTopic`].

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_plugin::TransformPlugin;

use crate::extract_topic::{ExtractTopic, Source};
use crate::json_path::JsonPath;
use crate::plugin::{self, Classes, Configured, Part, copies, joined, key_and_value};

pub(super) const CLASSES: Classes = joined![OF_PARTS, OF_HEADER];
const OF_PARTS: Classes = key_and_value!("io.confluent.connect.transforms.ExtractTopic");
const OF_HEADER: Classes = &[&TransformPlugin {
    class: "io.confluent.connect.transforms.ExtractTopic$Header",
    keys: KEYS,
    configure: configure_header,
}];

choices! {
    /// How `field` is written.
    pub(crate) enum Format { Plain = "PLAIN", JsonPath = "JSON_PATH" }
}

keys! {
    KEYS;
    /// The field or the header that holds the new topic. Unset, the whole key or value does.
    FIELD: Text = Key::new("field");
    /// Whether `field` is one name, which it is if this is unset, or a path such as `$.order.region`.
    FORMAT: Option<Format> = Key::new("field.format");
    /// Whether a record with no such name keeps its topic. Otherwise it fails.
    SKIPS_MISSING: bool = plugin::SKIPS_MISSING;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let source = match (section.given(&FIELD), section.get(&FORMAT)) {
        (None, _) => Source::Whole(part),
        (Some(_), Some(Format::JsonPath)) => Source::Path(part, section.parse(&FIELD, JsonPath::parse)?),
        (Some(name), Some(Format::Plain) | None) => Source::Field(part, name.to_owned()),
    };
    Some(copies(ExtractTopic::new(section, source)))
}

fn configure_header(section: &Section<'_>) -> Configured {
    if section.get(&FORMAT) == Some(Format::JsonPath) {
        section.error(&FORMAT, "a header is found by its name alone; remove this key");
    }
    let Some(name) = section.given(&FIELD) else {
        section.error(&FIELD, "name the header");
        return None;
    };
    Some(copies(ExtractTopic::new(section, Source::Header(name.to_owned()))))
}
