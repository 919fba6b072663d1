//! Connectors without their worker's file. What only that file could settle is no finding, and is listed as assumed.

use culvert_config::{ConnectorFile, Finding, Settings, Severity, providers_named_in};
use culvert_kafka::is_security_key;
use culvert_worker::Plan;

use super::report::Report;
use crate::plugins;

/// A provider's name is free, but those of the kinds that Culvert has nearly always hold one of these.
const USUAL_PROVIDER_WORDS: [&str; 3] = ["file", "dir", "env"];

pub fn read_without_worker(connectors: Vec<ConnectorFile>, report: &mut Report) -> Plan {
    let (plan, findings) = Plan::without_worker(connectors.clone(), &plugins::ALL);
    for finding in findings {
        let file = connectors.iter().find(|file| file.settings.origin() == finding.origin);
        if !file.is_some_and(|file| depends_on_worker(&finding, &file.settings)) {
            report.add(finding);
        }
    }
    for ConnectorFile { settings, .. } in &connectors {
        for warning in unusual_providers(settings) {
            report.add(warning);
        }
        if let Some(entry) = report.entry(settings.origin()) {
            entry.assumptions = assumptions(settings);
        }
    }
    plan
}

fn depends_on_worker(finding: &Finding, settings: &Settings) -> bool {
    let key = finding.key.as_deref().unwrap_or_default();
    let is_lack = finding.severity == Severity::Lack;
    let is_about_jar = is_lack && finding.message.contains("`plugin.path`");
    let is_about_filling = finding.is_error() || is_lack;
    is_about_jar
        || is_client_security(key)
        || (is_about_filling && settings.get(key).is_some_and(has_placeholder))
}

fn assumptions(settings: &Settings) -> Vec<String> {
    let mut assumptions = Vec::new();
    for key in ["key.converter", "value.converter"] {
        if settings.get(key).is_none() {
            assumptions.push(format!("the worker's `{key}` suits it"));
        }
    }
    for (key, value) in settings.iter() {
        if has_placeholder(value) {
            assumptions.push(format!("the worker's providers give `{key}` a valid value"));
        }
    }
    if settings.iter().any(|(key, _)| is_client_security(key)) {
        assumptions.push("its security overrides fit the worker's client properties".to_owned());
    }
    if settings.get("exactly.once.support").is_some_and(|word| word.trim().eq_ignore_ascii_case("required")) {
        assumptions.push("the worker has `exactly.once.source.support=enabled`".to_owned());
    }
    assumptions
}

/// Warns of providers such as Strimzi's `secrets`, which are Java plug-ins.
fn unusual_providers(settings: &Settings) -> Vec<Finding> {
    let is_usual = |name: &str| USUAL_PROVIDER_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    let mut warnings = Vec::new();
    for (key, value) in settings.iter() {
        // The name is not shown, since a password may only look like a placeholder.
        if !providers_named_in(value).all(is_usual) {
            let message = "its placeholder's provider must read files, a folder or the environment, since Culvert has \
                           no others; mount a secret as a file";
            let warning = Finding::in_file(settings.origin(), message);
            warnings.push(Finding { severity: Severity::Warning, key: Some(key.to_owned()), ..warning });
        }
    }
    warnings
}

fn has_placeholder(value: &str) -> bool {
    providers_named_in(value).next().is_some()
}

/// Whether the key is one of a Kafka client's security properties, which count only together with the worker's.
fn is_client_security(key: &str) -> bool {
    match key.split_once('.') {
        Some(("consumer" | "producer" | "admin", rest)) => {
            is_security_key(rest.trim_start_matches("override."))
        }
        _ => false,
    }
}
