//! The Avro type of a Connect Decimal.
//!
//! Connect needs only a scale, and allows any. Avro and Parquet need a precision too, and a scale from 0 up to it.
//! Readers refuse any other schema, and some round a value that has more digits than the precision.

use culvert_record::{Definition, Logical};

use crate::Options;
use crate::vocabulary::{DEFAULT_PRECISION, parameter};

/// The most digits that pyarrow reads.
const MAX_PARQUET_PRECISION: i64 = 76;
/// The scale of a narrowed Decimal: half of those digits.
const NARROW_SCALE: i32 = 38;

#[derive(Clone, Copy)]
pub struct DecimalType {
    pub precision: i64,
    /// The scale, which may differ from the Connect schema's. Values are then rescaled, unless that takes rounding.
    pub scale: i32,
    /// The size in bytes, if the type is a `fixed`.
    pub size: Option<usize>,
}

impl DecimalType {
    /// `None` unless `schema` is a Decimal's.
    pub fn of(schema: &Definition, options: Options) -> Option<Self> {
        let Logical::Decimal { scale: own_scale } = schema.logical()? else { return None };
        let stated = schema.parameter(parameter::PRECISION).and_then(|text| text.parse::<i32>().ok());
        let mut precision = match stated {
            Some(stated) if stated >= own_scale.max(1) => stated.into(),
            _ if i64::from(own_scale) <= DEFAULT_PRECISION => DEFAULT_PRECISION,
            _ => i64::from(own_scale) + DEFAULT_PRECISION,
        };
        // The zeros that a negative scale stands for become digits.
        precision -= i64::from(own_scale.min(0));
        let mut scale = own_scale.max(0);
        // So large a scale is a source's way to say "any", and its digits are zeros.
        if options.is_for_parquet && precision > MAX_PARQUET_PRECISION && i64::from(scale) > DEFAULT_PRECISION
        {
            precision = MAX_PARQUET_PRECISION;
            scale = NARROW_SCALE;
        }
        let size = schema.parameter(parameter::FIXED_SIZE).and_then(|text| text.parse().ok());
        Some(Self { precision, scale, size: size.filter(|&size| digits_in(size) >= precision) })
    }

    /// The value that a parameter of the Connect schema has for this type, if it tells of the type.
    pub fn parameter(self, key: &str) -> Option<String> {
        match key {
            "scale" => Some(self.scale.to_string()),
            parameter::PRECISION => Some(self.precision.to_string()),
            _ => None,
        }
    }
}

/// The greatest precision that so many bytes hold, with the sign.
fn digits_in(size: usize) -> i64 {
    ((size as f64 * 8.0 - 1.0) * std::f64::consts::LOG10_2) as i64
}
