//! What all kinds of plug-in share.

use std::collections::BTreeSet;
use std::sync::Arc;

use culvert_config::key_type::Text;
use culvert_config::{Key, KeyInfo, Section, class_matches, simple_name};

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
    match classes.find(|class| is_slip_for(written, class)) {
        Some(class) => format!("`{written}` is not supported; did you mean {class}?"),
        None => format!(
            "`{written}` is not supported, and Java plug-ins cannot be loaded; Culvert has {}",
            Vec::from_iter(names).join(", ")
        ),
    }
}

/// Few letters part classes that do other jobs, as in `GcsSinkConnector` and `JmsSinkConnector`, and another vendor's
/// `Filter` is not Apache's. So the simple name may have one slip, or else the package a few.
fn is_slip_for(written: &str, class: &str) -> bool {
    let slips = |meant: &str| strsim::damerau_levenshtein(&written.to_lowercase(), &meant.to_lowercase());
    let lacks_side = class.strip_suffix("$Value").is_some_and(|outer| class_matches(outer, written));
    let has_its_name = simple_name(written) == simple_name(class);
    lacks_side || slips(class) <= if has_its_name { 3 } else { 1 } || slips(simple_name(class)) <= 1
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
    fn only_a_misspelt_class_gets_a_suggestion() {
        let classes = ["org.example.Filter", "org.example.Cast$Value", "org.example.gcs.GcsSink"];
        for (written, meant) in [
            ("org.example.CastValue", "org.example.Cast$Value"),
            ("org.example.Cast", "org.example.Cast$Value"),
            ("org.exmaple.Filter", "org.example.Filter"),
            ("Fliter", "org.example.Filter"),
        ] {
            let message = unsupported(written, classes.into_iter());
            assert_eq!(message, format!("`{written}` is not supported; did you mean {meant}?"));
        }
        for written in ["io.debezium.transforms.Filter", "org.example.jms.JmsSink", "JmsSink"] {
            let message = unsupported(written, classes.into_iter());
            assert!(
                message.ends_with("cannot be loaded; Culvert has Cast$Value, Filter, GcsSink"),
                "{message}"
            );
        }
    }
}
