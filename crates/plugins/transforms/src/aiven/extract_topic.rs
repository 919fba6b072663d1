//! The keys of Aiven's [`ExtractTopic`].

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};

use crate::extract_topic::{ExtractTopic, Source};
use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};

pub(super) const CLASSES: Classes = key_and_value!("io.aiven.kafka.connect.transforms.ExtractTopic");

keys! {
    KEYS;
    /// The field that holds the new topic. Unset, the whole key or value does.
    FIELD: Text = Key::new("field.name");
    /// Whether a record with no such name keeps its topic. Otherwise it fails.
    SKIPS_MISSING: bool = plugin::SKIPS_MISSING;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let source =
        section.given(&FIELD).map_or(Source::Whole(part), |name| Source::Field(part, name.to_owned()));
    Some(copies(ExtractTopic::new(section, source)))
}
