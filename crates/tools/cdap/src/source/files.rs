//! The File source.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use culvert_config::key_type::{Ignored, Scalar, Text};
use culvert_config::{Key, Section, choices, keys};
use culvert_java::{WholeMatch, whole_match};
use culvert_record::{Arena, Struct, Value};
use encoding_rs::Encoding;
use indicatif::ProgressBar;
use walkdir::WalkDir;

use super::delimited::Delimited;
use super::text::{self, Lines};
use super::{NamedFieldsSender, RecordSource, binary, jsonl};
use crate::schema::{self, Record};
use crate::sink::Sender;
use culvert_job::json::record_of;

choices! {
    pub enum FileFormat {
        Csv = "csv",
        Tsv = "tsv",
        Delimited = "delimited",
        Json = "json",
        Text = "text",
        Blob = "blob",
        Avro = "avro",
        Parquet = "parquet",
    }
}

keys! {
    pub KEYS;
    /// A local file, folder or glob. Within a folder, names that start with `_` or `.` are left out.
    PATH: Text = Key::new("path").required();
    /// What the files hold.
    FORMAT: FileFormat = Key::new("format").required();
    /// The fields and their types. The three delimited formats need it.
    SCHEMA: Text = Key::new("schema");
    /// The text between two cells, for `delimited`; `\t` is a tab. Unset, each file may show another than a comma.
    DELIMITER: Text = Key::new("delimiter").default(",");
    /// Drops each file's first line.
    SKIP_HEADER: bool = Key::new("skipHeader").default("false");
    /// Whether quotes protect a delimiter. Those around a cell are dropped, and a doubled one within them stands for one.
    QUOTES: bool = Key::new("enableQuotedValues").default("false");
    /// Whether quotes also protect a line break, under `enableQuotedValues`.
    MULTILINE: bool = Key::new("enableMultilineSupport").default("false");
    /// Only the files whose whole path or `file:` URL matches are read.
    FILE_REGEX: Text = Key::new("fileRegex");
    /// Whether folders within folders are read.
    RECURSIVE: bool = Key::new("recursive").default("false");
    /// Whether `path` may be missing.
    MAY_BE_MISSING: bool = Key::new("ignoreNonExistingFolders").default("false");
    /// The field that takes the file's URL.
    PATH_FIELD: Text = Key::new("pathField");
    /// Gives `pathField` the file's name alone, in place of its URL.
    NAME_ONLY: bool = Key::new("filenameOnly").default("false");
    /// The charset of text.
    ENCODING: Text = Key::new("fileEncoding").default("UTF-8");
    /// It only labels lineage.
    REFERENCE: Ignored = Key::new("referenceName");
    /// Files are read one after the other.
    SPLIT: Ignored = Key::new("maxSplitSize");
    /// It serves the editor.
    SAMPLE: Ignored = Key::new("sampleSize");
    /// It serves the editor.
    OVERRIDE: Ignored = Key::new("override");
    /// It is for Hadoop.
    HADOOP: Ignored = Key::new("fileSystemProperties");
}

pub struct Files {
    path: String,
    format: FileFormat,
    schema: Option<Record>,
    delimited: Delimited,
    pattern: Option<WholeMatch>,
    is_recursive: bool,
    may_be_missing: bool,
    path_field: Option<String>,
    is_name_only: bool,
    /// `None` for UTF-8, whose faults are then found and not replaced.
    encoding: Option<&'static Encoding>,
}

impl Files {
    pub fn read(stage: &Section<'_>) -> Option<Self> {
        stage.declare(KEYS);
        // What the other keys need depends on the format, so no format stands in for a bad one.
        let format = stage.parse(&FORMAT, |text| FileFormat::parse(text, FORMAT.kind));
        if let Some(format @ (FileFormat::Csv | FileFormat::Tsv | FileFormat::Delimited)) = format
            && !stage.is_set(&SCHEMA)
        {
            stage.error(&SCHEMA, format_args!("the format {format} needs this key"));
        }
        let delimiter = match format {
            Some(FileFormat::Delimited) if stage.is_set(&DELIMITER) => {
                stage.verbatim(&DELIMITER).map(|text| if text == r"\t" { "\t" } else { text })
            }
            Some(FileFormat::Tsv) => Some("\t"),
            _ => None,
        };
        let path = stage.parse(&PATH, |text| {
            match text.strip_prefix("file://").or(text.strip_prefix("file:")).unwrap_or(text) {
                path if path.contains("://") => Err("only local files are supported"),
                path => Ok(path.to_owned()),
            }
        });
        let encoding = stage.parse(&ENCODING, |name| {
            Encoding::for_label(name.as_bytes()).ok_or("this charset is not supported")
        });
        Some(Self {
            schema: schema::read(stage, &SCHEMA),
            delimited: Delimited {
                delimiter: delimiter.map(str::to_owned),
                skips_header: stage.get(&SKIP_HEADER),
                has_quotes: stage.get(&QUOTES),
                is_multiline: stage.get(&MULTILINE),
            },
            pattern: stage.parse(&FILE_REGEX, whole_match),
            is_recursive: stage.get(&RECURSIVE),
            may_be_missing: stage.get(&MAY_BE_MISSING),
            path_field: stage.get(&PATH_FIELD).map(str::to_owned),
            is_name_only: stage.get(&NAME_ONLY),
            encoding: encoding.filter(|encoding| *encoding != encoding_rs::UTF_8),
            format: format?,
            path: path?,
        })
    }

