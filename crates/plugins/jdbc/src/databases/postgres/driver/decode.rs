//! From PostgreSQL's values to cells. A type that Connect lacks comes as its text.

use std::ops::Range;

use bumpalo::Bump;
use culvert_record::Decimal;

use super::{EPOCH_DAY, array, numeric};
use crate::calendar::{Calendar, DAY, SECOND, shift};
use crate::cell::{Cell, ColumnType};
use crate::databases::Row;
use crate::databases::postgres::types::BaseType;

pub const UNHELD: &str =
    "Connect cannot hold the value, which may be NaN or infinite; cast it to text in a view";

/// How one column's values are read.
pub struct Decoder {
    pub scalar: Scalar,
    /// The declared length, precision or scale, as the type packs it. It is negative if there is none.
    pub modifier: i32,
    /// What separates the elements in an array's text. `None` unless the column holds arrays.
    pub delimiter: Option<char>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int2,
    Int4,
    Int8,
    Oid,
    Float4,
    Float8,
    /// A count of the least unit of `lc_monetary`'s currency.
    Money {
        scale: i32,
    },
    Numeric,
    Bytea,
    Bit,
    Date,
    Time,
    TimeTz,
    Timestamp,
    TimestampTz,
    Text,
}

impl Decoder {
    pub fn new(base: &BaseType, modifier: i32, money_scale: i32) -> Self {
        let scalar = match base.builtin() {
            "bool" => Scalar::Bool,
            "int2" => Scalar::Int2,
            "int4" => Scalar::Int4,
            "int8" => Scalar::Int8,
            "oid" => Scalar::Oid,
            "float4" => Scalar::Float4,
            "float8" => Scalar::Float8,
            "money" => Scalar::Money { scale: money_scale },
            "numeric" => Scalar::Numeric,
            "bytea" => Scalar::Bytea,
            "bit" => Scalar::Bit,
            "date" => Scalar::Date,
            "time" => Scalar::Time,
            "timetz" => Scalar::TimeTz,
            "timestamp" => Scalar::Timestamp,
            "timestamptz" => Scalar::TimestampTz,
            _ => Scalar::Text,
        };
        Self {
            scalar,
            modifier: modifier.max(base.modifier),
            delimiter: base.is_array.then_some(base.delimiter),
        }
    }

    pub fn is_binary(&self) -> bool {
        self.scalar != Scalar::Text
    }

    /// An array has the `dimensions` that its column declares, though the server does not enforce them.
    pub fn column_type(&self, dimensions: usize) -> ColumnType {
        let modifier = self.modifier;
        let digits = self.modifier.try_into().unwrap_or(6);
        let scalar = match self.scalar {
            Scalar::Bool => ColumnType::Boolean,
            Scalar::Bit if modifier == 1 => ColumnType::Boolean,
            Scalar::Bit if (2..=8).contains(&modifier) => ColumnType::Int8,
            Scalar::Bit | Scalar::Bytea => ColumnType::Bytes,
            Scalar::Int2 => ColumnType::Int16,
            Scalar::Int4 => ColumnType::Int32,
            Scalar::Int8 | Scalar::Oid => ColumnType::Int64,
            Scalar::Float4 => ColumnType::Float32,
            Scalar::Float8 => ColumnType::Float64,
            Scalar::Money { .. } => ColumnType::Money,
            Scalar::Numeric if modifier < 4 => ColumnType::AnyDecimal,
            Scalar::Numeric => {
                // The scale is the low eleven bits, with a sign. Avro and Parquet need it between 0 and the precision.
                let precision = (modifier - 4) >> 16;
                let scale = (modifier - 4) << 21 >> 21;
                let precision = (precision - scale.min(0)).max(scale).cast_unsigned();
                ColumnType::Decimal { precision, scale: scale.max(0), mappable: true }
            }
            Scalar::Date => ColumnType::Date,
            Scalar::Time | Scalar::TimeTz => ColumnType::Time { digits },
            Scalar::Timestamp => ColumnType::Timestamp { digits, zoned: false },
            Scalar::TimestampTz => ColumnType::Timestamp { digits, zoned: true },
            Scalar::Text => ColumnType::Text,
        };
        match self.delimiter {
            Some(_) => ColumnType::Array { element: Box::new(scalar), dimensions: dimensions.max(1) },
            None => scalar,
        }
    }

