//! Three workers that run the real loop against the models, and the faults that strike them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use culvert_config::{Config, Settings};
use culvert_kafka::{OffsetReset, Partition};
use culvert_plugin::{Outages, Plugins, Resources, Share};
use fastrand::Rng;
use jiff::Timestamp;
use tokio::runtime::{Builder, Runtime};

use super::cluster::Cluster;
use super::consumer::{ClientState, ModelConsumer};
use super::sinks::{Connection, Destination};
use crate::sink::driver::Driver;
use crate::sink::session::{Next, Now};
use crate::sink::task::SinkLoop;
use crate::{Controls, ConverterChoices, ErrorPolicy, PipelinePlan, TaskContext};

const WORKERS: usize = 3;
/// How long a task may leave a partition's records unread without showing an outage.
const MAX_SILENCE: Duration = Duration::from_secs(60);

static PLUGINS: Plugins = Plugins {
    sinks: &[],
    sources: &[],
    converters: &[&culvert_converters::bytes::PLUGIN, &culvert_converters::simple_header::PLUGIN],
    transforms: &[],
    predicates: &[],
};

/// What a run does, besides its seed.
pub struct Scenario<D> {
    pub driver: fn(Connection) -> D,
    pub offset_reset: OffsetReset,
}

pub struct World<D> {
    pub cluster: Rc<RefCell<Cluster>>,
    pub destination: Rc<RefCell<Destination>>,
    pub workers: Vec<Worker<D>>,
    scenario: Scenario<D>,
    pipeline: PipelinePlan,
    errors: ErrorPolicy,
}

pub struct Worker<D> {
    task: SinkLoop<ModelConsumer, D>,
    client: Rc<RefCell<ClientState>>,
    pub context: TaskContext,
    frozen_until: Duration,
    /// For each partition with unread records: how many deliveries it had had, and since when it has been silent.
    silent: BTreeMap<Partition, (u64, Duration)>,
}

impl<D: Driver> World<D> {
    pub fn new(seed: u64, scenario: Scenario<D>) -> Self {
        let bytes = "ByteArrayConverter";
        let settings = [("key.converter", bytes), ("value.converter", bytes), ("errors.tolerance", "all")];
        let config = Config::new(Settings::new("the simulation", settings));
        config.root().declare(crate::keys::PIPELINE);
        let converters = ConverterChoices::read(&config.root(), &PLUGINS);
        let mut world = Self {
            cluster: Rc::new(Cluster::new(Rng::with_seed(seed)).into()),
            destination: Rc::new(Destination::new().into()),
            workers: Vec::new(),
            scenario,
            pipeline: PipelinePlan::read(&config.root(), &converters, &PLUGINS).unwrap(),
            errors: ErrorPolicy::read(&config.root()),
        };
        world.workers = (0..WORKERS).map(|_| world.new_worker()).collect();
        world
    }

