use std::ops::Deref;
use std::sync::Arc;

use crate::{Literal, Value};

/// A shared, immutable [`Definition`]. Equality is Java's: every attribute counts.
#[derive(Clone, Debug)]
pub struct Schema(Arc<Definition>);

/// A type with its attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// What the values are.
    pub ty: Type,
    /// Whether null is a value.
    pub optional: bool,
    /// What stands in for a missing value. See also [`Self::default_for_null`].
    pub default: Option<Literal>,
    /// Also selects a [`Logical`] type.
    pub name: Option<String>,
    /// The version of `name`.
    pub version: Option<i32>,
    /// A description for people.
    pub doc: Option<String>,
    /// In insertion order.
    pub parameters: Vec<(String, String)>,
}

/// Connect's physical types.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "these are Connect's types of the same names")]
pub enum Type {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    String,
    Bytes,
    Array(Schema),
    Map { keys: Schema, values: Schema },
    Struct(Vec<Field>),
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Unique within its struct.
    pub name: String,
    /// The schema of its values.
    pub schema: Schema,
}

/// A meaning that a schema's name gives to a physical type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logical {
    /// Bytes that hold an unscaled integer.
    Decimal {
        /// The number of digits after the point.
        scale: i32,
    },
    /// An INT32 of days.
    Date,
    /// An INT32 of milliseconds.
    Time,
    /// An INT64 of milliseconds.
    Timestamp,
}

const DECIMAL: &str = "org.apache.kafka.connect.data.Decimal";
const DATE: &str = "org.apache.kafka.connect.data.Date";
const TIME: &str = "org.apache.kafka.connect.data.Time";
const TIMESTAMP: &str = "org.apache.kafka.connect.data.Timestamp";

impl Type {
    /// Whether `value` is stored as this type. What a container holds is not looked at.
    #[inline]
    pub fn holds(&self, value: Value<'_>) -> bool {
        matches!(
            (self, value),
            (Self::Boolean, Value::Boolean(_))
                | (Self::Int8, Value::Int8(_))
                | (Self::Int16, Value::Int16(_))
                | (Self::Int32, Value::Int32(_) | Value::Date(_) | Value::Time(_))
                | (Self::Int64, Value::Int64(_) | Value::Timestamp(_))
                | (Self::Float32, Value::Float32(_))
                | (Self::Float64, Value::Float64(_))
                | (Self::String, Value::String(_) | Value::Utf16(_))
                | (Self::Bytes, Value::Bytes(_) | Value::Decimal(_))
                | (Self::Array(_), Value::Array(_))
                | (Self::Map { .. }, Value::Map(_))
                | (Self::Struct(_), Value::Struct(_))
        )
    }
}

impl Definition {
    /// A required schema with no attributes.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            optional: false,
            default: None,
            name: None,
            version: None,
            doc: None,
            parameters: Vec::new(),
        }
    }

    /// The same, with null allowed.
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// The default that takes the place of a null: always where null is no value, and otherwise only if a config
    /// has asked for it with `replaces_nulls`.
    #[inline]
    pub fn default_for_null(&self, replaces_nulls: bool) -> Option<&Literal> {
        self.default.as_ref().filter(|_| replaces_nulls || !self.optional)
    }

    /// The value of one parameter.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// A struct's fields; none for any other type.
    pub fn fields(&self) -> &[Field] {
        match &self.ty {
            Type::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// Whether it is named a Decimal, but has no usable scale.
    pub fn lacks_scale(&self) -> bool {
        self.name.as_deref() == Some(DECIMAL) && self.ty == Type::Bytes && self.logical().is_none()
    }

    /// The logical type, if name, physical type and parameters all fit one.
    pub fn logical(&self) -> Option<Logical> {
        match (self.name.as_deref()?, &self.ty) {
            (DECIMAL, Type::Bytes) => {
                Some(Logical::Decimal { scale: self.parameter("scale")?.parse().ok()? })
            }
            (DATE, Type::Int32) => Some(Logical::Date),
            (TIME, Type::Int32) => Some(Logical::Time),
            (TIMESTAMP, Type::Int64) => Some(Logical::Timestamp),
            _ => None,
        }
    }
}

impl From<Logical> for Definition {
    fn from(logical: Logical) -> Self {
        let (ty, name, parameters) = match logical {
            Logical::Decimal { scale } => {
                (Type::Bytes, DECIMAL, vec![("scale".to_owned(), scale.to_string())])
            }
            Logical::Date => (Type::Int32, DATE, Vec::new()),
            Logical::Time => (Type::Int32, TIME, Vec::new()),
            Logical::Timestamp => (Type::Int64, TIMESTAMP, Vec::new()),
        };
        Self { name: Some(name.to_owned()), version: Some(1), parameters, ..Self::new(ty) }
    }
}

impl From<Definition> for Schema {
    fn from(definition: Definition) -> Self {
        Self(Arc::new(definition))
    }
}

impl Deref for Schema {
    type Target = Definition;

    #[inline]
    fn deref(&self) -> &Definition {
        &self.0
    }
}

impl PartialEq for Schema {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}
