use culvert_task::source::{OffsetEntries, Offsets};
use culvert_testing::{fuzz, joined, split};

use crate::cluster::records::{read_change, read_report, write_change, write_report};
use crate::offsets::java;

/// An input is a state record's key and value, and an offsets file.
#[test]
fn stored_state() {
    let file = java::write(&OffsetEntries::from([
        (br#"["a",{"t":1}]"#.to_vec(), Some(b"{}".to_vec())),
        (vec![1], None),
    ]));
    let seed = |(key, value)| joined([key, value], &file);
    let records = [
        ("connector-a", r#"{"properties":{"name":"a"}}"#),
        ("restart-connector-a", r#"{"include-tasks":true,"task":1}"#),
        ("status-task-a-1", r#"{"state":"FAILED","trace":"why","worker_id":"w:1"}"#),
        ("pulses-v1-w:1", r#"[["a",2,0.2,7,9]]"#),
        ("skipped-v1-a", r#"{"task":0,"time":1,"text":"why"}"#),
    ];
    fuzz(&records.map(seed), |input| {
        let ([key, value], file) = split(input)?;
        let entry = (key.to_owned(), value.parse().ok()?);
        _ = (read_change(&entry).as_ref().map(write_change), read_report(&entry).as_ref().map(write_report));
        let entries = java::read(file)?;
        Offsets::among(&entries, "a");
        assert_eq!(java::read(&java::write(&entries)), Some(entries));
        Some(())
    });
}
