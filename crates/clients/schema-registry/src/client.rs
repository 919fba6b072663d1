//! The registry's REST interface.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::Side;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::http::{Answer, GUIDS, Http, Need};
use crate::policy::{IdSource, Policy};
use crate::rules::{Purpose, refuse_rules};
use crate::{Cache, KEYS, SchemaId};

const MAX_CACHED: usize = 1000;
const MAX_IMPORTS: usize = 1000;

/// One converter's view of the registry. Clones share their connections and fetched schemas.
#[derive(Clone)]
pub struct Registry(Arc<SharedState>);

struct SharedState {
    http: Http,
    policy: Policy,
    format: Format,
    /// The answers that never change, by path.
    fetched: Mutex<HashMap<String, Json>>,
}

/// A schema language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Avro.
    Avro,
    /// Protobuf.
    Protobuf,
    /// JSON Schema.
    Json,
}

/// A schema as the registry holds it.
#[derive(Clone, Debug)]
pub struct Registered {
    /// What messages call it.
    pub id: SchemaId,
    /// The schema's version, if it was found through its subject.
    pub version: Option<i32>,
    /// The schema's source.
    pub text: String,
    /// All that it refers to, directly or not: each name once, and after those that it needs itself.
    pub imports: Vec<Import>,
    references: Json,
}

/// A schema that another refers to.
#[derive(Clone, Debug)]
pub struct Import {
    /// The Avro full name, import path or `$ref` that stands for it.
    pub name: String,
    /// The schema's source.
    pub text: String,
}

/// What to write with.
#[derive(Clone, Debug)]
pub struct Chosen {
    /// The id for [`frame`](crate::frame).
    pub id: i32,
    /// The schema, when it is that of `use.schema.id` or `use.latest.version` and not the generated one.
    pub schema: Option<Registered>,
    /// Whether `schema` must be compatible with the generated one, which is for the converter to check.
    pub strict: bool,
}

impl Registry {
    /// Claims and reads [`KEYS`], without using the network. `None` follows a reported error.
    pub fn configure(section: &Section<'_>, side: Side, format: Format) -> Option<Self> {
        section.declare(KEYS);
        let (http, policy) = (Http::read(section), Policy::read(section, side));
        Some(Self(Arc::new(SharedState { http: http?, policy: policy?, format, fetched: Mutex::default() })))
    }

