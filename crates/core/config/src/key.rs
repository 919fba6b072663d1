//! Keys, and the tables that list them.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::key_type::{KeyType, Number};

/// A key whose value has the type `T`. [`Section::get`](crate::Section::get) reads it.
pub struct Key<T> {
    info: KeyInfo,
    value: PhantomData<fn() -> T>,
}

/// One row of a key table. `check`, the REST API's validation and the reference page all come from these.
#[derive(Clone, Copy, Debug)]
pub struct KeyInfo {
    /// The key as it is written.
    pub name: &'static str,
    /// Another spelling, which counts only when `name` is unset.
    pub alias: Option<&'static str>,
    /// The values that it takes.
    pub kind: Kind,
    /// The text that stands in when it is unset.
    pub default: Option<&'static str>,
    /// Whether leaving it out is an error.
    pub required: bool,
    /// What it does, in Markdown.
    pub doc: &'static str,
}

/// The values that a key takes. All are trimmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any text.
    Text,
    /// Text that no message may repeat.
    Secret,
    /// `true` or `false`, in any case.
    Boolean,
    /// A whole number between the two bounds, inclusive.
    Integer(i64, i64),
    /// Items between commas.
    List,
    /// One of these words, in any case.
    Choice(&'static [&'static str]),
    /// Anything: the key is accepted for Java's sake, and has no effect.
    Ignored,
}

impl<T: KeyType> Key<T> {
    /// An optional key without a default.
    pub const fn new(name: &'static str) -> Self {
        let info = KeyInfo { name, alias: None, kind: T::KIND, default: None, required: false, doc: "" };
        Self { info, value: PhantomData }
    }

    /// Sets [`KeyInfo::alias`].
    pub const fn alias(mut self, alias: &'static str) -> Self {
        self.info.alias = Some(alias);
        self
    }

    /// Sets [`KeyInfo::default`](KeyInfo#structfield.default).
    pub const fn default(mut self, default: &'static str) -> Self {
        self.info.default = Some(default);
        self
    }

    /// Sets [`KeyInfo::required`].
    pub const fn required(mut self) -> Self {
        self.info.required = true;
        self
    }

    /// Sets [`KeyInfo::doc`], and finishes a row of [`keys!`](crate::keys).
    pub const fn documented(mut self, doc: &'static str) -> Self {
        self.info.doc = doc;
        self
    }

    /// The key's row. Unlike dereferencing, this works in a constant.
    pub const fn info(&self) -> &KeyInfo {
        &self.info
    }
}

impl<T: Number> Key<T> {
    /// Takes only the numbers from `min` to `max`, inclusive.
    pub const fn range(mut self, min: i64, max: i64) -> Self {
        let Kind::Integer(type_min, type_max) = T::KIND else { unreachable!() };
        assert!(type_min <= min && max <= type_max, "the key's type cannot hold this range");
        self.info.kind = Kind::Integer(min, max);
        self
    }

    /// Takes only the numbers from `min` up to the largest of its type.
    pub const fn at_least(self, min: i64) -> Self {
        let Kind::Integer(_, type_max) = T::KIND else { unreachable!() };
        self.range(min, type_max)
    }
}

impl<T> Deref for Key<T> {
    type Target = KeyInfo;

    fn deref(&self) -> &KeyInfo {
        &self.info
    }
}

/// Defines a table, and a constant for each of its rows. A row has a [type](crate::key_type), and its doc comment is
/// its text in the manual.
///
/// ```
/// use culvert_config::{Config, Key, Settings, choices, keys};
///
/// choices! {
///     /// What a kettle does once the water is hot.
///     pub enum Finish { Stop = "stop", KeepWarm = "keep.warm" }
/// }
///
/// keys! {
///     /// The keys of a kettle.
///     KEYS;
///     /// When to stop heating.
///     CELSIUS: u8 = Key::new("celsius").range(40, 100).default("100");
///     /// What happens then.
///     FINISH: Finish = Key::new("finish").default("stop");
/// }
///
/// let config = Config::new(Settings::new("kettle.properties", [("finish", "KEEP.WARM")]));
/// let section = config.root();
/// section.declare(KEYS);
/// assert_eq!(section.get(&CELSIUS), 100);
/// assert_eq!(section.get(&FINISH), Finish::KeepWarm);
/// ```
#[macro_export]
macro_rules! keys {
    (
        $(#[$meta:meta])* $visibility:vis $table:ident;
        $($(#[doc = $doc:literal])+ $row:ident: $type:ty = $key:expr;)*
    ) => {
        $(pub(crate) const $row: $crate::Key<$type> = $crate::Key::<$type>::documented($key, concat!($($doc),+));)*
        $(#[$meta])*
        $visibility const $table: &[$crate::KeyInfo] = &[$(*$row.info()),*];
    };
}

/// One table with the rows of several, as a constant.
#[macro_export]
macro_rules! joined_keys {
    ($($table:expr),+ $(,)?) => {
        &{
            let blank = $crate::Key::<$crate::key_type::Ignored>::new("");
            let mut all = [*blank.info(); 0 $(+ $table.len())+];
            let _rest = all.as_mut_slice();
            $(
                let (rows, _rest) = _rest.split_at_mut($table.len());
                rows.copy_from_slice($table);
            )+
            all
        }
    };
}
