//! Reading. A JSON Schema is mapped once to a Connect schema, under which each payload is decoded.

mod decode;
mod keywords;
mod mapping;
mod scalar;
mod tree;

use culvert_record::{Arena, Datum, Schema};

use self::decode::{Decoding, Recursive};
use crate::documents::Documents;
use crate::options::Options;
use crate::validate::Validator;

/// Decodes the records of one schema.
pub struct Decoder {
    schema: Schema,
    recursive: Recursive,
    validator: Option<Validator>,
    replaces_nulls: bool,
}

impl Decoder {
    /// Maps the schema to a Connect schema of that `version`. An error says why it has none.
    pub fn new(documents: &Documents, version: Option<i32>, options: Options) -> Result<Self, String> {
        let (schema, recursive) = mapping::map(documents, version, options)?;
        let validator = options.validate.then(|| Validator::new(documents, options)).transpose()?;
        Ok(Self { schema, recursive, validator, replaces_nulls: options.replaces_nulls })
    }

    /// Reads one payload. An error says what does not fit.
    pub fn read<'a>(&self, payload: &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, String> {
        let tree = tree::parse(payload, arena)?;
        if let Some(validator) = &self.validator {
            validator.check(payload)?;
        }
        let schema = arena.keep(self.schema.clone());
        let value = Decoding { recursive: &self.recursive, replaces_nulls: self.replaces_nulls, arena }
            .value(schema, tree, 0);
        Ok(Datum::new(schema, value.map_err(|misfit| misfit.to_string())?))
    }
}
