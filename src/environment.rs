//! Chooses between a worker file and the `CONNECT_*` variables, and says what is left unused.

use std::path::{Path, PathBuf};

use culvert_config::environment::{BOOTSTRAP_SERVERS, Variables, name_variable};
use culvert_config::{Finding, load_connector};
use culvert_rest::RestSettings;
use culvert_worker::keys::CONNECTOR_CLASS;
use culvert_worker::{Loaded, Plan};

use crate::logging::Levels;
use crate::plugins;

/// Whether the command line must name a file.
pub fn is_empty() -> bool {
    Variables::of_process().is_empty()
}

/// `first` is the worker file, unless it is a connector's and the variables describe the worker.
pub fn load(first: Option<&Path>, connectors: &[PathBuf]) -> Loaded<RestSettings> {
    let variables = Variables::of_process();
    let mut loaded = match first {
        Some(connector) if variables.describe_a_worker() && is_connector_file(connector) => {
            load_variables(&variables, &[&[connector.to_owned()], connectors].concat())
        }
        Some(worker) => {
            let mut loaded = Plan::load(worker, connectors, &plugins::ALL);
            loaded.findings.extend(variables.ignored_for(&worker.display().to_string()));
            loaded
        }
        None => load_variables(&variables, connectors),
    };
    loaded.findings.extend(Levels::of_process().findings);
    loaded
}

fn load_variables(variables: &Variables, connectors: &[PathBuf]) -> Loaded<RestSettings> {
    let (settings, mut findings) = variables.settings();
    if !variables.describe_a_worker() {
        findings.push(Finding::in_file(BOOTSTRAP_SERVERS, "set this variable, or name a worker file"));
    }
    let is_whole = !findings.iter().any(Finding::is_error);
    let loaded = Plan::read(settings, connectors, &plugins::ALL);
    findings.extend(loaded.findings);
    findings.iter_mut().for_each(name_variable);
    Loaded { plan: loaded.plan.filter(|_| is_whole), api: loaded.api, findings }
}

/// A pipe can be read only once, so it is not looked into.
fn is_connector_file(path: &Path) -> bool {
    path.is_file() && load_connector(path).is_ok_and(|file| file.settings.get(CONNECTOR_CLASS).is_some())
}
