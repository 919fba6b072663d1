//! SQLite.

mod dialect;
mod driver;
mod errors;
mod statements;
mod types;

use std::sync::Arc;

use super::Product;

pub const SQLITE: Product = Product {
    schemes: &["sqlite"],
    dialect_name: "SqliteDatabaseDialect",
    dialect: || Arc::new(dialect::SqliteDialect),
    native: Some(driver::configure),
    jar: None,
};
