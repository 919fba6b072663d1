//! `ExtractTimestamp` takes the record's timestamp from one of its fields.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_java::MILLIS_PER_DAY;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record, Value};

use crate::plugin::{Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{present, value_or_null};

pub(super) const CLASSES: Classes = key_and_value!("io.aiven.kafka.connect.transforms.ExtractTimestamp");

choices! {
    /// What a number counts.
    pub(crate) enum Resolution { Milliseconds = "milliseconds", Seconds = "seconds" }
}

keys! {
    KEYS;
    /// The field, which is a Timestamp, a Date or an int64.
    FIELD: Text = Key::new("field.name").required();
    /// What an int64 counts since 1970.
    RESOLUTION: Resolution = Key::new("timestamp.resolution").default("milliseconds");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let unit_millis = match section.get(&RESOLUTION) {
        Resolution::Milliseconds => 1,
        Resolution::Seconds => 1000,
    };
    Some(copies(ExtractTimestamp { part, field: section.get(&FIELD)?.to_owned(), unit_millis }))
}

#[derive(Clone)]
struct ExtractTimestamp {
    part: Part,
    field: String,
    unit_millis: i64,
}

impl Transform for ExtractTimestamp {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let refusal = |problem: &str| Error::record(format!("the field `{}` is {problem}", self.field));
        let millis = match value_or_null(present(*self.part.of(record))?, &self.field, arena)? {
            Value::Int64(count) => {
                count.checked_mul(self.unit_millis).ok_or_else(|| refusal("too far off"))?
            }
            Value::Timestamp(millis) => millis,
            Value::Date(days) => i64::from(days) * MILLIS_PER_DAY,
            Value::Time(millis) => millis.into(),
            Value::Null => return Err(refusal("missing or null")),
            other => return Err(refusal(&format!("{}, and not a Timestamp or an int64", other.type_name()))),
        };
        let is_from_source = record.offset < 0;
        if is_from_source && millis < 0 {
            return Err(refusal("before 1970, which Kafka does not store"));
        }
        record.timestamp = Some(millis);
        Ok(Verdict::Keep)
    }
}
