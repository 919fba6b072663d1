//! The Kafka sink's properties.

mod sender;

use culvert_config::key_type::{Ignored, List, Secret, Text};
use culvert_config::{Config, Key, Section, Settings, Severity, choices, keys};
use culvert_kafka::{Properties, Role, bootstrap_servers, is_topic_name, keytab_login};

pub use self::sender::Sender;
use super::macros::Macros;
use super::message::Format;

choices! {
    pub enum Compression { None = "none", Gzip = "gzip", Snappy = "snappy", Lz4 = "lz4", Zstd = "zstd" }
}

keys! {
    pub KEYS;
    /// The brokers, as `host:port`.
    BROKERS: List = Key::new("kafkaBrokers").alias("brokers").required();
    /// The topic.
    TOPIC: Text = Key::new("topic").required();
    /// `false` awaits each batch's acknowledgement before it sends the next, and `true` awaits them all at the end.
    ASYNC: bool = Key::new("async").default("FALSE");
    /// How batches are compressed.
    COMPRESSION: Compression = Key::new("compressionType").default("none");
    /// `JSON`. As in CDAP, anything else means `CSV`.
    FORMAT: Text = Key::new("format").default("CSV");
    /// The field whose text is the key, and picks the partition.
    KEY: Text = Key::new("key");
    /// Java's client properties, as `name:value,name:value`. They beat the others.
    CLIENT_PROPERTIES: Secret = Key::new("kafkaProperties");
    /// With a keytab, the Kerberos login.
    PRINCIPAL: Text = Key::new("principal");
    /// The keytab's path.
    KEYTAB: Text = Key::new("keytabLocation");
    /// For a bare sink, the fields and types of its input.
    SCHEMA: Text = Key::new("schema");
    /// It only labels lineage.
    REFERENCE: Ignored = Key::new("referenceName");
}

pub struct KafkaSink {
    pub topic: String,
    producer: Properties,
    format: Format,
    key: Option<String>,
    is_async: bool,
    /// Unless `partitioner.class` asks for Kafka's.
    has_own_partitioner: bool,
}

impl KafkaSink {
    /// `written` has the properties with their secrets still as macros.
    pub fn read(stage: &Section<'_>, written: &Settings, macros: &Macros) -> Option<Self> {
        stage.declare(KEYS);
        let format = stage.get(&FORMAT)?;
        let is_json = format.eq_ignore_ascii_case("json");
        if !is_json && !format.eq_ignore_ascii_case("csv") {
            stage.warn(&FORMAT, format_args!("as in CDAP, `{format}` means CSV"));
        }
        let topic = stage.parse(&TOPIC, |name| {
            if is_topic_name(name) {
                Ok(name.to_owned())
            } else {
                Err(format!("`{name}` is not one topic's name"))
            }
        });
        let client =
            client_config(written, macros).map_err(|cause| stage.error(&CLIENT_PROPERTIES, cause)).ok()?;
        let (producer, has_own_partitioner) = producer(stage, &client.root().within(CLIENT_PROPERTIES.name));
        for finding in client.finish() {
            stage.report(finding.severity, &finding.key.unwrap_or_default(), finding.message);
        }
        Some(Self {
            topic: topic?,
            producer,
            format: if is_json { Format::Json } else { Format::Csv },
            key: stage.get(&KEY).map(str::to_owned),
            is_async: stage.get(&ASYNC),
            has_own_partitioner,
        })
    }
}

/// `kafkaProperties`, split before its secrets go in. Unlike in CDAP, a value may hold colons.
fn client_config(stage: &Settings, macros: &Macros) -> Result<Config, String> {
    let text = stage.get(CLIENT_PROPERTIES.name).unwrap_or_default();
    let text = if text.contains(':') { text.to_owned() } else { macros.reveal(text)? };
    let entry = |(number, piece): (usize, &str)| {
        let is_name = |name: &str| {
            name.trim()
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
        };
        let pair = piece.split_once(':').filter(|(name, _)| is_name(name));
        let (name, value) =
            pair.ok_or(format!("item {number} is not name:value; a value with a comma must be a secret"))?;
        Ok((format!("{}.{}", CLIENT_PROPERTIES.name, name.trim()), value.trim().to_owned()))
    };
    let pieces = (1..).zip(text.split(',')).filter(|(_, piece)| !piece.trim().is_empty());
    let entries = pieces.map(entry).collect::<Result<Vec<_>, String>>()?;
    let revealed = entries.iter().map(|(name, value)| Ok((name, macros.reveal(value)?)));
    let revealed = Settings::new(stage.origin(), revealed.collect::<Result<Vec<_>, String>>()?);
    Ok(Config::new(Settings::new(stage.origin(), entries)).filled_in(revealed))
}

/// Also says whether CDAP's partitioner stays.
fn producer(stage: &Section<'_>, client: &Section<'_>) -> (Properties, bool) {
    let mut properties = Properties::producer()
        .with("client.id", "culvert-cdap")
        .with("delivery.timeout.ms", 120_000)
        .with("compression.type", stage.get(&COMPRESSION))
        .with("bootstrap.servers", stage.parse(&BROKERS, bootstrap_servers).unwrap_or_default());
    let mut entries = client.claim_all();
    entries.retain(|&(name, value)| match name {
        "acks" if value.parse::<u32>().is_ok_and(|count| count != 1) => {
            client.report(
                Severity::Warning,
                name,
                format_args!("`{value}` counts as `all`, so that every record is acknowledged"),
            );
            false
        }
        "partitioner.class" => !value.ends_with(".StringPartitioner"),
        _ => true,
    });
    let has_own_partitioner = entries.iter().all(|(name, _)| *name != "partitioner.class");
    properties = properties.merged(&Properties::translate_entries(Role::Producer, client, entries));
    match (stage.get(&PRINCIPAL), stage.get(&KEYTAB)) {
        (Some(principal), Some(path)) => {
            properties = properties.with_security("sasl.jaas.config", &keytab_login(principal, path))
        }
        (None, None) => {}
        _ => stage.error(&PRINCIPAL, "set both `principal` and `keytabLocation`, or neither"),
    }
    properties.check(Role::Producer, client);
    (properties, has_own_partitioner)
}
