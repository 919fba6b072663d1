//! PostgreSQL.

mod adapter;
mod captured_types;
mod dialect;
mod driver;
mod errors;
mod functions;
mod statements;
mod types;

use std::sync::Arc;

#[cfg(test)]
pub use self::driver::numeric;
use super::Product;

pub const POSTGRESQL: Product = Product {
    schemes: &["postgresql"],
    dialect_name: "PostgreSqlDatabaseDialect",
    dialect: || Arc::new(dialect::PostgresDialect),
    native: Some(driver::configure),
    jar: Some(&adapter::PostgresAdapter),
};
