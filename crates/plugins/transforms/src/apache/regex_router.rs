//! `RegexRouter` renames the topics that match a pattern.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_java::{JavaRegex, Replacement};
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Record};

use crate::memo::ByTopic;
use crate::plugin::{Classes, Configured, copies};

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
    let regex = section.parse(&REGEX, JavaRegex::new)?;
    let replacement = section.parse(&REPLACEMENT, |text| Replacement::new(text, &regex))?;
    Some(copies(RegexRouter { regex, replacement, routes: ByTopic::default() }))
}

#[derive(Clone)]
struct RegexRouter {
    regex: JavaRegex,
    replacement: Replacement,
    routes: ByTopic<Result<String, String>>,
}

impl Transform for RegexRouter {
    fn changes_data(&self) -> bool {
        false
    }

    fn routes(&self) -> bool {
        true
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let topic = record.topic;
        let route = self.routes.get(topic, || {
            if self.regex.matches(topic)? {
                self.regex.replace_first(topic, &self.replacement)
            } else {
                Ok(topic.to_owned())
            }
        });
        record.topic = arena.alloc_str(route.as_ref().map_err(|cause| Error::config(cause.clone()))?);
        Ok(Verdict::Keep)
    }
}
