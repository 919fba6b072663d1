//! The properties of a connector's Kafka clients: the worker's, with the connector's overrides on top.

use culvert_config::{Section, Severity};
use culvert_kafka::{Properties, Role};

use crate::keys;

const PRINCIPAL_KEYS: [&str; 3] = ["security.protocol", "sasl.mechanism", "sasl.jaas.config"];

/// What the files set, without any client's defaults.
#[derive(Clone)]
pub(crate) struct Clients {
    pub consumer: Properties,
    pub producer: Properties,
    pub admin: Properties,
    override_policy: &'static str,
}

impl Clients {
    pub fn read(worker: &Section<'_>) -> Self {
        let shared = [&keys::BOOTSTRAP_SERVERS, &keys::SECURITY_PROTOCOL];
        let shared = shared.into_iter().filter_map(|key| Some((key.name, worker.text(key)?)));
        let cluster = Properties::translate_entries(Role::Admin, worker, shared);
        let client =
            |role, prefix| cluster.clone().merged(&Properties::translate(role, &worker.within(prefix)));
        Self {
            consumer: client(Role::Consumer, "consumer"),
            producer: client(Role::Producer, "producer"),
            admin: client(Role::Admin, "admin"),
            override_policy: worker.choice(&keys::OVERRIDE_POLICY),
        }
    }

    pub fn overridden(&self, connector: &Section<'_>) -> Self {
        let client = |base: &Properties, role, prefix| {
            base.clone().merged(&self.overrides(role, &connector.within(prefix)))
        };
        Self {
            consumer: client(&self.consumer, Role::Consumer, "consumer.override"),
            producer: client(&self.producer, Role::Producer, "producer.override"),
            admin: client(&self.admin, Role::Admin, "admin.override"),
            override_policy: self.override_policy,
        }
    }

    fn overrides(&self, role: Role, section: &Section<'_>) -> Properties {
        let (policy_key, policy) = (keys::OVERRIDE_POLICY.name, self.override_policy);
        for (name, _) in section.entries() {
            if policy == "None" || (policy == "Principal" && !PRINCIPAL_KEYS.contains(&name)) {
                section.report(
                    Severity::Error,
                    name,
                    format_args!("the worker's `{policy_key}` is {policy}"),
                );
            }
        }
        Properties::translate(role, section)
    }
}
