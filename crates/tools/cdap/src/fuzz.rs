use culvert_config::{Config, Settings};
use culvert_kafka::MockBroker;
use culvert_testing::{fuzz, joined, split};
use serde_json::json;

use super::*;

const SCHEMA: &str = r#"{"type":"record","name":"r","fields":[{"name":"id","type":["long","null"]},
    {"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
    {"name":"sum","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}}]}"#;

/// An input is a text with macros, a schema, and records. They are encoded, and not sent.
#[test]
fn macros_schemas_and_records() {
    let seeds = [
        joined(
            ["${t}-${logicalStartTime(yyyy-MM-dd,1d-4h,UTC)}", SCHEMA],
            "id,at,sum\r\n,1700000000000000,\"1.5\"\n",
        ),
        joined(["t", SCHEMA], r#"{"id":1,"at":1700000000000000,"sum":1.25}"#),
        joined(["t", ""], "\u{feff}a,b\n\"x\"\"\ny\",2\n"),
    ];
    let broker = MockBroker::with_topic("t", 1).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("sink.json");
    let records = folder.path().join("records");
    let arguments = vec![("t".into(), "t".into())];
    let supplies = Supplies { arguments, input: Some(records.clone()), ..Supplies::default() };
    let properties = json!({"brokers": broker.address(), "topic": "t", "format": "JSON"});
    let sink = json!({"name": "Kafka", "type": "batchsink", "properties": properties});
    std::fs::write(&config, sink.to_string()).unwrap();
    let job = Job::load(&config, &supplies).0.unwrap();
    let macros = Macros::load(&supplies).unwrap();
    let mut sender = Sender::connect(&job.sink).unwrap();
    fuzz(&seeds, |input| {
        let ([text, schema], bytes) = split(input)?;
        macros.expand(text).and_then(|expanded| macros.reveal(&expanded)).ok()?;
        let config = Config::new(Settings::new("sink", [("schema", schema)]));
        let input = Input::new(&supplies, schema::read(&config.root(), &sink::SCHEMA));
        std::fs::write(&records, bytes).unwrap();
        sender.retract();
        input.send_to(&mut sender).ok()
    });
}
