//! What all kinds of plug-in share.

use std::collections::BTreeSet;
use std::sync::Arc;

use culvert_config::key_type::Text;
use culvert_config::{Key, KeyInfo, Section, class_matches, nearest, simple_name};

/// A replacement for one Java class.
pub struct Plugin<Configure> {
    /// The class's full name.
    pub class: &'static str,
    /// Its key table.
    pub keys: &'static [KeyInfo],
    /// Reads those keys. It returns `None` only after it has reported an error.
    pub configure: Configure,
}

impl<Configure> Plugin<Configure> {
    /// The plug-in whose class `key` names. An unknown class is reported, with those that exist.
    pub fn select(
        plugins: &[&'static Self],
        section: &Section<'_>,
        key: &Key<Text>,
    ) -> Option<&'static Self> {
        section.parse(key, |written| {
            Self::find(plugins, written).ok_or_else(|| unsupported(written, Self::classes(plugins)))
        })
    }

    pub(crate) fn find(plugins: &[&'static Self], written: &str) -> Option<&'static Self> {
        plugins.iter().copied().find(|plugin| class_matches(plugin.class, written))
    }

    pub(crate) fn info(&self, kind: PluginKind) -> PluginInfo {
        PluginInfo { kind, class: self.class, keys: self.keys }
    }

    pub(crate) fn classes(plugins: &[&'static Self]) -> impl Iterator<Item = &'static str> + Clone {
        plugins.iter().map(|plugin| plugin.class)
    }
}

pub(crate) fn unsupported(written: &str, mut classes: impl Iterator<Item = &'static str> + Clone) -> String {
    let names: BTreeSet<_> = classes.clone().map(simple_name).collect();
    let name = nearest(simple_name(written), names.iter().copied());
    let Some(class) = classes.find(|class| Some(simple_name(class)) == name) else {
        return format!("`{written}` is not supported");
    };
    let names = Vec::from_iter(names).join(", ");
    format!("`{written}` is not supported; the nearest class is {class}, and the choices are {names}")
}

/// A kind of plug-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are Connect's kinds")]
pub enum PluginKind {
    Sink,
    Source,
    Transformation,
    Predicate,
    Converter,
    HeaderConverter,
}

impl PluginKind {
    /// Connect's word for the kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sink => "sink",
            Self::Source => "source",
            Self::Transformation => "transformation",
            Self::Predicate => "predicate",
            Self::Converter => "converter",
            Self::HeaderConverter => "header_converter",
        }
    }
}

/// What all kinds of plug-in have in common.
#[derive(Clone, Copy)]
pub struct PluginInfo {
    /// What it does.
    pub kind: PluginKind,
    /// The class's full name.
    pub class: &'static str,
    /// Its key table.
    pub keys: &'static [KeyInfo],
}

/// Makes an instance for each task, so that caches need no locks.
pub type Factory<T> = Arc<dyn Fn() -> Box<T> + Send + Sync>;

/// Wraps a closure as a [`Factory`], and gives it the return type that makes `Box::new` coerce.
pub fn factory<T: ?Sized>(make: impl Fn() -> Box<T> + Send + Sync + 'static) -> Factory<T> {
    Arc::new(make)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_class_gets_the_nearest_in_full_and_the_others_in_short() {
        let classes = ["org.example.Filter", "org.example.Cast$Value", "org.older.Filter"];
        assert_eq!(
            unsupported("com.example.Cast", classes.into_iter().take(0)),
            "`com.example.Cast` is not supported"
        );
        assert_eq!(
            unsupported("org.example.CastValue", classes.into_iter()),
            "`org.example.CastValue` is not supported; the nearest class is org.example.Cast$Value, \
             and the choices are Cast$Value, Filter"
        );
    }
}
