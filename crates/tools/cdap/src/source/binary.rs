//! Avro and Parquet files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::anyhow;
use culvert_avro::ContainerReader;
use culvert_record::{Arena, Decimal, Struct, Value};
use parquet::file::reader::SerializedFileReader;
use parquet::record::{Field, Row};

use super::NamedFieldsSender;
use culvert_job::json::record_of;

pub(super) fn send_avro(input: impl Read, output: &mut NamedFieldsSender<'_, '_>) -> anyhow::Result<()> {
    let mut reader =
        ContainerReader::open(BufReader::new(input)).map_err(|cause| output.sender.fault(1, cause))?;
    let mut arena = Arena::default();
    let mut number = 1;
    while let Some(value) = reader.read(&arena).map_err(|cause| output.sender.fault(number, cause))? {
        output.send(number, value, &arena)?;
        arena.reset();
        number += 1;
    }
    Ok(())
}

/// A Parquet file is read from its end, which a pipe or a compressed stream lacks, so it is first copied.
pub(super) fn send_parquet(
    mut input: impl Read,
    output: &mut NamedFieldsSender<'_, '_>,
) -> anyhow::Result<()> {
    let mut file: File = tempfile::tempfile()?;
    io::copy(&mut input, &mut file)?;
    let open = || SerializedFileReader::new(file).map(IntoIterator::into_iter);
    let mut rows = guarded(open).map_err(|cause| output.sender.fault(1, cause))?;
    let mut arena = Arena::default();
    let mut number = 1;
    while let Some(row) =
        guarded(|| rows.next().transpose()).map_err(|cause| output.sender.fault(number, cause))?
    {
        output.send(number, record(&row, &arena), &arena)?;
        arena.reset();
        number += 1;
    }
    Ok(())
}

/// The `parquet` crate's row reader panics at some damaged files, and at intervals.
fn guarded<T>(read: impl FnOnce() -> parquet::errors::Result<T>) -> anyhow::Result<T> {
    Ok(catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| anyhow!("the file is damaged, or has a type that cannot be read"))??)
}

fn record<'a>(row: &'a Row, arena: &'a Arena) -> Value<'a> {
    let (names, values): (Vec<_>, Vec<_>) =
        row.get_column_iter().map(|(name, field)| (name, value(field, arena))).unzip();
    Value::Struct(
        arena.alloc(Struct { schema: arena.keep(record_of(names)), values: arena.alloc_slice_copy(&values) }),
    )
}

fn value<'a>(field: &'a Field, arena: &'a Arena) -> Value<'a> {
    let decimal = |unscaled, scale| Value::Decimal(arena.alloc(Decimal::from_bytes(unscaled, scale)));
    match *field {
        Field::Null => Value::Null,
        Field::Bool(boolean) => Value::Boolean(boolean),
        Field::Byte(number) => Value::Int8(number),
        Field::Short(number) => Value::Int16(number),
        Field::Int(number) => Value::Int32(number),
        Field::Long(number) | Field::TimeMicros(number) | Field::TimestampMicros(number) => {
            Value::Int64(number)
        }
        Field::UByte(number) => Value::Int16(number.into()),
        Field::UShort(number) => Value::Int32(number.into()),
        Field::UInt(number) => Value::Int64(number.into()),
        Field::ULong(number) => decimal(arena.alloc(i128::from(number).to_be_bytes()), 0),
        Field::Float16(number) => Value::Float32(number.into()),
        Field::Float(number) => Value::Float32(number),
        Field::Double(number) => Value::Float64(number),
        Field::Decimal(ref number) => decimal(number.data(), number.scale()),
        Field::Str(ref text) => Value::String(text),
        Field::Bytes(ref bytes) => Value::Bytes(bytes.data()),
        Field::Date(day) => Value::Date(day),
        Field::TimeMillis(millis) => Value::Time(millis),
        Field::TimestampMillis(millis) => Value::Timestamp(millis),
        Field::Group(ref row) => record(row, arena),
        Field::ListInternal(ref list) => Value::Array(
            arena.alloc_slice_fill_iter(list.elements().iter().map(|element| value(element, arena))),
        ),
        Field::MapInternal(ref map) => Value::Map(arena.alloc_slice_fill_iter(
            map.entries().iter().map(|(key, item)| (value(key, arena), value(item, arena))),
        )),
    }
}
