//! The name of a table or a view.

use std::fmt;

/// A table's name, in parts that are not quoted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TableName {
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    /// The parts that it has, from the catalog on.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.catalog.iter().chain(&self.schema).chain([&self.name]).map(String::as_str)
    }

    /// Such as `shop.dbo.orders`.
    pub fn with_all_parts(&self) -> String {
        self.parts().collect::<Vec<_>>().join(".")
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(qualifier) = self.schema.as_ref().or(self.catalog.as_ref()) {
            write!(f, "{qualifier}.")?;
        }
        f.write_str(&self.name)
    }
}
