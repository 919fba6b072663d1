//! Which records share a file.

use culvert_parquet::{Field, RowWriter};
use culvert_record::{Datum, Definition, Record, Schema, Type, Value};
use fastrand::Rng;

use crate::{LARGE_GROUPS, SMALL_GROUPS, avro, parquet, record};

fn fingerprint(writer: &mut RowWriter, record: &Record<'_>) -> u64 {
    writer.write(record, &mut Vec::new()).unwrap().fingerprint()
}

fn version(number: i32) -> Schema {
    Definition { version: Some(number), ..Definition::new(Type::Int32) }.into()
}

#[test]
fn a_replay_of_one_partition_gives_the_same_layouts() {
    let settings = parquet(&[Field::Value, Field::Timestamp], true, LARGE_GROUPS);
    let schemas: Vec<_> = (0..40).map(version).collect();
    let (mut rng, mut veteran) = (Rng::with_seed(1), RowWriter::new(settings.clone()));
    for _ in 0..50 {
        let records: Vec<_> = (0..40)
            .map(|_| {
                let value = Datum::new(rng.choice(&schemas).unwrap(), Value::Int32(1));
                let value = if rng.u8(..10) == 0 { Datum::NULL } else { value };
                Record {
                    partition: rng.i32(0..3),
                    timestamp: (rng.u8(..20) > 0).then_some(1),
                    ..record(value)
                }
            })
            .collect();
        veteran.begin();
        let first: Vec<_> = records.iter().map(|record| fingerprint(&mut veteran, record)).collect();
        let mut replay = RowWriter::new(settings.clone());
        for (record, first) in records.iter().zip(first).filter(|(record, _)| record.partition == 1) {
            assert_eq!(fingerprint(&mut replay, record), first);
        }
    }
}

#[test]
fn a_record_that_fails_changes_nothing() {
    let (old, new) = (version(1), version(2));
    let (mut writer, mut rows) = (RowWriter::new(avro(&[Field::Offset, Field::Value], true)), Vec::new());
    fingerprint(&mut writer, &record(Datum::new(&old, Value::Int32(1))));
    let widened = fingerprint(&mut writer, &record(Datum::NULL));
    assert!(writer.write(&record(Datum::new(&new, Value::String("a"))), &mut rows).is_err());
    assert!(rows.is_empty());
    assert_eq!(fingerprint(&mut writer, &record(Datum::NULL)), widened);
}

#[test]
fn a_bare_map_starts_a_file_when_it_has_a_new_key() {
    let [keys, values] =
        [Definition::new(Type::String), Definition::new(Type::Int32).optional()].map(Schema::from);
    let schema = Schema::from(Definition::new(Type::Map { keys, values }));
    let mut writer = RowWriter::new(avro(&[Field::Value], false));
    let mut write = |keys: &[&str]| {
        let entries: Vec<_> = keys.iter().map(|key| (Value::String(key), Value::Int32(1))).collect();
        let mut row = Vec::new();
        let layout = writer.write(&record(Datum::new(&schema, Value::Map(&entries))), &mut row);
        layout.map(|layout| (layout.fingerprint(), row.split_off(4)))
    };
    let (first, _) = write(&["a", "b"]).unwrap();
    assert_eq!(write(&["b"]).unwrap(), (first, vec![0, 2, 2]));
    assert_ne!(write(&["c"]).unwrap().0, first);
    assert!(write(&["no name"]).unwrap_err().to_string().contains("format.output.envelope=true"));
}

#[test]
fn schemas_and_footers_count_until_the_next_cut() {
    let settings = parquet(&[Field::Value], true, SMALL_GROUPS);
    let (mut writer, schema) = (RowWriter::new(settings), Schema::from(Definition::new(Type::Bytes)));
    let large = record(Datum::new(&schema, Value::Bytes(&[0; 65536])));
    let mut memory_after = |rows| {
        (0..rows).for_each(|_| _ = fingerprint(&mut writer, &large));
        writer.memory_bytes()
    };
    let (one, many) = (memory_after(1), memory_after(100));
    assert!(one > 0 && many > one + 100 * 256, "{one} and {many}");
    writer.begin();
    assert_eq!(writer.memory_bytes(), 0);
}
