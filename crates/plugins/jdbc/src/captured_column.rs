//! What a field's schema tells of the column that Debezium has captured it from.

use culvert_record::debezium::{DebeziumType, Unit};
use culvert_record::{Schema, Type};

use crate::column_kind::{ColumnKind, FieldType};

/// The parameters that a source adds under `column.propagate.source.type`.
const SOURCE_TYPE: &str = "__debezium.source.column.type";
const SOURCE_LENGTH: &str = "__debezium.source.column.length";
const SOURCE_SCALE: &str = "__debezium.source.column.scale";
pub const SOURCE_NAME: &str = "__debezium.source.column.name";

/// The length of a column that has no limit.
const UNLIMITED: u32 = i32::MAX as u32;
const USUAL_PRECISION: u32 = 38;
const MICROSECOND_DIGITS: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CapturedColumn {
    pub ty: CapturedType,
    /// The name of the source's own type, in capitals. It is empty unless the topic carries it.
    pub declared: String,
    /// The source's length or precision, if the topic carries one.
    pub length: Option<u32>,
    scale: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CapturedType {
    /// The schema's name says no more than this.
    Plain(FieldType),
    Decimal {
        /// `None` if it is unknown, and the scale leaves too little of the usual one.
        precision: Option<u32>,
        scale: i32,
    },
    /// Each value has a scale of its own.
    AnyDecimal,
    Date,
    Year,
    Time,
    ZonedTime,
    Timestamp(Unit),
    ZonedTimestamp,
    Duration,
    Bits {
        length: Option<u32>,
    },
    Json,
    Uuid,
    Xml,
    Ltree,
    TsVector,
    /// With its labels, which may be unknown.
    Enum(Vec<String>),
    EnumSet(Vec<String>),
    Map,
    Array(Box<CapturedColumn>),
}

/// The type that a column is created with.
pub struct CreatedType {
    pub name: String,
    /// What a default is converted for. Without one, the column gets no default.
    pub default_kind: Option<ColumnKind>,
}

impl CapturedColumn {
    pub fn of(schema: &Schema) -> Self {
        Self {
            ty: CapturedType::of(schema),
            declared: schema.parameter(SOURCE_TYPE).unwrap_or_default().to_uppercase(),
            length: length(schema, SOURCE_LENGTH),
            scale: schema.parameter(SOURCE_SCALE).and_then(|scale| scale.parse().ok()),
        }
    }

    /// Whether the type is one of Debezium's own, or an array of one.
    pub fn is_logical(&self) -> bool {
        match &self.ty {
            CapturedType::Array(element) => element.is_logical(),
            CapturedType::Plain(_) | CapturedType::Decimal { .. } | CapturedType::Map => false,
            _ => true,
        }
    }

    /// How many digits a time gets after the second's point. Some sources count those as the length.
    pub fn time_digits(&self) -> u32 {
        let declared = self.scale.or(self.length);
        declared.filter(|digits| (1..=MICROSECOND_DIGITS).contains(digits)).unwrap_or(MICROSECOND_DIGITS)
    }

    /// The length of a text column, and whether that is fixed, if the source has declared one.
    pub fn text_length(&self) -> Option<(u32, bool)> {
        match &*self.declared {
            "CHAR" | "CHARACTER" | "BPCHAR" | "NCHAR" => Some((self.length?, true)),
            "VARCHAR" | "VARCHAR2" | "CHARACTER VARYING" | "NVARCHAR" | "NVARCHAR2" => {
                Some((self.length?, false))
            }
            _ => None,
        }
    }

    /// The nearest of Connect's types, which `name_of` spells, for a database that has nothing closer.
    pub fn nearest(&self, name_of: impl Fn(&FieldType) -> String) -> CreatedType {
        let timestamp = |digits| (FieldType::Timestamp { digits }, ColumnKind::Timestamp { zoned: false });
        let (ty, kind) = match &self.ty {
            CapturedType::Plain(ty) => (ty.clone(), ColumnKind::Untyped),
            &CapturedType::Decimal { scale, .. } => (FieldType::Decimal { scale }, ColumnKind::Untyped),
            CapturedType::Date => (FieldType::Date, ColumnKind::Date),
            CapturedType::Year => (FieldType::Int32, ColumnKind::Untyped),
            CapturedType::Time => (FieldType::Time, ColumnKind::Time),
            CapturedType::Timestamp(Unit::Nanos) => timestamp(9),
            CapturedType::Timestamp(_) | CapturedType::ZonedTimestamp => timestamp(MICROSECOND_DIGITS),
            CapturedType::Duration => (FieldType::Int64, ColumnKind::Untyped),
            CapturedType::Bits { .. } => (FieldType::Bytes, ColumnKind::Untyped),
            CapturedType::Map | CapturedType::Array(_) => (FieldType::Nested, ColumnKind::Json),
            _ => (FieldType::String, ColumnKind::Text { max_chars: usize::MAX }),
        };
        CreatedType::new(name_of(&ty), kind)
    }
}

impl CapturedType {
    fn of(schema: &Schema) -> Self {
        match DebeziumType::of(schema) {
            Some(DebeziumType::Date) => return Self::Date,
            Some(DebeziumType::Time(_)) => return Self::Time,
            Some(DebeziumType::Timestamp(unit)) => return Self::Timestamp(unit),
            Some(DebeziumType::Duration(_)) => return Self::Duration,
            Some(DebeziumType::VariableScaleDecimal) => return Self::AnyDecimal,
            Some(DebeziumType::Bits) => return Self::Bits { length: length(schema, "length") },
            None => {}
        }
        let name = schema.name.as_deref().and_then(|name| name.strip_prefix("io.debezium."));
        match (name.unwrap_or_default(), &schema.ty) {
            ("time.Year", Type::Int32) => Self::Year,
            ("time.ZonedTime", Type::String) => Self::ZonedTime,
            ("time.ZonedTimestamp", Type::String) => Self::ZonedTimestamp,
            ("data.Json", Type::String) => Self::Json,
            ("data.Uuid", Type::String) => Self::Uuid,
            ("data.Xml", Type::String) => Self::Xml,
            ("data.Ltree", Type::String) => Self::Ltree,
            ("data.Tsvector", Type::String) => Self::TsVector,
            ("data.Enum", Type::String) => Self::Enum(labels(schema)),
            ("data.EnumSet", Type::String) => Self::EnumSet(labels(schema)),
            (_, Type::Map { .. }) => Self::Map,
            _ => match (FieldType::of(schema), &schema.ty) {
                (FieldType::Decimal { scale }, _) => {
                    let usual = (scale <= USUAL_PRECISION as i32 / 2).then_some(USUAL_PRECISION);
                    Self::Decimal { precision: length(schema, "connect.decimal.precision").or(usual), scale }
                }
                (_, Type::Array(element)) => Self::Array(Box::new(CapturedColumn::of(element))),
                (ty, _) => Self::Plain(ty),
            },
        }
    }
}

impl CreatedType {
    pub fn new(name: impl Into<String>, default_kind: ColumnKind) -> Self {
        Self { name: name.into(), default_kind: Some(default_kind) }
    }

    /// For a column that takes a default as the schema has it.
    pub fn plain(name: impl Into<String>) -> Self {
        Self::new(name, ColumnKind::Untyped)
    }

    pub fn without_default(name: impl Into<String>) -> Self {
        Self { name: name.into(), default_kind: None }
    }
}

fn length(schema: &Schema, parameter: &str) -> Option<u32> {
    schema.parameter(parameter)?.parse().ok().filter(|length| (1..UNLIMITED).contains(length))
}

/// Commas separate the labels, and a backslash stands before one that is part of a label.
fn labels(schema: &Schema) -> Vec<String> {
    let Some(allowed) = schema.parameter("allowed") else { return Vec::new() };
    allowed.replace("\\,", "\0").split(',').map(|label| label.replace('\0', ",")).collect()
}
