//! The databases, each in a folder with its dialect, its types, its errors, and its native driver if it has one.
//!
//! A folder implements the traits of `dialect`, overrides what it spells differently from `standard_sql`, and has an
//! entry in `product`. A native driver implements `connection`, and shares `url`, `tls` and `watchdog`. Any other
//! database goes through `jar`.

mod connection;
mod dialect;
mod generic;
pub mod jar;
pub mod mysql;
mod oracle;
pub mod postgres;
mod product;
#[cfg(test)]
mod recorded_statements;
mod sql_server;
mod sqlite;
mod standard_sql;
mod table_name;
mod tls;
mod url;
mod watchdog;

pub use self::connection::{Connection, Driver, Purpose, Reader, Row};
pub use self::dialect::{
    Basis, Clock, Description, Dialect, Fenced, ON_A_REPLICA, OpenTransaction, Table, TableColumn,
    TableFiles, TableFilter, Watch,
};
pub use self::product::Product;
pub use self::standard_sql::{
    ColumnConstraint, IdRange, OffsetRow, OffsetsVersion, Projection, QUERY_ALIAS, TimeRange, TimeStart,
};
pub use self::table_name::TableName;
pub use self::url::{Url, split_scheme};
pub use self::watchdog::Caller;
