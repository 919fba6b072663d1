//! The driver that runs the user's own JDBC jar, for any database that has no native one.
//!
//! `search` finds the jar, and `java` calls it in a JVM inside the process. Each `connection` has a `thread` for those
//! calls, so that its caller can give up on one. The SQL stays Culvert's: a database's dialect has that, and its
//! `adapter` has what its driver does differently from the `standard` ways.

mod adapter;
mod catalog;
mod connection;
mod driver;
mod embedded;
mod errors;
mod java;
mod reading;
mod search;
mod sql_type;
pub mod standard;
mod steps;
mod thread;
mod url;
mod writing;

pub use self::adapter::{ColumnReader, JarAdapter, RowStatement};
pub use self::catalog::CatalogColumn;
pub use self::connection::JarConnection;
pub use self::driver::{JarConfig, JarDriver};
pub use self::errors::standard_class;
pub use self::java::{Facts, Getter, JavaError, ResultColumn, exit_through_jvm};
pub use self::sql_type::SqlType;
pub use self::steps::Steps;
