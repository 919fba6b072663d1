//! Oracle, through its JDBC driver. None of this has met Oracle's server: the tests run it on H2 and HSQLDB.

mod adapter;
mod dialect;
mod errors;
mod types;

use std::sync::Arc;

use super::Product;

pub const ORACLE: Product = Product {
    schemes: &["oracle"],
    dialect_name: "OracleDatabaseDialect",
    dialect: || Arc::new(dialect::OracleDialect),
    native: None,
    jar: Some(&adapter::OracleAdapter),
};
