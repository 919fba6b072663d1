use std::io::Write;
use std::sync::Arc;

use culvert_avro::{ContainerReader, Decoder, Options};
use culvert_parquet::{ParquetReader, RowWriter};
use culvert_record::Arena;
use culvert_testing::fuzz;
use fastrand::Rng;

use super::*;
use crate::files::file;

/// A few bytes may hold any number of empty rows.
const MAX_ROWS: usize = 1000;

fn seed_file(settings: Settings, seed: u64) -> Vec<u8> {
    let (mut rng, arena) = (Rng::with_seed(seed), Arena::default());
    let decoder = Decoder::new(generated::schema(&mut rng), None, None, Options::default()).unwrap();
    let (mut writer, mut rows, mut layout) = (RowWriter::new(settings), Vec::new(), None);
    for _ in 0..20 {
        let message = generated::message(&mut rng, decoder.writer());
        let written = decoder.decode(&message, &arena).and_then(|it| writer.write(&record(it), &mut rows));
        layout = written.ok().map(Arc::clone).or(layout);
    }
    file(&layout.unwrap(), &[rows])
}

#[test]
fn avro_and_parquet_files() {
    let fields = [Field::Offset, Field::Value];
    let uncompressed = ParquetSettings { codec: PageCodec::None, old_lists: false, ..LARGE_GROUPS };
    let formats = [
        parquet(&fields, true, uncompressed),
        Settings::avro(&fields, true, Options::default(), BlockCodec::None, crate::NAMES),
    ];
    let seeds: Vec<_> =
        formats.iter().flat_map(|it| (0..3).map(|seed| seed_file(it.clone(), seed))).collect();
    fuzz(&seeds, |input| {
        let arena = Arena::default();
        if let Ok(mut reader) = ContainerReader::open(input) {
            return (0..MAX_ROWS).try_for_each(|_| reader.read(&arena).ok().map(drop));
        }
        let mut stored = tempfile::tempfile().unwrap();
        stored.write_all(input).unwrap();
        let mut reader = ParquetReader::open(stored, Options::default()).ok()?;
        (0..MAX_ROWS).try_for_each(|_| reader.read(&arena).ok().map(drop))
    });
}
