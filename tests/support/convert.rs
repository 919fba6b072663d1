//! Reads messages with one converter and writes them with another, as a source connector would.
//!
//! The arguments are a topic, and settings such as `from=JsonConverter`, `to=AvroConverter` and
//! `to.schema.registry.url=…`. Each line of the input and of the output is a message in hex, or `null`.

#[path = "../../src/plugins.rs"]
mod plugins;

use std::{env, io};

use anyhow::{Context, Result, bail};
use culvert_config::key_type::Text;
use culvert_config::{Config, Key, Section, Settings, Severity};
use culvert_plugin::{Converter, ConverterPlugin, Side};
use culvert_record::Arena;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (topic, settings) = arguments.split_first().context("usage: convert TOPIC KEY=VALUE...")?;
    let settings = settings.iter().map(|setting| setting.split_once('=').context("write KEY=VALUE"));
    let config = Config::new(Settings::new("the arguments", settings.collect::<Result<Vec<_>>>()?));
    let converters = ["from", "to"].map(|name| converter(&config.root(), name));
    let mut findings = config.finish();
    findings.retain(|finding| finding.severity != Severity::Note);
    let ([Some(mut from), Some(mut to)], []) = (converters, &findings[..]) else {
        bail!(Vec::from_iter(findings.iter().map(ToString::to_string)).join("\n"));
    };
    for line in io::stdin().lines() {
        let (line, arena) = (line?, Arena::default());
        let message = (line != "null").then(|| hex::decode(line)).transpose()?;
        let datum = from.read(topic, message.as_deref(), &arena)?;
        println!("{}", to.write(topic, datum)?.map_or("null".into(), hex::encode));
    }
    Ok(())
}

fn converter(root: &Section<'_>, name: &'static str) -> Option<Box<dyn Converter>> {
    let (key, section) = (Key::<Text>::new(name).required(), root.within(name));
    root.declare(&[*key]);
    let plugin = ConverterPlugin::select(plugins::ALL.converters, root, &key)?;
    section.declare(plugin.keys);
    (plugin.configure)(&section, Side::Value).map(|factory| factory())
}
