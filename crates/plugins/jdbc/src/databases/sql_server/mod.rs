//! SQL Server, through Microsoft's JDBC driver or jTDS. None of this has met Microsoft's server: the tests run what
//! they can on H2.

mod adapter;
mod dialect;
mod errors;
mod types;

use std::sync::Arc;

pub use self::adapter::{TRANSACTION_COUNT, merge};
use super::Product;

pub const SQL_SERVER: Product = Product {
    schemes: &["sqlserver", "jtds:sqlserver", "microsoft:sqlserver"],
    dialect_name: "SqlServerDatabaseDialect",
    dialect: || Arc::new(dialect::SqlServerDialect),
    native: None,
    jar: Some(&adapter::SqlServerAdapter),
};
