//! `ExtractField` replaces a struct or a map with one of its fields.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::{Arena, Record};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};
use crate::reshape::member;

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.ExtractField");

choices! {
    /// How `field` is written.
    pub(crate) enum Syntax { Name = "V1", Path = "V2" }
}

keys! {
    KEYS;
    /// The field to keep. A struct must have it; a map without it gives null.
    FIELD: Text = Key::new("field").required();
    /// With `V1`, `field` is one name. With `V2` it is a path such as `a.b`, in which backticks enclose
    /// a name that holds dots.
    SYNTAX: Syntax = Key::new("field.syntax.version").default("V1");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let syntax = section.get(&SYNTAX);
    let use_defaults = plugin::uses_defaults(section);
    let path = section.parse(&FIELD, |text| match syntax {
        Syntax::Name => Ok(vec![text.to_owned()]),
        Syntax::Path => steps(text),
    })?;
    Some(copies(ExtractField { part, path, use_defaults }))
}

/// Splits at dots. Within backticks, a name ends at a backtick that ends a piece and has no backslash before it.
fn steps(path: &str) -> Result<Vec<String>, &'static str> {
    const UNCLOSED: &str = "a backtick opens a name, and none closes it before a dot or the end";
    let mut pieces = path.split('.');
    let mut steps = Vec::new();
    while let Some(piece) = pieces.next() {
        let Some(mut piece) = piece.strip_prefix('`') else {
            steps.push(piece.to_owned());
            continue;
        };
        let mut name = String::new();
        loop {
            match (piece.strip_suffix("\\`"), piece.strip_suffix('`')) {
                (Some(start), _) => name.extend([start, "`."]),
                (None, None) => name.extend([piece, "."]),
                (None, Some(end)) => break steps.push(name + end),
            }
            piece = pieces.next().ok_or(UNCLOSED)?;
        }
    }
    Ok(steps)
}

#[derive(Clone)]
struct ExtractField {
    part: Part,
    path: Vec<String>,
    use_defaults: bool,
}

impl Transform for ExtractField {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        for name in &self.path {
            *datum = member(*datum, name, self.use_defaults, arena)?;
        }
        Ok(Verdict::Keep)
    }
}
