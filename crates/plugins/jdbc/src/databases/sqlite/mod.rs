//! SQLite.

mod dialect;
mod driver;
mod errors;
mod statements;
mod types;

use super::Product;

pub const SQLITE: Product = Product {
    name: "SQLite",
    scheme: "sqlite",
    dialect: &dialect::SqliteDialect,
    configure: driver::configure,
};
