use culvert_testing::fuzz;

use crate::{Config, Jaas, Providers, load_connector};

#[test]
fn files() {
    let seeds = [
        "# C:\\users\nname = a\\u00e9\\ud83d\\ude00 \\\n  b\r\ntopics:${env:TOPIC}${file:a:b}\n",
        r#"{"name": "a", "initial_state": "PAUSED", "config": {"tasks.max": 2, "topics": null, "on": true}}"#,
        "KafkaClient { /* a */ a.PlainLoginModule required username=\"a\\\"b\" // c\n password='d'; };",
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    fuzz(&seeds, |input| {
        let text = String::from_utf8_lossy(input);
        _ = (Jaas::parse(&text), Jaas::from_file(&text, "KafkaClient"));
        std::fs::write(&file, input).unwrap();
        let config = Config::new(load_connector(file.path()).ok()?.settings);
        let providers = Providers::configure(&[], &config.root());
        config.resolve(&providers).finish();
        Some(())
    });
}
