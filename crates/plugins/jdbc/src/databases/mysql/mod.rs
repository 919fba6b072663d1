//! MySQL and MariaDB.

mod adapter;
mod captured_types;
mod dialect;
mod driver;
mod errors;
mod processes;
mod statements;
mod types;

use std::sync::Arc;

use super::Product;

pub const MYSQL: Product = Product {
    schemes: &["mysql", "mariadb"],
    dialect_name: "MySqlDatabaseDialect",
    dialect: || Arc::new(dialect::MySqlDialect),
    native: Some(driver::configure),
    jar: Some(&adapter::MySqlAdapter),
};
