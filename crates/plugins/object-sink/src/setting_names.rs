//! What the errors of a template and of its formats call the settings that they point to.

/// How a dialect spells each setting that an error of the engine may point to.
pub(crate) struct SettingNames {
    /// The key that chooses csv, jsonl and so on.
    pub format: &'static str,
    /// The key that copies a value's JSON as it arrived.
    pub verbatim: &'static str,
    /// The key of the vendor's template.
    pub template: &'static str,
    /// The key of the template that has Culvert's own variables.
    pub extended_template: &'static str,
    /// The key of the text before each name.
    pub name_prefix: &'static str,
    /// The key that selects legacy names.
    pub legacy_prefix: &'static str,
    /// The word that names objects by the time of writing.
    pub wall_clock: &'static str,
}
