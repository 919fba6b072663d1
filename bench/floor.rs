//! The work that no sink can avoid, with Culvert's libraries and nothing around them. See `floor.py`.

use std::io::{self, Write};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail};
use culvert_kafka::{Consumer, Delivery, Properties, Topics};
use zstd::stream::raw::CParameter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PATIENCE: Duration = Duration::from_millis(100);

fn main() -> Result<()> {
    match Vec::from_iter(env::args().skip(1)).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["consume", brokers, topic, records] => consume(brokers, topic, records.parse()?),
        ["gzip", level, file, times] => {
            let level = flate2::Compression::new(level.parse()?);
            compress(flate2::write::GzEncoder::new(io::sink(), level), file, times.parse()?)
        }
        ["zstd", level, file, times] => {
            let mut encoder = zstd::Encoder::new(io::sink(), level.parse()?)?;
            // What the sink picks for these rows.
            encoder.set_parameter(CParameter::WindowLog(17))?;
            encoder.set_parameter(CParameter::HashLog(12))?;
            compress(encoder, file, times.parse()?)
        }
        _ => bail!("usage: floor consume BROKERS TOPIC RECORDS, or floor gzip|zstd LEVEL FILE TIMES"),
    }
}

fn consume(brokers: &str, topic: &str, mut records: usize) -> Result<()> {
    let properties =
        Properties::consumer(16 << 20).with("bootstrap.servers", brokers).with("group.id", topic);
    let mut consumer = Consumer::new(&properties, Topics::Named(vec![topic.to_owned()]))?;
    while consumer.partitions().is_empty() {
        consumer.attend(PATIENCE)?;
        consumer.rebalance()?;
    }
    while records > 0 {
        consumer.fetch(PATIENCE);
        while let Some(delivery) = consumer.peek() {
            records -= usize::from(matches!(delivery, Delivery::Record { .. }));
            consumer.advance();
        }
    }
    Ok(())
}

fn compress(mut encoder: impl Write, file: &str, times: usize) -> Result<()> {
    let rows = fs::read(file)?;
    (0..times).try_for_each(|_| encoder.write_all(&rows))?;
    Ok(encoder.flush()?)
}
