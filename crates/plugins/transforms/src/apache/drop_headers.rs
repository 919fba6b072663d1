//! `DropHeaders` removes headers by name.

use bumpalo::collections::{CollectIn, Vec as BumpVec};
use culvert_config::key_type::List;
use culvert_config::{Key, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::plugin::{Classes, copies, names};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "org.apache.kafka.connect.transforms.DropHeaders",
    keys: KEYS,
    configure: |section| Some(copies(DropHeaders(names(section, &HEADERS)))),
}];

keys! {
    KEYS;
    /// The names of the headers to remove.
    HEADERS: List = Key::new("headers").required();
}

#[derive(Clone)]
struct DropHeaders(Vec<String>);

impl Transform for DropHeaders {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let kept = record.headers.iter().filter(|header| self.0.iter().all(|name| name != header.name));
        record.headers = kept.copied().collect_in::<BumpVec<'_, _>>(arena).into_bump_slice();
        Ok(Verdict::Keep)
    }
}
