//! A proposed type, and its text in `JsonConverter`'s notation: a field on each line, for people to edit.

use std::fmt::{self, Display, Formatter};

use serde_json::Value as Json;

/// All but the outermost type are optional, since no sample can show that a value will always be there.
pub enum Proposed {
    Boolean,
    Int64,
    Float64,
    String,
    Decimal {
        precision: i64,
        scale: i64,
    },
    Array(Box<Proposed>),
    /// With strings as keys.
    Map(Box<Proposed>),
    Struct(Vec<(String, Proposed)>),
}

impl Display for Proposed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, r#"{{"type": "{}""#, self.type_name())?;
        self.write_rest(f, 0)?;
        writeln!(f)
    }
}

impl Proposed {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Int64 => "int64",
            Self::Float64 => "double",
            Self::String => "string",
            Self::Decimal { .. } => "bytes",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Struct(_) => "struct",
        }
    }

    /// All that follows the opening brace, and the name if it is a field's.
    fn write_optional(&self, f: &mut Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, r#""type": "{}", "optional": true"#, self.type_name())?;
        self.write_rest(f, indent)
    }

    /// What is particular to the type, and the closing brace.
    fn write_rest(&self, f: &mut Formatter<'_>, indent: usize) -> fmt::Result {
        match self {
            Self::Boolean | Self::Int64 | Self::Float64 | Self::String => {}
            Self::Decimal { precision, scale } => {
                write!(f, r#", "name": "org.apache.kafka.connect.data.Decimal", "parameters": "#)?;
                write!(f, r#"{{"scale": "{scale}", "connect.decimal.precision": "{precision}", "#)?;
                write!(f, r#""culvert.decimal.format": "numeric"}}"#)?;
            }
            Self::Array(items) => {
                write!(f, r#", "items": {{"#)?;
                items.write_optional(f, indent)?;
            }
            Self::Map(values) => {
                write!(f, r#", "keys": {{"type": "string"}}, "values": {{"#)?;
                values.write_optional(f, indent)?;
            }
            Self::Struct(fields) => {
                write!(f, r#", "fields": ["#)?;
                let inner = indent + 2;
                for (index, (name, field)) in fields.iter().enumerate() {
                    let comma = if index == 0 { "" } else { "," };
                    write!(f, "{comma}\n{:inner$}{{\"field\": {}, ", "", Json::from(name.as_str()))?;
                    field.write_optional(f, inner)?;
                }
                write!(f, "\n{:indent$}]", "")?;
            }
        }
        write!(f, "}}")
    }
}
