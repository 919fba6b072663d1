//! What a connector file says.

use std::sync::Arc;
use std::time::Duration;

use culvert_config::{Config, Finding, ProvidedValues, Section, Settings, Severity};
use culvert_error::Error;
use culvert_java::whole_match;
use culvert_kafka::{self as kafka, Consumer, Properties, Role, Topics, is_topic_name};
use culvert_plugin::{
    ConnectorPlugin, InputTopic, InputTopics, ProbeReport, Resources, SinkConnector, SinkPlugin,
    SourceConnector, SourcePlugin, WorkerContext,
};
use culvert_task::source::{SourceClients, SourcePlan, TopicCreation, Transactions};
use culvert_task::{ErrorPolicy, PipelinePlan, SinkRunner, TaskContext};

use crate::keys::{self, ExactlyOnceSupport, TransactionBoundary};
use crate::settings::{Clients, ClusterSettings, WorkerSettings};

/// The length of a transaction under `transaction.boundary=poll`.
const POLL_TRANSACTION_LENGTH: Duration = Duration::from_secs(1);

/// A connector that is ready to run.
#[derive(Clone)]
pub struct Connector {
    /// Its `name`.
    pub name: String,
    /// The file that describes it.
    pub origin: String,
    /// Which way its records go.
    pub work: Work,
    /// How many tasks it runs.
    pub tasks: usize,
    /// Its converters and transforms.
    pub pipeline: PipelinePlan,
    pub(crate) errors: ErrorPolicy,
    pub(crate) clients: Clients,
    /// The config with its placeholders.
    pub(crate) written: Settings,
    /// What the providers' files held for the worker's config and for this one, just before each was filled in. A change
    /// in between is thus taken for a later one, and is not missed.
    pub(crate) provided: ProvidedValues,
    /// The timing of a cluster's own group, so that a dead worker's partitions move when its tasks do.
    group_timeouts: Option<Properties>,
}

/// What a connector's tasks do.
#[derive(Clone)]
pub enum Work {
    /// They read Kafka.
    Sink(SinkPlan),
    /// They write to Kafka.
    Source(SourcePlan),
}

/// A sink with its topics.
#[derive(Clone)]
pub struct SinkPlan {
    /// What it reads.
    pub topics: Topics,
    /// Where it writes.
    pub connector: Arc<dyn SinkConnector>,
}

impl Connector {
    /// Fills in a config's placeholders, and reads it. There is no connector if a finding is an error.
    pub fn read(written: &Settings, worker: &WorkerSettings) -> (Option<Self>, Vec<Finding>) {
        let provided = worker.provided.followed_by(&worker.providers.read_files(written));
        let config = Config::new(written.clone()).resolve(&worker.providers);
        let connector = Self::from_section(&config.root(), worker, written, provided);
        let findings = config.finish();
        (connector.filter(|_| !findings.iter().any(Finding::is_error)), findings)
    }

    /// `None` only after an error has been reported, here or in the worker file.
    fn from_section(
        file: &Section<'_>,
        worker: &WorkerSettings,
        written: &Settings,
        provided: ProvidedValues,
    ) -> Option<Self> {
        let plugins = worker.plugins;
        file.declare(keys::CONNECTOR);
        let pipeline = PipelinePlan::read(file, &worker.converters, plugins);
        let clients = worker.clients.overridden(file);
        let name = file.get(&keys::NAME);
        let tasks = file.get(&keys::TASKS);
        let mut errors = ErrorPolicy::read(file);
        let work = match plugins.connector(file, &keys::CLASS) {
            Some(ConnectorPlugin::Sink(plugin)) => {
                SinkPlan::read(file, plugin, &worker.for_connectors, &clients, &mut errors).map(Work::Sink)
            }
            Some(ConnectorPlugin::Source(plugin)) => read_source(file, plugin, worker).map(Work::Source),
            None => {
                // Without the class there is no telling which of the other keys are misspelt.
                file.claim_all();
                None
            }
        }?;
        let connector = Self {
            name: name?.to_owned(),
            origin: file.origin().to_owned(),
            tasks: match &work {
                Work::Sink(_) => tasks,
                Work::Source(source) => tasks.min(source.connector.max_tasks()),
            },
            work,
            pipeline: pipeline?,
            errors,
            clients,
            written: written.clone(),
            provided,
            group_timeouts: worker.cluster.as_deref().map(ClusterSettings::session),
        };
        if connector.name.contains(char::is_control) {
            file.error(&keys::NAME, "a name cannot hold control characters");
        }
        match connector.work {
            Work::Sink(_) => connector.consumer(0, 0).check(Role::Consumer, &file.within("consumer")),
            Work::Source(_) => connector.producer(0).check(Role::Producer, &file.within("producer")),
        }
        Some(connector)
    }

