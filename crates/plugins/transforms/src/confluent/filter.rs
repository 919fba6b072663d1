//! `Filter` keeps or drops the records in which a JSON path finds something.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record};

use crate::json_path::JsonPath;
use crate::plugin::{Classes, Configured, Part, copies, key_and_value};

pub(super) const CLASSES: Classes = key_and_value!("io.confluent.connect.transforms.Filter");

choices! {
    /// What becomes of a record that matches.
    pub(crate) enum OnMatch { Include = "include", Exclude = "exclude" }
}

choices! {
    /// What becomes of a record that cannot be tested.
    pub(crate) enum OnMissing { Fail = "fail", Include = "include", Exclude = "exclude" }
}

keys! {
    KEYS;
    /// A JSON path, such as `$[?(@.amount < 42)]`. A record matches if the path finds something.
    CONDITION: Text = Key::new("filter.condition").required();
    /// Whether the records that match are kept, or the others.
    ON_MATCH: OnMatch = Key::new("filter.type").required();
    /// For a null record, and one that lacks a field on the way to the path's first `[?(`.
    ON_MISSING: OnMissing = Key::new("missing.or.null.behavior").default("fail");
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let (on_match, on_missing) = (section.get(&ON_MATCH), section.get(&ON_MISSING));
    Some(copies(Filter { part, path: section.parse(&CONDITION, JsonPath::parse)?, on_match, on_missing }))
}

#[derive(Clone)]
struct Filter {
    part: Part,
    path: JsonPath,
    on_match: OnMatch,
    on_missing: OnMissing,
}

impl Transform for Filter {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let is_kept = match (self.path.select(self.part.of(record).value, arena)?, self.on_missing) {
            (Some([]), _) => self.on_match == OnMatch::Exclude,
            (Some(_), _) => self.on_match == OnMatch::Include,
            (None, OnMissing::Include) => true,
            (None, OnMissing::Exclude) => false,
            (None, OnMissing::Fail) => {
                return Err(Error::record(
                    "what `filter.condition` tests is missing or null; set `missing.or.null.behavior`",
                ));
            }
        };
        Ok(if is_kept { Verdict::Keep } else { Verdict::Drop })
    }
}
