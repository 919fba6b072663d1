/// One row of a key table. Parsing, `check` and the reference page all come from these.
#[derive(Clone, Copy, Debug)]
pub struct Key {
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

impl Key {
    /// An optional key without a default.
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, alias: None, kind, default: None, required: false, doc: "" }
    }

    /// Sets [`Key::alias`](#structfield.alias).
    pub const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    /// Sets [`Key::default`](#structfield.default).
    pub const fn default(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    /// Sets [`Key::required`](#structfield.required).
    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

/// Defines a table and a constant for each of its rows. A row's doc comment is its text in the manual.
///
/// ```
/// use culvert_config::{Key, Kind, keys};
///
/// keys! {
///     /// The keys of a kettle.
///     pub KEYS;
///     /// When to stop heating.
///     CELSIUS = Key::new("celsius", Kind::Integer(40, 100)).default("100");
/// }
/// assert_eq!(KEYS[0].doc.trim(), "When to stop heating.");
/// ```
#[macro_export]
macro_rules! keys {
    ($(#[$meta:meta])* $visibility:vis $table:ident; $($(#[doc = $doc:literal])+ $row:ident = $key:expr;)*) => {
        $(pub(crate) const $row: $crate::Key = $crate::Key { doc: concat!($($doc),+), ..$key };)*
        $(#[$meta])*
        $visibility const $table: &[$crate::Key] = &[$($row),*];
    };
}

/// One table with the rows of several, as a constant.
#[macro_export]
macro_rules! joined_keys {
    ($($table:expr),+ $(,)?) => {
        &{
            let mut all = [$crate::Key::new("", $crate::Kind::Ignored); 0 $(+ $table.len())+];
            let _rest = all.as_mut_slice();
            $(
                let (rows, _rest) = _rest.split_at_mut($table.len());
                rows.copy_from_slice($table);
            )+
            all
        }
    };
}
