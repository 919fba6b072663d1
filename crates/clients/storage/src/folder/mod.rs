//! A folder as a store. `object_store`'s own has no uploads that outlast a call, and reserves some names.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use async_trait::async_trait;
use bytes::Bytes;
use culvert_plugin::Outages;
use jiff::Timestamp;
use object_store::PutPayload;
use object_store::multipart::PartId;
use rustix::fs::XattrFlags;
use rustix::io::Errno;
use url::Url;
use walkdir::WalkDir;

use crate::store::{
    Condition, ConditionSupport, Existing, Head, Limits, Listed, Location, PartPosition, Store, StoreError,
    UploadId, probe_with_timeout,
};

/// The extended attribute that holds a file's origin.
const ORIGIN_ATTRIBUTE: &str = "user.culvert.origin";
const MAX_ORIGIN_BYTES: usize = 4096;
/// File systems limit a name. The parts are limited as in S3, so that a sink's cuts end alike in both.
const LIMITS: Limits = Limits { max_parts: 10_000, max_segment_bytes: Some(255) };

/// Files grow in `<root>/.staging`, and are renamed into `<root>/<bucket>` once they are on the disk.
#[derive(Clone)]
pub struct Folder {
    bucket: PathBuf,
    root: PathBuf,
    endpoint_setting: &'static str,
}

impl Folder {
    /// The folder `bucket` within the one at the `file://` URL `endpoint`, whose setting is spelt `endpoint_setting`.
    pub fn new(endpoint: &Url, bucket: &str, endpoint_setting: &'static str) -> Result<Self, &'static str> {
        let Ok(root) = endpoint.to_file_path() else {
            return Err("give the whole path after three slashes, as in file:///data");
        };
        Ok(Self { bucket: root.join(bucket), root, endpoint_setting })
    }

    fn staged(&self, upload: &UploadId) -> PathBuf {
        self.root.join(".staging").join(&upload.id)
    }

    async fn run<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        off_thread(work).await.map_err(|error| {
            let text = format!("cannot write {}: {error}", self.bucket.join(name).display());
            match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::TimedOut => {
                    StoreError::Transient(text)
                }
                ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::AlreadyExists => StoreError::Refused(
                    format!("{text}; unlike a bucket, a folder cannot hold both `a` and `a/b`, so give the names a suffix"),
                ),
                _ => StoreError::Refused(format!("{text}; check the folder in `{}`", self.endpoint_setting)),
            }
        })
    }
}

impl Location for Folder {
    fn open(&self, _: &Outages) -> Result<Arc<dyn Store>, StoreError> {
        Ok(Arc::new(self.clone()))
    }

    fn limits(&self) -> Limits {
        LIMITS
    }

    fn identity(&self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bucket.display().fmt(f)
    }
}

#[async_trait]
impl Store for Folder {
    async fn put(
        &self,
        name: &str,
        content: PutPayload,
        origin: Option<&str>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let upload = self.create(name, origin).await?;
        let outcome = match self.put_part(name, &upload, PartPosition::default(), content).await {
            Ok(part) => self.complete(name, &upload, vec![part], condition).await,
            Err(error) => Err(error),
        };
        if outcome.is_err() {
            _ = self.abort(name, &upload).await;
        }
        outcome
    }

    async fn create(&self, name: &str, origin: Option<&str>) -> Result<UploadId, StoreError> {
        let id = format!("{}-{:032x}", std::process::id(), fastrand::u128(..));
        let upload = UploadId { id, ..UploadId::default() };
        let (staged, origin) = (self.staged(&upload), origin.map(str::to_owned));
        let create = move || {
            create_parent(&staged)?;
            let file = File::create_new(staged)?;
            origin.map_or(Ok(()), |origin| set_origin(&file, &origin))
        };
        self.run(name, create).await?;
        Ok(upload)
    }

