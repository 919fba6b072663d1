//! `HasHeaderKey` holds for records that have a header of some name.

use culvert_config::key_type::Text;
use culvert_config::{Key, keys};
use culvert_plugin::{Predicate, PredicatePlugin, factory};
use culvert_record::Record;

pub(super) static PLUGIN: PredicatePlugin = PredicatePlugin {
    class: "org.apache.kafka.connect.transforms.predicates.HasHeaderKey",
    keys: KEYS,
    configure: |section| {
        let name = section.get(&NAME)?.to_owned();
        Some(factory::<dyn Predicate>(move || Box::new(HasHeaderKey(name.clone()))))
    },
};

keys! {
    KEYS;
    /// The header's name.
    NAME: Text = Key::new("name").required();
}

struct HasHeaderKey(String);

impl Predicate for HasHeaderKey {
    fn reads_headers(&self) -> bool {
        true
    }

    fn test(&mut self, record: &Record<'_>) -> bool {
        record.headers.iter().any(|header| header.name == self.0)
    }
}
