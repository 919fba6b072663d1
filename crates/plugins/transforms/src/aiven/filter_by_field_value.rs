//! `FilterByFieldValue` keeps the records in which a field has a value, or those in which it has not.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_java::JavaRegex;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record, Value};

use crate::plugin::{Classes, Configured, Part, copies, joined, key_and_value};
use crate::reshape::member;
use crate::scalar::{self, Number};
use crate::text::Texts;

pub(super) const CLASSES: Classes = joined![OF_PARTS, AS_IN_THE_MANUAL];
const OF_PARTS: Classes = key_and_value!("io.aiven.kafka.connect.transforms.FilterByFieldValue");
const AS_IN_THE_MANUAL: Classes = &[&TransformPlugin {
    class: "io.aiven.kafka.connect.transforms.FilterByFieldValue",
    keys: KEYS,
    configure: |section| configure(section, Part::Value),
}];

keys! {
    KEYS;
    /// The field to test. Unset, the whole key or value is tested. A record in which that is null is always kept.
    FIELD: Text = Key::new("field.name");
    /// What the field must equal, as text or as a number.
    VALUE: Text = Key::new("field.value");
    /// In place of that, a Java regular expression that must be found in the field's text.
    PATTERN: Text = Key::new("field.value.pattern");
    /// Whether the records that match are kept, or the others.
    KEEPS_MATCHES: bool = Key::new("field.value.matches").default("true");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let keeps_matches = section.get(&KEEPS_MATCHES);
    let test = match (section.get(&VALUE), section.given(&PATTERN)) {
        (Some(text), None) => Test::Equals(text.to_owned(), Number::parse(text)),
        (None, Some(_)) => Test::Finds(Box::new(section.parse(&PATTERN, JavaRegex::new)?)),
        _ => {
            section.error(&VALUE, "set either this key or `field.value.pattern`");
            return None;
        }
    };
    let field = section.given(&FIELD).map(str::to_owned);
    Some(copies(FilterByFieldValue { part, field, test, keeps_matches, texts: Texts::default() }))
}

#[derive(Clone)]
enum Test {
    /// A text, and the number that it spells.
    Equals(String, Option<Number>),
    Finds(Box<JavaRegex>),
}

#[derive(Clone)]
struct FilterByFieldValue {
    part: Part,
    field: Option<String>,
    test: Test,
    keeps_matches: bool,
    texts: Texts,
}

impl FilterByFieldValue {
    fn matches<'a>(&mut self, value: Value<'a>, arena: &'a Arena) -> Result<bool, Error> {
        Ok(match (&self.test, value) {
            (_, Value::Null) => false,
            (Test::Equals(text, _), Value::Boolean(_)) => {
                text.eq_ignore_ascii_case(self.texts.of(value, arena))
            }
            (Test::Equals(text, number), _) => {
                number.is_some_and(|number| Number::of(value) == Some(number))
                    || text == self.texts.of(value, arena)
            }
            (Test::Finds(regex), _) => {
                regex.find(self.texts.of(value, arena), 0).map_err(scalar::too_costly)?.is_some()
            }
        })
    }
}

impl Transform for FilterByFieldValue {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let whole = *self.part.of(record);
        let value = match (whole.value, &self.field) {
            (Value::Null, _) => return Ok(Verdict::Keep),
            (Value::Struct(_), None) => return Err(Error::record("it is a struct; set `field.name`")),
            (value, None) => value,
            (_, Some(field)) => member(whole, field, true, arena)?.value,
        };
        Ok(if self.matches(value, arena)? == self.keeps_matches { Verdict::Keep } else { Verdict::Drop })
    }
}
