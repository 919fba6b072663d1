//! The manual's key reference, written from the key tables.

use std::fmt::{self, Write};

use culvert_config::{KeyInfo, Kind, PROVIDER_KEYS, simple_name};
use culvert_plugin::Plugin;
use culvert_worker::keys;

use crate::plugins::ALL;

const INTRODUCTION: &str = "# Keys

Every key that Culvert reads, apart from Kafka's other client properties, which [worker.md](worker.md#kafka-client-properties)
covers. An unknown key gets a warning, with the known one if it looks misspelt.

This page is generated from the key tables by `UPDATE_EXPECT=1 cargo test --bin culvert`.
";

#[test]
fn the_manual_lists_the_keys_of_the_tables() {
    expect_test::expect_file!["../docs/keys.md"].assert_eq(&page().unwrap());
}

fn page() -> Result<String, fmt::Error> {
    let mut page = INTRODUCTION.to_owned();
    let common = [
        ("Worker file", keys::WORKER),
        ("Worker file: the REST API", culvert_rest::keys::REST),
        ("Worker file, under `listeners.https.` or `admin.listeners.https.`", culvert_rest::keys::HTTPS),
        ("Worker file of a cluster", keys::CLUSTER),
        ("Worker file, under `config.providers.<name>.`", PROVIDER_KEYS),
        ("Worker or connector file", keys::CONVERTERS),
        ("Connector file", keys::CONNECTOR),
        ("Connector file of a sink", keys::SINK),
        ("Connector file of a source", keys::SOURCE),
        ("Connector file of a source, under `topic.creation.<group>.`", keys::CREATION_GROUP),
        ("Connector file, under `transforms.<alias>.`", keys::TRANSFORM),
        ("Connector file, under `predicates.<alias>.`", keys::PREDICATE),
    ];
    for (title, keys) in common {
        writeln!(page, "\n## {title}")?;
        write_table(&mut page, keys)?;
    }
    writeln!(page, "\n## Any Kafka client, as [security.md](security.md) describes")?;
    write_table(&mut page, culvert_kafka::SECURITY_KEYS)?;
    write_plugins(&mut page, "Sinks", ALL.sinks)?;
    write_plugins(&mut page, "Sources", ALL.sources)?;
    write_plugins(&mut page, "Converters", ALL.converters)?;
    write_plugins(&mut page, "Transforms", ALL.transforms)?;
    write_plugins(&mut page, "Predicates", ALL.predicates)?;
    for (job, tables) in [("Embulk", culvert_embulk::KEYS), ("CDAP", culvert_cdap::KEYS)] {
        writeln!(page, "\n## {job}")?;
        for (title, keys) in tables {
            writeln!(page, "\n### {title}")?;
            write_table(&mut page, keys)?;
        }
    }
    Ok(page)
}

/// Neighbours with the same keys, such as `Cast$Key` and `Cast$Value`, share a section.
fn write_plugins<C>(page: &mut String, title: &str, plugins: &[&Plugin<C>]) -> fmt::Result {
    writeln!(page, "\n## {title}")?;
    let docs = |plugin: &Plugin<C>| plugin.keys.iter().map(|key| key.doc).collect::<Vec<_>>();
    let stem = |plugin: &Plugin<C>| simple_name(plugin.class).split('$').next();
    let are_alike =
        |a: &&Plugin<C>, b: &&Plugin<C>| docs(a) == docs(b) && (stem(a) == stem(b) || a.keys.is_empty());
    for group in plugins.chunk_by(are_alike) {
        let mut names: Vec<_> = group.iter().filter_map(|plugin| stem(plugin)).collect();
        names.dedup();
        writeln!(page, "\n### {}\n", names.join(", "))?;
        group.iter().try_for_each(|plugin| writeln!(page, "- `{}`", plugin.class))?;
        write_table(page, group[0].keys)?;
    }
    Ok(())
}

fn write_table(page: &mut String, keys: &[KeyInfo]) -> fmt::Result {
    if !keys.is_empty() {
        writeln!(page, "\n| Key | Takes | Default | Meaning |\n|---|---|---|---|")?;
    }
    for key in keys {
        let alias = key.alias.map(|alias| format!(" or `{alias}`")).unwrap_or_default();
        let default = match key.default {
            _ if key.required => "required".to_owned(),
            None | Some("") => String::new(),
            Some(default) => format!("`{default}`"),
        };
        let meaning = key.doc.trim().replace('|', "\\|");
        writeln!(page, "| `{}`{alias} | {} | {default} | {meaning} |", key.name, values(key.kind))?;
    }
    Ok(())
}

fn values(kind: Kind) -> String {
    match kind {
        Kind::Text => "text".to_owned(),
        Kind::Secret => "a secret".to_owned(),
        Kind::Boolean => "`true`, `false`".to_owned(),
        Kind::Integer(min, max) if max >= i32::MAX.into() => format!("{min} or more"),
        Kind::Integer(min, max) => format!("{min} to {max}"),
        Kind::List => "a list".to_owned(),
        Kind::Choice(words) => format!("`{}`", words.join("`, `")),
        Kind::Ignored => "ignored".to_owned(),
    }
}
