//! The keys that give Debezium's logical types real ones in Parquet and Avro files, under any dialect.

use culvert_avro::DecimalDigits;
use culvert_config::{Key, Section, choices, keys};

choices! {
    pub(crate) enum DebeziumTypes { Connect = "connect", Native = "native" }
}

keys! {
    pub(super) KEYS;
    /// What Debezium's dates, times, timestamps, variable decimals, UUIDs and JSON are in Parquet and Avro files: the
    /// numbers, text and structs that Connect takes them for, as from Java, or the format's own types.
    TYPES: DebeziumTypes = Key::new("culvert.debezium.types").default("connect");
    /// How many digits a `VariableScaleDecimal` has room for, under `native`.
    PRECISION: u8 = Key::new("culvert.debezium.decimal.precision").range(1, 76).default("38");
    /// How many of a `VariableScaleDecimal`'s digits come after the point, under `native`.
    SCALE: u8 = Key::new("culvert.debezium.decimal.scale").range(0, 76).default("18");
}

/// The value for [`Options::native_debezium_types`](culvert_avro::Options::native_debezium_types).
pub(super) fn read(file: &Section<'_>) -> Option<DecimalDigits> {
    file.declare(KEYS);
    let digits = DecimalDigits { precision: file.get(&PRECISION), scale: file.get(&SCALE) };
    if digits.scale > digits.precision {
        file.error(
            &PRECISION,
            format_args!("it is below the scale of {}; lower `{}`", digits.scale, SCALE.name),
        );
    }
    match file.get(&TYPES) {
        DebeziumTypes::Connect => None,
        DebeziumTypes::Native => Some(digits),
    }
}

/// For a sink that writes neither Parquet nor Avro.
pub(super) fn warn_if_set(file: &Section<'_>) {
    if read(file).is_some() {
        file.warn(&TYPES, "ignored, since only Parquet and Avro files have such types");
    }
}