    async fn put_part(
        &self,
        name: &str,
        upload: &UploadId,
        position: PartPosition,
        content: PutPayload,
    ) -> Result<PartId, StoreError> {
        let staged = self.staged(upload);
        let write = move || {
            let mut file = File::options().write(true).open(staged)?;
            file.seek(SeekFrom::Start(position.offset))?;
            content.iter().try_for_each(|block| file.write_all(block))?;
            // Here a failed sync is retried together with the write, whose pages the kernel has dropped.
            file.sync_all()
        };
        self.run(name, write).await.map(|()| PartId { content_id: String::new() })
    }

    async fn complete(
        &self,
        name: &str,
        upload: &UploadId,
        _: Vec<PartId>,
        condition: Condition,
    ) -> Result<(), StoreError> {
        let (staged, target, root) = (self.staged(upload), self.bucket.join(name), self.root.clone());
        let publish = move || {
            create_parent(&target)?;
            if let Err(error) = move_into_place(&staged, &target, &condition)? {
                return Ok(Err(error));
            }
            // Any of these folders may be new, and made by a request that has not synced it yet.
            let mut folders = target.ancestors().skip(1).take_while(|folder| folder.starts_with(&root));
            folders.try_for_each(|folder| File::open(folder)?.sync_all()).map(Ok)
        };
        self.run(name, publish).await?
    }

    async fn abort(&self, name: &str, upload: &UploadId) -> Result<(), StoreError> {
        let staged = self.staged(upload);
        self.run(name, || fs::remove_file(staged)).await
    }

    async fn list(
        &self,
        prefix: &str,
        _: Option<String>,
    ) -> Result<(Vec<Listed>, Option<String>), StoreError> {
        let (bucket, prefix) = (self.bucket.clone(), prefix.to_owned());
        let walk = move || {
            let (start, mut found) = (bucket.join(prefix.rsplit_once('/').unwrap_or_default().0), Vec::new());
            if bucket.read_dir().and_then(|_| start.try_exists())? {
                for entry in WalkDir::new(start).follow_links(true) {
                    let (metadata, path) =
                        entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())))?;
                    let name = path.strip_prefix(&bucket).ok().and_then(Path::to_str);
                    let name = name.filter(|name| metadata.is_file() && name.starts_with(&prefix));
                    found.extend(name.map(|name| listed(name, &metadata)));
                }
            }
            Ok((found, None))
        };
        off_thread(walk).await.map_err(|error| unreadable(&self.bucket, &error))
    }

    async fn get(
        &self,
        name: &str,
        range: Range<u64>,
        _: Option<&str>,
    ) -> Result<(Bytes, Listed), StoreError> {
        let path = self.bucket.join(name);
        let (file, name) = (path.clone(), name.to_owned());
        let read = move || {
            let file = File::open(file)?;
            let object = listed(&name, &file.metadata()?);
            let mut content = vec![0; range.end.min(object.bytes).saturating_sub(range.start) as usize];
            file.read_exact_at(&mut content, range.start)?;
            Ok((content.into(), object))
        };
        off_thread(read).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::UnexpectedEof => StoreError::Changed,
            _ => unreadable(&path, &error),
        })
    }

    async fn head(&self, name: &str) -> Result<Head, StoreError> {
        let path = self.bucket.join(name);
        let (file, name) = (path.clone(), name.to_owned());
        let look = move || {
            let file = File::open(file)?;
            let metadata = file.metadata()?;
            let listed = Listed { tag: Some(tag_of(&metadata)), ..listed(&name, &metadata) };
            // A folder is in no object's way until the write fails, which explains it.
            let existing = Existing { listed, origin: origin_of(&file)?, expires: false };
            Ok(if metadata.is_dir() { Head::Missing } else { Head::Found(existing) })
        };
        off_thread(look).await.or_else(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Ok(Head::Missing),
            ErrorKind::PermissionDenied => Ok(Head::Hidden),
            _ => Err(unreadable(&path, &error)),
        })
    }

    fn condition_support(&self) -> ConditionSupport {
        ConditionSupport::Checked
    }

    async fn probe(&self) -> Result<(), StoreError> {
        let bucket = self.bucket.clone();
        let probe =
            self.run("", move || match bucket.ancestors().find_map(|folder| folder.metadata().ok()) {
                Some(nearest) if !nearest.is_dir() => Err(ErrorKind::NotADirectory.into()),
                Some(nearest) if nearest.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
                _ => Ok(()),
            });
        probe_with_timeout(self.endpoint_setting, probe).await
    }
}

