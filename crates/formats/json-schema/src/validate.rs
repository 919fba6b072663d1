//! Validates payloads against a registered schema.

use boon::{Compiler, Draft, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value as Json;

use crate::documents::Documents;
use crate::options::Options;

/// Checks payloads against one schema, with all of its keywords.
pub struct Validator {
    schemas: Schemas,
    root: SchemaIndex,
}

impl Validator {
    /// An error says why the schema cannot validate.
    pub fn new(documents: &Documents, options: Options) -> Result<Self, String> {
        let mut compiler = Compiler::new();
        compiler.set_default_draft(Draft::V7);
        // The default loader would let a `$ref` read the worker's files. This one knows no scheme.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let refuse = |error| format!("it cannot validate: {:.300}", format!("{error:#}"));
        for document in documents.iter() {
            let mut content = document.content.clone();
            if let Some(members) = content.as_object_mut().filter(|_| options.ignore_modern_dialects) {
                members.remove("$schema");
            }
            compiler.add_resource(document.address.as_str(), content).map_err(refuse)?;
        }
        let mut schemas = Schemas::new();
        let root = compiler.compile(documents.root().address.as_str(), &mut schemas).map_err(refuse)?;
        Ok(Self { schemas, root })
    }

    /// An error says where and why `payload` is not valid.
    pub fn check(&self, payload: &[u8]) -> Result<(), String> {
        let payload: Json = serde_json::from_slice(payload).map_err(|error| format!("bad JSON: {error}"))?;
        self.schemas.validate(&payload, self.root).map_err(|error| {
            let ValidationError { instance_location, kind, .. } = first_cause(&error);
            format!(
                "the payload is not valid at `#{:.100}`: {:.200}",
                instance_location.to_string(),
                kind.to_string()
            )
        })
    }
}

/// Descends as long as there is one cause to blame.
fn first_cause<'e, 's, 'v>(error: &'e ValidationError<'s, 'v>) -> &'e ValidationError<'s, 'v> {
    use boon::ErrorKind::{AnyOf, OneOf};
    match error.causes.first() {
        Some(cause) if !matches!(error.kind, AnyOf | OneOf(_)) => first_cause(cause),
        _ => error,
    }
}