    /// A registry of values' schemas at `urls`, with the default of every other key. It does not use the network.
    /// The error is a message about the key that holds the URLs, and repeats none of them.
    pub fn for_values(urls: &[&str], format: Format) -> Result<Self, &'static str> {
        let http = Http::with_defaults(urls)?;
        let policy = Policy::DEFAULT_FOR_VALUES;
        Ok(Self(Arc::new(SharedState { http, policy, format, fetched: Mutex::default() })))
    }

    /// An empty cache, whose entries last as `latest.cache.ttl.sec` says.
    pub fn cache<K: PartialEq + Clone, T>(&self) -> Cache<K, T> {
        Cache::new(self.0.policy.lifetime)
    }

    /// Asks for a schema that cannot exist, which shows that a registry answers and takes the credentials.
    pub fn probe(&self) -> Result<(), Error> {
        let outcome = self.0.http.call("schemas/ids/0", None, Need::Required).map(drop);
        // Some refuse to say whether an id exists, but list the subjects that the credentials may read.
        if let Err(Error::Config(_) | Error::Login(_)) = outcome
            && let Ok(Answer::Found(Json::Array(_))) = self.0.http.call("subjects", None, Need::Required)
        {
            return Ok(());
        }
        outcome
    }

    /// The schema that a message of `topic` names.
    pub fn schema(&self, topic: &str, id: SchemaId) -> Result<Registered, Error> {
        self.by_id(topic, id, Purpose::Reading)
    }

    fn by_id(&self, topic: &str, id: SchemaId, purpose: Purpose) -> Result<Registered, Error> {
        let path = match id {
            SchemaId::Number(_) => format!("schemas/ids/{id}"),
            SchemaId::Guid(_) => format!("{GUIDS}/{id}"),
        };
        // The subject tells the registry in which context to look first, but it need not exist.
        let subject = self.0.policy.subject(topic, None);
        let hint = subject.as_ref().filter(|_| matches!(id, SchemaId::Number(_)));
        let hint = hint.map(|subject| format!("?subject={}", encode(subject)));
        let mut is_hidden = false;
        for query in hint.into_iter().chain([String::new()]) {
            match self.fetch(format!("{path}{query}"))? {
                Answer::Found(found) => {
                    let owner = self.subject_of(&found, &format!("{path}/versions{query}"))?;
                    return self.resolve(id, None, &found, &owner, purpose);
                }
                answer => is_hidden |= matches!(answer, Answer::Hidden),
            }
        }
        // Credentials that may read the topic's subject may read all of its ids, so the record is at fault.
        if is_hidden && !self.may_read(subject.as_deref())? {
            return Err(forbidden(format_args!("a schema with id {id}, which may also not exist")));
        }
        if let SchemaId::Guid(_) = id {
            // The record is at fault only if a route that every registry has shows this to be one.
            self.probe()?;
        }
        let or_hidden = if is_hidden { " that these credentials may read" } else { "" };
        Err(Error::record(format!(
            "the registry has no schema with id {id}{or_hidden}; check that `schema.registry.url` is the producer's registry"
        )))
    }

    fn may_read(&self, subject: Option<&str>) -> Result<bool, Error> {
        let Some(subject) = subject else { return Ok(false) };
        let path = format!("subjects/{}/versions/latest", encode(subject));
        Ok(matches!(self.0.http.call(&path, None, Need::Required)?, Answer::Found(_)))
    }

    /// A subject of a schema that was found by its id, if its references need that for their context. Older registries
    /// tell it only under the path `versions`.
    fn subject_of(&self, found: &Json, versions: &str) -> Result<String, Error> {
        if let Some(subject) = found["subject"].as_str() {
            return Ok(subject.to_owned());
        }
        if found["references"].as_array().is_none_or(Vec::is_empty) {
            return Ok(String::new());
        }
        let versions = self.ask_optional(versions, None)?.unwrap_or_default();
        Ok(versions[0]["subject"].as_str().unwrap_or_default().to_owned())
    }

    /// The answer to a request that some registries never answer. An outage must not pass for that, since the result
    /// would then depend on the moment: so the request is made again once the registry has shown that it works.
    fn ask_optional(&self, path: &str, body: Option<&Json>) -> Result<Option<Json>, Error> {
        let mut answer = self.0.http.call(path, body, Need::Optional)?;
        if let Answer::Unanswered = answer {
            if let Err(outage @ Error::Outage(_)) = self.probe() {
                return Err(outage);
            }
            answer = self.0.http.call(path, body, Need::Optional)?;
        }
        Ok(if let Answer::Found(found) = answer { Some(found) } else { None })
    }

    /// The version that `schema` has in the subject for `topic` and the full name `record`, if it is there.
    pub fn version(
        &self,
        topic: &str,
        record: Option<&str>,
        schema: &Registered,
    ) -> Result<Option<i32>, Error> {
        let Some(subject) = self.0.policy.subject(topic, record) else { return Ok(None) };
        let path = format!("subjects/{}?normalize=false&deleted=true", encode(&subject));
        let found = self.ask_optional(&path, Some(&self.body(&schema.text, &schema.references)))?;
        Ok(found.and_then(|found| number(&found, "version").ok()))
    }

    /// Under `use.latest.version`, the schema to read into.
    pub fn reader_schema(&self, topic: &str, record: Option<&str>) -> Result<Option<Registered>, Error> {
        self.0
            .policy
            .reads_latest
            .then(|| self.latest(&self.subject(topic, record)?, Purpose::Migrating))
            .transpose()
    }

    /// Finds the id to write with, given the schema `text` that was generated from the data.
    pub fn choose(&self, topic: &str, record: Option<&str>, text: &str) -> Result<Chosen, Error> {
        let given = |schema: Registered, strict| match schema.id {
            SchemaId::Number(id) => Chosen { id, schema: Some(schema), strict },
            SchemaId::Guid(_) => unreachable!("schemas to write with are found by number"),
        };
        let route = match self.0.policy.writes_with {
            IdSource::Register => "/versions",
            IdSource::LookUp => "",
            IdSource::Latest { strict } => {
                return Ok(given(self.latest(&self.subject(topic, record)?, Purpose::Writing)?, strict));
            }
            IdSource::Id { id, strict } => {
                let schema =
                    self.by_id(topic, SchemaId::Number(id), Purpose::Writing).map_err(|error| match error {
                        Error::Record(reason) => Error::config(format!("use.schema.id: {reason}")),
                        other => other,
                    });
                return Ok(given(schema?, strict));
            }
        };
        let subject = self.subject(topic, record)?;
        let path = format!("subjects/{}{route}?normalize={}", encode(&subject), self.0.policy.normalize);
        match self.0.http.call(&path, Some(&self.body(text, &Json::Null)), Need::Required)? {
            Answer::Found(found) => {
                // A new version takes over the rules of its subject.
                refuse_rules(&found, Purpose::Writing)
                    .map_err(|error| error.at(format_args!("subject `{subject}`")))?;
                Ok(Chosen { id: number(&found, "id")?, schema: None, strict: false })
            }
            Answer::Hidden | Answer::Unanswered => Err(forbidden(format_args!("the subject `{subject}`"))),
            Answer::Missing => Err(Error::wrong_schema(format!(
                "the subject `{subject}` lacks the record's schema; register it, or set auto.register.schemas=true"
            ))),
            Answer::Rejected(reason) => Err(Error::wrong_schema(format!(
                "the subject `{subject}` does not take the record's schema: {reason}"
            ))),
        }
    }

    fn subject(&self, topic: &str, record: Option<&str>) -> Result<String, Error> {
        self.0.policy.subject(topic, record).ok_or_else(|| {
            Error::wrong_schema(
                "the subject is named after the record, and this has no name; set the `subject.name.strategy` to \
                 TopicNameStrategy",
            )
        })
    }

    fn latest(&self, subject: &str, purpose: Purpose) -> Result<Registered, Error> {
        match self.0.http.call(
            &format!("subjects/{}/versions/latest", encode(subject)),
            None,
            Need::Required,
        )? {
            Answer::Found(found) => {
                let (id, version) = (SchemaId::Number(number(&found, "id")?), number(&found, "version").ok());
                self.resolve(id, version, &found, found["subject"].as_str().unwrap_or(subject), purpose)
            }
            Answer::Hidden | Answer::Unanswered => Err(forbidden(format_args!("the subject `{subject}`"))),
            // No record of the subject could pass, so this is not the fault of one.
            Answer::Missing | Answer::Rejected(_) => Err(Error::config(format!(
                "use.latest.version is set, but the registry has no subject `{subject}`; check the subject name strategy"
            ))),
        }
    }

    fn resolve(
        &self,
        id: SchemaId,
        version: Option<i32>,
        found: &Json,
        subject: &str,
        purpose: Purpose,
    ) -> Result<Registered, Error> {
        let (expected, actual) = (self.0.format.word(), found["schemaType"].as_str().unwrap_or("AVRO"));
        if actual != expected {
            return Err(Error::wrong_type(format!(
                "schema {id} is of type {actual}, not {expected}; use the converter that matches the producer"
            )));
        }
        let mut imports = Vec::new();
        refuse_rules(found, purpose)
            .and_then(|()| self.import(found, subject, &mut HashSet::new(), &mut imports))
            .map_err(|error| error.at(format_args!("schema {id}")))?;
        let references = found["references"].clone();
        Ok(Registered { id, version, text: text(found, "schema")?.to_owned(), imports, references })
    }

    /// Fetches what `schema`, which is of the subject `parent`, refers to.
    fn import(
        &self,
        schema: &Json,
        parent: &str,
        seen: &mut HashSet<String>,
        imports: &mut Vec<Import>,
    ) -> Result<(), Error> {
        for reference in schema["references"].as_array().into_iter().flatten() {
            let (name, subject) =
                (text(reference, "name")?, in_context_of(parent, text(reference, "subject")?));
            if !seen.insert(name.to_owned()) {
                continue;
            }
            if seen.len() > MAX_IMPORTS {
                return Err(Error::record(format!("it refers to over {MAX_IMPORTS} other schemas")));
            }
            let version = match number(reference, "version")? {
                -1 => "latest".to_owned(),
                version => version.to_string(),
            };
            let found =
                match self.fetch(format!("subjects/{}/versions/{version}?deleted=true", encode(&subject)))? {
                    Answer::Found(found) => found,
                    Answer::Hidden => return Err(forbidden(format_args!("the subject `{subject}`"))),
                    _ => {
                        return Err(Error::record(format!(
                            "it refers to version {version} of `{subject}`, which the registry lacks"
                        )));
                    }
                };
            let found_in = in_context_of(&subject, found["subject"].as_str().unwrap_or(&subject));
            self.import(&found, &found_in, seen, imports)?;
            imports.push(Import { name: name.to_owned(), text: text(&found, "schema")?.to_owned() });
        }
        Ok(())
    }

    fn fetch(&self, path: String) -> Result<Answer, Error> {
        if let Some(found) = self.fetched().get(&path) {
            return Ok(Answer::Found(found.clone()));
        }
        let answer = self.0.http.call(&path, None, Need::Required)?;
        if let Answer::Found(found) = &answer {
            let mut fetched = self.fetched();
            if fetched.len() >= MAX_CACHED {
                fetched.clear();
            }
            fetched.insert(path, found.clone());
        }
        Ok(answer)
    }

    fn fetched(&self) -> MutexGuard<'_, HashMap<String, Json>> {
        self.0.fetched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn body(&self, text: &str, references: &Json) -> Json {
        let mut body = json!({ "schema": text });
        if self.0.format != Format::Avro {
            body["schemaType"] = self.0.format.word().into();
        }
        if references.as_array().is_some_and(|references| !references.is_empty()) {
            body["references"] = references.clone();
        }
        body
    }
}

impl Format {
    fn word(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::Protobuf => "PROTOBUF",
            Self::Json => "JSON",
        }
    }
}

/// A subject names its context as in `:.context:subject`. One that does not is in that of the schema that refers to it.
fn in_context_of(parent: &str, subject: &str) -> String {
    match parent.strip_prefix(":.").and_then(|rest| rest.split_once(':')) {
        Some((context, _)) if !subject.starts_with(":.") => format!(":.{context}:{subject}"),
        _ => subject.to_owned(),
    }
}

fn forbidden(what: impl Display) -> Error {
    Error::config(format!(
        "the registry's ACLs deny these credentials {what}; grant them the topic's subjects"
    ))
}

fn encode(subject: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(subject, RESERVED).to_string()
}

fn text<'a>(object: &'a Json, member: &str) -> Result<&'a str, Error> {
    object[member].as_str().ok_or_else(|| lacks(member))
}

fn number(object: &Json, member: &str) -> Result<i32, Error> {
    object[member].as_i64().and_then(|number| number.try_into().ok()).ok_or_else(|| lacks(member))
}

fn lacks(member: &str) -> Error {
    Error::config(format!("the registry's answer has no `{member}`; check `schema.registry.url`"))
}
