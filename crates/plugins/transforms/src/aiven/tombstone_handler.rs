//! The key of Aiven's [`TombstoneHandler`].

use culvert_config::{Key, Section, choices, keys};
use culvert_plugin::TransformPlugin;

use crate::plugin::{Classes, Configured, copies};
use crate::tombstone_handler::TombstoneHandler;

pub(super) const CLASSES: Classes = &[&TransformPlugin {
    class: "io.aiven.kafka.connect.transforms.TombstoneHandler",
    keys: KEYS,
    configure,
}];

choices! {
    /// What a tombstone leads to.
    pub(crate) enum Behavior { DropSilent = "drop_silent", DropWarn = "drop_warn", Fail = "fail" }
}

keys! {
    KEYS;
    /// Whether a tombstone is dropped, dropped with a warning, or fails.
    BEHAVIOR: Behavior = Key::new("behavior").required();
}

fn configure(section: &Section<'_>) -> Configured {
    Some(copies(match section.get(&BEHAVIOR) {
        Behavior::DropSilent => TombstoneHandler::Drop,
        Behavior::DropWarn => TombstoneHandler::Warn { dropped: 0 },
        Behavior::Fail => TombstoneHandler::Fail,
    }))
}
