//! The demo's events: a shop's orders, over three hours.

use std::task::Poll;
use std::time::Duration;

use anyhow::bail;
use culvert_error::Error;
use culvert_kafka::{Outgoing, Producer, Properties};

pub const TOPIC: &str = "orders";
pub const COUNT: usize = 3000;

/// 2026-03-01T09:00:00Z.
const OPENING_MILLIS: i64 = 1_772_355_600_000;
const MILLIS_BETWEEN: i64 = 3600;
const ITEMS: [&str; 5] = ["tea", "coffee", "rye bread", "butter", "cloudberry jam"];
const TIMEOUT: Duration = Duration::from_secs(30);

pub fn send(broker: &str) -> anyhow::Result<()> {
    let producer = Producer::new(&Properties::producer().with("bootstrap.servers", broker))?;
    for number in 0..COUNT {
        let key = format!("customer-{}", number * 7 % 23);
        let (item, quantity) = (ITEMS[number % ITEMS.len()], 1 + number % 4);
        let value = format!(r#"{{"order":{number},"item":"{item}","quantity":{quantity}}}"#);
        let order = Outgoing {
            topic: TOPIC,
            partition: None,
            key: Some(key.as_bytes()),
            value: Some(value.as_bytes()),
            timestamp: Some(OPENING_MILLIS + number as i64 * MILLIS_BETWEEN),
            headers: &[],
        };
        in_time(producer.send(order, TIMEOUT))?;
    }
    in_time(producer.flush(TIMEOUT))
}

fn in_time(outcome: Poll<Result<(), Error>>) -> anyhow::Result<()> {
    match outcome {
        Poll::Ready(result) => Ok(result?),
        Poll::Pending => bail!("the demo's broker does not answer"),
    }
}
