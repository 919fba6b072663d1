//! From a result's columns and cells to Connect's schemas and values.

use bumpalo::Bump;
use culvert_config::Section;
use culvert_record::{Decimal, Definition, Field, Logical, Schema, Type, Value};

use super::keys;
use crate::Flavor;
use crate::calendar::{self, Calendar, DAY};
use crate::cell::{Cell, Column, ColumnType, INFINITY_MILLIS};

/// Confluent's scale for a number that has none declared.
const ANY_SCALE: i32 = 127;

/// The keys that decide on types.
pub struct Mapping {
    flavor: Flavor,
    numeric: &'static str,
    timestamps: Form,
}

/// What one column's values become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Decimal {
        scale: i32,
        precision: Option<u32>,
    },
    String,
    Bytes,
    Date,
    Time,
    Timestamp,
    /// A timestamp with 6 or 9 `digits` after the second's point.
    Precise {
        digits: u32,
        spelling: Spelling,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Number,
    Digits,
    Iso,
}

/// One column in a record.
#[derive(Clone)]
pub struct Member {
    pub column: usize,
    pub name: String,
    pub form: Form,
    pub optional: bool,
}

impl Mapping {
    pub fn read(file: &Section<'_>, flavor: Flavor) -> Self {
        let numeric = match file.given(&keys::NUMERIC) {
            None if file.boolean(&keys::NUMERIC_PRECISION) => "precision_only",
            None => "none",
            Some(_) => file.choice(&keys::NUMERIC),
        };
        let (unit, spelling) = file.choice(&keys::GRANULARITY).split_once('_').unwrap_or_default();
        let precise = |spelling| Form::Precise { digits: if unit == "nanos" { 9 } else { 6 }, spelling };
        let timestamps = match spelling {
            "long" => precise(Spelling::Number),
            "string" => precise(Spelling::Digits),
            "iso_datetime_string" => precise(Spelling::Iso),
            _ => Form::Timestamp,
        };
        Self { flavor, numeric, timestamps }
    }

    /// The error is the name of a type that Connect has none for.
    pub fn form<'a>(&self, column: &'a Column) -> Result<Form, &'a str> {
        let is_confluent = self.flavor == Flavor::Confluent;
        Ok(match column.ty {
            ColumnType::Boolean => Form::Boolean,
            ColumnType::Int8 => Form::Int8,
            ColumnType::Int16 => Form::Int16,
            ColumnType::Int32 => Form::Int32,
            ColumnType::Int64 => Form::Int64,
            ColumnType::Float32 => Form::Float32,
            ColumnType::Float64 => Form::Float64,
            ColumnType::Decimal { precision, scale, mappable } => (self.plain_number(precision, scale))
                .filter(|_| mappable)
                .unwrap_or(Form::Decimal { scale, precision: is_confluent.then_some(precision) }),
            ColumnType::AnyDecimal => {
                Form::Decimal { scale: if is_confluent { ANY_SCALE } else { 0 }, precision: None }
            }
            ColumnType::Text => Form::String,
            ColumnType::Bytes => Form::Bytes,
            ColumnType::Date => Form::Date,
            ColumnType::Time => Form::Time,
            ColumnType::Timestamp { .. } => self.timestamps,
            ColumnType::Unsupported(ref name) => return Err(name),
        })
    }

    fn plain_number(&self, precision: u32, scale: i32) -> Option<Form> {
        let integer = match precision {
            ..=2 => Form::Int8,
            3..=4 => Form::Int16,
            5..=9 => Form::Int32,
            _ => Form::Int64,
        };
        match (self.numeric, precision, scale) {
            ("best_fit_eager_double", _, 1..) | ("best_fit", ..=18, 1..) => Some(Form::Float64),
            ("precision_only", ..=18, 0) | ("best_fit" | "best_fit_eager_double", ..=18, -84..=0) => {
                Some(integer)
            }
            _ => None,
        }
    }
}

impl Member {
    /// Makes room for a cell that the declared type did not foresee, and says whether there was any to make.
    pub fn widen_for(&mut self, cell: Cell<'_>) -> bool {
        let before = (self.form, self.optional);
        match (self.form, cell) {
            (_, Cell::Null) => self.optional = true,
            (Form::Int8 | Form::Int16 | Form::Int32, Cell::Integer(_) | Cell::Decimal(_)) => {
                self.form = Form::Int64
            }
            (Form::Int8 | Form::Int16 | Form::Int32 | Form::Int64, Cell::Float64(_)) => {
                self.form = Form::Float64
            }
            (Form::Decimal { .. }, Cell::Decimal(_)) => {
                self.form = Form::Decimal { scale: ANY_SCALE, precision: None }
            }
            _ => {}
        }
        before != (self.form, self.optional)
    }

