use culvert_avro::Encoder;
use culvert_testing::{fuzz, joined, split};

use super::*;
use crate::bad_input::{VALID, every_type};

/// An input is a writer's schema, a reader's, and a message. What is read is written as a source would.
#[test]
fn schemas_and_messages() {
    let time = json!({ "type": "long", "logicalType": "timestamp-millis", "connect.default": 1 });
    let old = record("a.Event", &[("at", time), ("count", json!("int"))]).to_string();
    let new = r#"{"type":"record","name":"a.Event","fields":[{"name":"n","aliases":["count"],"type":["null","double"]},
        {"name":"tags","type":{"type":"map","values":"bytes"},"default":{"k":"\u00ff"}}]}"#;
    let seeds = [
        joined([&every_type().to_string(), ""], VALID),
        joined([&old, new], [2, 4]),
        joined([&old, ""], [2, 4]),
    ];
    fuzz(&seeds, |input| {
        let (texts, message) = split(input)?;
        let ([writer, reader], options) =
            (texts.map(|text| AvroSchema::parse(text, []).ok()), Options::default());
        let (decoder, arena) =
            (Decoder::new(writer?, reader.as_ref(), None, options).ok()?, Arena::default());
        decoder.packer().map(|packer| packer.pack(message, &arena));
        let datum = decoder.decode(message, &arena).ok()?;
        _ = culvert_json::write(&mut Vec::new(), datum);
        let avro = AvroSchema::from_connect(datum.schema, options).ok()?;
        _ = AvroSchema::parse(&avro.to_string(), []);
        Encoder::new(datum.schema, &avro, avro.root(), options)
            .ok()?
            .encode(datum.value, &mut Vec::new())
            .ok()
    });
}
