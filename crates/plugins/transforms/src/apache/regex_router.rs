//! `RegexRouter` renames the topics that match a pattern.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::memo::ByTopic;
use crate::plugin::{Classes, Configured, copies};
use crate::renaming::Renaming;

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "org.apache.kafka.connect.transforms.RegexRouter", keys: KEYS, configure }];

keys! {
    KEYS;
    /// A Java regular expression. Topics that it does not match as a whole keep their names.
    REGEX: Text = Key::new("regex").required();
    /// The new topic, in which `$1` or `${name}` stands for a group, and a backslash protects the next character.
    REPLACEMENT: Text = Key::new("replacement").required();
}

fn configure(section: &Section<'_>) -> Configured {
    let renaming = Renaming::read(section, &REGEX, &REPLACEMENT)?;
    Some(copies(RegexRouter { renaming, routes: ByTopic::default() }))
}

#[derive(Clone)]
struct RegexRouter {
    renaming: Renaming,
    routes: ByTopic<Result<Option<String>, String>>,
}

impl Transform for RegexRouter {
    fn changes_data(&self) -> bool {
        false
    }

    fn routes(&self) -> bool {
        true
    }

    fn routes_with_slashes(&self) -> bool {
        self.renaming.adds_slashes
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let route = self.routes.get(record.topic, || self.renaming.apply(record.topic));
        if let Some(topic) = route.as_ref().map_err(|cause| Error::config(cause.clone()))? {
            record.topic = arena.alloc_str(topic);
        }
        Ok(Verdict::Keep)
    }
}
