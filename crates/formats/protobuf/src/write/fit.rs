//! Fits a Connect schema to a registered message, for `use.schema.id` and `use.latest.version`.
//!
//! Java writes the numbers and types of the schema that it generates, under the other schema's id.
//! Where the two differ, readers find values in the wrong fields. So here the registered message
//! decides, and fields are matched by name.

use std::collections::HashSet;

use culvert_record::{self as connect, Schema, Type};
use protox::prost_reflect::{self as proto, Cardinality, FieldDescriptor, MessageDescriptor};

use super::declare::{tag, union_name};
use super::plan::{Encoder, Field, Kind, Message, entry_fields};
use crate::compile::Compiled;
use crate::descriptor::{is_map_entry, is_wrapper, scalar};
use crate::options::Options;
use crate::scalar::Scalar;
use crate::{logical, names};

impl Encoder {
    /// Writes the message `name` of `file`, or else its first. Unless `strict`, that may lack fields
    /// of `schema`, and only a record in which they are set fails.
    pub fn fit(
        schema: &Schema,
        name: &str,
        file: &Compiled,
        strict: bool,
        options: Options,
    ) -> Result<Self, String> {
        let first = || Some((file.message(&[0])?, vec![0]));
        let (message, indexes) = file.named(name).or_else(first).ok_or("that declares no message")?;
        let mut fitter = Fitter { options, strict, messages: Vec::new() };
        let root = fitter.message_kind(schema, &message)?;
        Ok(Self { indexes, root, messages: fitter.messages })
    }
}

struct Fitter {
    options: Options,
    strict: bool,
    messages: Vec<Message>,
}

impl Fitter {
    fn message_kind(&mut self, schema: &Schema, message: &MessageDescriptor) -> Result<Kind, String> {
        let is_same = |known: &Message| {
            known.full_name == message.full_name()
                && (known.schema.ty == schema.ty || known.is_meant_by(schema))
        };
        if let Some(index) = self.messages.iter().rposition(is_same) {
            return Ok(Kind::Message(index));
        }
        let wrapped =
            message.fields().next().filter(|_| is_wrapper(message)).and_then(|only| scalar(&only.kind()));
        match (&schema.ty, schema.logical(), wrapped) {
            (_, Some(meaning), _) if logical::message(meaning).0 == message.full_name() => {
                Ok(Kind::Logical(meaning))
            }
            (Type::Struct(fields), ..) => self.message(schema, fields, message),
            (Type::Map { keys, values }, ..) if is_map_entry(message) => {
                self.message(schema, &entry_fields(keys, values), message)
            }
            (_, _, Some(scalar)) if holds(scalar, schema) => Ok(Kind::Wrapper(scalar)),
            _ => Err(format!("`{}` cannot hold its type", message.full_name())),
        }
    }

    fn message(
        &mut self,
        schema: &Schema,
        members: &[connect::Field],
        target: &MessageDescriptor,
    ) -> Result<Kind, String> {
        let (index, full_name) = (self.messages.len(), target.full_name());
        self.messages.push(Message {
            full_name: full_name.to_owned(),
            schema: schema.clone(),
            fields: Vec::new(),
        });
        let mut fields = Vec::new();
        for (position, member) in members.iter().enumerate() {
            if union_name(&member.schema).is_none() {
                fields.push(self.field(member, position, None, target)?);
                continue;
            }
            for (branch, member) in member.schema.fields().iter().enumerate() {
                fields.push(self.field(member, position, Some(branch), target)?);
            }
        }
        fields.sort_by_key(|field| field.number);
        let mut taken = HashSet::new();
        if let Some(field) =
            fields.iter().find(|field| !matches!(field.kind, Kind::Missing) && !taken.insert(field.number))
        {
            return Err(format!("two fields would be number {} of `{full_name}`", field.number));
        }
        if let Some(field) =
            target.fields().find(|field| field.is_required() && !taken.contains(&field.number()))
        {
            return Err(format!("it lacks the required field `{}`", field.full_name()));
        }
        self.messages[index].fields = fields;
        Ok(Kind::Message(index))
    }

    fn field(
        &mut self,
        member: &connect::Field,
        position: usize,
        branch: Option<usize>,
        message: &MessageDescriptor,
    ) -> Result<Field, String> {
        let name = if self.options.scrub_names { names::scrub(&member.name) } else { member.name.clone() };
        // A field that was read from Protobuf may since have been renamed there.
        let target = message.get_field_by_name(&name).or_else(|| message.get_field(tag(&member.schema)?));
        let kind = match &target {
            Some(target) => self.kind(&member.schema, target)?,
            None if self.strict => {
                return Err(format!("`{}` has no field `{name:.64}`", message.full_name()));
            }
            None => Kind::Missing,
        };
        let target_is = |test: fn(&FieldDescriptor) -> bool| target.as_ref().is_some_and(test);
        Ok(Field {
            name,
            number: target.as_ref().map_or(0, FieldDescriptor::number),
            position,
            branch,
            default: member
                .schema
                .default_for_null(self.options.replaces_nulls)
                .filter(|_| branch.is_none())
                .cloned(),
            is_repeated: target_is(is_repeated),
            has_presence: target_is(FieldDescriptor::supports_presence),
            is_required: target_is(FieldDescriptor::is_required),
            kind,
        })
    }

    fn kind(&mut self, schema: &Schema, target: &FieldDescriptor) -> Result<Kind, String> {
        let misfit = || format!("`{}` has another type", target.full_name());
        let item = match (&schema.ty, is_repeated(target)) {
            _ if target.is_group() => {
                return Err(format!("`{}` is a group, which is only read", target.full_name()));
            }
            (Type::Array(item), true) => item,
            (Type::Map { .. }, true) => schema,
            (Type::Array(_) | Type::Map { .. }, false) | (_, true) => return Err(misfit()),
            (_, false) => schema,
        };
        match target.kind() {
            proto::Kind::Message(message) => self.message_kind(item, &message),
            proto::Kind::Enum(symbols) if item.ty == Type::String || holds(Scalar::Int32, item) => {
                Ok(Kind::Enum(
                    symbols.values().map(|symbol| (symbol.name().to_owned(), symbol.number())).collect(),
                ))
            }
            other => {
                scalar(&other).filter(|&stored| holds(stored, item)).map(Kind::Scalar).ok_or_else(misfit)
            }
        }
    }
}

fn is_repeated(field: &FieldDescriptor) -> bool {
    field.cardinality() == Cardinality::Repeated
}

/// Any integer type takes any other, since each value's range is checked as it is written.
fn holds(scalar: Scalar, schema: &Schema) -> bool {
    let is_integer = |ty: &Type| matches!(ty, Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64);
    let ty = scalar.connect_type();
    schema.logical().is_none() && (ty == schema.ty || is_integer(&ty) && is_integer(&schema.ty))
}
