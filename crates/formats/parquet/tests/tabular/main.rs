//! Rows and files. Other programs read the files in the project's outside tests.

mod files;
mod fuzz;
mod generated;
mod layouts;
mod packed;

use culvert_avro::{BlockCodec, Options};
use culvert_parquet::{Field, PageCodec, ParquetSettings, SettingNames, Settings};
use culvert_record::{Datum, Record};

const NAMES: SettingNames = SettingNames { format: "format.output.type", envelope: "format.output.envelope" };
const LARGE_GROUPS: ParquetSettings =
    ParquetSettings { codec: PageCodec::Snappy, old_lists: true, row_group_bytes: 4 << 20 };
const SMALL_GROUPS: ParquetSettings = ParquetSettings { row_group_bytes: 64 << 10, ..LARGE_GROUPS };

fn parquet(fields: &[Field], envelope: bool, settings: ParquetSettings) -> Settings {
    Settings::parquet(fields, envelope, Options::default(), settings, NAMES)
}

fn avro(fields: &[Field], envelope: bool) -> Settings {
    Settings::avro(fields, envelope, Options::default(), BlockCodec::Snappy, NAMES)
}

fn record(value: Datum<'_>) -> Record<'_> {
    Record { topic: "t", partition: 0, offset: 7, timestamp: Some(1), key: Datum::NULL, value, headers: &[] }
}
