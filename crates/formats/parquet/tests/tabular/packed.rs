//! A packed value gives the row that its decoded value gives.

use culvert_avro::{AvroSchema, Decoder, Options};
use culvert_parquet::{Field, RowWriter};
use culvert_record::{Arena, Datum, Record};
use fastrand::Rng;

use crate::{LARGE_GROUPS, avro, generated, parquet, record};

fn decoder(schema: AvroSchema) -> Decoder {
    Decoder::new(schema, None, Some(1), Options::default()).unwrap()
}

fn row(writer: &mut RowWriter, record: &Record<'_>) -> Result<(u64, Vec<u8>), String> {
    let mut row = Vec::new();
    let fingerprint = writer.write(record, &mut row).map_err(|error| error.to_string())?.fingerprint();
    Ok((fingerprint, row))
}

fn damage(rng: &mut Rng, message: &mut Vec<u8>) {
    let place = rng.usize(..message.len());
    match rng.u8(..3) {
        0 => message.truncate(place),
        1 => message[place] = rng.u8(..),
        _ => message.insert(place, 0xFF),
    }
}

#[test]
fn generated_messages_give_the_same_rows_and_failures_either_way() {
    let (mut packed_count, mut declined_count) = (0, 0);
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let decoder = decoder(generated::schema(&mut rng));
        let packer = decoder.packer().unwrap_or_else(|| panic!("no packer for {}", decoder.writer()));
        let settings = match seed % 3 {
            0 => parquet(&[Field::Value], false, LARGE_GROUPS),
            1 => parquet(&[Field::Offset, Field::Value, Field::Key], true, LARGE_GROUPS),
            _ => avro(&[Field::Value, Field::Timestamp], true),
        };
        let [mut tuned, mut general] = [settings.clone(), settings].map(RowWriter::new);
        for number in 0..50 {
            let (arena, mut message) = (Arena::default(), generated::message(&mut rng, decoder.writer()));
            if number % 4 == 3 {
                damage(&mut rng, &mut message);
            }
            let (packed, decoded) = match packer.pack(&message, &arena) {
                _ if number == 25 => (Datum::NULL, Datum::NULL),
                Some(packed) => (packed, decoder.decode(&message, &arena).expect("it was packed")),
                None => {
                    declined_count += 1;
                    continue;
                }
            };
            packed_count += 1;
            let rows = (row(&mut tuned, &record(packed)), row(&mut general, &record(decoded)));
            assert_eq!(rows.0, rows.1, "seed {seed}, {message:02x?} of {}", decoder.writer());
        }
    }
    assert!(packed_count > 10_000 && declined_count > 2_000, "{packed_count} and {declined_count}");
}

#[test]
fn a_key_type_of_the_same_name_does_not_change_the_value() {
    let of = |ty| {
        let text = format!(r#"{{"type":"record","name":"R","fields":[{{"name":"id","type":{ty}}}]}}"#);
        decoder(AvroSchema::parse(&text, []).unwrap())
    };
    let (keys, values, arena) = (of(r#""int""#), of(r#"["null","int"]"#), Arena::default());
    let key = keys.decode(&[8], &arena).unwrap();
    let packed = values.packer().unwrap().pack(&[2, 6], &arena).unwrap();
    let mut writer = RowWriter::new(avro(&[Field::Key, Field::Value], true));
    let (_, row) = row(&mut writer, &Record { key, ..record(packed) }).unwrap();
    assert_eq!(row[4..], [2, 8, 2, 6]);
}

#[test]
fn a_plain_message_is_borrowed() {
    let text = r#"{"type":"record","name":"R","fields":[{"name":"a","type":["null","string"]}]}"#;
    let (message, arena) = ([2, 2, b'x'], Arena::default());
    let packed = decoder(AvroSchema::parse(text, []).unwrap()).packer().unwrap().pack(&message, &arena);
    assert!(std::ptr::eq(packed.unwrap().as_packed_avro().unwrap(), &message[..]));
}
