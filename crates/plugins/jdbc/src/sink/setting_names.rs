//! How a vendor spells the settings that a task's errors point to.

pub struct SettingNames {
    pub key_mode: &'static str,
    pub key_fields: &'static str,
    pub field_filter: &'static str,
    /// The key and the value with which a missing table is created.
    pub creation: &'static str,
    /// The key and the value with which a missing column is added.
    pub evolution: &'static str,
}