    /// `None` if the cell does not fit.
    #[inline]
    pub fn value<'a>(&self, cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Option<Value<'a>> {
        let integer = || cell.to_integer();
        let instant = || match cell {
            Cell::Wall(wall) => Some(calendar.instant(wall)),
            Cell::Instant(instant) => Some(instant),
            _ => None,
        };
        let by_java =
            |it: i64| calendar::shift(it, (calendar.java_day(it.div_euclid(DAY)) - it.div_euclid(DAY)) * DAY);
        Some(match (self.form, cell) {
            (_, Cell::Null) => return self.optional.then_some(Value::Null),
            (Form::String, Cell::Text(it)) => Value::String(it),
            (Form::Bytes, Cell::Bytes(it)) => Value::Bytes(it),
            (Form::Boolean, Cell::Boolean(it)) => Value::Boolean(it),
            (Form::Boolean, _) => Value::Boolean(integer()? != 0),
            (Form::Int8, _) => Value::Int8(integer()?.try_into().ok()?),
            (Form::Int16, _) => Value::Int16(integer()?.try_into().ok()?),
            (Form::Int32, _) => Value::Int32(integer()?.try_into().ok()?),
            (Form::Int64, _) => Value::Int64(integer()?),
            (Form::Float32, Cell::Float32(it)) => Value::Float32(it),
            (Form::Float32, Cell::Float64(it)) => Value::Float32(it as f32),
            (Form::Float64, Cell::Float64(it)) => Value::Float64(it),
            (Form::Float64, Cell::Integer(it)) => Value::Float64(it as f64),
            (Form::Float64, Cell::Decimal(it)) => Value::Float64(it.to_string().parse().ok()?),
            (Form::Decimal { scale, .. }, Cell::Decimal(it)) => {
                Value::Decimal(bump.alloc::<Decimal<'a>>(it.rescale(scale, bump)?))
            }
            (Form::Date, Cell::Date(day)) => Value::Date(calendar.java_day(day.into()).try_into().ok()?),
            (Form::Time, Cell::Time(it)) => {
                Value::Time(((it - calendar.time_offset()).rem_euclid(DAY) / 1000) as i32)
            }
            (Form::Timestamp, _) => Value::Timestamp(match instant()? {
                i64::MIN => INFINITY_MILLIS[0],
                i64::MAX => INFINITY_MILLIS[1],
                instant => by_java(instant).div_euclid(1000),
            }),
            (Form::Precise { digits, spelling }, _) => {
                let count = || by_java(instant()?).checked_mul(10_i64.pow(digits - 6));
                match spelling {
                    Spelling::Number => Value::Int64(count()?),
                    Spelling::Digits => Value::String(bump.alloc_str(&count()?.to_string())),
                    Spelling::Iso => {
                        let wall = calendar::civil(calendar.wall(instant()?))?;
                        Value::String(bump.alloc_str(&format!("{wall:.0$}", digits as usize)))
                    }
                }
            }
            _ => return None,
        })
    }

    fn field(&self) -> Field {
        let mut definition = match self.form {
            Form::Boolean => Definition::new(Type::Boolean),
            Form::Int8 => Definition::new(Type::Int8),
            Form::Int16 => Definition::new(Type::Int16),
            Form::Int32 => Definition::new(Type::Int32),
            Form::Int64 | Form::Precise { spelling: Spelling::Number, .. } => Definition::new(Type::Int64),
            Form::Float32 => Definition::new(Type::Float32),
            Form::Float64 => Definition::new(Type::Float64),
            Form::String | Form::Precise { .. } => Definition::new(Type::String),
            Form::Bytes => Definition::new(Type::Bytes),
            Form::Decimal { scale, .. } => Logical::Decimal { scale }.into(),
            Form::Date => Logical::Date.into(),
            Form::Time => Logical::Time.into(),
            Form::Timestamp => Logical::Timestamp.into(),
        };
        if let Form::Decimal { precision: Some(precision), .. } = self.form {
            definition.parameters.push(("connect.decimal.precision".to_owned(), precision.to_string()));
        }
        Field { name: self.name.clone(), schema: Definition { optional: self.optional, ..definition }.into() }
    }
}

/// The schema of the records.
pub fn schema(name: Option<String>, members: &[Member]) -> Schema {
    Definition { name, ..Definition::new(Type::Struct(members.iter().map(Member::field).collect())) }.into()
}
