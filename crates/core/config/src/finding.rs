use std::fmt;

/// The letters that a misspelt key may have added, lost, changed or swapped.
const MAX_SLIPS: usize = 2;

/// Whether a finding stops a config from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The config runs as meant, and gives other results than Java or has no use for a key. Only `check` shows a note.
    Note,
    /// The config runs, but perhaps not as meant.
    Warning,
    /// The config is valid, but its task would fail here, for lack of a credential or a driver. It is shown as a warning,
    /// since the machine that will run it may have that.
    Lack,
    /// The config does not run.
    Error,
}

/// Something to tell the author of a config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Whether the finding stops the config.
    pub severity: Severity,
    /// The file.
    pub origin: String,
    /// The key, unless the finding is about the whole file.
    pub key: Option<String>,
    /// The cause and the likely fix.
    pub message: String,
}

impl Finding {
    /// An error in a file as a whole.
    pub fn in_file(origin: &str, message: impl fmt::Display) -> Self {
        Self { severity: Severity::Error, origin: origin.to_owned(), key: None, message: message.to_string() }
    }

    /// Whether the config cannot run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Logs the finding, at the level of its severity.
    pub fn log(&self) {
        match self.severity {
            Severity::Error => tracing::error!("{self}"),
            Severity::Warning | Severity::Lack => tracing::warn!("{self}"),
            Severity::Note => tracing::debug!("{self}"),
        }
    }

    /// The errors among `findings`, a line each.
    pub fn errors(findings: &[Self]) -> String {
        findings
            .iter()
            .filter(|finding| finding.is_error())
            .map(Self::to_string)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.origin)?;
        if let Some(key) = &self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Finding {}

/// The end of a message about an unknown key. It is empty unless `key` is a known one with a slip of the hand, or without
/// its first word: a key that is only alike does another job.
pub fn did_you_mean<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], ".");
    let key = plain(key);
    let max_slips = MAX_SLIPS.min(key.len() / 4);
    let mut candidates = Vec::new();
    for name in known {
        let spelling = plain(name);
        let slips = strsim::damerau_levenshtein(&key, &spelling);
        let lacks_first_word =
            key.contains('.') && spelling.split_once('.').is_some_and(|(_, rest)| rest == key);
        if slips <= max_slips || lacks_first_word {
            candidates.push((slips, name));
        }
    }
    match candidates.into_iter().min() {
        Some((_, name)) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}

/// The candidate that is most like `word`, however little that is.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .min_by_key(|candidate| strsim::damerau_levenshtein(&word, &candidate.to_lowercase()))
}
