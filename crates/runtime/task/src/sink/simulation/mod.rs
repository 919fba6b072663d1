//! The real loop against a model of Kafka, of librdkafka and of a destination, with a fault possible between any two
//! steps. A run is fixed by its seed. `CULVERT_SEEDS=10000` makes it the long form.

mod cluster;
mod consumer;
mod rotating;
mod sinks;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use culvert_kafka::OffsetReset;
use culvert_plugin::Share;

use self::cluster::{Cluster, RecordId};
use self::rotating::RotatingBucketSink;
use self::sinks::{BucketSink, Destination, TableSink, is_refused};
use self::world::{Scenario, World};
use super::driver::Driver;
use super::replayable::ReplayableDriver;
use super::transactional::TransactionalDriver;

const STEPS_WITH_FAULTS: usize = 5000;
/// How long the tasks get to store everything, once the faults have ended.
const RECOVERY_TIME: Duration = Duration::from_secs(300);

fn bucket(offset_reset: OffsetReset) -> Scenario<ReplayableDriver> {
    let driver = |connection| ReplayableDriver::new(Box::new(BucketSink::new(connection)));
    Scenario { driver, offset_reset }
}

fn bucket_with_open_cuts(offset_reset: OffsetReset) -> Scenario<ReplayableDriver> {
    let driver = |connection| ReplayableDriver::new(Box::new(RotatingBucketSink::new(connection)));
    Scenario { driver, offset_reset }
}

fn table(offset_reset: OffsetReset) -> Scenario<TransactionalDriver> {
    let driver = |connection| {
        TransactionalDriver::new(Box::new(TableSink::new(connection)), Share::of(1 << 20, 0), false)
    };
    Scenario { driver, offset_reset }
}

/// Runs each seed, every third under `latest`, and fails with the number of runs that broke and the first of them.
fn simulate<D: Driver>(
    scenario: fn(OffsetReset) -> Scenario<D>,
    check: fn(&Cluster, &Destination) -> Result<(), String>,
) {
    let seeds = std::env::var("CULVERT_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    let mut failures = Vec::new();
    for seed in 0..seeds {
        let offset_reset = if seed % 3 == 0 { OffsetReset::Latest } else { OffsetReset::Earliest };
        let mut world = World::new(seed, scenario(offset_reset));
        let outcome = strike(&mut world).and_then(|()| drain(&mut world)).and_then(|()| {
            check_starts(&world.cluster.borrow(), offset_reset)?;
            check(&world.cluster.borrow(), &world.destination.borrow())
        });
        failures.extend(outcome.err().map(|cause| format!("seed {seed}: {cause}")));
    }
    assert!(failures.is_empty(), "{} of {seeds} runs broke; {}", failures.len(), failures[0]);
}

fn strike<D: Driver>(world: &mut World<D>) -> Result<(), String> {
    let mut rng = world.cluster.borrow_mut().rng.fork();
    world.cluster.borrow_mut().failure_rate = rng.f32() / 8.0;
    let steps_between_faults = rng.u32(30..600);
    for _ in 0..STEPS_WITH_FAULTS {
        if rng.u32(..steps_between_faults) == 0 {
            world.strike();
        }
        if rng.u8(..12) == 0 {
            world.cluster.borrow_mut().produce();
        }
        world.step()?;
    }
    world.calm_down();
    Ok(())
}

/// Goes on until every log is committed to its end, and then until the frozen workers have woken and done their worst.
fn drain<D: Driver>(world: &mut World<D>) -> Result<(), String> {
    let calm_since = world.cluster.borrow().now;
    loop {
        for _ in 0..100 {
            world.step()?;
        }
        let cluster = world.cluster.borrow();
        let is_behind = |partition: &_| {
            let (commit, log) = (cluster.commit_of(partition), cluster.log(partition).unwrap());
            let topic_id = cluster.log_id(partition).map(|(id, _)| id);
            commit.is_none_or(|commit| {
                (commit.topic_id, commit.position, commit.pin) != (topic_id, log.end, None)
            })
        };
        match cluster.partitions().into_iter().find(is_behind) {
            Some(partition) if cluster.now > calm_since + RECOVERY_TIME => {
                return Err(format!("{partition} is stuck"));
            }
            None if cluster.now > calm_since + Duration::from_secs(30) => return Ok(()),
            _ => {}
        }
    }
}

/// Under `earliest`, no task has started past a record that its log still held.
fn check_starts(cluster: &Cluster, offset_reset: OffsetReset) -> Result<(), String> {
    for (id, log) in &cluster.logs {
        if offset_reset == OffsetReset::Earliest && log.first_commit > Some(log.start) {
            return Err(format!("{id:?} was first read at {:?}", log.first_commit));
        }
    }
    Ok(())
}

/// No record is stored twice. Each from the first commit on, of a topic that exists, is stored or `is_excused`.
fn check_records(
    cluster: &Cluster,
    stored: impl Iterator<Item = RecordId>,
    is_excused: impl Fn(RecordId) -> bool,
) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for id @ (log, offset) in stored {
        if !seen.insert(id) && !cluster.logs[&log].spoilt_cuts.iter().any(|cut| cut.contains(&offset)) {
            return Err(format!("{id:?} is stored twice"));
        }
    }
    for log_id in cluster.partitions().iter().filter_map(|partition| cluster.log_id(partition)) {
        let log = &cluster.logs[&log_id];
        let mut expected = log.records.range(log.first_commit.unwrap()..).map(|&offset| (log_id, offset));
        if let Some(id) = expected.find(|id| !seen.contains(id) && !is_excused(*id)) {
            return Err(format!("{id:?} is lost"));
        }
    }
    Ok(())
}

