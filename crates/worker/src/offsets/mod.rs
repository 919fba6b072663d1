//! Where a standalone worker's sources have got to: one file, in Java's format.

mod java;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use culvert_connector::{Failure, SourceOffsets};
use serde_json::{Value as Json, json};

use self::java::Entries;
use crate::keys::OFFSET_FILE;

pub(crate) struct OffsetFile {
    path: PathBuf,
    /// Those of connectors that no longer run are kept too.
    entries: Mutex<Entries>,
    /// Two workers would overwrite each other's entries.
    _lock: File,
}

impl OffsetFile {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        // Replacing a link would leave its target behind.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let refuse = |cause: String| Failure::Config(cause).at(OFFSET_FILE.name);
        let locked = File::create(path.with_added_extension("lock")).map_err(TryLockError::Error);
        let lock = locked.and_then(|file| file.try_lock().map(|()| file)).map_err(|error| match error {
            TryLockError::WouldBlock => refuse(format!("another worker is using {}", path.display())),
            TryLockError::Error(error) => refuse(format!("cannot write beside {}: {error}", path.display())),
        })?;
        Ok(Self { entries: Mutex::new(Self::read(&path)?), path, _lock: lock })
    }

    /// To start afresh on a file that cannot be read would send every record again.
    pub fn read(path: &Path) -> Result<Entries, Failure> {
        let cause = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Entries::new()),
            Err(error) => format!("cannot read {}: {error}", path.display()),
            Ok(bytes) => match java::read(&bytes) {
                Some(entries) => return Ok(entries),
                None => format!("{} is damaged, or is not Connect's offsets file", path.display()),
            },
        };
        Err(Failure::Config(cause).at(OFFSET_FILE.name))
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A crash leaves the old file or the new one.
    fn replace(&self, entries: &Entries) -> io::Result<()> {
        let draft = self.path.with_added_extension("new");
        let mut file = File::create(&draft)?;
        file.write_all(&java::write(entries))?;
        file.sync_all()?;
        fs::rename(&draft, &self.path)?;
        File::open(std::path::absolute(&self.path)?.parent().unwrap_or(Path::new("/")))?.sync_all()
    }
}

/// One connector's entries.
pub(crate) struct ConnectorOffsets {
    pub file: Arc<OffsetFile>,
    pub connector: String,
}

impl ConnectorOffsets {
    /// Returns once the offsets are on disk.
    pub fn store(&self, offsets: &[(Json, Json)]) -> Result<(), String> {
        let mut entries = self.file.entries();
        for (partition, offset) in offsets {
            entries.insert(self.key(partition), Some(offset.to_string().into_bytes()));
        }
        self.file
            .replace(&entries)
            .map_err(|error| format!("cannot write {}: {error}", self.file.path.display()))
    }

    fn key(&self, partition: &Json) -> Vec<u8> {
        json!([self.connector, partition]).to_string().into_bytes()
    }
}

impl SourceOffsets for ConnectorOffsets {
    fn get(&self, partition: &Json) -> Option<Json> {
        serde_json::from_slice(self.file.entries().get(&self.key(partition))?.as_deref()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(path: &Path, connector: &str) -> ConnectorOffsets {
        ConnectorOffsets { file: Arc::new(OffsetFile::open(path).unwrap()), connector: connector.to_owned() }
    }

    #[test]
    fn a_connector_keeps_the_entries_of_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let (path, table) = (folder.path().join("offsets"), json!({"table": "t"}));
        offsets(&path, "a").store(&[(table.clone(), json!({"incrementing": 1}))]).unwrap();
        assert_eq!(offsets(&path, "b").get(&table), None);
        offsets(&path, "b").store(&[(table.clone(), json!({"incrementing": 2}))]).unwrap();
        assert_eq!(offsets(&path, "a").get(&table), Some(json!({"incrementing": 1})));
    }

    #[test]
    fn a_file_that_is_taken_or_damaged_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("offsets");
        let refusal = || OffsetFile::open(&path).err().unwrap().to_string();
        let first = OffsetFile::open(&path).unwrap();
        assert!(refusal().contains("another worker"));
        drop(first);
        fs::write(&path, "text").unwrap();
        assert!(refusal().contains("damaged"));
    }
}
