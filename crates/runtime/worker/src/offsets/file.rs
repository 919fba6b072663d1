//! A standalone worker's offsets: one file, in Java's format.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use culvert_error::Error;
use culvert_task::source::{OFFSET_STORE, Offset, OffsetEntries, Offsets};

use super::java;
use crate::keys::OFFSET_FILE;

pub(crate) struct OffsetFile {
    path: PathBuf,
    /// The entries of connectors that no longer run are kept too.
    entries: OffsetEntries,
    /// Two workers would overwrite each other's entries.
    _lock: File,
}

impl OffsetFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Replacing a link would leave its target behind.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let refuse = |cause: String| Error::config(cause).at(OFFSET_FILE.name);
        let locked = File::create(path.with_added_extension("lock")).map_err(TryLockError::Error);
        let lock = locked.and_then(|file| file.try_lock().map(|()| file)).map_err(|error| match error {
            TryLockError::WouldBlock => refuse(format!("another worker is using {}", path.display())),
            TryLockError::Error(error) => refuse(format!("cannot write beside {}: {error}", path.display())),
        })?;
        Ok(Self { entries: Self::read(&path)?, path, _lock: lock })
    }

    /// To start afresh on a file that cannot be read would send every record again.
    pub fn read(path: &Path) -> Result<OffsetEntries, Error> {
        let cause = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(OffsetEntries::new()),
            Err(error) => format!("cannot read {}: {error}", path.display()),
            Ok(bytes) => match java::read(&bytes) {
                Some(entries) => return Ok(entries),
                None => format!("{} is damaged, or is not Connect's offsets file", path.display()),
            },
        };
        Err(Error::config(cause).at(OFFSET_FILE.name))
    }

    pub fn offsets_of(&self, connector: &str) -> Offsets {
        Offsets::among(&self.entries, connector)
    }

    /// Returns once the offsets are on disk.
    pub fn store(&mut self, connector: &str, offsets: &[Offset]) -> Result<(), Error> {
        self.entries.extend(offsets.iter().map(|offset| offset.entry(connector)));
        self.replace().map_err(|error| {
            Error::outage(OFFSET_STORE, format!("cannot write {}: {error}", self.path.display()))
                .with_source(error)
        })
    }

    /// A crash leaves the old file or the new one.
    fn replace(&self) -> io::Result<()> {
        let draft = self.path.with_added_extension("new");
        let mut file = File::create(&draft)?;
        file.write_all(&java::write(&self.entries))?;
        file.sync_all()?;
        fs::rename(&draft, &self.path)?;
        File::open(std::path::absolute(&self.path)?.parent().unwrap_or(Path::new("/")))?.sync_all()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_connector_keeps_the_entries_of_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let open = || OffsetFile::open(&folder.path().join("offsets")).unwrap();
        let at = |id: i32| {
            vec![Offset { partition: json!({"table": "t"}), position: json!({"incrementing": id}) }]
        };
        open().store("a", &at(1)).unwrap();
        assert_eq!(open().offsets_of("b").into_vec(), []);
        open().store("b", &at(2)).unwrap();
        assert_eq!(open().offsets_of("a").into_vec(), at(1));
    }

    #[test]
    fn a_file_that_is_taken_or_damaged_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("offsets");
        let error = || OffsetFile::open(&path).err().unwrap().to_string();
        let first = OffsetFile::open(&path).unwrap();
        assert!(error().contains("another worker"));
        drop(first);
        fs::write(&path, "text").unwrap();
        assert!(error().contains("damaged"));
    }
}