    /// What would fail on its first record, as far as its converters, its transforms and its own keys show that.
    pub fn foresee(&self) -> Vec<(Severity, String)> {
        match &self.work {
            Work::Sink(sink) => self.pipeline.foresee_sink(sink.sample_topic(), &*sink.connector),
            Work::Source(source) => self.pipeline.foresee_source(&*source.connector),
        }
    }

    /// Tries its own service and those of its converters, and writes nothing. It returns the lines that describe what it
    /// has found, and the findings. `existing` are the broker's topics.
    pub fn probe(
        &self,
        resources: &Resources,
        existing: &[String],
    ) -> (Vec<String>, Vec<(Severity, String)>) {
        let mut report = ProbeReport::default();
        let outcome = match &self.work {
            Work::Sink(sink) => {
                let topics = match &sink.topics {
                    Topics::Named(names) => names.clone(),
                    pattern => pattern.select(existing),
                };
                let now = jiff::Timestamp::now().as_millisecond();
                let routed: Vec<_> =
                    topics.iter().map(|topic| self.pipeline.routed_topic(topic, now)).collect();
                sink.connector.probe(resources, &routed, &mut report)
            }
            Work::Source(source) => source.connector.probe(&mut report),
        };
        let ProbeReport { contents, warnings } = report;
        let errors = self.pipeline.probe().chain(outcome.err()).chain(self.errors.probe(existing).err());
        let mut findings: Vec<_> = errors.map(|error| (Severity::Error, error.to_string())).collect();
        findings.extend(warnings.into_iter().map(|text| (Severity::Warning, text)));
        (contents, findings)
    }

    fn input_topics(&self, sink: &SinkPlan) -> InputTopics {
        let (client, topics, pipeline) = (self.client(), sink.topics.clone(), self.pipeline.clone());
        Arc::new(move || {
            let now = jiff::Timestamp::now().as_millisecond();
            let mut inputs = Vec::new();
            for (name, partitions) in kafka::list_partition_counts(&client)? {
                if topics.includes(&name) {
                    inputs.push(InputTopic {
                        routed_name: pipeline.routed_topic(&name, now),
                        name,
                        partitions,
                    });
                }
            }
            Ok(inputs)
        })
    }

    /// Makes one of a sink's tasks, on the thread that will run it.
    pub(crate) fn sink_task(&self, sink: &SinkPlan, context: &TaskContext) -> Result<SinkRunner, Error> {
        let client = self.client();
        let topic_setting = move |topic: &str, key: &str| kafka::topic_setting(&client, topic, key);
        let resources = Resources {
            topic_setting: Arc::new(topic_setting),
            input_topics: self.input_topics(sink),
            ..context.resources.clone()
        };
        let task = sink.connector.clone().task(resources)?;
        let properties = self.consumer(context.number, context.consumer_memory_bytes);
        let consumer = Consumer::new(&properties, sink.topics.clone()).map_err(Error::into_fatal)?;
        let errors = self.errors.build(&self.name, context).map_err(Error::into_fatal)?;
        Ok(SinkRunner::new(consumer, task, &self.pipeline, errors, context))
    }

    /// The Java class of its tasks.
    pub fn task_class(&self) -> &'static str {
        match &self.work {
            Work::Sink(sink) => sink.connector.task_class(),
            Work::Source(source) => source.connector.task_class(),
        }
    }

    /// The properties of the client that carries its records.
    pub fn client(&self) -> Properties {
        match self.work {
            Work::Sink(_) => self.consumer(0, 0),
            Work::Source(_) => self.producer(0),
        }
    }

    /// The properties of a task's consumer, with queues that fit `memory_bytes`.
    pub fn consumer(&self, task: usize, memory_bytes: usize) -> Properties {
        let properties = Properties::consumer(memory_bytes)
            .with("group.id", format!("connect-{}", self.name))
            .with("client.id", format!("connector-consumer-{}-{task}", self.name))
            .merged(&self.clients.consumer);
        let properties = match &self.group_timeouts {
            Some(group_timeouts) if takes_session(&properties, group_timeouts) => {
                group_timeouts.clone().merged(&properties)
            }
            _ => properties,
        };
        // Java gives every task the same id, so that they fence each other.
        match self.clients.consumer.get("group.instance.id") {
            Some(id) if task > 0 => properties.with("group.instance.id", format!("{id}-{task}")),
            _ => properties,
        }
    }

    /// The properties of a task's producer.
    pub fn producer(&self, task: usize) -> Properties {
        self.source_clients().producer(task)
    }

    /// The properties with which a task creates topics.
    pub fn admin(&self, task: usize) -> Properties {
        self.source_clients().admin(task)
    }

    /// What the files set for the clients with which it writes to Kafka.
    pub fn source_clients(&self) -> SourceClients<'_> {
        SourceClients {
            connector: &self.name,
            producer: &self.clients.producer,
            admin: &self.clients.admin,
            worker: &self.clients.own,
        }
    }
}

