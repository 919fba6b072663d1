//! The properties of a connector's Kafka clients: the worker's, with the connector's overrides on top.

use culvert_config::{Section, Severity};
use culvert_kafka::{Properties, Role, is_security_key};

use crate::keys::{self, OverridePolicy};

/// The one `ssl.` key that is for the REST API alone.
const LISTENER_KEY: &str = "ssl.client.auth";
const PRINCIPAL_KEYS: [&str; 3] = ["security.protocol", "sasl.mechanism", "sasl.jaas.config"];

/// What the files set, without any client's defaults.
#[derive(Clone)]
pub(crate) struct Clients {
    pub consumer: Properties,
    pub producer: Properties,
    pub admin: Properties,
    /// For the worker's own clients, from the keys without a prefix.
    pub own: Properties,
    override_policy: OverridePolicy,
}

impl Clients {
    pub fn read(worker: &Section<'_>) -> Self {
        let brokers =
            Some((keys::BOOTSTRAP_SERVERS.name, worker.given(&keys::BOOTSTRAP_SERVERS).unwrap_or_default()));
        let cluster = Properties::translate_entries(Role::Admin, worker, brokers);
        for prefix in ["security", "ssl", "sasl"] {
            worker.within(prefix).claim_all();
        }
        let is_shared = |(name, _): &(&str, &str)| is_security_key(name) && *name != LISTENER_KEY;
        let security = worker.entries().into_iter().filter(is_shared);
        let mut secured = cluster.clone();
        for (name, value) in security {
            secured = secured.with_security(name, value);
        }
        let client = |role, prefix| {
            let own = worker.within(prefix);
            // Java's clients inherit no security, which is of no use unless they are sent another way.
            let inherits =
                ["security.protocol", "bootstrap.servers"].iter().all(|key| own.raw(key).is_none());
            // `admin.listeners` belongs to the REST API.
            let entries = own.claim_all().into_iter().filter(|(name, _)| !name.starts_with("listeners"));
            let shared = if inherits { &secured } else { &cluster };
            shared.clone().merged(&Properties::translate_entries(role, &own, entries))
        };
        Self {
            consumer: client(Role::Consumer, "consumer"),
            producer: client(Role::Producer, "producer"),
            admin: client(Role::Admin, "admin"),
            own: secured.clone(),
            override_policy: worker.get(&keys::OVERRIDE_POLICY),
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
            own: self.own.clone(),
            override_policy: self.override_policy,
        }
    }

    fn overrides(&self, role: Role, section: &Section<'_>) -> Properties {
        let policy_key = keys::OVERRIDE_POLICY.name;
        let policy = self.override_policy;
        for (name, _) in section.entries() {
            let is_allowed = match policy {
                OverridePolicy::All => true,
                OverridePolicy::None => false,
                OverridePolicy::Principal => PRINCIPAL_KEYS.contains(&name),
            };
            if !is_allowed {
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
