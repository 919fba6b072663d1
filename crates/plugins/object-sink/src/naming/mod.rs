//! Which object a record goes to: by a template, or under [`partitioned`] names.

mod clock;
mod data;
mod grouping;
mod lookup;
mod namer;
mod names;
pub(crate) mod partitioned;
mod path;
mod template;

use std::sync::Once;

use jiff::Timestamp;

pub(crate) use self::clock::{Clock, Moment, TimeSource, Year};
pub(crate) use self::grouping::Grouping;
pub(crate) use self::namer::Namer;
pub use self::names::{Arrangement, TopicNames};
pub(crate) use self::names::{Facts, Names, Recognizer};
pub(crate) use self::path::check as check_name;
pub(crate) use self::template::{Template, TemplateSyntax, Variable};
use crate::setting_names::SettingNames;

/// What a dialect says about names.
pub(crate) struct NamingConfig {
    /// Divides records among objects, and names those unless there is a `legacy` template.
    pub template: Template,
    /// Names each object by its first record.
    pub legacy: Option<Template>,
    /// What [`Grouping::of`] makes of `template`.
    pub grouping: Grouping,
    /// The end of the names that Java may have left out.
    pub unsure_suffix: &'static str,
    /// The most records in an object. 0 for no limit.
    pub max_records: u32,
    /// Whether a cut has one object for each schema, and not a new one at every change.
    pub is_per_schema: bool,
}

/// A connector's rules for names from a template. [`NamingConfig`] describes the fields that the two share.
pub(crate) struct Naming {
    template: Template,
    legacy: Option<Template>,
    grouping: Grouping,
    unsure_suffix: &'static str,
    max_records: u32,
    is_per_schema: bool,
    /// Whether `template` reads a record's data.
    has_data: bool,
    /// See [`Limits::max_segment_bytes`](culvert_storage::Limits::max_segment_bytes).
    max_segment_bytes: Option<usize>,
    names: &'static SettingNames,
    /// Guards the one warning about escaped keys.
    escaping: Once,
}

impl Naming {
    pub fn new(config: NamingConfig, max_segment_bytes: Option<usize>, names: &'static SettingNames) -> Self {
        let NamingConfig { template, legacy, grouping, unsure_suffix, max_records, is_per_schema } = config;
        let has_data = template.data().next().is_some();
        Self {
            template,
            legacy,
            grouping,
            unsure_suffix,
            max_records,
            is_per_schema,
            has_data,
            max_segment_bytes,
            names,
            escaping: Once::new(),
        }
    }

    /// The template that the objects are named by.
    fn spelling(&self) -> &Template {
        self.legacy.as_ref().unwrap_or(&self.template)
    }

    /// Whether the same name is written again for each new value of its key.
    pub fn is_named_by_key(&self) -> bool {
        self.keeps_latest() && self.legacy.is_none()
    }

    pub fn reads_value(&self) -> bool {
        self.template.data().any(|(_, variable)| variable.reads_value())
    }

    fn is_keyed(&self) -> bool {
        self.grouping != Grouping::Partition
    }

    /// Whether the wall clock gives other names at these two times.
    pub fn differs(&self, first: Timestamp, second: Timestamp) -> bool {
        self.legacy.iter().chain([&self.template]).any(|template| template.differs(first, second))
    }
}
