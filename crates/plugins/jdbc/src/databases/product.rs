//! The kinds of database, and which one a config means.

use std::sync::Arc;

use culvert_config::class_matches;

use super::jar::JarAdapter;
use super::{Dialect, Driver, Url, generic, mysql, oracle, postgres, sql_server, sqlite};
use crate::calendar::Calendar;
use crate::error::LoginKeys;

/// The package of Confluent's dialects.
const DIALECT_PACKAGE: &str = "io.confluent.connect.jdbc.dialect";

const PRODUCTS: &[Product] = &[
    postgres::POSTGRESQL,
    mysql::MYSQL,
    sqlite::SQLITE,
    oracle::ORACLE,
    sql_server::SQL_SERVER,
    generic::DB2,
    generic::DERBY,
    generic::SAP_HANA,
    generic::SYBASE,
    generic::VERTICA,
    generic::GENERIC,
];

/// A kind of database.
pub struct Product {
    /// What follows `jdbc:` in its URLs, before a colon.
    pub(super) schemes: &'static [&'static str],
    /// What `dialect.name` calls it.
    pub dialect_name: &'static str,
    pub dialect: fn() -> Arc<dyn Dialect>,
    /// Makes its native driver, if it has one.
    pub native: Option<Configure>,
    /// `None` if it cannot go through a JDBC driver's jar.
    pub jar: Option<&'static dyn JarAdapter>,
}

/// Makes a driver, and takes from the URL the parameters that it knows.
type Configure = fn(&mut Url, &Calendar, LoginKeys) -> Result<Box<dyn Driver>, String>;

impl Product {
    pub fn for_url(url: &str) -> &'static Self {
        let has_scheme = |scheme: &&str| url.starts_with(&format!("jdbc:{scheme}:"));
        PRODUCTS.iter().find(|product| product.schemes.iter().any(has_scheme)).unwrap_or(&generic::GENERIC)
    }

    pub fn for_dialect_name(name: &str) -> Result<&'static Self, String> {
        let is_named = |product: &&Self| {
            name.eq_ignore_ascii_case(product.dialect_name)
                || class_matches(&format!("{DIALECT_PACKAGE}.{}", product.dialect_name), name)
        };
        PRODUCTS.iter().find(is_named).ok_or_else(|| {
            let names: Vec<_> = PRODUCTS.iter().map(|product| product.dialect_name).collect();
            format!("`dialect.name` is none of {}", names.join(", "))
        })
    }
}
