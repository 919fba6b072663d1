//! What encoders make of rows.

use std::io::Write;
use std::iter;
use std::sync::Arc;

use bytes::Bytes;
use culvert_avro::{Decoder, Options};
use culvert_parquet::{Field, Layout, ParquetReader, ParquetSettings, RoundTrip, RowWriter};
use culvert_record::{Arena, Datum, Definition, Schema, Type, Value, java};
use fastrand::Rng;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::{LARGE_GROUPS, SMALL_GROUPS, avro, generated, parquet, record};

pub fn file(layout: &Layout, pieces: &[Vec<u8>]) -> Vec<u8> {
    let (mut encoder, mut out) = (layout.encoder(), Vec::new());
    pieces.iter().for_each(|rows| encoder.write(rows, &mut out).unwrap());
    encoder.finish(&mut out).unwrap();
    out
}

fn read(file: Vec<u8>) -> SerializedFileReader<Bytes> {
    SerializedFileReader::new(Bytes::from(file)).unwrap()
}

#[test]
fn a_file_has_every_row_whatever_pieces_they_came_in() {
    for seed in 0..45 {
        let mut rng = Rng::with_seed(seed);
        let decoder = Decoder::new(generated::schema(&mut rng), None, None, Options::default()).unwrap();
        let choices = ParquetSettings { old_lists: false, ..SMALL_GROUPS };
        let is_parquet = seed % 3 > 0;
        let fields = [Field::Offset, Field::Value];
        let settings = if is_parquet { parquet(&fields, true, choices) } else { avro(&fields, true) };
        let (mut writer, mut rows, mut layout) = (RowWriter::new(settings), Vec::new(), None);
        for _ in 0..1500 {
            let (arena, mut row) = (Arena::default(), Vec::new());
            let message = generated::message(&mut rng, decoder.writer());
            if let Ok(it) =
                decoder.decode(&message, &arena).and_then(|it| writer.write(&record(it), &mut row))
            {
                layout = Some(Arc::clone(it));
                rows.push(row);
            }
        }
        let layout = layout.unwrap();
        let whole = file(&layout, &[rows.concat()]);
        assert!(file(&layout, &rows) == whole, "seed {seed}");
        if is_parquet {
            assert_eq!(
                read(whole).get_row_iter(None).unwrap().map(Result::unwrap).count(),
                rows.len(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_parquet_file_reads_back_as_a_round_trip_does() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let decoder = Decoder::new(generated::schema(&mut rng), None, None, Options::default()).unwrap();
        let choices = ParquetSettings { old_lists: rng.bool(), ..SMALL_GROUPS };
        let settings = parquet(&[Field::Key, Field::Value, Field::Headers], true, choices);
        let (mut writer, mut round_trip) = (RowWriter::new(settings.clone()), RoundTrip::new(settings));
        let (arena, mut rows, mut expected, mut layout) = (Arena::default(), Vec::new(), Vec::new(), None);
        for _ in 0..600 {
            let message = generated::message(&mut rng, decoder.writer());
            let Ok(record) = decoder.decode(&message, &arena).map(record) else { continue };
            let Ok(written) = writer.write(&record, &mut rows) else { continue };
            layout = Some(Arc::clone(written));
            expected.push(java::text(round_trip.read_back(&record, &arena).unwrap()).to_string());
        }
        let mut stored = tempfile::tempfile().unwrap();
        stored.write_all(&file(&layout.unwrap(), &[rows])).unwrap();
        let mut reader = ParquetReader::open(stored, Options::default()).unwrap();
        let found = iter::from_fn(|| reader.read(&arena).unwrap().map(|row| java::text(row).to_string()));
        assert!(found.eq(expected), "seed {seed}");
    }
}

#[test]
fn only_a_column_that_repeats_values_gets_a_dictionary() {
    let schema = Schema::from(Definition::new(Type::Int64));
    for (distinct, expected) in [(1, true), (3000, true), (1 << 40, false)] {
        let (mut writer, mut rng) =
            (RowWriter::new(parquet(&[Field::Value], true, LARGE_GROUPS)), Rng::with_seed(1));
        let mut rows = Vec::new();
        let mut write = |_| {
            let value = Datum::new(&schema, Value::Int64(rng.i64(0..distinct)));
            Arc::clone(writer.write(&record(value), &mut rows).unwrap())
        };
        let layouts: Vec<_> = (0..20_000).map(&mut write).collect();
        let reader = read(file(&layouts[0], &[rows]));
        assert_eq!(reader.metadata().row_group(0).column(0).dictionary_page_offset().is_some(), expected);
    }
}

#[test]
fn a_schema_that_parquet_cannot_hold_is_the_records_fault() {
    let structure = |name: String, fields: &[(&str, &Schema)]| {
        let field = |&(name, schema): &(&str, &Schema)| culvert_record::Field {
            name: name.into(),
            schema: schema.clone(),
        };
        let ty = Type::Struct(fields.iter().map(field).collect());
        Schema::from(Definition { name: Some(name), ..Definition::new(ty) }.optional())
    };
    let int = Schema::from(Definition::new(Type::Int32));
    let empty = structure("Empty".into(), &[]);
    let deep = (0..210).fold(int.clone(), |inner, it| structure(format!("N{it}"), &[("a", &inner)]));
    let wide = (0..14).fold(int, |inner, it| structure(format!("N{it}"), &[("a", &inner), ("b", &inner)]));
    for (schema, reason) in
        [(empty, "a struct without fields"), (deep, "200 levels"), (wide, "10000 columns")]
    {
        let mut writer = RowWriter::new(parquet(&[Field::Value], true, LARGE_GROUPS));
        let error = writer.write(&record(Datum::new(&schema, Value::Null)), &mut Vec::new()).err().unwrap();
        assert!(
            matches!(&error, culvert_error::Error::Record(text) if text.message().contains(reason)),
            "{error}"
        );
    }
}
