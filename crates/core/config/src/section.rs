use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use crate::key_type::{KeyType, Printable, Scalar, Secret, Text};
use crate::{Finding, Key, KeyInfo, Kind, Settings, Severity, did_you_mean, misplaced_secret, redact};

/// One file while it is being read: its values, the keys that someone has claimed, and the findings.
///
/// A bad value is recorded and then treated as unset, so readers carry on to the next mistake.
/// Whatever they build counts only if [`Config::finish`] reports no error.
pub struct Config {
    written: Settings,
    resolved: Settings,
    known: RefCell<BTreeSet<String>>,
    /// The known keys that never have an effect, each with the reason.
    ignored: RefCell<BTreeMap<String, &'static str>>,
    findings: RefCell<Vec<Finding>>,
}

impl Config {
    /// Settings whose placeholders, if any, stay as they are.
    pub fn new(settings: Settings) -> Self {
        Self {
            resolved: settings.clone(),
            written: settings,
            known: RefCell::default(),
            ignored: RefCell::default(),
            findings: RefCell::default(),
        }
    }

    /// Puts `resolved` in place of the values as written. Messages still show what was written.
    pub fn filled_in(self, resolved: Settings) -> Self {
        Self { resolved, ..self }
    }

    /// The values as they are written.
    pub(crate) fn written(&self) -> &Settings {
        &self.written
    }

    /// The whole file.
    pub fn root(&self) -> Section<'_> {
        Section { config: self, prefix: String::new() }
    }

    /// Every finding, with a warning for each key that nobody claimed, and a note for each that has no effect.
    pub fn finish(self) -> Vec<Finding> {
        let known = self.known.take();
        for (key, value) in self.resolved.iter() {
            if value.contains(char::REPLACEMENT_CHARACTER) {
                self.root().report(
                    Severity::Error,
                    key,
                    "the value is not valid UTF-8; save the file as UTF-8",
                );
            }
            if is_quoted(value.trim()) {
                self.root().report(Severity::Warning, key, "as in Java, the quotes are part of the value");
            }
            if !known.contains(key) {
                self.report_unknown(key, value, &known);
            }
            let is_reported =
                self.findings.borrow().iter().any(|finding| finding.key.as_deref() == Some(key));
            if let Some(reason) = self.ignored.borrow().get(key).filter(|_| !is_reported) {
                self.root().report(Severity::Note, key, format_args!("has no effect. {}", reason.trim()));
            }
        }
        self.findings.into_inner()
    }

    fn report_unknown(&self, key: &str, value: &str, known: &BTreeSet<String>) {
        if let Some(start) = misplaced_secret::abbreviate(key, value) {
            let message = "unknown key without a value, ignored; is it the end of the line above?";
            return self.root().report(Severity::Warning, &start, message);
        }
        let hint = did_you_mean(key, known.iter().map(String::as_str));
        self.root().report(Severity::Warning, key, format_args!("unknown key, ignored{hint}"));
    }
}

fn is_quoted(value: &str) -> bool {
    value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).is_some_and(|inner| !inner.contains('"'))
}

/// The keys of a [`Config`] under one prefix.
#[derive(Clone)]
pub struct Section<'a> {
    config: &'a Config,
    prefix: String,
}

impl<'a> Section<'a> {
    /// The keys that go on with `name` and a dot.
    pub fn within(&self, name: &str) -> Self {
        Self { config: self.config, prefix: format!("{}{name}.", self.prefix) }
    }

