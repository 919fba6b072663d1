//! PostgreSQL.

mod dialect;
mod driver;
mod errors;
mod functions;
mod statements;
mod types;

#[cfg(test)]
pub use self::driver::numeric;
use super::Product;

pub const POSTGRESQL: Product = Product {
    name: "PostgreSQL",
    scheme: "postgresql",
    dialect: &dialect::PostgresDialect,
    configure: driver::configure,
};
