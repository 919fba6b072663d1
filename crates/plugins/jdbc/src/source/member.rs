//! From one column's cells to Connect's schema and values.

use bumpalo::Bump;
use culvert_record::{Decimal, Definition, Field, Logical, Schema, Type, Value};
use jiff::SignedDuration;
use num_bigint::BigUint;

use super::mapping::{ANY_DECIMALS, Form, Spelling};
use crate::calendar::{self, Calendar, DAY};
use crate::cell::{Cell, INFINITY_MILLIS};
use crate::notation;

/// A double holds any whole number below this.
const EXACT_IN_A_DOUBLE: u64 = 1_000_000_000_000_000;

/// One column in a record.
#[derive(Clone)]
pub struct Member {
    pub column: usize,
    pub name: String,
    /// For an array, that of its innermost elements.
    pub form: Form,
    /// 0 unless it is an array.
    pub dimensions: usize,
    pub optional: bool,
}

impl Member {
    /// Makes room for a cell that the declared type did not foresee, and says whether there was any to make.
    pub fn widen_for(&mut self, cell: Cell<'_>, bump: &Bump) -> bool {
        let before = (self.form, self.dimensions, self.optional);
        match (self.form, cell) {
            (_, Cell::Null) => self.optional = true,
            (_, Cell::Array(_)) => self.dimensions = dimensions_of(cell).unwrap_or(self.dimensions),
            (Form::Boolean, Cell::Integer(_)) => self.form = Form::Int8,
            (Form::Int8 | Form::Int16 | Form::Int32, Cell::Integer(_) | Cell::Decimal(_)) => {
                self.form = Form::Int64
            }
            (Form::Int8 | Form::Int16 | Form::Int32 | Form::Int64 | Form::Float32, Cell::Float64(_))
            | (Form::Float32, Cell::Integer(_)) => self.form = Form::Float64,
            (Form::Int64 | Form::Money | Form::Decimal { .. }, Cell::Decimal(number)) => {
                let is_wider = |form: &Form| match (*form, self.form) {
                    (Form::Decimal { scale: new, .. }, Form::Decimal { scale: old, .. }) => new >= old,
                    _ => true,
                };
                let mut forms = ANY_DECIMALS.into_iter().filter(is_wider);
                self.form =
                    forms.find(|&form| fit_decimal(number, form, bump).is_some()).unwrap_or(self.form);
            }
            (Form::Date, Cell::Wall(_) | Cell::Instant(_) | Cell::Nanos { .. }) => {
                self.form = Form::Timestamp
            }
            (Form::Time, Cell::Text(_) | Cell::Time(_)) => self.form = Form::String,
            _ => {}
        }
        before != (self.form, self.dimensions, self.optional)
    }