    fn new_worker(&self) -> Worker<D> {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().build().unwrap());
        let outages = Outages::default();
        let context = TaskContext {
            number: 0,
            consumer_memory_bytes: 0,
            resources: Resources {
                runtime: RUNTIME.handle().clone(),
                share: Share::of(1 << 20, 0),
                spill_dir: Default::default(),
                outages: outages.clone(),
                topic_setting: Arc::new(|_, _| None),
                input_topics: Arc::new(|| Ok(Vec::new())),
            },
            flush_interval: Duration::from_millis(self.cluster.borrow_mut().rng.u64(..8000)),
            controls: Controls::default(),
            metrics: Default::default(),
        };
        let consumer = ModelConsumer::new(&self.cluster, self.scenario.offset_reset);
        let connection =
            Connection { cluster: self.cluster.clone(), destination: self.destination.clone(), outages };
        let (client, errors) = (consumer.state.clone(), self.errors.build("sink", &context).unwrap());
        let task = SinkLoop::new(
            consumer,
            (self.scenario.driver)(connection),
            self.pipeline.inbound(false),
            errors,
            &context,
        );
        Worker { task, client, context, frozen_until: Duration::ZERO, silent: BTreeMap::new() }
    }

    /// Lets a moment pass, in which one worker takes one step. It fails if that one fails, or has stalled in silence.
    pub fn step(&mut self) -> Result<(), String> {
        let mut cluster = self.cluster.borrow_mut();
        let moment = Duration::from_millis(cluster.rng.u64(..60));
        cluster.now += moment;
        let (now, number) = (cluster.now, cluster.rng.usize(..WORKERS));
        for worker in self.workers.iter().filter(|worker| now >= worker.frozen_until) {
            if let Some(member) = cluster.members.get_mut(&worker.client.borrow().member) {
                member.last_heartbeat = now;
            }
        }
        cluster.coordinate();
        drop(cluster);
        let worker = &mut self.workers[number];
        if now < worker.frozen_until {
            worker.silent.clear();
            return Ok(());
        }
        let clocks =
            Now { instant: self.destination.borrow().epoch + now, wall_clock: Timestamp::UNIX_EPOCH + now };
        if worker.task.step(clocks).map_err(|error| format!("a task has failed: {error}"))? == Next::Never {
            self.cluster.borrow_mut().leave(worker.client.borrow().member);
            self.workers[number] = self.new_worker();
            return Ok(());
        }
        worker.check_progress(&self.cluster.borrow())
    }

    pub fn strike(&mut self) {
        let mut cluster = self.cluster.borrow_mut();
        let number = cluster.rng.usize(..WORKERS);
        let worker = &mut self.workers[number];
        match cluster.rng.u8(..14) {
            0 | 1 => {
                // A static member's successor takes its place at once. Any other waits for its session to end.
                if cluster.rng.bool() {
                    cluster.leave(worker.client.borrow().member);
                }
                drop(cluster);
                self.workers[number] = self.new_worker();
            }
            2 => worker.frozen_until = cluster.within(25),
            3 => worker.context.controls.stop.store(true, Ordering::Relaxed),
            4 => _ = worker.context.controls.pause.fetch_not(Ordering::Relaxed),
            5 => cluster.rebalance(),
            6 => cluster.coordinator_back_at = cluster.within(8),
            7 => cluster.brokers_back_at = cluster.within(8),
            8 => self.destination.borrow_mut().back_at = cluster.within(15),
            9 => {
                let back_at = cluster.within(15);
                if let Some((_, log)) = cluster.any_log() {
                    log.has_leader_at = back_at;
                }
            }
            10 => {
                worker.client.borrow_mut().stalled.extend(cluster.any_log().map(|(partition, _)| partition))
            }
            11 => cluster.toggle_transaction(),
            12 => cluster.trim(),
            _ if cluster.create_missing_topics() => cluster.rebalance(),
            _ => {
                cluster.delete_topic();
                if cluster.rng.bool() {
                    cluster.rebalance();
                } else {
                    // The group notices nothing, and the new log may be longer than the old at once.
                    cluster.create_missing_topics();
                    for _ in 0..cluster.rng.usize(..400) {
                        cluster.produce();
                    }
                }
            }
        }
    }

    /// Ends every fault that would not end by itself, apart from the stalls, which are for the tasks to mend.
    pub fn calm_down(&mut self) {
        let mut cluster = self.cluster.borrow_mut();
        cluster.failure_rate = 0.0;
        cluster.logs.values_mut().for_each(|log| log.open_transaction = None);
        if cluster.create_missing_topics() {
            cluster.rebalance();
        }
        for worker in &self.workers {
            worker.context.controls.pause.store(false, Ordering::Relaxed);
        }
    }
}

impl<D> Worker<D> {
    /// A task that shows no outage is making progress, or has nothing to do.
    fn check_progress(&mut self, cluster: &Cluster) -> Result<(), String> {
        let client = self.client.borrow();
        let is_excused =
            self.context.controls.is_paused() || !self.context.resources.outages.all().is_empty();
        let earlier = std::mem::take(&mut self.silent);
        for partition in client.fetchers.keys().filter(|_| !is_excused) {
            let position = cluster.commit_of(partition).map_or(0, |commit| commit.position);
            let Some(log) = cluster.log(partition) else { continue };
            if log.records.range(position.max(log.start)..).next().is_none() {
                continue;
            }
            let delivered = client.delivered.get(partition).copied().unwrap_or(0);
            let unchanged = earlier.get(partition).filter(|(before, _)| *before == delivered);
            let since = unchanged.map_or(cluster.now, |(_, since)| *since);
            if cluster.now > since + MAX_SILENCE {
                return Err(format!(
                    "{partition} has had unread records since {since:?}, and no outage is shown"
                ));
            }
            self.silent.insert(partition.clone(), (delivered, since));
        }
        Ok(())
    }
}
