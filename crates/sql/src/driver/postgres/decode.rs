//! From PostgreSQL's binary values to cells.

use std::error::Error;

use bumpalo::Bump;
use tokio_postgres::types::{FromSql, Kind, Type};

use super::{EPOCH_DAY, numeric};
use crate::calendar::{Calendar, DAY, SECOND, shift};
use crate::cell::{Cell, ColumnType};
use crate::driver::Row;

pub fn column_type(ty: &Type, modifier: i32) -> ColumnType {
    let timestamp = |zoned| ColumnType::Timestamp { digits: modifier.try_into().unwrap_or(6), zoned };
    match *ty {
        Type::BOOL => ColumnType::Boolean,
        Type::BIT if modifier == 1 => ColumnType::Boolean,
        Type::BIT if (2..=8).contains(&modifier) => ColumnType::Int8,
        Type::BIT | Type::BYTEA => ColumnType::Bytes,
        Type::INT2 => ColumnType::Int16,
        Type::INT4 => ColumnType::Int32,
        Type::INT8 | Type::OID => ColumnType::Int64,
        Type::FLOAT4 => ColumnType::Float32,
        Type::FLOAT8 | Type::MONEY => ColumnType::Float64,
        Type::NUMERIC if modifier < 4 => ColumnType::AnyDecimal,
        // The scale is the low eleven bits, with a sign.
        Type::NUMERIC => ColumnType::Decimal {
            precision: (modifier - 4).cast_unsigned() >> 16,
            scale: (modifier - 4) << 21 >> 21,
            mappable: true,
        },
        Type::DATE => ColumnType::Date,
        Type::TIME | Type::TIMETZ => ColumnType::Time,
        Type::TIMESTAMP => timestamp(false),
        Type::TIMESTAMPTZ => timestamp(true),
        Type::JSONB | Type::UUID | Type::CHAR | Type::NAME | Type::XML => ColumnType::Text,
        _ if is_plain_text(ty) => ColumnType::Text,
        _ => ColumnType::Unsupported(ty.name().to_owned()),
    }
}

/// Whether a type's binary form is just its text.
pub fn is_plain_text(ty: &Type) -> bool {
    matches!(*ty, Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::JSON)
        || matches!(ty.kind(), Kind::Enum(_))
}

pub struct BinaryRow<'a> {
    pub row: tokio_postgres::Row,
    pub calendar: &'a Calendar,
}

impl Row for BinaryRow<'_> {
    #[inline]
    fn cell<'a>(&'a self, index: usize, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let Ok(Some(Binary(bytes))) = self.row.try_get(index) else { return Ok(Cell::Null) };
        let column = &self.row.columns()[index];
        let cell = decode(column, bytes, self.calendar, bump);
        cell.ok_or_else(|| {
            format!("Connect cannot hold this {}, which may be NaN or infinite", column.type_())
        })
    }
}

#[inline]
fn decode<'a>(
    column: &tokio_postgres::Column,
    bytes: &'a [u8],
    calendar: &Calendar,
    bump: &'a Bump,
) -> Option<Cell<'a>> {
    let int4 = || bytes.last_chunk().copied().map(i32::from_be_bytes);
    let int8 = || bytes.first_chunk().copied().map(i64::from_be_bytes);
    let time = || int8().map(|micros| shift(micros, i64::from(EPOCH_DAY) * DAY));
    let text = |bytes| str::from_utf8(bytes).ok().map(Cell::Text);
    Some(match *column.type_() {
        Type::BOOL => Cell::Boolean(bytes != [0]),
        Type::INT2 => Cell::Integer(i16::from_be_bytes(*bytes.first_chunk()?).into()),
        Type::INT4 => Cell::Integer(int4()?.into()),
        Type::INT8 => Cell::Integer(int8()?),
        Type::OID => Cell::Integer(int4()?.cast_unsigned().into()),
        Type::FLOAT4 => Cell::Float32(f32::from_be_bytes(*bytes.first_chunk()?)),
        Type::FLOAT8 => Cell::Float64(f64::from_be_bytes(*bytes.first_chunk()?)),
        Type::MONEY => Cell::Float64(int8()? as f64 / 100.0),
        Type::NUMERIC => Cell::Decimal(numeric::decode(bytes, bump)?),
        Type::BYTEA => Cell::Bytes(bytes),
        Type::BIT => bits(bytes, column.type_modifier(), bump)?,
        Type::DATE => Cell::Date(int4().filter(|&day| day != i32::MIN)?.checked_add(EPOCH_DAY)?),
        Type::TIME => Cell::Time(int8()?),
        Type::TIMETZ => {
            let seconds_west = i64::from(int4()?);
            Cell::Time((int8()? + seconds_west * SECOND + calendar.time_offset()).rem_euclid(DAY))
        }
        Type::TIMESTAMP => Cell::Wall(time()?),
        Type::TIMESTAMPTZ => Cell::Instant(time()?),
        Type::JSONB => text(bytes.get(1..)?)?,
        Type::UUID => {
            let hex = hex::encode(bytes.first_chunk::<16>()?);
            Cell::Text(
                bump.alloc_str(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")),
            )
        }
        _ => text(bytes)?,
    })
}

/// Up to eight make a byte. More are given as the text of their digits.
fn bits<'a>(bytes: &[u8], declared: i32, bump: &'a Bump) -> Option<Cell<'a>> {
    let (length, bits) = bytes.split_first_chunk()?;
    let bit = |index: usize| bits.get(index / 8).map_or(0, |byte| byte >> (7 - index % 8) & 1);
    Some(match declared {
        1 => Cell::Boolean(bit(0) == 1),
        2..=8 => Cell::Integer((bits.first()? >> (8 - declared)).cast_signed().into()),
        _ => {
            Cell::Bytes(bump.alloc_slice_fill_with(u32::from_be_bytes(*length) as usize, |it| b'0' + bit(it)))
        }
    })
}

/// Any value, as it came.
struct Binary<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Binary<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
