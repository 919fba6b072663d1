//! Each task's file grows out of sight, and is then renamed into place or uploaded.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::Context;
use culvert_config::Section;
use regex::{Captures, Regex};
use tempfile::TempPath;
use tokio::runtime::Handle;
use xxhash_rust::xxh3::Xxh3;

use super::keys;
use super::s3::S3;
use super::stream::{Encoder, Stream};

pub struct Files {
    prefix: String,
    sequence: String,
    extension: String,
    encoders: Vec<Encoder>,
    s3: Option<S3>,
}

/// A file that has not been published. Dropping it leaves nothing behind.
pub struct Staged {
    pub has_rows: bool,
    file: File,
    /// Beside its final place, unless that is S3.
    path: Option<TempPath>,
}

/// The two numbers in a file's name. Later files have greater ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileNumber {
    /// The second number, which is 0 without `-c`.
    pub run: u64,
    pub task: u64,
}

impl Staged {
    /// A hash of the contents, which tells the file from any other that comes to have its name.
    pub fn digest(&self) -> io::Result<u64> {
        (&self.file).rewind()?;
        digest(&self.file)
    }
}

impl FileNumber {
    pub fn next_task(self) -> Self {
        Self { task: self.task + 1, ..self }
    }
}

impl Files {
    pub fn read(section: &Section<'_>, is_s3: bool) -> Option<Self> {
        section.declare(keys::FILE);
        if !section.is_set(&keys::EXTENSION) {
            section.error(&keys::EXTENSION, "this key is required");
        }
        let default = keys::SEQUENCE.default(if is_s3 { ".%03d.%02d" } else { "%03d.%02d." });
        let sequence = section.parse(&default, |text| match number(text, 0, 0) {
            first if first.contains('%') || first == number(text, 1, 0) => {
                Err("write the task's number as %d or %03d")
            }
            _ => Ok(text.to_owned()),
        });
        Some(Self {
            encoders: section.items(keys::ENCODERS.name).iter().filter_map(Encoder::read).collect(),
            s3: if is_s3 { Some(S3::read(section)?) } else { None },
            prefix: section.get(&keys::PATH_PREFIX)?.to_owned(),
            sequence: sequence?,
            extension: section.get(&keys::EXTENSION)?.to_owned(),
        })
    }

    pub fn is_local(&self) -> bool {
        self.s3.is_none()
    }

    pub fn name(&self, FileNumber { task, run }: FileNumber) -> String {
        format!("{}{}{}", self.prefix, number(&self.sequence, task, run), self.extension)
    }

    /// Where a file goes. That of the first tells this output from others.
    pub fn address(&self, number: FileNumber) -> io::Result<String> {
        let name = self.name(number);
        Ok(match &self.s3 {
            Some(s3) => format!("s3://{}/{name}", s3.bucket_name),
            None => std::path::absolute(name)?.display().to_string(),
        })
    }

    /// Where a run starts if the last one has stopped before `next`. If the names have no place for the run's
    /// number, or the two numbers could run together, the task's number goes on counting.
    pub fn first_of_next_run(&self, next: FileNumber) -> FileNumber {
        let sequence = |task, run| number(&self.sequence, task, run);
        let shows_runs = sequence(0, 0) != sequence(0, 1) && !self.sequence.contains("d%");
        if shows_runs { FileNumber { task: 0, run: next.run + 1 } } else { next }
    }

    /// Whether a file has that name. `None` if a bucket does not tell.
    pub fn is_taken(&self, name: &str, runtime: &Handle) -> anyhow::Result<Option<bool>> {
        match &self.s3 {
            Some(s3) => Ok(s3.bucket.has(name, runtime)),
            None => Path::new(name).try_exists().map(Some).with_context(|| format!("cannot look for {name}")),
        }
    }

    /// The [digest](Staged::digest) of the file at `address`. `None` if there is none that can be read.
    pub fn digest_at(&self, address: &str, runtime: &Handle) -> anyhow::Result<Option<u64>> {
        let found = match &self.s3 {
            Some(s3) => match address.strip_prefix(&format!("s3://{}/", s3.bucket_name)) {
                Some(name) => s3.bucket.open(name, runtime)?.map(digest),
                None => None,
            },
            None => File::open(address).ok().map(digest),
        };
        found.transpose().with_context(|| format!("cannot read {address}"))
    }

    pub fn stage(&self, task: usize) -> anyhow::Result<(Staged, Box<dyn Stream>)> {
        let name = self.name(FileNumber { task: task as u64, run: 0 });
        let created = match &self.s3 {
            Some(s3) => tempfile::tempfile_in(&s3.spool).map(|file| (file, None)),
            None => create_beside(Path::new(&name)).map(|(file, path)| (file, Some(path))),
        };
        let (file, path) = created.with_context(|| format!("cannot create a temporary file for {name}"))?;
        let end: Box<dyn Stream> = Box::new(file.try_clone()?);
        Ok((
            Staged { has_rows: false, file, path },
            self.encoders.iter().rfold(end, |next, encoder| encoder.before(next)),
        ))
    }

    /// Makes a file appear, whole and durably, and says whether it has. Unless it `may_replace` an object, it leaves
    /// a name that a bucket has alone, and can be called again with another.
    pub fn publish(
        &self,
        staged: &mut Staged,
        name: &str,
        may_replace: bool,
        runtime: &Handle,
    ) -> anyhow::Result<bool> {
        if let Some(s3) = &self.s3 {
            return s3.upload(name, &staged.file, may_replace, runtime);
        }
        let (file, path) = (&staged.file, staged.path.take());
        let rename = || {
            file.sync_all()?;
            let whole = std::path::absolute(name)?;
            // A number may be part of a folder's name.
            fs::create_dir_all(whole.with_file_name(""))?;
            path.expect("a local file has one").persist(name)?;
            // Any of these folders may be new.
            whole
                .ancestors()
                .skip(1)
                .filter_map(|folder| File::open(folder).ok())
                .try_for_each(|folder| folder.sync_all())
        };
        rename().map(|()| true).with_context(|| format!("cannot write {name}"))
    }
}

fn digest(mut content: impl Read) -> io::Result<u64> {
    let (mut hash, mut buffer) = (Xxh3::new(), vec![0; 64 << 10]);
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hash.digest()),
            count => hash.update(&buffer[..count]),
        }
    }
}

/// Creates the hidden file in which `target` grows. Its name is always the same, so a run takes over what a killed one has left.
fn create_beside(target: &Path) -> io::Result<(File, TempPath)> {
    let folder = std::path::absolute(target)?.with_file_name("");
    let path: PathBuf = folder.join(format!(".{}.partial", target.file_name().unwrap_or_default().display()));
    fs::create_dir_all(folder)?;
    let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
    file.try_lock().map_err(|_| io::Error::other("another job is writing it"))?;
    file.set_len(0)?;
    Ok((file, TempPath::try_from_path(path)?))
}

/// Java's `String.format`, for the task's number and then the run's.
fn number(sequence: &str, task: u64, run: u64) -> String {
    let mut numbers = [task, run].into_iter();
    let field = |found: &Captures<'_>| {
        let width = found[1].parse().unwrap_or(0);
        numbers.next().map_or_else(|| found[0].to_owned(), |number| format!("{number:0width$}"))
    };
    Regex::new(r"%(0\d\d?|)d").expect("a valid pattern").replace_all(sequence, field).into_owned()
}
