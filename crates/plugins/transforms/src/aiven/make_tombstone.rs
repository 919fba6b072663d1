//! `MakeTombstone` drops a record's value and its schema.

use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Datum, Record};

use crate::plugin::{Classes, copies};

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "io.aiven.kafka.connect.transforms.MakeTombstone",
    keys: &[],
    configure: |_| Some(copies(MakeTombstone)),
}];

#[derive(Clone)]
struct MakeTombstone;

impl Transform for MakeTombstone {
    fn apply<'a>(&mut self, record: &mut Record<'a>, _: &'a Arena) -> Result<Verdict, Error> {
        record.value = Datum::NULL;
        Ok(Verdict::Keep)
    }
}
