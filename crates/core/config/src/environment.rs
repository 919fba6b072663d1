//! A worker's config in `CONNECT_*` variables, as Confluent's container images take it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::file::parse_properties;
use crate::{Finding, Settings, Severity};

/// The variable without which the environment describes no worker.
pub const BOOTSTRAP_SERVERS: &str = "CONNECT_BOOTSTRAP_SERVERS";
/// The variable with the level of the root logger.
pub const ROOT_LOG_LEVEL: &str = "CONNECT_LOG4J_ROOT_LOGLEVEL";
/// The variable with the levels of other loggers, as `name=LEVEL,name=LEVEL`.
pub const LOG_LEVELS: &str = "CONNECT_LOG4J_LOGGERS";

const PREFIX: &str = "CONNECT_";
const ORIGIN: &str = "the environment";

/// The starts of the variables that only Confluent's images have a use for, and why each is ignored.
const IMAGE_VARIABLES: [(&str, &str); 8] = [
    ("CONNECT_LOG4J", "Culvert has no Log4j, and `CULVERT_LOG_FORMAT` chooses between text and JSON"),
    ("CONNECT_CUB_", "a worker waits for its brokers for as long as they are away"),
    ("CONNECT_ZOOKEEPER_", "a worker does not use ZooKeeper"),
    ("CONNECT_PROPERTIES_DIR", "no worker file is written"),
    ("CONNECT_INTERNAL_", "a cluster's state is always JSON, as in Kafka since 3.0"),
    ("CONNECT_CONFLUENT_", "Culvert needs no licence from Confluent"),
    ("CONNECT_CONSUMER_CONFLUENT_MONITORING_", "Culvert has no interceptors; use /metrics"),
    ("CONNECT_PRODUCER_CONFLUENT_MONITORING_", "Culvert has no interceptors; use /metrics"),
];

/// The `CONNECT_*` variables that are meant for a worker's config, by name.
pub struct Variables(Vec<(String, String)>);

impl Variables {
    /// This process's variables. Undecodable bytes become U+FFFD, as in a file.
    pub fn of_process() -> Self {
        let text = |raw: std::ffi::OsString| raw.to_string_lossy().into_owned();
        Self::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }

    fn new(all: impl Iterator<Item = (String, String)>) -> Self {
        let is_for_config = |(name, value): &(String, String)| {
            name.starts_with(PREFIX)
                && ![ROOT_LOG_LEVEL, LOG_LEVELS].contains(&&**name)
                && !is_service_link(name, value)
        };
        let mut variables: Vec<_> = all.filter(is_for_config).collect();
        variables.sort();
        Self(variables)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they can stand in for a worker file.
    pub fn describe_a_worker(&self) -> bool {
        self.0.iter().any(|(name, value)| name == BOOTSTRAP_SERVERS && !value.trim().is_empty())
    }

    /// The worker's config, and a finding for each variable that is left out of it.
    pub fn settings(&self) -> (Settings, Vec<Finding>) {
        let mut entries = Vec::new();
        let mut findings = Vec::new();
        for (name, text) in &self.0 {
            if let Some((_, reason)) = IMAGE_VARIABLES.iter().find(|(start, _)| name.starts_with(start)) {
                findings.push(warning(name, format!("ignored; {reason}")));
                continue;
            }
            let key = key_of(name);
            match value_of(&key, text) {
                Some(value) => entries.push((key, value)),
                None => findings
                    .push(Finding::in_file(name, "a \\u escape is malformed; write a backslash as \\\\")),
            }
        }
        (Settings::new(ORIGIN, entries), findings)
    }

    /// The warning for a worker that has the file `origin`, if there are any variables.
    pub fn ignored_for(&self, origin: &str) -> Option<Finding> {
        let names: Vec<_> = self.0.iter().map(|(name, _)| name.as_str()).collect();
        let message = format!("with a worker file, these variables are ignored: {}", names.join(", "));
        (!names.is_empty()).then(|| warning(origin, message))
    }
}

/// Has a finding about a key in the environment name that key's variable.
pub fn name_variable(finding: &mut Finding) {
    if let Some(key) = finding.key.as_ref().filter(|_| finding.origin == ORIGIN) {
        let name = key.replace('_', "__").replace('-', "___").replace('.', "_");
        finding.origin = format!("{PREFIX}{}", name.to_uppercase());
    }
}

/// A warning about a variable, or about a file.
pub fn warning(origin: &str, message: String) -> Finding {
    Finding { severity: Severity::Warning, origin: origin.to_owned(), key: None, message }
}

/// One underscore is a dot, two are an underscore, and three are a dash.
fn key_of(name: &str) -> String {
    static UNDERSCORES: LazyLock<Regex> = LazyLock::new(|| Regex::new("_{1,3}").expect("a valid pattern"));
    let separator = |found: &Captures<'_>| match &found[0] {
        "_" => ".",
        "__" => "_",
        _ => "-",
    };
    UNDERSCORES.replace_all(&name[PREFIX.len()..].to_lowercase(), separator).into_owned()
}