    /// The file that this section is part of.
    pub fn origin(&self) -> &'a str {
        self.config.written.origin()
    }

    /// A name with this section's prefix, as the file spells it.
    pub fn full_name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Claims a table's keys, and reports the required ones that are missing.
    pub fn declare(&self, table: &[KeyInfo]) {
        for key in table {
            let names = [Some(key.name), key.alias].into_iter().flatten();
            self.config.known.borrow_mut().extend(names.map(|name| self.full_name(name)));
            if key.kind == Kind::Ignored {
                self.config.ignored.borrow_mut().insert(self.full_name(self.spelling(key)), key.doc);
            }
            if key.required && self.find(key).is_none_or(|(_, value)| value.is_empty()) {
                self.error(key, "this key is required");
            }
        }
    }

    /// Every key in this section, without the prefix and with its trimmed value.
    pub fn entries(&self) -> Vec<(&'a str, &'a str)> {
        let entries = self.config.resolved.iter();
        entries.filter_map(|(key, value)| Some((key.strip_prefix(&self.prefix)?, value.trim()))).collect()
    }

    /// Claims a key that has no table.
    pub fn claim(&self, name: &str) {
        self.config.known.borrow_mut().insert(self.full_name(name));
    }

    /// Claims and returns [`Self::entries`].
    pub fn claim_all(&self) -> Vec<(&'a str, &'a str)> {
        let entries = self.entries();
        for (name, _) in &entries {
            self.claim(name);
        }
        entries
    }

    /// The trimmed value under exactly this name, with no alias or default.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.config.resolved.get(&self.full_name(name)).map(str::trim)
    }

    /// Whether the file has the key, in either spelling.
    pub fn is_set(&self, key: &KeyInfo) -> bool {
        self.find(key).is_some()
    }

    /// Whether the key's value, or else its default, is not empty.
    pub fn is_given(&self, key: &KeyInfo) -> bool {
        self.text_of(key).is_some_and(|text| !text.is_empty())
    }

    /// The key's value or its default, in the form that [its type](crate::key_type) gives. A bad value is reported.
    pub fn get<T: KeyType>(&self, key: &Key<T>) -> T::Value<'a> {
        T::read(self, key)
    }

    /// The value of a bool, a number or a choice, or `None` once a bad or missing value has been reported. It is for
    /// a required key on which the reading of other keys depends.
    pub fn try_get<T: Scalar>(&self, key: &Key<T>) -> Option<T::Parsed> {
        self.parse_text(key, |text| T::parse(text, key.kind))
    }

    /// As [`Self::get`], but an empty value is reported as bad, and does not count as unset.
    pub fn get_if_set<T: Scalar>(&self, key: &Key<Option<T>>) -> Option<T::Parsed> {
        self.is_set(key).then(|| <T as KeyType>::read(self, key))
    }

    /// The text of the key's value or its default, unless that is empty.
    pub fn given<T: Printable>(&self, key: &Key<T>) -> Option<&'a str> {
        self.text_of(key).filter(|text| !text.is_empty())
    }

    /// The untrimmed text of the key's value or its default, for a key whose value may be a tab or a space.
    pub fn verbatim(&self, key: &Key<Text>) -> Option<&'a str> {
        self.config.resolved.get(&self.full_name(self.spelling(key))).or(key.default)
    }

    /// The sections `name.0`, `name.1` and so on, as a flattened list of maps has them. Anything else
    /// under that name is an error.
    pub fn items(&self, name: &str) -> Vec<Self> {
        let list = self.within(name);
        let is_numbered = |(key, _): &(&str, _)| {
            key.split_once('.').is_some_and(|(index, _)| index.parse::<usize>().is_ok())
        };
        if self.raw(name).is_some_and(|text| !text.is_empty()) || !list.entries().iter().all(is_numbered) {
            self.report(Severity::Error, name, "it must be a list of maps, each starting with `- `");
        }
        self.config.known.borrow_mut().insert(self.full_name(name));
        (0..)
            .map(|index| list.within(&index.to_string()))
            .take_while(|item| !item.entries().is_empty())
            .collect()
    }

    /// What `parser` makes of the key's text. If it refuses, that is reported and the default is used.
    pub fn parse<T: Printable, Parsed, E: Display>(
        &self,
        key: &Key<T>,
        parser: impl FnMut(&'a str) -> Result<Parsed, E>,
    ) -> Option<Parsed> {
        self.parse_text(key, parser)
    }

    /// [`Self::parse`] for a secret, which neither the parser's error nor its result may show.
    pub fn parse_secret<Parsed, E: Display>(
        &self,
        key: &Key<Secret>,
        parser: impl FnMut(&'a str) -> Result<Parsed, E>,
    ) -> Option<Parsed> {
        self.parse_text(key, parser)
    }

    /// Reports a value that cannot run.
    pub fn error(&self, key: &KeyInfo, message: impl Display) {
        self.report(Severity::Error, self.spelling(key), message);
    }

    /// Reports a value that may not do what was meant.
    pub fn warn(&self, key: &KeyInfo, message: impl Display) {
        self.report(Severity::Warning, self.spelling(key), message);
    }

    /// Reports what a valid value needs, and this machine does not have.
    pub fn lack(&self, key: &KeyInfo, message: impl Display) {
        self.report(Severity::Lack, self.spelling(key), message);
    }

    /// Tells of a result that differs from Java's, on purpose.
    pub fn note(&self, key: &KeyInfo, message: impl Display) {
        self.report(Severity::Note, self.spelling(key), message);
    }

    /// Whether a null in an optional field gives way to the field's default. `key` is the boolean that decides, and
    /// `javas_value` asks for that. Java has that value by default, and Culvert the other.
    pub fn replaces_nulls(&self, key: &Key<bool>, javas_value: bool) -> bool {
        if !self.is_set(key) {
            self.note(
                key,
                format_args!("a null stays null; `{javas_value}` gives it its field's default, as in Java"),
            );
        }
        self.get(key) == javas_value
    }

    /// Reports on a key that has no table. What a provider filled in is kept out of the message.
    pub fn report(&self, severity: Severity, name: &str, message: impl Display) {
        let key = self.full_name(name);
        let mut message = message.to_string();
        if let (Some(written), Some(resolved)) =
            (self.config.written.get(&key), self.config.resolved.get(&key))
            && written != resolved
        {
            // Under its own key, even a value that is too common for `redact` is hidden.
            for part in resolved.split(',').map(str::trim).filter(|part| !part.is_empty()) {
                message = message.replace(&format!("`{part}`"), &format!("`{written}`"));
            }
            message = message.replace(&format!("`{}`", resolved.trim()), &format!("`{written}`"));
        }
        let finding =
            Finding { severity, origin: self.origin().to_owned(), key: Some(key), message: redact(&message) };
        let mut findings = self.config.findings.borrow_mut();
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }

    /// The name under which the file has this key.
    pub fn spelling(&self, key: &KeyInfo) -> &'static str {
        self.find(key).map_or(key.name, |(name, _)| name)
    }

    pub(crate) fn text_of(&self, key: &KeyInfo) -> Option<&'a str> {
        self.find(key).map(|(_, value)| value).or(key.default)
    }

    pub(crate) fn parse_text<Parsed, E: Display>(
        &self,
        key: &KeyInfo,
        mut parser: impl FnMut(&'a str) -> Result<Parsed, E>,
    ) -> Option<Parsed> {
        let text = self.text_of(key)?;
        // `declare` has already reported an empty required key.
        if key.required && text.is_empty() {
            return None;
        }
        match parser(text) {
            Ok(parsed) => Some(parsed),
            Err(error) => {
                self.error(key, error);
                parser(key.default?).ok()
            }
        }
    }

    fn find(&self, key: &KeyInfo) -> Option<(&'static str, &'a str)> {
        [Some(key.name), key.alias].into_iter().flatten().find_map(|name| Some((name, self.raw(name)?)))
    }
}