/// Gives a staged file its name, unless `condition` does not hold.
fn move_into_place(
    staged: &Path,
    target: &Path,
    condition: &Condition,
) -> io::Result<Result<(), StoreError>> {
    match condition {
        Condition::None => fs::rename(staged, target)?,
        // Unlike a rename, a link does not replace anything.
        Condition::Absent => match fs::hard_link(staged, target) {
            Ok(()) => fs::remove_file(staged)?,
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !target.is_dir() => {
                return Ok(Err(StoreError::Changed));
            }
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::PermissionDenied) => {
                return Ok(Err(StoreError::Unsupported(format!(
                    "cannot link {}: {error}",
                    target.display()
                ))));
            }
            Err(error) => return Err(error),
        },
        // Whoever replaces a file holds its lock, and has seen that it still has the name.
        Condition::Tagged(tag) => {
            let locked = File::options().write(true).open(target).and_then(|file| file.lock().map(|()| file));
            let _locked = match locked {
                Ok(file) => file,
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Err(StoreError::Changed)),
                Err(error) => {
                    return Ok(Err(StoreError::Unsupported(format!(
                        "cannot lock {}: {error}",
                        target.display()
                    ))));
                }
            };
            if tag_of(&target.metadata()?) != *tag {
                return Ok(Err(StoreError::Changed));
            }
            fs::rename(staged, target)?;
        }
    }
    Ok(Ok(()))
}

fn set_origin(file: &File, origin: &str) -> io::Result<()> {
    static WARNING: Once = Once::new();
    match rustix::fs::fsetxattr(file, ORIGIN_ATTRIBUTE, origin.as_bytes(), XattrFlags::empty()) {
        Err(Errno::NOTSUP) => WARNING.call_once(|| {
            tracing::warn!("the folder's file system has no extended attributes, so its files get no origin");
        }),
        outcome => outcome?,
    }
    Ok(())
}

fn origin_of(file: &File) -> io::Result<Option<String>> {
    #[cfg(not(target_vendor = "apple"))]
    const NO_ATTRIBUTE: Errno = Errno::NODATA;
    #[cfg(target_vendor = "apple")]
    const NO_ATTRIBUTE: Errno = Errno::NOATTR;
    let mut origin = [0; MAX_ORIGIN_BYTES];
    match rustix::fs::fgetxattr(file, ORIGIN_ATTRIBUTE, &mut origin[..]) {
        Ok(length) => Ok(Some(String::from_utf8_lossy(&origin[..length]).into_owned())),
        Err(NO_ATTRIBUTE | Errno::NOTSUP) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// A listing has no tags, since those of a folder say nothing about the contents.
fn listed(name: &str, metadata: &Metadata) -> Listed {
    let modified =
        metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    Listed { name: name.into(), bytes: metadata.len(), tag: None, modified }
}

/// A file's tag, which differs for any file that takes its place.
fn tag_of(metadata: &Metadata) -> Box<str> {
    format!("{}-{}.{}", metadata.ino(), metadata.mtime(), metadata.mtime_nsec()).into()
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|cause| Err(cause.into()))
}

fn unreadable(path: &Path, error: &io::Error) -> StoreError {
    StoreError::Refused(format!("cannot read {}: {error}", path.display()))
}

fn create_parent(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}
