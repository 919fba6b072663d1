//! A registered schema with its references, and where each `$ref` in them leads.

use std::collections::HashMap;
use std::ptr;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use url::Url;

/// Addresses only identify documents. Nothing is ever fetched from one.
const ROOT: &str = "registry:///root-schema";

/// A schema, and the schemas that it refers to.
pub struct Documents {
    /// The schema itself, and then its references.
    all: Vec<Document>,
}

pub(crate) struct Document {
    name: String,
    pub address: Url,
    pub content: Json,
}

impl Documents {
    /// `references` pairs names with texts.
    pub fn new<'s>(
        text: &str,
        references: impl IntoIterator<Item = (&'s str, &'s str)>,
    ) -> Result<Self, String> {
        let content = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        let address = Url::parse(ROOT).expect("the constant is a URL");
        let base = identifier(&content, &address).unwrap_or_else(|| address.clone());
        let mut all = vec![Document { name: String::new(), address, content }];
        for (name, text) in references {
            let refuse =
                |error: &dyn std::fmt::Display| format!("its reference `{name}` is not valid: {error}");
            let address =
                base.join(name).or_else(|_| all[0].address.join(name)).map_err(|error| refuse(&error))?;
            let content = serde_json::from_str(text).map_err(|error| refuse(&error))?;
            all.push(Document { name: name.to_owned(), address, content });
        }
        Ok(Self { all })
    }

    pub(crate) fn root(&self) -> &Document {
        &self.all[0]
    }

    /// The record's name, to the subject strategies.
    pub fn title(&self) -> Option<&str> {
        self.root().content["title"].as_str()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Document> {
        self.all.iter()
    }

    pub(crate) fn links(&self) -> Links<'_> {
        let mut links = Links { names: HashMap::new(), addresses: HashMap::new(), bases: HashMap::new() };
        for document in &self.all {
            links.names.insert(&document.name, &document.address);
            links.addresses.insert(document.address.clone(), &document.content);
            links.gather(&document.content, &document.address);
        }
        links
    }
}

/// Resolves `$ref`.
pub(crate) struct Links<'d> {
    names: HashMap<&'d str, &'d Url>,
    addresses: HashMap<Url, &'d Json>,
    /// What the `$ref` of a schema is relative to.
    bases: HashMap<*const Json, Url>,
}

impl<'d> Links<'d> {
    /// The schema that `reference`, the `$ref` of `schema`, points to.
    pub fn follow(&self, schema: &Json, reference: &str) -> Option<&'d Json> {
        let (name, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let base = self.bases.get(&ptr::from_ref(schema))?;
        let mut address = match self.names.get(name) {
            _ if name.is_empty() => base.clone(),
            Some(&address) => address.clone(),
            None => base.join(name).ok()?,
        };
        if fragment.is_empty() || fragment.starts_with('/') {
            return self.addresses.get(&address)?.pointer(&percent_decode_str(fragment).decode_utf8().ok()?);
        }
        address = identifier(self.addresses.get(&address)?, &address).unwrap_or(address);
        address.set_fragment(Some(fragment));
        self.addresses.get(&address).copied()
    }

    fn gather(&mut self, node: &'d Json, base: &Url) {
        let own = identifier(node, base);
        let base = own.as_ref().unwrap_or(base);
        if own.is_some() {
            self.addresses.entry(base.clone()).or_insert(node);
        }
        let anchor = node["$anchor"].as_str().or_else(|| id(node)?.strip_prefix('#'));
        if let Some(address) = anchor.and_then(|anchor| base.join(&format!("#{anchor}")).ok()) {
            self.addresses.entry(address).or_insert(node);
        }
        if node["$ref"].is_string() {
            self.bases.insert(node, base.clone());
        }
        match node {
            Json::Object(members) => members.values().for_each(|member| self.gather(member, base)),
            Json::Array(items) => items.iter().for_each(|item| self.gather(item, base)),
            _ => {}
        }
    }
}

/// The address that a schema gives itself.
fn identifier(schema: &Json, base: &Url) -> Option<Url> {
    base.join(id(schema)?.split('#').next().filter(|address| !address.is_empty())?).ok()
}

fn id(schema: &Json) -> Option<&str> {
    schema["$id"].as_str().or(schema["id"].as_str())
}
