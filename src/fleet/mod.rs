//! Connectors as people keep them: in files, in folders, on standard input, or in a running Connect.

mod documents;
pub mod live;
mod strimzi;

use std::io;
use std::path::Path;

use culvert_config::{ConnectorFile, Finding, Settings, Severity, read_text, read_text_from};
use walkdir::{DirEntry, WalkDir};

use self::documents::Contents;

const STANDARD_INPUT: &str = "-";
/// The files that are read in a folder.
const EXTENSIONS: [&str; 4] = ["properties", "json", "yaml", "yml"];

/// The connectors of several sources, in their order.
#[derive(Default)]
pub struct Fleet {
    pub connectors: Vec<ConnectorFile>,
    pub unreadable: Vec<Unreadable>,
    /// What is wrong with a source as a whole.
    pub findings: Vec<Finding>,
}

/// A connector whose keys cannot be made out.
pub struct Unreadable {
    pub name: String,
    pub error: Finding,
}

impl Fleet {
    /// Reads a file, a folder, or standard input for `-`. It must hold a connector.
    pub fn add(&mut self, path: &Path) {
        if let Some(settings) = self.add_unless_worker(path) {
            let problem = "it has no `connector.class`; if it is the worker's file, name it first";
            self.findings.push(Finding::in_file(settings.origin(), problem));
        }
    }

    /// As [`Self::add`], but properties that are no connector's are returned.
    pub fn add_unless_worker(&mut self, path: &Path) -> Option<Settings> {
        let (origin, text) = if path == Path::new(STANDARD_INPUT) {
            ("standard input".to_owned(), read_text_from(io::stdin()))
        } else if live::as_url(path).is_some() {
            let problem =
                "only `check` reads a running Connect; save its `/connectors?expand=info` to a file";
            self.findings.push(Finding::in_file("the URL", problem));
            return None;
        } else if path.is_dir() {
            self.add_folder(path);
            return None;
        } else {
            (path.display().to_string(), read_text(path))
        };
        match self.parse(&origin, text)? {
            // An empty pipe is what a failed download leaves, and must not pass as a worker of defaults.
            Contents::Properties(settings)
                if settings.get("bootstrap.servers").is_some() || path.is_file() =>
            {
                return Some(settings);
            }
            Contents::Connectors(found) if !found.is_empty() => self.extend(found),
            _ => {
                let problem = "it holds neither a config with `connector.class` nor a KafkaConnector";
                self.findings.push(Finding::in_file(&origin, problem));
            }
        }
        None
    }

    /// Every error and warning of its own.
    pub fn all_findings(&self) -> Vec<Finding> {
        let errors = self.unreadable.iter().map(|connector| &connector.error);
        self.findings.iter().chain(errors).cloned().collect()
    }

    /// Hidden entries are left out, which also keeps the files of a mounted ConfigMap from being read twice.
    fn add_folder(&mut self, folder: &Path) {
        let count_before = self.connectors.len() + self.unreadable.len();
        let is_shown =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            match entry {
                Ok(entry) if is_config_file(&entry) => self.add_from_folder(entry.path()),
                Ok(_) => {}
                Err(error) => self.findings.push(Finding::in_file(&folder.display().to_string(), error)),
            }
        }
        if self.connectors.len() + self.unreadable.len() == count_before {
            let problem = format!(
                "no file in the folder holds a connector; those that end in .{} are read",
                EXTENSIONS.join(", .")
            );
            self.findings.push(Finding::in_file(&folder.display().to_string(), problem));
        }
    }

    fn add_from_folder(&mut self, path: &Path) {
        let origin = path.display().to_string();
        let (severity, message) = match self.parse(&origin, read_text(path)) {
            None => return,
            Some(Contents::Connectors(found)) if !found.is_empty() => return self.extend(found),
            Some(Contents::Properties(settings)) if settings.get("bootstrap.servers").is_some() => {
                (Severity::Note, "a worker's file counts only as the first argument")
            }
            Some(_) => (Severity::Warning, "passed over, since it holds no connector"),
        };
        self.findings.push(Finding { severity, ..Finding::in_file(&origin, message) });
    }

    /// `None` once an error has been noted.
    fn parse(&mut self, origin: &str, text: io::Result<String>) -> Option<Contents> {
        let text = text.map_err(|error| format!("cannot read the file: {error}"));
        match text.and_then(|text| documents::parse(origin, &text)) {
            Ok(contents) => Some(contents),
            Err(problem) => {
                self.findings.push(Finding::in_file(origin, problem));
                None
            }
        }
    }

    fn extend(&mut self, found: Vec<Result<ConnectorFile, Unreadable>>) {
        for connector in found {
            match connector {
                Ok(file) => self.connectors.push(file),
                Err(unreadable) => self.unreadable.push(unreadable),
            }
        }
    }
}

fn is_config_file(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file() && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}
