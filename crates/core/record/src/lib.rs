//! Connect's data model: schemas, values and records.
//!
//! A [`Value`] owns nothing. It borrows the Kafka message that it was read from, and an [`Arena`]
//! for whatever had to be built, so it is `Copy` and a whole record is freed by one reset.
//!
//! A value has a schema, and a schema's default is a value, so those modules refer to each other.

mod arena;
pub mod debezium;
mod decimal;
pub mod java;
mod literal;
mod packed;
mod parse;
mod record;
mod schema;
mod topic_id;
mod value;

pub use arena::Arena;
pub use literal::Literal;
pub use packed::Packing;
pub use parse::{is_same_number, parse_boolean};
pub use record::{Datum, Header, Record};
pub use schema::{Definition, Field, Logical, Schema, Type};
pub use topic_id::TopicId;
pub use value::{Decimal, Struct, Value};
