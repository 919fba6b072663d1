//! The protocol against a model of a broker and a bucket, with a fault possible between any two steps.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

const PARTITIONS: usize = 3;
const WORKERS: usize = 3;
const RECORDS_IN_AN_OBJECT: usize = 3;

/// Partition, hour and first offset: all that a careless replay would change.
type Name = (usize, i64, i64);

struct World {
    rng: Rng,
    keeps_pins: bool,
    now: Timestamp,
    /// Offsets, with gaps.
    logs: [Vec<i64>; PARTITIONS],
    checkpoints: [Option<Checkpoint>; PARTITIONS],
    generation: u32,
    owners: [usize; PARTITIONS],
    bucket: BTreeMap<Name, Vec<i64>>,
}

/// One that has not noticed a rebalance goes on under its old generation, as a frozen worker does.
#[derive(Default)]
struct Worker {
    generation: u32,
    partitions: Vec<usize>,
    positions: Vec<i64>,
    protocol: Protocol,
    hour: i64,
    objects: Vec<(Name, Vec<i64>)>,
}

impl World {
    fn join(&self, id: usize) -> Worker {
        let partitions = (0..PARTITIONS).filter(|&partition| self.owners[partition] == id).collect();
        Worker { generation: self.generation, partitions, ..Worker::default() }
    }

    fn produce(&mut self) {
        let log = &mut self.logs[self.rng.usize(..PARTITIONS)];
        log.push(log.last().map_or(0, |last| last + self.rng.i64(1..3)));
        self.now += jiff::SignedDuration::from_mins(self.rng.i64(..20).rem_euclid(20));
    }

    fn rebalance(&mut self) {
        self.generation += 1;
        self.owners = self.owners.map(|_| self.rng.usize(..WORKERS));
    }

    /// With `faults`, a commit may land in part, or land and be reported as failed.
    fn commit(&mut self, worker: &Worker, faults: bool) -> bool {
        if worker.generation != self.generation {
            return false;
        }
        let fails = faults && self.rng.u8(..5) == 0;
        for (slot, mut checkpoint) in worker.protocol.checkpoints() {
            if !self.keeps_pins {
                checkpoint.metadata.clear();
            }
            if !fails || self.rng.bool() {
                self.checkpoints[worker.partitions[slot]] = Some(checkpoint);
            }
        }
        !fails
    }

    fn step(&mut self, worker: &mut Worker, faults: bool) {
        match worker.protocol.step() {
            Step::Acquire => {
                let checkpoints: Vec<_> =
                    worker.partitions.iter().map(|&it| self.checkpoints[it].clone()).collect();
                worker.positions =
                    checkpoints.iter().map(|it| it.as_ref().map_or(0, |it| it.offset)).collect();
                worker.protocol.acquired(&checkpoints).unwrap();
            }
            Step::Fill if worker.partitions.is_empty() || self.rng.u8(..12) == 0 => worker.protocol.seal(),
            Step::Fill => self.deliver(worker),
            Step::Pin | Step::Release => {
                assert_eq!(worker.protocol.mismatched().count(), 0);
                if self.commit(worker, faults) {
                    worker.protocol.done();
                }
            }
            Step::Publish if worker.objects.is_empty() => worker.protocol.done(),
            Step::Publish => {
                let (name, offsets) = worker.objects.swap_remove(self.rng.usize(..worker.objects.len()));
                self.bucket.insert(name, offsets);
            }
        }
    }

    fn deliver(&mut self, worker: &mut Worker) {
        let slot = self.rng.usize(..worker.partitions.len());
        let partition = worker.partitions[slot];
        let Some(&offset) = self.logs[partition].iter().find(|&&offset| offset >= worker.positions[slot])
        else {
            return worker.protocol.reached(slot, worker.positions[slot]);
        };
        match worker.protocol.offer(slot, offset) {
            Admission::Defer => return,
            Admission::Park => {}
            Admission::Take => {
                if let Some(start) = worker.protocol.open(self.now) {
                    worker.hour = start.time.as_second() / 3600;
                }
                let latest = worker.objects.iter().rposition(|((of, ..), _)| *of == partition);
                let index = latest
                    .filter(|&it| worker.objects[it].1.len() < RECORDS_IN_AN_OBJECT)
                    .unwrap_or_else(|| {
                        worker.objects.push(((partition, worker.hour, offset), Vec::new()));
                        worker.objects.len() - 1
                    });
                let ((_, hour, head), offsets) = &mut worker.objects[index];
                offsets.push(offset);
                worker.protocol.took(slot, offset, (*hour << 32 | *head) as u64);
            }
        }
        worker.positions[slot] = offset + 1;
    }

    /// The stored offsets of a partition, in order, with any repeats.
    fn stored(&self, partition: usize) -> Vec<i64> {
        let objects = self.bucket.iter().filter(|((of, ..), _)| *of == partition);
        let mut offsets: Vec<_> = objects.flat_map(|(_, offsets)| offsets).copied().collect();
        offsets.sort_unstable();
        offsets
    }

    /// The guarantee: every record below a committed offset is in exactly one object.
    fn holds(&self) -> bool {
        (0..PARTITIONS).all(|partition| {
            let committed = self.checkpoints[partition].as_ref().map_or(0, |it| it.offset);
            let below =
                |offsets: &[i64]| offsets.iter().copied().filter(|&it| it < committed).collect::<Vec<_>>();
            below(&self.stored(partition)) == below(&self.logs[partition])
        })
    }
}

/// Whether the guarantee held throughout, and every record was stored once the faults had ended.
fn survives(seed: u64, keeps_pins: bool) -> bool {
    let mut world = World {
        rng: Rng::with_seed(seed),
        keeps_pins,
        now: Timestamp::UNIX_EPOCH,
        logs: Default::default(),
        checkpoints: Default::default(),
        generation: 0,
        owners: [0; PARTITIONS],
        bucket: BTreeMap::new(),
    };
    let mut workers: [_; WORKERS] = std::array::from_fn(|id| world.join(id));
    let calm = world.rng.u32(10..80);
    for _ in 0..1000 {
        let id = world.rng.usize(..WORKERS);
        let before = workers[id].protocol.step();
        match world.rng.u32(..calm) {
            0 => world.rebalance(),
            // Killed and restarted, or it has noticed a rebalance, or it has given up its cut.
            1 | 2 => workers[id] = world.join(id),
            roll if roll % 8 == 3 => world.produce(),
            _ => world.step(&mut workers[id], true),
        }
        if matches!(before, Step::Publish | Step::Release) && !world.holds() {
            return false;
        }
    }
    world.generation += 1;
    world.owners = [0; PARTITIONS];
    let mut survivor = world.join(0);
    for _ in 0..1500 {
        world.step(&mut survivor, false);
    }
    // The frozen ones wake last of all.
    for worker in &mut workers {
        (0..50).for_each(|_| world.step(worker, false));
    }
    world.holds() && (0..PARTITIONS).all(|partition| world.stored(partition) == world.logs[partition])
}

#[test]
fn every_record_is_stored_once_whatever_happens() {
    for seed in 0..500 {
        assert!(survives(seed, true), "seed {seed}");
    }
}

#[test]
fn the_same_faults_lose_or_repeat_records_without_the_pin() {
    let broken = (0..100).filter(|&seed| !survives(seed, false)).count();
    assert!(broken > 50, "only {broken} of 100 runs noticed");
}