/// Confluent's images paste the text into a properties file, so it has that file's escapes and continued lines. A line
/// that is not continued ends the value there, and here it keeps its line break.
fn value_of(key: &str, text: &str) -> Option<String> {
    let mut line = format!("{key}=");
    for (index, part) in text.lines().enumerate() {
        let is_continued = line.chars().rev().take_while(|&last| last == '\\').count() % 2 == 1;
        if index > 0 {
            line += if is_continued { "\n" } else { "\\n" };
        }
        line += part;
    }
    let entries = parse_properties(&line).ok()?;
    Some(entries.into_iter().next().map(|(_, value)| value).unwrap_or_default())
}

/// Kubernetes sets such variables in every pod for a Service whose name starts with `connect`.
fn is_service_link(name: &str, value: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"_SERVICE_(HOST$|PORT($|_))|_PORT_\d+_(TCP|UDP|SCTP)").expect("a valid pattern")
    });
    let is_address = ["tcp://", "udp://", "sctp://"].iter().any(|scheme| value.starts_with(scheme));
    NAME.is_match(name) || (name.ends_with("_PORT") && is_address)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> (Vec<String>, Vec<String>) {
        let owned = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        let (settings, findings) = Variables::new(owned).settings();
        let entries = settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        (entries, findings.into_iter().map(|finding| finding.origin).collect())
    }

    #[test]
    fn a_name_and_its_key_lead_to_each_other() {
        let name = "CONNECT_CONFIG_PROVIDERS_MY__OWN___VAULT_CLASS";
        let key = key_of(name);
        assert_eq!(key, "config.providers.my_own-vault.class");
        let mut finding = Finding { key: Some(key), ..Finding::in_file(ORIGIN, "") };
        name_variable(&mut finding);
        assert_eq!(finding.origin, name);
    }

    #[test]
    fn a_value_is_read_as_in_a_properties_file_and_keeps_all_its_lines() {
        for (text, value) in [
            ("", ""),
            ("a=b: #c", "a=b: #c"),
            (
                "Module required \\\n  user=\"a\" \\\r\n  password=\"b\";\n",
                "Module required user=\"a\" password=\"b\";",
            ),
            ("first\n#second\n\nthird", "first\n#second\n\nthird"),
            ("C:\\\\\nnext\\u00e9", "C:\\\nnexté"),
        ] {
            assert_eq!(read(&[("CONNECT_A", text)]), (vec![format!("a={value}")], vec![]));
        }
        assert_eq!(read(&[("CONNECT_A", "C:\\users")]), (vec![], vec!["CONNECT_A".to_owned()]));
    }

    #[test]
    fn only_the_workers_variables_become_keys() {
        let (entries, ignored) = read(&[
            ("PATH", "/bin"),
            ("CONNECT_SASL_KERBEROS_SERVICE_NAME", "kafka"),
            (ROOT_LOG_LEVEL, "WARN"),
            ("CONNECT_CUB_KAFKA_TIMEOUT", "300"),
            ("CONNECT_REST_PORT", "tcp://10.0.0.1:8083"),
            ("CONNECT_PORT_8083_TCP_ADDR", "10.0.0.1"),
            ("CONNECT_SERVICE_HOST", "10.0.0.1"),
            ("CONNECT_SERVICE_PORT_REST", "8083"),
        ]);
        assert_eq!(entries, ["sasl.kerberos.service.name=kafka"]);
        assert_eq!(ignored, ["CONNECT_CUB_KAFKA_TIMEOUT"]);
    }
}
