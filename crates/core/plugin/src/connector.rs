//! What sources and sinks have in common.

use std::path::PathBuf;

/// What the worker file says to a connector that is being configured.
#[derive(Clone, Debug, Default)]
pub struct WorkerContext {
    /// The folders of `plugin.path`, in which Connect has its jars.
    pub plugin_path: Vec<PathBuf>,
}

/// What a connector has found at its service. It counts also if the probe ends in an error.
#[derive(Default)]
pub struct ProbeReport {
    /// Lines that describe what it would read or write, and what it has tried.
    pub contents: Vec<String>,
    /// What a task would warn of.
    pub warnings: Vec<String>,
}
