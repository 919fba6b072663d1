//! Config providers, which fill `${name:path:key}` from files and the environment.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use culvert_java::{WholeMatch, whole_match};
use regex::{Captures, Regex};

use crate::file::{parse_properties, read_text};
use crate::key_type::{List, Text};
use crate::{Config, Key, Section, Settings, Severity, class_matches, hide, keys};

const FILE: &str = "org.apache.kafka.common.config.provider.FileConfigProvider";
const DIRECTORY: &str = "org.apache.kafka.common.config.provider.DirectoryConfigProvider";
const ENVIRONMENT: &str = "org.apache.kafka.common.config.provider.EnvVarConfigProvider";

/// Its groups are the provider's name, the path if there is one, and the key.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^}:]*):(?:([^}:]*):)?([^}]*)\}").expect("a valid pattern"));

keys! {
    /// The keys under `config.providers.<name>.`.
    pub PROVIDER_KEYS;
    /// `FileConfigProvider` fills `${name:/file:key}` from a properties file, `DirectoryConfigProvider` fills
    /// `${name:/folder:file}` with a file's content, and `EnvVarConfigProvider` fills `${name:VARIABLE}`.
    /// All are in the package `org.apache.kafka.common.config.provider`.
    CLASS: Text = Key::new("class").required();
    /// The files and folders that the provider may read. Unset, it may read any.
    ALLOWED_PATHS: List = Key::new("param.allowed.paths");
    /// The environment variables that the provider may read, as a regular expression for the whole name.
    ALLOWLIST: Text = Key::new("param.allowlist.pattern").default(".*");
}

/// The providers that a worker file sets up, by name.
#[derive(Default)]
pub struct Providers(BTreeMap<String, Provider>);

enum Provider {
    File(AllowedPaths),
    Directory(AllowedPaths),
    Environment(WholeMatch),
}

struct AllowedPaths(Vec<PathBuf>);

/// What the files behind some placeholders held at one moment, with `None` for a value that was missing or empty.
/// It has no `Debug`, since the values are secrets.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ProvidedValues(Vec<Option<String>>);

impl ProvidedValues {
    /// Whether no placeholder is filled from a file, so that none can change while the process runs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These values, followed by `others`.
    pub fn followed_by(&self, others: &Self) -> Self {
        Self([&self.0[..], &others.0[..]].concat())
    }

    /// Whether they differ from the `former` ones, and lack none of them, as a file does while it is being written.
    pub fn supersede(&self, former: &Self) -> bool {
        self != former && self.0.iter().zip(&former.0).all(|(new, old)| new.is_some() || old.is_none())
    }
}

/// The provider's name in each of a value's placeholders.
pub fn providers_named_in(value: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(value).filter_map(|found| Some(found.get(1)?.as_str()))
}

impl Config {
    /// Fills in the placeholders.
    pub fn resolve(self, providers: &Providers) -> Self {
        let (written, root) = (self.written(), self.root());
        let entries = written.iter().map(|(key, value)| (key, providers.resolve(key, value, &root)));
        let resolved = Settings::new(written.origin(), entries);
        self.filled_in(resolved)
    }
}

impl Providers {
    /// Sets up the providers called `names`, whose keys are in the sections of those names.
    pub fn configure(names: &[&str], section: &Section<'_>) -> Self {
        let provider = |name: &&str| Some(((*name).to_owned(), Provider::configure(&section.within(name))?));
        Self(names.iter().filter_map(provider).collect())
    }

    /// Reads the files that the placeholders in `written` name.
    pub fn read_files(&self, written: &Settings) -> ProvidedValues {
        let mut values = Vec::new();
        for found in written.iter().flat_map(|(_, value)| PLACEHOLDER.captures_iter(value)) {
            if let Some(provider @ (Provider::File(_) | Provider::Directory(_))) = self.0.get(&found[1]) {
                let value = provider.look_up(path_of(&found), &found[3]).ok().flatten();
                values.push(value.filter(|value| !value.trim().is_empty()));
            }
        }
        ProvidedValues(values)
    }

    /// Fills the placeholders in one value. As in Java, one that has no value stays literal.
    pub(crate) fn resolve(&self, key: &str, value: &str, root: &Section<'_>) -> String {
        if !value.contains("${") {
            return value.to_owned();
        }
        let is_unclosed = |name: &&String| {
            value.rsplit_once(&format!("${{{name}:")).is_some_and(|(_, rest)| !rest.contains('}'))
        };
        if let Some(name) = self.0.keys().find(is_unclosed) {
            root.report(
                Severity::Warning,
                key,
                format_args!("`${{{name}:` is not closed, and stays as written"),
            );
        }
        let fill = |found: &Captures<'_>| {
            let (severity, cause) =
                match self.0.get(&found[1]).map(|provider| provider.look_up(path_of(found), &found[3])) {
                    Some(Ok(Some(value))) => {
                        hide(key, &found[0], &value);
                        return value;
                    }
                    Some(Ok(None)) => {
                        (Severity::Lack, format!("`{}` has no value, and stays as written", &found[0]))
                    }
                    Some(Err(cause)) => (Severity::Error, cause),
                    None => {
                        let cause = format!(
                            "`config.providers` lacks `{}`, so the placeholder stays as written",
                            &found[1]
                        );
                        (Severity::Lack, cause)
                    }
                };
            root.report(severity, key, cause);
            found[0].to_owned()
        };
        PLACEHOLDER.replace_all(value, fill).into_owned()
    }
}

fn path_of<'a>(placeholder: &Captures<'a>) -> &'a Path {
    Path::new(placeholder.get(2).map_or("", |path| path.as_str()))
}

