//! What `ExtractNewRecordState` does with a deleted row. Debezium sends two records for one: an event, and a tombstone.

use culvert_config::{Key, Section, choices, keys};

choices! {
    pub(crate) enum Mode {
        Drop = "drop",
        Tombstone = "tombstone",
        Rewrite = "rewrite",
        RewriteWithTombstone = "rewrite-with-tombstone",
        DeleteToTombstone = "delete-to-tombstone",
    }
}

choices! {
    pub(crate) enum OldMode { Drop = "drop", Rewrite = "rewrite", None = "none" }
}

keys! {
    pub(super) KEYS;
    /// What a deleted row gives: nothing (`drop`), one tombstone (`tombstone`, `delete-to-tombstone`), or its last state
    /// with `__deleted`, perhaps followed by the tombstone. Without this key and the next three, it is `tombstone`.
    MODE: Option<Mode> = Key::new("delete.tombstone.handling.mode");
    /// The older key for the delete event alone. With `none`, it becomes a tombstone.
    OLD_MODE: Option<OldMode> = Key::new("delete.handling.mode");
    /// The oldest key for the delete event: `true` is `drop`, and `false` is `none`. Beside an older key, it is `true`.
    DROPS_EVENTS: Option<bool> = Key::new("drop.deletes");
    /// The older key for the tombstone after that event. Beside an older key, it is `true`.
    DROPS_TOMBSTONES: Option<bool> = Key::new("drop.tombstones");
}

#[derive(Clone, Copy)]
pub(super) struct Deletes {
    pub event: DeleteEvent,
    pub keeps_tombstones: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeleteEvent {
    Dropped,
    /// A null under the row's schema.
    NullRow,
    /// A null without a schema.
    Tombstone,
    /// The row as it was. Every row then says whether it is deleted.
    Marked,
}

impl Deletes {
    pub fn read(section: &Section<'_>) -> Self {
        let old_keys = [OLD_MODE.info(), DROPS_EVENTS.info(), DROPS_TOMBSTONES.info()];
        let old_keys = Vec::from_iter(old_keys.into_iter().filter(|key| section.is_given(key)));
        match section.get(&MODE) {
            Some(mode) => {
                for key in old_keys {
                    section.warn(key, format_args!("has no effect beside `{}`", MODE.name));
                }
                Self::of(mode)
            }
            None if old_keys.is_empty() => {
                let note =
                    "a delete gives a tombstone, as from Debezium 3.2 on; `drop` gives nothing, as before";
                section.note(&MODE, note);
                Self::of(Mode::Tombstone)
            }
            None => Self::read_old_keys(section),
        }
    }

    fn of(mode: Mode) -> Self {
        let event = match mode {
            Mode::Drop => DeleteEvent::Dropped,
            Mode::Tombstone => DeleteEvent::NullRow,
            Mode::DeleteToTombstone => DeleteEvent::Tombstone,
            Mode::Rewrite | Mode::RewriteWithTombstone => DeleteEvent::Marked,
        };
        Self { event, keeps_tombstones: mode == Mode::RewriteWithTombstone }
    }

    fn read_old_keys(section: &Section<'_>) -> Self {
        let event = match (section.get(&OLD_MODE), section.get(&DROPS_EVENTS)) {
            (Some(OldMode::Rewrite), _) => DeleteEvent::Marked,
            (Some(OldMode::None), _) | (None, Some(false)) => DeleteEvent::NullRow,
            (Some(OldMode::Drop), _) | (None, Some(true) | None) => DeleteEvent::Dropped,
        };
        let keeps_tombstones = section.get(&DROPS_TOMBSTONES) == Some(false);
        if event == DeleteEvent::Dropped && !keeps_tombstones {
            section
                .note(&MODE, "no delete gets through, as before Debezium 3.2; with `tombstone`, each does");
        }
        Self { event, keeps_tombstones }
    }
}
