//! Every other database, through its JDBC driver: standard SQL, and the few things in which a vendor departs from it.

mod dialect;
mod vendor;

use std::sync::Arc;

use self::dialect::GenericDialect;
use super::Product;

macro_rules! product {
    ($vendor:ident, $dialect_name:literal, $schemes:expr) => {
        Product {
            schemes: &$schemes,
            dialect_name: $dialect_name,
            dialect: || Arc::new(GenericDialect::new(&vendor::$vendor)),
            native: None,
            jar: Some(&vendor::$vendor),
        }
    };
}

/// For a URL that no other product takes.
pub const GENERIC: Product = product!(STANDARD, "GenericDatabaseDialect", []);
pub const DB2: Product = product!(DB2, "Db2DatabaseDialect", ["db2", "db2j", "ibmdb"]);
pub const DERBY: Product = product!(DERBY, "DerbyDatabaseDialect", ["derby"]);
pub const SAP_HANA: Product = product!(SAP_HANA, "SapHanaDatabaseDialect", ["sap"]);
pub const SYBASE: Product = product!(SYBASE, "SybaseDatabaseDialect", ["jtds:sybase", "sybase"]);
pub const VERTICA: Product = product!(VERTICA, "VerticaDatabaseDialect", ["vertica"]);
