//! Chooses between a worker file and the `CONNECT_*` variables, and says what is left unused.

use std::path::Path;

use culvert_config::environment::{BOOTSTRAP_SERVERS, Variables, name_variable};
use culvert_config::{ConnectorFile, Finding, Settings, load_properties};
use culvert_rest::RestSettings;
use culvert_worker::{Loaded, Plan};

use crate::fleet::Fleet;
use crate::logging::Levels;
use crate::plugins;

pub struct WorkerConfig {
    pub settings: Settings,
    /// About the variables that are not among the settings.
    findings: Vec<Finding>,
}

impl WorkerConfig {
    /// From the worker file if there is one, and otherwise from the variables.
    pub fn choose(file: Option<Settings>) -> Self {
        let variables = Variables::of_process();
        if let Some(settings) = file {
            let findings = variables.ignored_for(settings.origin()).into_iter().collect();
            return Self { settings, findings };
        }
        let (settings, mut findings) = variables.settings();
        if !variables.describe_a_worker() {
            findings.push(Finding::in_file(BOOTSTRAP_SERVERS, "set this variable, or name a worker file"));
        }
        Self { settings, findings }
    }

    /// Checks the worker and its connectors.
    pub fn load(self, connectors: Vec<ConnectorFile>) -> Loaded<RestSettings> {
        let Self { settings, mut findings } = self;
        let is_whole = !findings.iter().any(Finding::is_error);
        let loaded = Plan::read(settings, connectors, &plugins::ALL);
        findings.extend(loaded.findings);
        findings.iter_mut().for_each(name_variable);
        findings.extend(Levels::of_process().findings);
        Loaded { plan: loaded.plan.filter(|_| is_whole), api: loaded.api, findings }
    }
}

/// Checks a worker file, and the connectors of one source.
pub fn load_files(worker: &Path, connectors: &Path) -> Loaded<RestSettings> {
    let worker = match load_properties(worker) {
        Ok(worker) => worker,
        Err(finding) => return Loaded { plan: None, api: None, findings: vec![finding] },
    };
    let mut fleet = Fleet::default();
    fleet.add(connectors);
    let findings = fleet.all_findings();
    let mut loaded = WorkerConfig::choose(Some(worker)).load(fleet.connectors);
    loaded.findings.extend(findings);
    loaded
}

/// Whether the command line must name a file.
pub fn has_no_variables() -> bool {
    Variables::of_process().is_empty()
}

/// Whether the variables can stand in for a worker file.
pub fn is_in_variables() -> bool {
    Variables::of_process().describe_a_worker()
}