impl Provider {
    fn configure(section: &Section<'_>) -> Option<Self> {
        section.declare(PROVIDER_KEYS);
        let allowed = || AllowedPaths(section.get(&ALLOWED_PATHS).into_iter().map(PathBuf::from).collect());
        let class = section.parse(&CLASS, |written| {
            [FILE, DIRECTORY, ENVIRONMENT].into_iter().find(|class| class_matches(class, written)).ok_or_else(|| {
                format!("`{written}` is not supported; the providers are {FILE}, {DIRECTORY} and {ENVIRONMENT}")
            })
        })?;
        match class {
            FILE => Some(Self::File(allowed())),
            DIRECTORY => Some(Self::Directory(allowed())),
            _ => section.parse(&ALLOWLIST, whole_match).map(Self::Environment),
        }
    }

    fn look_up(&self, path: &Path, key: &str) -> Result<Option<String>, String> {
        let unreadable = |path: &Path, cause: String| format!("cannot read {}: {cause}", path.display());
        match self {
            Self::File(allowed) => {
                allowed.admit(path)?;
                let text = read_text(path).map_err(|error| unreadable(path, error.to_string()))?;
                let entries = parse_properties(&text).map_err(|cause| unreadable(path, cause))?;
                Ok(entries.into_iter().rfind(|(name, _)| name == key).map(|(_, value)| value))
            }
            Self::Directory(allowed) => {
                allowed.admit(path)?;
                let file = path.join(key);
                if file.parent() != Some(path) || !file.is_file() {
                    return Ok(None);
                }
                read_text(&file).map(Some).map_err(|error| unreadable(&file, error.to_string()))
            }
            Self::Environment(allowlist) => {
                let value = std::env::var_os(key).filter(|_| allowlist.matches(key));
                Ok(value.map(|value| value.to_string_lossy().into_owned()))
            }
        }
    }
}

impl AllowedPaths {
    fn admit(&self, path: &Path) -> Result<(), String> {
        let climbs = path.components().any(|part| part == Component::ParentDir);
        if self.0.is_empty() || (!climbs && self.0.iter().any(|allowed| path.starts_with(allowed))) {
            Ok(())
        } else {
            Err(format!("{} is outside the provider's `allowed.paths`", path.display()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Settings};

    const NUMBER: Key<u8> = Key::new("key").range(0, 9);

    /// A config whose `key` is `value`, with `@` standing for a folder of secrets.
    fn resolved(value: &str) -> Config {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("db.properties"), "password=hunter2\n").unwrap();
        std::fs::write(folder.path().join("token"), "abc\n").unwrap();
        let folder = folder.path().to_str().unwrap();
        let worker = [
            ("file.class", FILE),
            ("file.param.allowed.paths", folder),
            ("dir.class", DIRECTORY),
            ("env.class", ENVIRONMENT),
            ("env.param.allowlist.pattern", r"\QCARGO_PKG_\E.*"),
        ];
        let worker = Config::new(Settings::new("worker", worker));
        let providers = Providers::configure(&["file", "dir", "env"], &worker.root());
        assert_eq!(worker.finish(), []);
        let config =
            Config::new(Settings::new("sink", [("key", value.replace('@', folder))])).resolve(&providers);
        config.root().declare(&[*NUMBER]);
        config
    }

    #[test]
    fn placeholders_may_sit_anywhere_in_a_value() {
        let config = resolved("<${file:@/db.properties:password}|${dir:@:token}|${env:CARGO_PKG_NAME}>");
        assert_eq!(config.root().raw("key"), Some("<hunter2|abc\n|culvert-config>"));
        assert_eq!(config.finish(), []);
    }

    #[test]
    fn what_has_no_value_stays_literal_with_a_warning() {
        for value in [
            "${vault:a:b}",
            "${env:PATH}",
            "${env:PATH",
            "${file:@/db.properties:user}",
            "${dir:@:./x/../token}",
        ] {
            let config = resolved(value);
            assert!(config.root().raw("key").unwrap().starts_with("${"));
            assert!(matches!(&config.finish()[..], [finding] if !finding.is_error()), "{value}");
        }
    }

    #[test]
    fn a_file_that_is_being_written_supersedes_nothing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let worker = Config::new(Settings::new("worker", [("file.class", FILE), ("env.class", ENVIRONMENT)]));
        let providers = Providers::configure(&["file", "env"], &worker.root());
        let written =
            Settings::new("sink", [("key", format!("${{file:{}:password}}", file.path().display()))]);
        let values_of = |text| {
            std::fs::write(&file, text).unwrap();
            providers.read_files(&written)
        };
        let former = values_of("password=old");
        let texts = ["", "password=", "password=old\nother=1", "password=new"];
        assert_eq!(texts.map(|text| values_of(text).supersede(&former)), [false, false, false, true]);
        assert!(former.supersede(&values_of("")));
        assert!(providers.read_files(&Settings::new("sink", [("key", "${env:PATH}")])).is_empty());
    }

    #[test]
    fn allowed_paths_cannot_be_left() {
        let findings = resolved("${file:@/../db.properties:password}").finish();
        assert!(findings[0].is_error() && findings[0].message.contains("allowed.paths"));
    }

    #[test]
    fn a_message_shows_the_placeholder_and_not_its_value() {
        let config = resolved("${file:@/db.properties:password}");
        config.root().get(&NUMBER);
        let message = &config.finish()[0].message;
        assert!(message.starts_with("`${file:") && !message.contains("hunter2"), "{message}");
    }
}
