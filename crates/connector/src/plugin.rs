use std::sync::Arc;

use culvert_config::{Key, Section, class_matches};

use crate::{ConverterPlugin, PredicatePlugin, SinkPlugin, TransformPlugin};

/// A replacement for one Java class.
pub struct Plugin<Configure> {
    /// The class's full name.
    pub class: &'static str,
    /// Its key table.
    pub keys: &'static [Key],
    /// Reads those keys. It returns `None` only after it has reported an error.
    pub configure: Configure,
}

impl<Configure> Plugin<Configure> {
    /// The plug-in whose class `key` names. An unknown class is reported, with those that exist.
    pub fn select(plugins: &[&'static Self], section: &Section<'_>, key: &Key) -> Option<&'static Self> {
        section.parse(key, |written| {
            plugins.iter().copied().find(|plugin| class_matches(plugin.class, written)).ok_or_else(|| {
                let classes: Vec<_> = plugins.iter().map(|plugin| plugin.class).collect();
                format!("`{written}` is not supported; use one of {}", classes.join(", "))
            })
        })
    }
}

/// Every plug-in of a binary.
pub struct Plugins {
    /// The choices for `connector.class`.
    pub sinks: &'static [&'static SinkPlugin],
    /// The choices for `key.converter`, `value.converter` and `header.converter`.
    pub converters: &'static [&'static ConverterPlugin],
    /// The choices for `transforms.<alias>.type`.
    pub transforms: &'static [&'static TransformPlugin],
    /// The choices for `predicates.<alias>.type`.
    pub predicates: &'static [&'static PredicatePlugin],
}

/// Makes an instance for each task, so that caches need no locks.
pub type Factory<T> = Arc<dyn Fn() -> Box<T> + Send + Sync>;

/// Wraps a closure as a [`Factory`], and gives it the return type that makes `Box::new` coerce.
pub fn factory<T: ?Sized>(make: impl Fn() -> Box<T> + Send + Sync + 'static) -> Factory<T> {
    Arc::new(make)
}
