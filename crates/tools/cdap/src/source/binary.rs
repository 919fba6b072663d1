//! Avro and Parquet files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::anyhow;
use culvert_avro::ContainerReader;
use culvert_record::{Arena, Decimal, Struct, Value};
use parquet::file::reader::SerializedFileReader;
use parquet::record::{Field, Row};

use super::Target;
use culvert_job::json::record_of;

pub(super) fn send_avro(input: impl Read, target: &mut Target<'_, '_>) -> anyhow::Result<()> {
    let mut reader =
        ContainerReader::open(BufReader::new(input)).map_err(|cause| target.sender.fault(1, cause))?;
    let (mut arena, mut number) = (Arena::default(), 1);
    while let Some(value) = reader.read(&arena).map_err(|cause| target.sender.fault(number, cause))? {
        target.send(number, value, &arena)?;
        arena.reset();
        number += 1;
    }
    Ok(())
}

/// A Parquet file is read from its end, which a pipe or a compressed stream lacks, so it is first copied.
pub(super) fn send_parquet(mut input: impl Read, target: &mut Target<'_, '_>) -> anyhow::Result<()> {
    let mut file: File = tempfile::tempfile()?;
    io::copy(&mut input, &mut file)?;
    let open = || SerializedFileReader::new(file).map(IntoIterator::into_iter);
    let mut rows = guarded(open).map_err(|cause| target.sender.fault(1, cause))?;
    let (mut arena, mut number) = (Arena::default(), 1);
    while let Some(row) =
        guarded(|| rows.next().transpose()).map_err(|cause| target.sender.fault(number, cause))?
    {
        target.send(number, record(&row, &arena), &arena)?;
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
        Field::Bool(it) => Value::Boolean(it),
        Field::Byte(it) => Value::Int8(it),
        Field::Short(it) => Value::Int16(it),
        Field::Int(it) => Value::Int32(it),
        Field::Long(it) | Field::TimeMicros(it) | Field::TimestampMicros(it) => Value::Int64(it),
        Field::UByte(it) => Value::Int16(it.into()),
        Field::UShort(it) => Value::Int32(it.into()),
        Field::UInt(it) => Value::Int64(it.into()),
        Field::ULong(it) => decimal(arena.alloc(i128::from(it).to_be_bytes()), 0),
        Field::Float16(it) => Value::Float32(it.into()),
        Field::Float(it) => Value::Float32(it),
        Field::Double(it) => Value::Float64(it),
        Field::Decimal(ref it) => decimal(it.data(), it.scale()),
        Field::Str(ref it) => Value::String(it),
        Field::Bytes(ref it) => Value::Bytes(it.data()),
        Field::Date(it) => Value::Date(it),
        Field::TimeMillis(it) => Value::Time(it),
        Field::TimestampMillis(it) => Value::Timestamp(it),
        Field::Group(ref row) => record(row, arena),
        Field::ListInternal(ref list) => {
            Value::Array(arena.alloc_slice_fill_iter(list.elements().iter().map(|it| value(it, arena))))
        }
        Field::MapInternal(ref map) => Value::Map(arena.alloc_slice_fill_iter(
            map.entries().iter().map(|(key, it)| (value(key, arena), value(it, arena))),
        )),
    }
}
