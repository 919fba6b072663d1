//! What JDBC and standard SQL prescribe, for an adapter to fall back on.

mod statements;
mod types;

pub use self::statements::{delete, insert, literal, merge_branches, same_key, update};
pub use self::types::{column_kind, column_reader, parameter};