/// Whether `written` names the Java `class`: in full, without its package, or also without its
/// last word, as `Json` stands for `JsonConverter`.
pub fn class_matches(class: &str, written: &str) -> bool {
    let last_word = simple_name(class).strip_prefix(written);
    written == class || matches!(last_word, Some("" | "Connector" | "Converter" | "ConfigProvider"))
}

/// A Java class's name without its package.
pub fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::key_type::{Ignored, List};

    crate::choices! {
        pub(crate) enum Codec { None = "none", Gzip = "gzip" }
    }

    crate::keys! {
        KEYS;
        /// A name.
        NAME: Text = Key::new("bucket.name").alias("bucket_name").required();
        /// A size.
        SIZE: u8 = Key::new("size").range(1, 9).default("5");
        /// A switch.
        LOUD: bool = Key::new("loud").default("true");
        /// A codec.
        CODEC: Codec = Key::new("codec").default("gzip");
        /// Some topics.
        TOPICS: List = Key::new("topics");
        /// Results stream.
        BATCH: Ignored = Key::new("batch.rows");
    }

    fn config(entries: &[(&str, &str)]) -> Config {
        let config = Config::new(Settings::new("a.properties", entries.iter().copied()));
        config.root().declare(KEYS);
        config
    }

    fn messages(config: Config) -> Vec<String> {
        config.finish().iter().map(Finding::to_string).collect()
    }

    #[test]
    fn values_are_trimmed_and_words_ignore_case() {
        let config = config(&[
            ("bucket_name", "b "),
            ("size", " 7\t"),
            ("loud", "FALSE"),
            ("codec", "None "),
            ("topics", "a, b,"),
        ]);
        let root = config.root();
        assert_eq!(root.get(&NAME), Some("b"));
        assert_eq!(root.get(&SIZE), 7);
        assert!(!root.get(&LOUD));
        assert_eq!(root.get(&CODEC), Codec::None);
        assert_eq!(root.get(&TOPICS), ["a", "b"]);
        assert_eq!(config.finish(), []);
    }

    #[test]
    fn a_name_beats_its_alias() {
        assert_eq!(config(&[("bucket_name", "old"), ("bucket.name", "new")]).root().get(&NAME), Some("new"));
    }

    #[test]
    fn every_mistake_is_reported_in_one_pass() {
        let config =
            config(&[("size", "10"), ("codec", "lz4"), ("buckte.name", "b"), ("topics", "caf\u{FFFD}")]);
        assert_eq!(config.root().get(&SIZE), 5);
        assert_eq!(config.root().get(&CODEC), Codec::Gzip);
        assert_eq!(
            messages(config),
            [
                "a.properties: bucket.name: this key is required",
                "a.properties: size: `10` is not a whole number from 1 to 9",
                "a.properties: codec: `lz4` is not supported; use one of none, gzip",
                "a.properties: buckte.name: unknown key, ignored; did you mean `bucket.name`?",
                "a.properties: topics: the value is not valid UTF-8; save the file as UTF-8",
            ]
        );
    }

    #[test]
    fn a_key_unlike_any_known_one_gets_no_hint() {
        let config = config(&[("bucket.name", "b"), ("export", "x")]);
        assert_eq!(messages(config), ["a.properties: export: unknown key, ignored"]);
    }

    #[test]
    fn only_a_key_that_does_the_same_job_is_suggested() {
        let known = ["tasks.max", "topics", "value.converter.schemas.enable", "aws.s3.region", "pk.mode"];
        for (key, meant) in [
            ("task.max", Some("tasks.max")),
            ("TASKS_MAX", Some("tasks.max")),
            ("topic", Some("topics")),
            ("s3.region", Some("aws.s3.region")),
            ("flush.size", None),
            ("key.converter.schemas.enable", None),
            ("mode", None),
        ] {
            let expected = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            assert_eq!(did_you_mean(key, known), expected, "{key}");
        }
    }

    #[test]
    fn a_key_without_an_effect_gets_the_reason() {
        let config = config(&[("bucket.name", "b"), ("batch.rows", "5")]);
        assert_eq!(messages(config), ["a.properties: batch.rows: has no effect. Results stream."]);
    }

    #[test]
    fn classes_answer_to_short_names() {
        let class = "org.apache.kafka.connect.json.JsonConverter";
        assert!([class, "JsonConverter", "Json"].iter().all(|written| class_matches(class, written)));
        assert!(!["", "Js", "json.JsonConverter"].iter().any(|written| class_matches(class, written)));
    }
}
