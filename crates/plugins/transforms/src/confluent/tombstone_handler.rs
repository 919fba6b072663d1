//! The key of Confluent's [`TombstoneHandler`].

use culvert_config::{Key, Section, choices, keys};
use culvert_plugin::TransformPlugin;

use crate::plugin::{Classes, Configured, copies};
use crate::tombstone_handler::TombstoneHandler;

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "io.confluent.connect.transforms.TombstoneHandler", keys: KEYS, configure }];

choices! {
    /// What a tombstone leads to.
    pub(crate) enum Behavior { Ignore = "ignore", Warn = "warn", Fail = "fail" }
}

keys! {
    KEYS;
    /// Whether a tombstone is dropped, dropped with a warning, or fails.
    BEHAVIOR: Behavior = Key::new("behavior").default("warn");
}

fn configure(section: &Section<'_>) -> Configured {
    Some(copies(match section.get(&BEHAVIOR) {
        Behavior::Ignore => TombstoneHandler::Drop,
        Behavior::Warn => TombstoneHandler::Warn { dropped: 0 },
        Behavior::Fail => TombstoneHandler::Fail,
    }))
}