    /// In the order of their names.
    fn list(&self) -> anyhow::Result<Vec<PathBuf>> {
        let is_shown =
            |path: &Path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with(['_', '.']);
        let mut roots = vec![PathBuf::from(&self.path)];
        if !roots[0].exists() {
            roots = glob::glob(&self.path)?.collect::<Result<_, _>>()?;
            roots.retain(|root| is_shown(root));
        }
        ensure!(self.may_be_missing || !roots.is_empty(), "there is no file at {}", self.path);
        let mut files = Vec::new();
        for root in roots {
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
            let walk = if self.is_recursive { walk } else { walk.max_depth(1) };
            for entry in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || is_shown(entry.path())) {
                let path = std::path::absolute(entry?.path())?;
                let matches = |pattern: &WholeMatch| {
                    ["", "file:"].iter().any(|scheme| pattern.matches(&format!("{scheme}{}", path.display())))
                };
                if !path.is_dir() && self.pattern.as_ref().is_none_or(matches) {
                    files.push(path);
                }
            }
        }
        Ok(files)
    }

    fn send_file(&self, path: &Path, bar: &ProgressBar, sender: &mut Sender<'_>) -> anyhow::Result<()> {
        let is_binary = matches!(self.format, FileFormat::Avro | FileFormat::Parquet | FileFormat::Blob);
        sender.begin(format!("{}, {}", path.display(), if is_binary { "row" } else { "line" }))?;
        let label = if self.is_name_only {
            path.file_name().unwrap_or_default().display().to_string()
        } else {
            format!("file:{}", path.display())
        };
        let bytes = text::open(path, bar)?;
        let field = self.path_field.as_deref();
        let mut output = NamedFieldsSender {
            sender,
            schema: self.schema.as_ref(),
            path: field.map(|field| (field, &*label)),
        };
        match (self.format, output.schema) {
            (FileFormat::Avro, _) => binary::send_avro(bytes, &mut output),
            (FileFormat::Parquet, _) => binary::send_parquet(bytes, &mut output),
            (FileFormat::Blob, _) => send_blob(bytes, &mut output),
            (FileFormat::Json, _) => jsonl::send(text::decoded(bytes, self.encoding), &mut output),
            (FileFormat::Text, _) | (FileFormat::Csv | FileFormat::Tsv | FileFormat::Delimited, None) => {
                self.send_lines(bytes, &mut output)
            }
            (FileFormat::Csv | FileFormat::Tsv | FileFormat::Delimited, Some(schema)) => {
                let path = schema.names().position(|name| Some(name) == field).map(|index| (index, &*label));
                self.delimited.send(text::decoded(bytes, self.encoding), schema, path, output.sender)
            }
        }
    }

    fn send_lines(&self, bytes: impl Read, output: &mut NamedFieldsSender<'_, '_>) -> anyhow::Result<()> {
        let mut lines = Lines::new(text::decoded(bytes, self.encoding));
        let mut arena = Arena::default();
        let schema = &record_of(["offset", "body"]);
        while let Some(line) = lines.next(output.sender)? {
            if line.number > 1 || !self.delimited.skips_header {
                let values = &[Value::Int64(line.offset.cast_signed()), Value::String(line.text)];
                output.send(line.number, Value::Struct(&Struct { schema, values }), &arena)?;
                arena.reset();
            }
        }
        Ok(())
    }
}

fn send_blob(bytes: impl Read, output: &mut NamedFieldsSender<'_, '_>) -> anyhow::Result<()> {
    let mut body = Vec::new();
    if bytes.take(text::MAX_RECORD_BYTES as u64 + 1).read_to_end(&mut body)? > text::MAX_RECORD_BYTES {
        return Err(output.sender.fault(1, "it is larger than 64 MiB"));
    }
    let record = Struct { schema: &record_of(["body"]), values: &[Value::Bytes(&body)] };
    output.send(1, Value::Struct(&record), &Arena::default())
}

impl RecordSource for Files {
    fn send_to(&self, sender: &mut Sender<'_>) -> anyhow::Result<()> {
        let files = self.list().context("cannot list the source's files")?;
        let bar = sender
            .show_progress(Some(files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()));
        files.iter().try_for_each(|file| self.send_file(file, &bar, sender))
    }
}
