//! What the plug-ins' definitions share.

use culvert_config::key_type::List;
use culvert_config::{Key, Section};
use culvert_plugin::{Factory, Transform, TransformPlugin, factory};
use culvert_record::{Datum, Record};

/// A row that most tables share.
pub(crate) const USE_DEFAULTS: Key<bool> = Key::new("replace.null.with.default").default("false");

/// A row that Confluent's and Aiven's tables share.
pub(crate) const SKIPS_MISSING: Key<bool> = Key::new("skip.missing.or.null").default("false");

/// The value of [`USE_DEFAULTS`].
pub(crate) fn uses_defaults(section: &Section<'_>) -> bool {
    section.replaces_nulls(&USE_DEFAULTS, true)
}

/// What a `$Key` or a `$Value` class works on.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Key,
    Value,
}

impl Part {
    #[inline]
    pub fn of<'r, 'a>(self, record: &'r mut Record<'a>) -> &'r mut Datum<'a> {
        match self {
            Self::Key => &mut record.key,
            Self::Value => &mut record.value,
        }
    }
}

/// The Java classes that a file or a vendor's folder replaces.
pub(crate) type Classes = &'static [&'static TransformPlugin];

/// The [`Classes`] `$Key` and `$Value` of each given class, from the `KEYS` and `configure` in scope.
macro_rules! key_and_value {
    ($($class:literal),+ $(,)?) => {
        &[$(
            &culvert_plugin::TransformPlugin {
                class: concat!($class, "$Key"),
                keys: KEYS,
                configure: |section| configure(section, $crate::plugin::Part::Key),
            },
            &culvert_plugin::TransformPlugin {
                class: concat!($class, "$Value"),
                keys: KEYS,
                configure: |section| configure(section, $crate::plugin::Part::Value),
            },
        )+]
    };
}
pub(crate) use key_and_value;

/// Several lists of [`Classes`] as one, in a constant.
macro_rules! joined {
    ($($list:expr),+ $(,)?) => {
        &{
            let filler = [$($list[0]),+][0];
            let mut all = [filler; 0 $(+ $list.len())+];
            let _rest = all.as_mut_slice();
            $(
                let (classes, _rest) = _rest.split_at_mut($list.len());
                classes.copy_from_slice($list);
            )+
            all
        }
    };
}
pub(crate) use joined;

/// What a transform's `configure` returns.
pub(crate) type Configured = Option<Factory<dyn Transform>>;

/// Gives each task a copy of `transform`.
pub(crate) fn copies(transform: impl Transform + Clone + Send + Sync + 'static) -> Factory<dyn Transform> {
    factory::<dyn Transform>(move || Box::new(transform.clone()))
}

/// The items of a list, of which a required one must have at least one.
pub(crate) fn names(section: &Section<'_>, key: &Key<List>) -> Vec<String> {
    let names = section.get(key);
    if key.required && names.is_empty() && section.is_given(key) {
        section.error(key, "list at least one name");
    }
    names.into_iter().map(str::to_owned).collect()
}
