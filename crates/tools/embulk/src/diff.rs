//! The file after `-c`, which tells the next run where to go on reading, and which names are taken.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use culvert_config::Finding;
use culvert_record::TopicId;
use indexmap::IndexMap;
use tempfile::TempPath;
use yaml_rust2::yaml::Hash;
use yaml_rust2::{Yaml, YamlEmitter};

use super::document::{self, map};
use super::output::FileNumber;

/// The top-level key of the [`History`]. Embulk ignores it.
const HISTORY: &str = "culvert";
const NEXT_FILES: &str = "next_files";
const UNCONFIRMED: &str = "unconfirmed_file";
const UNCONFIRMED_DIGEST: &str = "unconfirmed_digest";
const TOPIC_IDS: &str = "topic_ids";
/// A job whose `path_prefix` changes with each run adds an output each time.
const MAX_OUTPUTS: usize = 10_000;

/// The file as it was when the config was loaded.
pub struct Diff {
    path: PathBuf,
    /// Empty if there was no file.
    document: Yaml,
    /// `None` if there was no file, or if Embulk or a release without the history wrote it.
    pub history: Option<History>,
}

/// What the earlier runs have read and written.
#[derive(Clone, Default)]
pub struct History {
    /// The first free number of each output. The one that was written to last comes last.
    next_files: IndexMap<String, FileNumber>,
    /// The address of a file that a run was about to publish. The stored offsets are still before its rows.
    pub unconfirmed_file: Option<String>,
    /// The digest of the unconfirmed file, since another job may have taken the name instead.
    pub unconfirmed_digest: Option<u64>,
    /// The topics that the offsets belong to.
    pub topic_ids: BTreeMap<String, TopicId>,
}

/// Keeps other runs away from the file, until it is dropped.
pub struct Lock {
    /// Comes first, so that the name is gone before the lock is.
    _path: TempPath,
    _file: File,
}

impl Diff {
    pub fn load(path: &Path) -> Result<Self, Finding> {
        let document = if path.exists() { document::parse(path)? } else { Yaml::Hash(Hash::new()) };
        let damaged = || {
            let message = format!("what is under `{HISTORY}` is not as a run wrote it; put the file back");
            Finding::in_file(&path.display().to_string(), message)
        };
        let history = match &document[HISTORY] {
            Yaml::BadValue => None,
            stored => Some(History::from_yaml(stored).ok_or_else(damaged)?),
        };
        Ok(Self { path: path.to_owned(), document, history })
    }

    /// The keys that are merged over the config.
    pub fn overrides(&self) -> Yaml {
        let mut keys = self.document.as_hash().cloned().unwrap_or_default();
        keys.remove(&Yaml::String(HISTORY.to_owned()));
        Yaml::Hash(keys)
    }

    /// Whether an earlier run has left offsets.
    pub fn has_offsets(&self) -> bool {
        self.document["in"].as_hash().is_some()
    }

    /// Fails if another run is using the file, or has changed it since it was loaded.
    pub fn lock(&self) -> anyhow::Result<Lock> {
        let name = self.path.display();
        let lock_name = format!(".{}.lock", self.path.file_name().unwrap_or_default().display());
        let path = std::path::absolute(&self.path)?.with_file_name(lock_name);
        let file = fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot write beside {name}"))?;
        // The last holder may have removed the name since it was opened.
        let is_locked = file.try_lock().is_ok()
            && fs::metadata(&path)
                .is_ok_and(|named| file.metadata().is_ok_and(|opened| opened.ino() == named.ino()));
        ensure!(is_locked, "another run is using {name}");
        let lock = Lock { _path: TempPath::try_from_path(path)?, _file: file };
        ensure!(Self::load(&self.path)?.document == self.document, "another run has just changed {name}");
        Ok(lock)
    }

    /// Replaces the file atomically. `input` holds the input's keys.
    pub fn save(&self, input: Yaml, history: &History) -> anyhow::Result<()> {
        let mut sections = vec![("in", input), ("out", Yaml::Hash(Hash::new()))];
        if !history.is_empty() {
            sections.push((HISTORY, history.to_yaml()));
        }
        let mut text = String::new();
        YamlEmitter::new(&mut text).dump(&map(sections))?;
        replace_file(&self.path, &text).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

impl History {
    pub fn next_file(&self, output: &str) -> Option<FileNumber> {
        self.next_files.get(output).copied()
    }

    pub fn set_next_file(&mut self, output: &str, number: FileNumber) {
        self.next_files.shift_remove(output);
        self.next_files.insert(output.to_owned(), number);
        if self.next_files.len() > MAX_OUTPUTS {
            self.next_files.shift_remove_index(0);
        }
    }

    fn is_empty(&self) -> bool {
        self.next_files.is_empty() && self.unconfirmed_file.is_none() && self.topic_ids.is_empty()
    }

    fn from_yaml(stored: &Yaml) -> Option<Self> {
        let mut next_files = IndexMap::new();
        for (output, number) in stored[NEXT_FILES].as_hash()? {
            let (task, run) = number.as_str()?.split_once(' ')?;
            let number =
                FileNumber { task: task.parse::<u32>().ok()?.into(), run: run.parse::<u32>().ok()?.into() };
            next_files.insert(output.as_str()?.to_owned(), number);
        }
        let mut topic_ids = BTreeMap::new();
        for (topic, id) in stored[TOPIC_IDS].as_hash().into_iter().flatten() {
            topic_ids.insert(topic.as_str()?.to_owned(), id.as_str()?.parse().ok()?);
        }
        Some(Self {
            next_files,
            unconfirmed_file: stored[UNCONFIRMED].as_str().map(str::to_owned),
            unconfirmed_digest: stored[UNCONFIRMED_DIGEST].as_i64().map(i64::cast_unsigned),
            topic_ids,
        })
    }

    fn to_yaml(&self) -> Yaml {
        let entry = |(output, FileNumber { task, run }): (&String, &FileNumber)| {
            (output.clone(), Yaml::String(format!("{task} {run}")))
        };
        let mut entries = vec![(NEXT_FILES, map(self.next_files.iter().map(entry)))];
        if let Some(name) = &self.unconfirmed_file {
            entries.push((UNCONFIRMED, Yaml::String(name.clone())));
            if let Some(digest) = self.unconfirmed_digest {
                entries.push((UNCONFIRMED_DIGEST, Yaml::Integer(digest.cast_signed())));
            }
        }
        let id = |(topic, id): (&String, &TopicId)| (topic.clone(), Yaml::String(id.to_string()));
        entries.push((TOPIC_IDS, map(self.topic_ids.iter().map(id))));
        map(entries)
    }
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    writeln!(file, "{text}")?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
