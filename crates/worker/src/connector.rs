//! What a connector file says.

use std::sync::Arc;

use culvert_config::{Section, Severity};
use culvert_connector::{Failure, Plugins, Resources, SinkConnector, SinkPlugin};
use culvert_kafka::{Properties, Topics, is_topic_name};
use fancy_regex::Regex;

use crate::errors::ErrorPolicy;
use crate::keys;
use crate::pipeline::PipelinePlan;
use crate::settings::WorkerSettings;

/// A connector that is ready to run.
#[derive(Clone)]
pub struct Connector {
    /// Its `name`.
    pub name: String,
    /// The file that describes it.
    pub origin: String,
    /// What it reads.
    pub topics: Topics,
    /// Where it writes.
    pub sink: Arc<dyn SinkConnector>,
    /// How many tasks it runs; none if its file asks for it to be paused or stopped.
    pub tasks: usize,
    pub(crate) pipeline: PipelinePlan,
    pub(crate) errors: ErrorPolicy,
    /// The worker's consumer properties, and the connector's on top.
    pub(crate) consumer: Properties,
}

impl Connector {
    /// `None` only after an error has been reported, here or in the worker file.
    pub(crate) fn read(file: &Section<'_>, worker: &WorkerSettings, plugins: &Plugins) -> Option<Self> {
        file.declare(keys::CONNECTOR);
        let pipeline = PipelinePlan::read(file, &worker.converters, plugins);
        let clients = worker.clients.overridden(file);
        let (name, tasks, topics) = (file.text(&keys::NAME), file.integer(&keys::TASKS), topics(file));
        let errors = ErrorPolicy::read(file, topics.as_ref(), &clients);
        let Some(plugin) = SinkPlugin::select(plugins.sinks, file, &keys::CLASS) else {
            // Without the class there is no telling which of the other keys are misspelt.
            file.claim_all();
            return None;
        };
        file.declare(plugin.keys);
        let connector = Self {
            sink: (plugin.configure)(file)?,
            name: name?.to_owned(),
            origin: file.origin().to_owned(),
            topics: topics?,
            tasks,
            pipeline: pipeline?,
            errors,
            consumer: clients.consumer,
        };
        if let Err(conflict) = connector.consumer(0, 0).validate_consumer() {
            file.report(Severity::Error, "consumer.override", conflict);
        }
        Some(connector)
    }

    /// Tries the services of its converters and its sink, and writes nothing.
    pub fn probe(&self, resources: &Resources) -> Vec<Failure> {
        self.pipeline.probe().chain(self.sink.probe(resources).err()).collect()
    }

    /// The properties of one task's consumer.
    pub fn consumer(&self, task: usize, memory_bytes: usize) -> Properties {
        let properties = Properties::consumer(memory_bytes)
            .with("group.id", format!("connect-{}", self.name))
            .with("client.id", format!("connector-consumer-{}-{task}", self.name))
            .merged(&self.consumer);
        // Java gives every task the same id, so that they fence each other.
        match self.consumer.get("group.instance.id") {
            Some(id) if task > 0 => properties.with("group.instance.id", format!("{id}-{task}")),
            _ => properties,
        }
    }
}

fn topics(file: &Section<'_>) -> Option<Topics> {
    let names = file.list(&keys::TOPICS);
    let has_pattern = file.text(&keys::TOPICS_REGEX).is_some_and(|pattern| !pattern.is_empty());
    let problem = match (names.iter().find(|name| !is_topic_name(name)), names.is_empty(), has_pattern) {
        (None, false, false) => return Some(Topics::Named(names.into_iter().map(str::to_owned).collect())),
        (None, true, true) => {
            let whole = |pattern| Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
            return file.parse(&keys::TOPICS_REGEX, whole).map(Topics::Matching);
        }
        (Some(name), ..) => {
            format!("`{name}` is not a topic's name; put commas between names, and use no quotes")
        }
        _ => "set exactly one of `topics` and `topics.regex`".to_owned(),
    };
    file.error(&keys::TOPICS, problem);
    None
}