    #[inline]
    fn cell<'a>(
        &self,
        bytes: &'a [u8],
        calendar: &Calendar,
        bump: &'a Bump,
    ) -> Result<Cell<'a>, &'static str> {
        match self.delimiter {
            None => self.scalar(bytes, calendar, bump).ok_or(UNHELD),
            Some(_) if self.is_binary() => {
                array::from_binary(bytes, bump, |element| self.scalar(element, calendar, bump).ok_or(UNHELD))
            }
            Some(delimiter) => array::from_text(str::from_utf8(bytes).or(Err(UNHELD))?, delimiter, bump),
        }
    }

    #[inline(always)]
    fn scalar<'a>(&self, bytes: &'a [u8], calendar: &Calendar, bump: &'a Bump) -> Option<Cell<'a>> {
        let int4 = || bytes.last_chunk().copied().map(i32::from_be_bytes);
        let int8 = || bytes.first_chunk().copied().map(i64::from_be_bytes);
        let time = || int8().map(|micros| shift(micros, i64::from(EPOCH_DAY) * DAY));
        Some(match self.scalar {
            Scalar::Bool => Cell::Boolean(bytes != [0]),
            Scalar::Int2 => Cell::Integer(i16::from_be_bytes(*bytes.first_chunk()?).into()),
            Scalar::Int4 => Cell::Integer(int4()?.into()),
            Scalar::Int8 => Cell::Integer(int8()?),
            Scalar::Oid => Cell::Integer(int4()?.cast_unsigned().into()),
            Scalar::Float4 => Cell::Float32(f32::from_be_bytes(*bytes.first_chunk()?)),
            Scalar::Float8 => Cell::Float64(f64::from_be_bytes(*bytes.first_chunk()?)),
            Scalar::Money { scale } => Cell::Decimal(Decimal::from_bytes(bytes, scale)),
            Scalar::Numeric => Cell::Decimal(numeric::decode(bytes, bump)?),
            Scalar::Bytea => Cell::Bytes(bytes),
            Scalar::Bit => bits(bytes, self.modifier, bump)?,
            Scalar::Date => Cell::Date(int4().filter(|&day| day != i32::MIN)?.checked_add(EPOCH_DAY)?),
            Scalar::Time => Cell::Time(int8()?),
            Scalar::TimeTz => {
                let seconds_west = i64::from(int4()?);
                Cell::Time((int8()? + seconds_west * SECOND + calendar.time_offset()).rem_euclid(DAY))
            }
            Scalar::Timestamp => Cell::Wall(time()?),
            Scalar::TimestampTz => Cell::Instant(time()?),
            Scalar::Text => Cell::Text(str::from_utf8(bytes).ok()?),
        })
    }
}

pub struct DataRow<'a> {
    pub bytes: &'a [u8],
    /// Where each value is, unless it is null.
    pub ranges: &'a [Option<Range<usize>>],
    pub decoders: &'a [Decoder],
    pub calendar: &'a Calendar,
}

impl Row for DataRow<'_> {
    #[inline]
    fn cell<'a>(&'a self, index: usize, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let Some(Some(range)) = self.ranges.get(index) else { return Ok(Cell::Null) };
        Ok(self.decoders[index].cell(&self.bytes[range.clone()], self.calendar, bump)?)
    }
}

/// Up to eight make a number. More are given as the text of their digits.
fn bits<'a>(bytes: &[u8], declared: i32, bump: &'a Bump) -> Option<Cell<'a>> {
    let (length, bits) = bytes.split_first_chunk()?;
    let bit = |index: usize| bits.get(index / 8).map_or(0, |byte| byte >> (7 - index % 8) & 1);
    Some(match declared {
        1 => Cell::Boolean(bit(0) == 1),
        2..=8 => Cell::Integer((bits.first()? >> (8 - declared)).into()),
        _ => Cell::Bytes(
            bump.alloc_slice_fill_with(u32::from_be_bytes(*length) as usize, |index| b'0' + bit(index)),
        ),
    })
}
