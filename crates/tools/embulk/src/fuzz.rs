use culvert_testing::fuzz;

use super::Job;

const CONFIG: &str = r#"
shared: &shared {type: kafka, topics: [a, b]}
in:
  <<: *shared
  brokers: ["127.0.0.1:1"]
  serialize_format: json
  columns:
    - {name: id, type: long}
    - {name: at, type: timestamp, format: "%Y-%m-%d %H:%M:%S.%3N %:z", timezone: "+09:00"}
filters:
  - {type: rename, columns: {id: ID}, rules: [{rule: regex_replace, match: "(a)t", replace: "$1"}, {rule: truncate, max_length: 2}]}
out:
  type: file
  path_prefix: out/a
  sequence_format: "%03d.%02d."
  file_ext: csv
  formatter: {type: csv, delimiter: "\t", quote_policy: ALL}
"#;

#[test]
fn configs() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fuzz(&[CONFIG], |input| {
        std::fs::write(&file, input).unwrap();
        Job::load(file.path(), None).0.map(drop)
    });
}
