use culvert_config::Section;
use culvert_record::{Arena, Record};

use crate::{Factory, Plugin};
use culvert_error::Error;

/// A transform class. Its section is `transforms.<alias>.`.
pub type TransformPlugin = Plugin<fn(&Section<'_>) -> Option<Factory<dyn Transform>>>;

/// A predicate class. Its section is `predicates.<alias>.`.
pub type PredicatePlugin = Plugin<fn(&Section<'_>) -> Option<Factory<dyn Predicate>>>;

/// What becomes of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The record goes on.
    Keep,
    /// The record is filtered out.
    Drop,
}

/// Changes records one by one. The result depends on the record alone, so that a replay repeats it.
pub trait Transform {
    /// Changes `record` in place. After an error, the record is in no particular state.
    ///
    /// A source's record goes to [`Record::partition`] if a transform sets that, and otherwise to its key's partition.
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error>;

    /// Whether a key, a value, a topic or a verdict may depend on [`Record::headers`]. A sink's records have their
    /// headers only if something reads them. A transform that only adds or removes headers does not.
    fn reads_headers(&self) -> bool {
        false
    }

    /// Whether the transform may change a record's topic.
    fn routes(&self) -> bool {
        false
    }

    /// Whether a topic that it gives may have a slash in it, and so add folders to an object's name.
    fn routes_with_slashes(&self) -> bool {
        self.routes()
    }

    /// Whether the transform may change or drop anything but a record's topic. A backup behind it is then not lossless.
    fn changes_data(&self) -> bool {
        true
    }

    /// Whether the transform gives records keys that the key converter has not read.
    fn makes_keys(&self) -> bool {
        false
    }
}

/// Chooses the records that a transform applies to.
pub trait Predicate {
    /// Whether [`Record::headers`] is read. They are converted only if something looks at them.
    fn reads_headers(&self) -> bool {
        false
    }

    /// Whether the predicate holds for `record`.
    fn test(&mut self, record: &Record<'_>) -> bool;
}
