//! Avro schemas and binary data, as Connect values, with the mapping of Confluent's converter.
//!
//! To write, a [`Translator`] turns Connect schemas into an [`AvroSchema`], and an [`Encoder`] is
//! compiled for the pair. To read, a [`Decoder`] is compiled for a parsed schema. [`ContainerWriter`] and
//! [`ContainerReader`] handle `.avro` files.
//!
//! ```
//! use culvert_avro::{AvroSchema, Decoder, Encoder, Options};
//! use culvert_record::{Arena, Datum, Definition, Schema, Type, Value};
//!
//! let schema = Schema::from(Definition::new(Type::String).optional());
//! let avro = AvroSchema::from_connect(Some(&schema), Options::default())?;
//! assert_eq!(avro.to_string(), r#"["null","string"]"#);
//!
//! let mut bytes = Vec::new();
//! Encoder::new(Some(&schema), &avro, avro.root(), Options::default())?.encode(Value::String("a"), &mut bytes)?;
//! assert_eq!(bytes, [2, 2, b'a']);
//!
//! let decoder = Decoder::new(AvroSchema::parse(&avro.to_string(), [])?, None, None, Options::default())?;
//! assert_eq!(decoder.decode(&bytes, &Arena::default())?, Datum::new(&schema, Value::String("a")));
//! # Ok::<(), culvert_error::Error>(())
//! ```

mod binary;
mod container;
mod options;
mod read;
mod schema;
mod vocabulary;
mod write;

pub use binary::{write_bytes, write_long};
pub use container::{BlockCodec, ContainerReader, ContainerWriter};
pub use options::{DecimalDigits, Options};
pub use read::{Decoder, Packer};
pub use schema::{AvroSchema, Enum, Field, Fixed, Id, Kind, LogicalType, Name, Node, Properties, Record};
pub use vocabulary::is_union;
pub use write::{Encoder, Translator, is_name};
