//! Where Connect would have found a driver's jar: in a plug-in under `plugin.path`, or on `CLASSPATH`.

use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// How the jars of Confluent's and Aiven's connectors are named. The drivers beside them come first.
const CONNECTOR_JARS: [&str; 2] = ["kafka-connect-jdbc", "jdbc-connector"];

#[derive(Clone)]
pub struct SearchPath {
    plugin_path: Vec<PathBuf>,
    class_path: Vec<PathBuf>,
}

impl SearchPath {
    pub fn new(plugin_path: &[PathBuf]) -> Self {
        let variable = std::env::var_os("CLASSPATH").unwrap_or_default();
        let class_path = std::env::split_paths(&variable).filter(|entry| *entry != Path::new("")).collect();
        Self { plugin_path: plugin_path.to_vec(), class_path }
    }

    /// The jars of each class loader to try, in order. Plug-ins are kept apart, as in Connect, since two may hold
    /// versions of one library. Each also sees `CLASSPATH`.
    pub fn jar_sets(&self) -> Vec<Vec<PathBuf>> {
        let shared: Vec<_> = self.class_path.iter().flat_map(|entry| class_path_entry(entry)).collect();
        let plugins = self.plugin_path.iter().flat_map(|folder| plugins_in(folder));
        let (connectors, others): (Vec<_>, Vec<_>) = plugins
            .filter(|jars| !jars.is_empty())
            .partition(|jars| jars.iter().any(|jar| is_connector(jar)));
        let mut sets = Vec::new();
        for own in connectors.into_iter().chain([Vec::new()]).chain(others) {
            sets.push([own, shared.clone()].concat());
        }
        sets.retain(|jars| !jars.is_empty());
        sets
    }
}

/// Completes "Culvert looked in …".
impl fmt::Display for SearchPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |paths: &[PathBuf]| match paths {
            [] => "unset".to_owned(),
            _ => paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", "),
        };
        let (plugin_path, class_path) = (list(&self.plugin_path), list(&self.class_path));
        write!(f, "the worker's `plugin.path` ({plugin_path}) and `CLASSPATH` ({class_path})")
    }
}

/// The folder's own jars as one plug-in, and each folder in it as another.
fn plugins_in(folder: &Path) -> Vec<Vec<PathBuf>> {
    let children = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(1).sort_by_file_name();
    let mut plugins = vec![jars_in(folder, 1)];
    for child in children.into_iter().flatten().filter(|child| child.file_type().is_dir()) {
        plugins.push(jars_in(child.path(), usize::MAX));
    }
    plugins
}

/// As in Java, `*` stands for a folder's jars.
fn class_path_entry(entry: &Path) -> Vec<PathBuf> {
    match entry.parent().filter(|_| entry.ends_with("*")) {
        Some(folder) => jars_in(&Path::new(".").join(folder), 1),
        None if entry.exists() => vec![entry.to_owned()],
        None => Vec::new(),
    }
}

/// What cannot be read is passed over, as Connect does.
fn jars_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name();
    let paths = entries.into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jar"))).collect()
}

fn is_connector(jar: &Path) -> bool {
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    CONNECTOR_JARS.iter().any(|connector| name.contains(connector))
}
