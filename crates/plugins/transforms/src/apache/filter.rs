//! `Filter` drops every record that it is given, so its predicate decides.

use culvert_config::Severity;
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::plugin::{Classes, copies};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "org.apache.kafka.connect.transforms.Filter",
    keys: &[],
    configure: |section| {
        if section.raw("predicate").is_none_or(str::is_empty) {
            section.report(Severity::Warning, "predicate", "without a predicate, Filter drops every record");
        }
        Some(copies(Filter))
    },
}];

#[derive(Clone)]
struct Filter;

impl Transform for Filter {
    fn apply<'a>(&mut self, _: &mut Record<'a>, _: &'a Arena) -> Result<Verdict, Error> {
        Ok(Verdict::Drop)
    }
}
