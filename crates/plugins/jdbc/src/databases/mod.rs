//! The databases, each in a folder with its dialect, its driver, its types and its errors.
//!
//! A folder implements the traits of `dialect` and `connection`, overrides what it spells differently from
//! `standard_sql`, and has an entry in [`PRODUCTS`]. The drivers share `url`, `tls` and `watchdog`.

mod connection;
mod dialect;
pub mod mysql;
pub mod postgres;
mod sqlite;
mod standard_sql;
mod table_name;
mod tls;
mod url;
mod watchdog;

pub use self::connection::{Connection, Driver, Purpose, Reader, Row};
pub use self::dialect::{Basis, Clock, Description, Dialect, OpenTransaction, Table, TableFiles, Watch};
pub use self::standard_sql::{
    ColumnConstraint, IdRange, OffsetRow, OffsetsVersion, Projection, TimeRange, TimeStart,
};
pub use self::table_name::TableName;
pub use self::url::Url;
pub use self::watchdog::Caller;
use crate::calendar::Calendar;
use crate::error::LoginKeys;

const PRODUCTS: &[Product] = &[postgres::POSTGRESQL, mysql::MYSQL, mysql::MARIADB, sqlite::SQLITE];

/// A kind of database.
pub struct Product {
    /// What messages call it.
    name: &'static str,
    /// What follows `jdbc:` in its URLs.
    scheme: &'static str,
    pub dialect: &'static dyn Dialect,
    pub configure: Configure,
}

/// Makes a driver, and takes from the URL the parameters that it knows.
type Configure = fn(&mut Url, &Calendar, LoginKeys) -> Result<Box<dyn Driver>, String>;

impl Product {
    pub fn for_scheme(scheme: &str) -> Result<&'static Self, String> {
        if let Some(product) = PRODUCTS.iter().find(|product| product.scheme == scheme) {
            return Ok(product);
        }
        let mut names: Vec<_> = PRODUCTS.iter().map(|product| product.name).collect();
        let last = names.pop().unwrap_or_default();
        Err(format!("jdbc:{scheme} is not supported; Culvert reaches {} and {last}", names.join(", ")))
    }
}