/// A record may be missing only if retention took it and a link says so. No link leads to nothing, and no object
/// holds a record of another topic than its name says.
fn check_bucket(cluster: &Cluster, destination: &Destination) -> Result<(), String> {
    let mut links = BTreeMap::<_, Vec<_>>::new();
    for partition in cluster.partitions() {
        links.insert(cluster.log_id(&partition).unwrap(), vec![cluster.commit_of(&partition).unwrap().link]);
    }
    for (name @ (log, ..), object) in &destination.objects {
        if let Some(stranger) = object.records.iter().find(|(of, _)| of != log) {
            return Err(format!("{name:?} holds {stranger:?}"));
        }
        links.entry(*log).and_modify(|links| links.push(object.link.clone()));
    }
    let firsts: BTreeSet<_> = destination.objects.keys().map(|&(log, _, first)| (log, first)).collect();
    for (log, links) in &links {
        let is_spoilt = |offset: &i64| cluster.logs[log].spoilt_cuts.iter().any(|cut| cut.contains(offset));
        let mut targets = links.iter().filter_map(|link| link.previous);
        if let Some(previous) =
            targets.find(|offset| !firsts.contains(&(*log, *offset)) && !is_spoilt(offset))
        {
            return Err(format!("{log:?} has a link to {previous}, where no object starts"));
        }
    }
    let is_in_told_gap = |(log, offset): RecordId| {
        let mut gaps = links[&log].iter().filter_map(|link| link.gap.as_ref());
        offset < cluster.logs[&log].start && gaps.any(|gap| gap.contains(&offset))
    };
    check_records(
        cluster,
        destination.objects.values().flat_map(|object| object.records.clone()),
        is_in_told_gap,
    )
}

fn check_table(cluster: &Cluster, destination: &Destination) -> Result<(), String> {
    let is_excused = |id @ (log, offset): RecordId| is_refused(id) || offset < cluster.logs[&log].start;
    check_records(cluster, destination.rows.iter().copied(), is_excused)
}

#[test]
fn a_bucket_gets_each_record_once_whatever_happens() {
    simulate(bucket, check_bucket);
}

#[test]
fn cuts_that_stay_open_store_each_record_once_whatever_happens() {
    simulate(bucket_with_open_cuts, check_bucket);
}

#[test]
fn a_table_gets_each_record_once_whatever_happens() {
    simulate(table, check_table);
}
