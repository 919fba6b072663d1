//! The work that no sink can avoid, with Culvert's libraries and nothing around them. See `floor.py`.

use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Result, bail};
use culvert_compression::{Compression, LevelChooser};
use culvert_kafka::{Consumer, Delivery, GroupConsumer, Properties, Topics};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TIMEOUT: Duration = Duration::from_millis(100);

fn main() -> Result<()> {
    match Vec::from_iter(env::args().skip(1)).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["consume", brokers, topic, records] => consume(brokers, topic, records.parse()?),
        ["gzip", file, times] => compress(Compression::GZIP, file, times.parse()?),
        ["zstd", file, times] => compress(Compression::ZSTD, file, times.parse()?),
        _ => bail!("usage: floor consume BROKERS TOPIC RECORDS, or floor gzip|zstd FILE TIMES"),
    }
}

fn consume(brokers: &str, topic: &str, mut records: usize) -> Result<()> {
    let properties =
        Properties::consumer(16 << 20).with("bootstrap.servers", brokers).with("group.id", topic);
    let mut consumer = Consumer::new(&properties, Topics::Named(vec![topic.to_owned()]))?;
    while consumer.partitions().is_empty() {
        thread::park_timeout(TIMEOUT);
        consumer.poll_group()?;
        consumer.rebalance()?;
    }
    consumer.start(&vec![Some(0); consumer.partitions().len()])?;
    while records > 0 {
        consumer.fetch();
        if consumer.peek().is_none() {
            thread::park_timeout(TIMEOUT);
        }
        while let Some(delivery) = consumer.peek() {
            records -= usize::from(matches!(delivery, Delivery::Record { .. }));
            consumer.advance();
        }
    }
    Ok(())
}

fn compress(codec: Compression, file: &str, times: usize) -> Result<()> {
    let rows = fs::read(file)?;
    let mut compressor = LevelChooser::new(codec).choose(&rows)?.compressor(io::sink())?;
    (0..times).try_for_each(|_| compressor.input().write_all(&rows))?;
    compressor.finish()?;
    Ok(())
}