    /// The error is the cell, or the element of it, that does not fit.
    #[inline]
    pub fn value<'a>(
        &self,
        cell: Cell<'a>,
        calendar: &Calendar,
        bump: &'a Bump,
    ) -> Result<Value<'a>, Cell<'a>> {
        match cell {
            Cell::Null => self.optional.then_some(Value::Null).ok_or(cell),
            Cell::Array(_) if dimensions_of(cell).is_some_and(|found| found != self.dimensions) => Err(cell),
            Cell::Array(items) => self.array(items, calendar, bump),
            _ => self.scalar(cell, calendar, bump).ok_or(cell),
        }
    }

    fn array<'a>(
        &self,
        items: &[Cell<'a>],
        calendar: &Calendar,
        bump: &'a Bump,
    ) -> Result<Value<'a>, Cell<'a>> {
        let values = items.iter().map(|&item| match item {
            Cell::Null => Ok(Value::Null),
            Cell::Array(inner) => self.array(inner, calendar, bump),
            _ => self.scalar(item, calendar, bump).ok_or(item),
        });
        Ok(Value::Array(bump.alloc_slice_try_fill_iter(values)?))
    }

    #[inline(always)]
    fn scalar<'a>(&self, cell: Cell<'a>, calendar: &Calendar, bump: &'a Bump) -> Option<Value<'a>> {
        let integer = || cell.to_integer();
        let instant = || match cell {
            Cell::Wall(wall) => Some(calendar.instant(wall)),
            Cell::Instant(instant) => Some(instant),
            Cell::Nanos { micros, is_instant, .. } => {
                Some(if is_instant { micros } else { calendar.instant(micros) })
            }
            Cell::Date(day) => Some(calendar.instant(i64::from(day).checked_mul(DAY)?)),
            _ => None,
        };
        let by_java = |micros: i64| {
            let day = micros.div_euclid(DAY);
            Some(calendar::shift(micros, (calendar.java_day(day)? - day) * DAY))
        };
        Some(match (self.form, cell) {
            (Form::String, Cell::Text(text)) => Value::String(text),
            (Form::String, Cell::Time(_)) => Value::String(bump.alloc_str(&notation::plain(cell).ok()?)),
            (Form::Bytes, Cell::Bytes(bytes)) => Value::Bytes(bytes),
            (Form::Boolean, Cell::Boolean(boolean)) => Value::Boolean(boolean),
            (Form::Boolean, Cell::Integer(number @ 0..=1)) => Value::Boolean(number == 1),
            (Form::Int8, _) => Value::Int8(integer()?.try_into().ok()?),
            (Form::Int16, _) => Value::Int16(integer()?.try_into().ok()?),
            (Form::Int32, _) => Value::Int32(integer()?.try_into().ok()?),
            (Form::Int64, _) => Value::Int64(integer()?),
            (Form::Float32, Cell::Float32(number)) => Value::Float32(number),
            (Form::Float32, Cell::Float64(number))
                if f64::from(number as f32) == number
                    || (number as f32).to_string() == number.to_string() =>
            {
                Value::Float32(number as f32)
            }
            (Form::Float64, Cell::Float64(number)) => Value::Float64(number),
            (Form::Float64, Cell::Integer(number)) if number as f64 as i128 == number.into() => {
                Value::Float64(number as f64)
            }
            (Form::Float64, Cell::Decimal(decimal)) => Value::Float64(decimal.to_string().parse().ok()?),
            (Form::Money, Cell::Decimal(decimal))
                if decimal.to_bigint().magnitude() < &EXACT_IN_A_DOUBLE.into() =>
            {
                Value::Float64(decimal.to_string().parse().ok()?)
            }
            (Form::Decimal { .. }, Cell::Decimal(decimal)) => {
                Value::Decimal(bump.alloc(fit_decimal(decimal, self.form, bump)?))
            }
            (Form::Decimal { .. }, Cell::Integer(number)) => {
                let number = Decimal::from_bigint(&number.into(), 0, bump);
                Value::Decimal(bump.alloc(fit_decimal(number, self.form, bump)?))
            }
            (Form::Date, Cell::Date(day)) => Value::Date(calendar.java_day(day.into())?.try_into().ok()?),
            (Form::Time, Cell::Time(DAY)) if calendar.time_offset() == 0 => Value::Time((DAY / 1000) as i32),
            (Form::Time, Cell::Time(micros @ ..DAY)) => {
                Value::Time(((micros - calendar.time_offset()).rem_euclid(DAY) / 1000) as i32)
            }
            (Form::Timestamp, _) => Value::Timestamp(match instant()? {
                i64::MIN => INFINITY_MILLIS[0],
                i64::MAX => INFINITY_MILLIS[1],
                instant => by_java(instant)?.div_euclid(1000),
            }),
            (Form::Precise { digits, spelling }, _) => {
                let nanos = if digits > 6 { i64::from(cell.split_nanos().1) } else { 0 };
                let count = || by_java(instant()?)?.checked_mul(10_i64.pow(digits - 6))?.checked_add(nanos);
                match spelling {
                    Spelling::Number => Value::Int64(count()?),
                    Spelling::Digits => Value::String(bump.alloc_str(&count()?.to_string())),
                    Spelling::Iso => {
                        let wall =
                            calendar::civil(calendar.wall(instant()?))? + SignedDuration::from_nanos(nanos);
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
            Form::Float64 | Form::Money => Definition::new(Type::Float64),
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
        for depth in 0..self.dimensions {
            // Only the innermost elements can be null.
            definition =
                Definition::new(Type::Array(Definition { optional: depth == 0, ..definition }.into()));
        }
        Field { name: self.name.clone(), schema: Definition { optional: self.optional, ..definition }.into() }
    }
}

/// Why no member can hold the cell.
pub fn why_unfit(cell: Cell<'_>) -> &'static str {
    match cell {
        Cell::Wall(i64::MIN | i64::MAX) | Cell::Instant(i64::MIN | i64::MAX) => {
            "infinity does not fit its type; cast it to text in a view"
        }
        Cell::Date(_) | Cell::Wall(_) | Cell::Instant(_) | Cell::Nanos { .. } => {
            "the time does not fit its type; 5 to 14 October 1582 need `date.calendar.system=PROLEPTIC_GREGORIAN`"
        }
        _ => "the value does not fit its type",
    }
}

/// The schema of the records.
pub fn schema(name: Option<String>, members: &[Member]) -> Schema {
    Definition { name, ..Definition::new(Type::Struct(members.iter().map(Member::field).collect())) }.into()
}

/// `None` for an empty array, which has any number.
fn dimensions_of(cell: Cell<'_>) -> Option<usize> {
    let Cell::Array(items) = cell else { return Some(0) };
    Some(1 + dimensions_of(*items.first()?)?)
}

/// The number at the form's scale, unless that takes rounding or more digits than its precision.
#[inline]
fn fit_decimal<'a>(number: Decimal<'a>, form: Form, bump: &'a Bump) -> Option<Decimal<'a>> {
    let Form::Decimal { scale, precision } = form else { return None };
    let number = number.rescale(scale, bump)?;
    // A byte has fewer than 2.5 digits.
    let fits = |precision: u32| {
        number.unscaled.len() * 5 <= precision as usize * 2
            || number.to_bigint().magnitude() < &BigUint::from(10_u8).pow(precision)
    };
    precision.is_none_or(fits).then_some(number)
}