impl SinkPlan {
    /// One of its topics, or a stand-in if it has only a pattern.
    pub fn sample_topic(&self) -> &str {
        match &self.topics {
            Topics::Named(names) => &names[0],
            Topics::Matching(_) => "some-topic",
        }
    }

    fn read(
        file: &Section<'_>,
        plugin: &SinkPlugin,
        worker: &WorkerContext,
        clients: &Clients,
        errors: &mut ErrorPolicy,
    ) -> Option<Self> {
        file.declare(keys::SINK);
        file.declare(plugin.keys);
        let topics = topics(file);
        errors.read_dead_letters(file, topics.as_ref(), &clients.producer, &clients.admin);
        Some(Self { connector: (plugin.configure)(file, worker)?, topics: topics? })
    }
}

fn read_source(file: &Section<'_>, plugin: &SourcePlugin, worker: &WorkerSettings) -> Option<SourcePlan> {
    file.declare(keys::SOURCE);
    ErrorPolicy::dismiss_dead_letters(file);
    file.declare(plugin.keys);
    match &worker.cluster {
        None if worker.offset_file.is_none() => {
            let fix = format_args!("a source needs `{}` in the worker file", keys::OFFSET_FILE.name);
            file.error(&keys::CLASS, fix);
        }
        Some(cluster)
            if file.given(&keys::OWN_OFFSETS_TOPIC).is_some_and(|topic| topic != cluster.offsets.name) =>
        {
            let fix = "not supported; Java copies these offsets to the worker's topic, so remove this key";
            file.error(&keys::OWN_OFFSETS_TOPIC, fix);
        }
        _ => {}
    }
    let topics = TopicCreation::read(file, worker.creates_topics);
    let connector = (plugin.configure)(file, &worker.for_connectors);
    let transactions = read_transactions(file, worker, connector.as_deref());
    Some(SourcePlan { connector: connector?, topics, transactions })
}

/// `None` unless the worker has exactly once enabled.
fn read_transactions(
    file: &Section<'_>,
    worker: &WorkerSettings,
    source: Option<&dyn SourceConnector>,
) -> Option<Transactions> {
    let cluster = worker.cluster.as_ref().filter(|cluster| cluster.is_exactly_once);
    let is_required = match file.get(&keys::EXACTLY_ONCE) {
        ExactlyOnceSupport::Requested => false,
        ExactlyOnceSupport::Required => true,
    };
    if is_required && cluster.is_none() {
        let workers_key = keys::cluster::EXACTLY_ONCE.name;
        file.error(
            &keys::EXACTLY_ONCE,
            format_args!("this needs a distributed worker with `{workers_key}=enabled`"),
        );
    } else if is_required && source.is_some_and(|source| !source.has_offsets()) {
        file.error(&keys::EXACTLY_ONCE, "this source has no offsets, so it repeats records after a restart");
    }
    let interval = file.get(&keys::BOUNDARY_INTERVAL);
    let length = match file.get(&keys::BOUNDARY) {
        TransactionBoundary::Poll => POLL_TRANSACTION_LENGTH,
        TransactionBoundary::Interval => {
            interval.unwrap_or(worker.flush_interval.min(Transactions::MAX_LENGTH))
        }
    };
    let cluster = cluster?;
    Some(Transactions { length, offsets_topic: cluster.offsets.name.clone(), group: cluster.group.clone() })
}

/// The newer protocol leaves the timing to the broker, and a consumer's own heartbeat may be too slow for it.
fn takes_session(consumer: &Properties, group_timeouts: &Properties) -> bool {
    let millis = |of: &Properties, key| of.get(key).and_then(|value| value.parse::<u64>().ok());
    let heartbeats = millis(consumer, "heartbeat.interval.ms").map(|interval| 2 * interval);
    consumer.get("group.protocol") == Some("classic")
        && heartbeats < millis(group_timeouts, "group_timeouts.timeout.ms")
}

fn topics(file: &Section<'_>) -> Option<Topics> {
    let names = file.get(&keys::TOPICS);
    let has_pattern = file.is_given(&keys::TOPICS_REGEX);
    let problem = match (names.iter().find(|name| !is_topic_name(name)), names.is_empty(), has_pattern) {
        (None, false, false) => return Some(Topics::Named(names.into_iter().map(str::to_owned).collect())),
        (None, true, true) => return file.parse(&keys::TOPICS_REGEX, whole_match).map(Topics::Matching),
        (Some(name), ..) => {
            format!("`{name}` is not a topic's name; put commas between names, and use no quotes")
        }
        _ => "set exactly one of `topics` and `topics.regex`".to_owned(),
    };
    file.error(&keys::TOPICS, problem);
    None
}
