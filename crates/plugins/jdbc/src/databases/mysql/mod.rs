//! MySQL and MariaDB.

mod dialect;
mod driver;
mod errors;
mod processes;
mod statements;
mod types;

use super::Product;

pub const MYSQL: Product =
    Product { name: "MySQL", scheme: "mysql", dialect: &dialect::MySqlDialect, configure: driver::configure };
pub const MARIADB: Product = Product { name: "MariaDB", scheme: "mariadb", ..MYSQL };
