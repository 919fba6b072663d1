//! Connect's config files, and the key tables that give them meaning.
//!
//! A file is loaded into [`Settings`], and [`Providers`] fill in its placeholders. A [`Config`] then
//! serves typed values by [`Key`], and collects every [`Finding`] on the way, so that one pass
//! reports all that is wrong with a file.

pub mod environment;
mod file;
mod finding;
#[cfg(test)]
mod fuzz;
mod jaas;
mod key;
pub mod key_type;
mod misplaced_secret;
mod provider;
mod redaction;
mod section;
mod settings;
mod yaml;

pub use file::{
    ConnectorFile, TargetState, connector_from_json, flat_settings, load_connector, load_properties,
    parse_properties, read_text, read_text_from,
};
pub use finding::{Finding, Severity, did_you_mean, nearest};
pub use jaas::Jaas;
pub use key::{Key, KeyInfo, Kind};
pub use provider::{PROVIDER_KEYS, ProvidedValues, Providers, providers_named_in};
pub use redaction::{hide, redact};
pub use secrecy::{ExposeSecret, SecretString};
pub use section::{Config, Section, class_matches, simple_name};
pub use settings::Settings;
pub use yaml::yaml_documents;
