//! From a config file's section to librdkafka's properties.

use culvert_config::{Section, Severity, did_you_mean};
use rdkafka::ClientConfig;

use super::rules::Rule::{Dropped, Ignored, Same, To};
use super::{Properties, Role};
use crate::security::{PROTOCOL, is_security_key};

impl Properties {
    /// Translates every key in a section such as `consumer.`, and reports what cannot be honoured.
    pub fn translate(role: Role, section: &Section<'_>) -> Self {
        Self::translate_entries(role, section, section.claim_all())
    }

    /// Like [`Self::translate`], for chosen `entries` of the section.
    pub fn translate_entries<'a>(
        role: Role,
        section: &Section<'_>,
        entries: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        // The other security keys wait for every override, but this one is wrong by itself.
        section.get(&PROTOCOL);
        let mut properties = Self::default();
        for (name, value) in entries {
            let warn = |reason: &str| section.report(Severity::Warning, name, reason);
            let (key, converted) = match role.rules().find(|(java, _)| *java == name) {
                Some(&(java, Same)) => (java, Ok(value.to_owned())),
                Some(&(_, To(key, convert))) => (key, convert(value)),
                Some((_, Dropped(reason))) => {
                    warn(&format!("ignored, since {reason}"));
                    continue;
                }
                Some((_, Ignored)) => continue,
                None if is_security_key(name) => {
                    properties = properties.with_security(name, value);
                    continue;
                }
                None => {
                    let known: Vec<_> = role.rules().map(|(java, _)| section.full_name(java)).collect();
                    let hint = did_you_mean(&section.full_name(name), known.iter().map(String::as_str));
                    warn(&format!("unknown key, ignored{hint}"));
                    continue;
                }
            };
            match converted.and_then(|value| accepted(key, value)) {
                Ok(value) => properties = properties.with(key, value),
                Err(cause) => section.report(Severity::Error, name, cause),
            }
        }
        properties
    }
}

fn accepted(key: &str, value: String) -> Result<String, String> {
    match ClientConfig::new().set(key, &value).create_native_config() {
        Ok(_) => Ok(value),
        Err(_) => Err(format!("`{value}` is not a value that this property takes")),
    }
}

#[cfg(test)]
mod tests {
    use culvert_config::{Config, Finding, Settings};

    use super::*;

    fn translate(entries: &[(&str, &str)]) -> (Properties, Vec<String>) {
        let config = Config::new(Settings::new(
            "w",
            entries.iter().map(|(key, value)| (format!("consumer.{key}"), *value)),
        ));
        let properties = Properties::translate(Role::Consumer, &config.root().within("consumer"));
        (properties, config.finish().iter().map(Finding::to_string).collect())
    }

    #[test]
    fn names_and_values_become_librdkafkas() {
        let assignors = "org.apache.kafka.clients.consumer.RangeAssignor, \
                         org.apache.kafka.clients.consumer.CooperativeStickyAssignor";
        let (properties, findings) = translate(&[
            ("bootstrap.servers", "PLAINTEXT://a:1, b:2"),
            ("auto.offset.reset", "none"),
            ("fetch.max.wait.ms", "20"),
            ("max.poll.interval.ms", "2147483647"),
            ("max.poll.records", "500"),
            ("partition.assignment.strategy", assignors),
            ("receive.buffer.bytes", "-1"),
        ]);
        let expected = [
            ("auto.offset.reset", "error"),
            ("bootstrap.servers", "a:1,b:2"),
            ("fetch.wait.max.ms", "20"),
            ("max.poll.interval.ms", "86400000"),
            ("partition.assignment.strategy", "range"),
            ("socket.receive.buffer.bytes", "0"),
        ];
        assert_eq!(properties.native, expected.map(|(key, value)| (key, value.to_owned())).into());
        assert_eq!(findings, [""; 0]);
    }

    #[test]
    fn nothing_is_dropped_silently() {
        let (properties, findings) = translate(&[("check.crcs", "maybe"), ("sesion.timeout.ms", "1")]);
        assert!(properties.native.is_empty());
        assert_eq!(
            findings,
            [
                "w: consumer.check.crcs: `maybe` is not a value that this property takes",
                "w: consumer.sesion.timeout.ms: unknown key, ignored; did you mean `consumer.session.timeout.ms`?",
            ]
        );
    }
}
