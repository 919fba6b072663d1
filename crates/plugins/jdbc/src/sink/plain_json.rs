//! JSON without a schema. Its members go to columns by name, and each column decides on the type.

use std::sync::LazyLock;

use culvert_json::Shapes;
use culvert_record::java::{self, Entry};
use culvert_record::{Definition, Field, Schema, Type};

/// Stands in for the schema of a member, or of a key that is no object. Its type counts for nothing.
pub static ANY: LazyLock<Schema> = LazyLock::new(|| {
    Definition { name: Some("culvert.PlainJson".to_owned()), ..Definition::new(Type::String).optional() }
        .into()
});

/// Whether it is the stand-in.
pub fn is_any(schema: &Schema) -> bool {
    *schema == *ANY
}

/// Gives objects with the same names the same stand-in for a schema.
#[derive(Default)]
pub struct ObjectSchemas(Shapes<Schema>);

impl ObjectSchemas {
    /// A struct with a field of [`ANY`] in the place of each member.
    #[inline]
    pub fn of(&mut self, members: &[Entry<'_>]) -> &Schema {
        self.0.get(members, || {
            let field =
                |&(name, _): &Entry<'_>| Field { name: java::text(name).to_string(), schema: ANY.clone() };
            Definition::new(Type::Struct(members.iter().map(field).collect())).into()
        })
    }
}
