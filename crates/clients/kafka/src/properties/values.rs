//! Java's spelling of a value, in librdkafka's. An error says what is supported.

/// A list of `host:port`, without any listener names before them.
pub fn bootstrap_servers(list: &str) -> Result<String, String> {
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    let addresses: Vec<_> =
        items.map(|item| item.split_once("://").map_or(item, |(_, address)| address)).collect();
    let has_port =
        |address: &&str| address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if addresses.is_empty() || !addresses.iter().all(has_port) {
        return Err(format!("`{list}` is not a list of host:port"));
    }
    Ok(addresses.join(","))
}

pub(super) fn partitioner(class: &str) -> Result<String, String> {
    match class {
        "" | "org.apache.kafka.clients.producer.internals.DefaultPartitioner" => {
            Ok("murmur2_random".to_owned())
        }
        _ => Err(format!("`{class}` is not supported; remove this key to get Java's default partitioner")),
    }
}

pub(super) fn assignors(list: &str) -> Result<String, String> {
    let mut names = Vec::new();
    for class in list.split(',').map(str::trim) {
        names.push(match class.strip_prefix("org.apache.kafka.clients.consumer.") {
            Some("RangeAssignor") => "range",
            Some("RoundRobinAssignor") => "roundrobin",
            Some("CooperativeStickyAssignor") => "cooperative-sticky",
            _ => {
                return Err(format!(
                    "`{class}` is not supported; use RangeAssignor, RoundRobinAssignor or \
                     CooperativeStickyAssignor, from the package org.apache.kafka.clients.consumer"
                ));
            }
        });
    }
    // Java rebalances eagerly if any assignor does. librdkafka refuses the mix.
    if names.iter().any(|name| *name != "cooperative-sticky") {
        names.retain(|name| *name != "cooperative-sticky");
    }
    Ok(names.join(","))
}

pub(super) fn offset_reset(policy: &str) -> Result<String, String> {
    match policy.to_lowercase().as_str() {
        "none" => Ok("error".to_owned()),
        known @ ("earliest" | "latest") => Ok(known.to_owned()),
        _ => Err(format!("`{policy}` is not supported; use earliest, latest or none")),
    }
}

pub(super) fn lower_case(text: &str) -> Result<String, String> {
    Ok(text.to_lowercase())
}

/// Java takes a wider range than librdkafka, and the nearest value means much the same.
pub(super) fn within<const MIN: i64, const MAX: i64>(text: &str) -> Result<String, String> {
    Ok(number(text)?.clamp(MIN, MAX).to_string())
}

/// Java's −1 is librdkafka's 0.
pub(super) fn zero_for_unset(text: &str) -> Result<String, String> {
    within::<0, 100_000_000>(text)
}

pub(super) fn kibibytes(text: &str) -> Result<String, String> {
    Ok((number(text)? / 1024).max(1).to_string())
}

fn number(text: &str) -> Result<i64, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number"))
}
